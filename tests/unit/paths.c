/*
 * Filtering, smoothing, Viterbi and sampling against the enumeration of all paths. The input comes
 * through a pipe in seeded pieces, and at each pause the rows answered so far are counted.
 */
#include "layouts.h"

#include "hmm/chain/follow.h"
#include "hmm/chain/smoothing.h"
#include "hmm/chain/viterbi.h"

#include <string.h>
#include <unistd.h>

enum { ROWS = 90, STATES = 70, LENGTH = 14, MOST_PATHS = 17000, SAMPLES = 3000 };

static fd_model *model;
static fd_random chance;
static size_t states, rows, first[ROWS], last[ROWS], contexts[ROWS]; /* first, last: of sequence */
static double logs[ROWS][STATES];

/* What holds of a sequence if it is cut after a row. The second index counts from its start. */
static struct {
    double loglik, posterior[LENGTH][STATES];
    size_t best[LENGTH], agreed;
} truth[ROWS];

static void draw_shares(double *shares, bool sparse)
{
    double total = 0;
    size_t kept = fd_random_below(&chance, states);
    for (size_t k = 0; k < states; k++) {
        double u = fd_random_uniform(&chance);
        total += shares[k] = k == kept || !sparse || u > 0.6 ? u : u < 0.1 ? 1e-300 * u : 0;
    }
    for (size_t k = 0; k < states; k++)
        shares[k] /= total;
}

static void draw_model(bool sparse, bool by, layout kind)
{
    model = fd_model_new(states, NULL);
    CHECK(model);
    lay_out_model(model, by ? 2 : 0, kind);
    draw_shares(model->start, sparse);
    for (size_t i = 0; i < model->matrices * states; i++)
        draw_shares(model->transitions + i * states, sparse);
}

static const double *ways_into(size_t row, size_t from)
{
    return row == first[row] ? model->start
                             : fd_model_transitions(model, contexts[row]) + from * states;
}

/* One drawn path is kept possible. Context 0 is a value that the model has not seen. */
static void draw_rows(size_t longest, bool extreme)
{
    for (size_t row = 0, state = 0, start = 0, end = 0; row < rows; row++) {
        if (row == end) {
            start = row;
            end += row == 0 ? longest : 1 + fd_random_below(&chance, longest);
        }
        first[row] = start;
        last[row] = FD_MIN(end, rows) - 1;
        contexts[row] = model->matrices > 1 ? fd_random_below(&chance, 3) : 0;
        state = fd_random_pick(&chance, ways_into(row, state), states);
        for (size_t k = 0; k < states; k++) {
            double u = fd_random_uniform(&chance), noise = fd_random_normal(&chance);
            logs[row][k] = extreme && u < 0.4 ? noise * 600 : noise;
            if (extreme && u < 0.1 && k != state)
                logs[row][k] = -INFINITY;
        }
    }
}

static size_t count_paths(size_t end)
{
    return (size_t)lround(pow((double)states, (double)(end - first[end] + 1)));
}

/* Spells out the path with this number, up to row `end`, and gives its log chance. */
static double weigh_path(size_t number, size_t end, size_t *path)
{
    double weight = 0;
    for (size_t row = first[end], from = 0; row <= end; row++, number /= states) {
        size_t state = *path++ = number % states;
        weight += log(ways_into(row, from)[state]) + logs[row][state];
        from = state;
    }
    return weight;
}

static void enumerate(size_t end)
{
    static double weights[MOST_PATHS];
    size_t length = end - first[end] + 1, count = count_paths(end), group = count / states;
    size_t path[LENGTH] = {0}, best = 0;
    double total = 0;
    memset(&truth[end], 0, sizeof truth[end]);
    for (size_t i = 0; i < count; i++) {
        weights[i] = weigh_path(i, end, path);
        best = weights[i] > weights[best] ? i : best;
    }
    for (size_t i = 0; i < count; i++)
        total += exp(weights[i] - weights[best]);
    truth[end].loglik = weights[best] + log(total);
    for (size_t i = 0; i < count; i++)
        for (size_t t = 0, rest = i; t < length; t++, rest /= states)
            truth[end].posterior[t][rest % states] += exp(weights[i] - truth[end].loglik);
    weigh_path(best, end, truth[end].best);
    truth[end].agreed = length;
    for (size_t from = 0; from < count; from += group) { /* the paths that end in one state */
        size_t survivor = from, t = 0;
        for (size_t i = from; i < from + group; i++)
            survivor = weights[i] > weights[survivor] ? i : survivor;
        if (weigh_path(survivor, end, path) == -INFINITY)
            continue;
        while (t < truth[end].agreed && path[t] == truth[end].best[t])
            t++;
        truth[end].agreed = t;
    }
}

/* One run of the library on the case. */
static struct {
    size_t lag; /* SIZE_MAX for none */
    size_t (*due)(size_t row);
    void (*check)(size_t row, const void *answer);
    size_t scores, answer_size;
    size_t piece, sent, answered;
    FILE *pipe;
    fd_columns columns;
    uint64_t fingerprint;
} run;

static size_t due_by_lag(size_t row)
{
    return row + 1 - FD_MIN(run.lag, row + 1 - first[row]);
}

static size_t due_by_agreement(size_t row)
{
    return first[row] + truth[row].agreed;
}

static int send_piece(void *unused)
{
    (void)unused;
    if (!run.pipe)
        return 0;
    if (run.due && run.sent > 0)
        CHECK(run.answered == run.due(run.sent - 1));
    for (size_t n = 1 + fd_random_below(&chance, run.piece); n > 0 && run.sent < rows; n--) {
        size_t row = run.sent++;
        fprintf(run.pipe, "%zu\t%zu\tr%zu", first[row], contexts[row], row);
        for (size_t k = 0; k < states; k++)
            fprintf(run.pipe, "\t%.17g", logs[row][k]);
        fputc('\n', run.pipe);
    }
    CHECK(fflush(run.pipe) == 0);
    if (run.sent == rows) {
        fclose(run.pipe);
        run.pipe = NULL;
    }
    return 0;
}

static size_t number_in(fd_label label, size_t skipped)
{
    size_t number = 0;
    for (size_t i = skipped; i < label.size; i++)
        number = 10 * number + (size_t)(label.bytes[i] - '0');
    return number;
}

static int check_results(void *unused, const fd_observations *taken, const void *answers)
{
    (void)unused;
    for (size_t i = 0; i < taken->block.rows; i++) {
        fd_block one = fd_block_slice(&taken->block, &run.columns, i, 1);
        const char *answer = (const char *)answers + i * run.answer_size;
        size_t row = run.answered++;
        CHECK(row < rows && number_in(one.labels[2], 1) == row);
        CHECK(one.begins[0] == (row == first[row]));
        run.check(row, answer);
        run.fingerprint = fd_hash(run.fingerprint, answer, run.answer_size);
    }
    return 0;
}

static int follow(fd_evidence *evidence)
{
    run.answer_size = (states + run.scores) * sizeof(double);
    return fd_follow(evidence, &(fd_follow_options){.lag = run.lag, .scores = run.scores},
                     check_results, NULL);
}

static int smooth(fd_evidence *evidence)
{
    run.answer_size = (states + run.scores) * sizeof(double);
    /* With scores there is no memory to spare, so the waiting rows go to disk. */
    return fd_smooth_evidence(evidence,
                              &(fd_smoothing_options){.scores = run.scores, .memory = run.scores},
                              check_results, NULL);
}

static int decode(fd_evidence *evidence)
{
    run.answer_size = sizeof(uint32_t);
    return fd_find_path(evidence, &(fd_path_options){.lagged = run.lag != SIZE_MAX, .lag = run.lag},
                        check_results, NULL);
}

static int draw_paths(fd_evidence *evidence)
{
    run.answer_size = SAMPLES * sizeof(uint32_t);
    return fd_follow(evidence, &(fd_follow_options){.lag = FD_WHOLE_SEQUENCE, .samples = SAMPLES},
                     check_results, NULL);
}

static uint64_t run_in_pieces(size_t piece, int (*task)(fd_evidence *))
{
    int ends[2];
    CHECK(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) == 0);
    CHECK(ends[0] == STDIN_FILENO || close(ends[0]) == 0);
    run.pipe = fdopen(ends[1], "w");
    CHECK(run.pipe);
    run.piece = piece;
    run.sent = run.answered = run.fingerprint = 0;
    fputs("seq\tday\tid", run.pipe);
    for (size_t k = 0; k < states; k++)
        fprintf(run.pipe, "\tlogb:%zu", k + 1);
    fputc('\n', run.pipe);
    CHECK(fflush(run.pipe) == 0);
    fd_evidence *evidence = fd_evidence_open(model, NULL, 0, &(fd_read_options){.idle = send_piece},
                                             &(fd_evidence_options){0});
    CHECK(evidence);
    run.columns = (fd_columns){.labels = fd_evidence_columns(evidence)->labels};
    CHECK(task(evidence) == 0);
    CHECK(run.answered == rows);
    fd_evidence_close(evidence);
    return run.fingerprint;
}

/* However the input is cut, the results are the same to the bit. */
static void run_case(int (*task)(fd_evidence *))
{
    uint64_t row_by_row = run_in_pieces(1, task);
    CHECK(run_in_pieces(5, task) == row_by_row);
    CHECK(run_in_pieces(states < 10 ? 200 : 5, task) == row_by_row);
}

static size_t horizon(size_t row)
{
    return row + FD_MIN(run.lag, last[row] - row);
}

static void check_posterior(size_t row, const void *answer)
{
    const double *values = answer;
    for (size_t k = 0; k < states; k++)
        CHECK_CLOSE(values[k], truth[horizon(row)].posterior[row - first[row]][k], 1e-10);
    if (run.scores)
        CHECK_CLOSE(values[states],
                    truth[row].loglik - (row > first[row] ? truth[row - 1].loglik : 0), 1e-10);
}

static void check_path(size_t row, const void *answer)
{
    CHECK(*(const uint32_t *)answer == truth[horizon(row)].best[row - first[row]]);
}

/* Each whole path is drawn about as often as it should be, and an impossible one never. */
static void check_samples(size_t row, const void *answer)
{
    const uint32_t *drawn = answer;
    static size_t numbers[SAMPLES], counts[MOST_PATHS];
    size_t count = count_paths(row), path[LENGTH];
    memset(counts, 0, count * sizeof *counts);
    for (size_t i = 0; i < SAMPLES; i++) {
        numbers[i] = (row > first[row] ? numbers[i] : 0) + drawn[i] * (count / states);
        counts[numbers[i]]++;
    }
    for (size_t i = 0; row == last[row] && i < count; i++) {
        double expected = SAMPLES * exp(weigh_path(i, row, path) - truth[row].loglik);
        CHECK(fabs((double)counts[i] - expected) <=
              5 * sqrt(expected) + (expected > 1e-6 ? 4 : 0.5));
    }
}

static void check_lag(size_t lag)
{
    bool lagged = lag != SIZE_MAX;
    run.lag = lag;
    run.check = check_posterior;
    for (run.scores = 0; run.scores <= 1; run.scores++) {
        run.due = lagged ? due_by_lag : NULL;
        run_case(lagged ? follow : smooth);
    }
    run.due = lagged ? due_by_lag : due_by_agreement;
    run.check = check_path;
    run_case(decode);
}

/* Rows halfway between the means, one at the end of a block, stay with their neighbours. */
static void check_in_memory(void)
{
    enum { COUNT = 9000, STAY = 1000 };
    static const char text[] = "fdhmm-model\t1\nemission\tinverse\nmetric\tl2\nstates\t2\n"
                               "columns\tx\nstart\t1\t0\ntrans\t1\t0.9\t0.1\ntrans\t2\t0.1\t0.9\n"
                               "mean\t1\t0\nmean\t2\t1\nend\n";
    static double values[COUNT];
    static size_t path[COUNT];
    model = fd_model_parse("model", (fd_label){text, sizeof text - 1});
    CHECK(model);
    for (size_t row = 0; row < COUNT; row++)
        values[row] = row % 10 == 5 ? 0.5 : (double)(row / STAY % 2) + 0.01;
    CHECK(fd_viterbi(model, values, COUNT, path) == 0);
    for (size_t row = 0; row < COUNT; row++)
        CHECK(path[row] == row / STAY % 2);
    values[5000] = INFINITY;
    CHECK(fd_viterbi(model, values, COUNT, path) < 0 && strstr(fd_error(), "5001"));
    fd_model_free(model);
}

int main(void)
{
    static const size_t shapes[][2] = {{1, 14}, {2, 14}, {3, 8}, {5, 5}, {9, 4}, {37, 2}, {70, 2}};
    static const size_t lags[] = {0, 1, 3, 6, 7, SIZE_MAX};
    for (size_t shape = 0; shape < FD_COUNT(shapes); shape++)
        for (size_t kind = 0; kind < 4 * (size_t)LAYOUTS; kind++) {
            chance = fd_random_new(shape, kind);
            states = shapes[shape][0];
            rows = states < 10 ? ROWS : 8;
            draw_model(kind % 4 > 0, kind % 4 % 3 == 0, (layout)(kind / 4));
            draw_rows(shapes[shape][1], kind % 4 > 1);
            for (size_t row = 0; row < rows; row++)
                enumerate(row);
            for (size_t i = 0; i < FD_COUNT(lags); i++)
                check_lag(lags[i]);
            run.due = due_by_lag;
            run.check = check_samples;
            run.lag = SIZE_MAX;
            run_in_pieces(5, draw_paths);
            fd_model_free(model);
        }
    check_in_memory();
    return 0;
}
