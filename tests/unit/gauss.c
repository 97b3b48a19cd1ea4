/*
 * Densities, predictions and updates against textbook formulas on the whole covariance matrix,
 * which the test writes out from the model's keys.
 */
#include "hmm/emission/gauss/gauss.h"
#include "check.h"
#include "fd/num/kernels.h"
#include "fd/num/linalg.h"

#include <string.h>

enum { WIDTH = 11, AXES = 6, SCORES = 3, ROWS = 60 };
enum { DIAGONAL, FULL, FRAMED, ROTATED, UNFILLED, UNFILLED_ROTATED, KINDS };

typedef struct {
    fd_model *model;
    double df, mean[WIDTH], covariance[WIDTH][WIDTH];
} known;

static fd_random dice;

static void print_numbers(fd_buffer *text, const char *key, const double *numbers, size_t count)
{
    fd_appendf(text, "%s", key);
    for (size_t i = 0; i < count; i++)
        fd_appendf(text, "\t%.17g", numbers[i]);
    fd_appendf(text, "\n");
}

static void draw(double *numbers, size_t count, double low, double high)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = low + (high - low) * fd_random_uniform(&dice);
}

static void draw_covariance(double *matrix, size_t n)
{
    double root[WIDTH * WIDTH];
    draw(root, n * n, -1, 1);
    for (size_t i = 0; i < n * n; i++)
        matrix[i] = fd_dot(root + i / n * n, root + i % n * n, n) + (i / n == i % n ? 0.1 : 0);
}

static void describe_plain(known *k, bool diagonal, fd_buffer *text)
{
    double variances[WIDTH];
    draw(k->mean, WIDTH, -3, 3);
    draw(variances, WIDTH, 0.5, 4);
    for (size_t j = 0; j < WIDTH; j++)
        k->covariance[j][j] = variances[j];
    if (diagonal) {
        fd_appendf(text, "covariance\tdiag\n");
        print_numbers(text, "cov\t1", variances, WIDTH);
    } else {
        draw_covariance((double *)k->covariance, WIDTH);
        print_numbers(text, "cov\t1", (double *)k->covariance, (size_t)WIDTH * WIDTH);
    }
}

static void describe_frame(known *k, bool rotated, fd_buffer *text)
{
    double axes[AXES][WIDTH], units[WIDTH], variances[AXES], own[SCORES * SCORES], scores[SCORES];
    double noise = 0.7;
    draw((double *)axes, (size_t)AXES * WIDTH, -1, 1);
    fd_orthonormalize((double *)axes, AXES, WIDTH, WIDTH);
    draw(k->mean, WIDTH, -3, 3);
    draw(units, WIDTH, 0.5, 2);
    draw(variances, AXES, 1, 30);
    draw(scores, SCORES, -1, 1);
    draw_covariance(own, SCORES);
    fd_appendf(text, "axes\t%d\nscores\t%d\nnoise\t%g\n", AXES, SCORES, noise);
    print_numbers(text, "centre", k->mean, WIDTH);
    print_numbers(text, "units", units, WIDTH);
    print_numbers(text, "axis-variances", variances, AXES);
    print_numbers(text, "cov\t1", own, (size_t)SCORES * SCORES);
    for (size_t a = 0; a < AXES; a++) {
        fd_appendf(text, "axis\t%zu", a + 1);
        print_numbers(text, "", axes[a], WIDTH);
    }
    /* The scores are the first of these turned coordinates. */
    double turn[AXES][AXES], roots[AXES][WIDTH] = {0};
    for (size_t i = 0; i < (size_t)AXES * AXES; i++)
        turn[i / AXES][i % AXES] = rotated ? fd_random_normal(&dice) : i / AXES == i % AXES;
    fd_orthonormalize((double *)turn, AXES, AXES, AXES);
    for (size_t a = 0; a < AXES; a++)
        for (size_t i = 0; i < (size_t)AXES * WIDTH; i++)
            roots[a][i % WIDTH] +=
                turn[a][i / WIDTH] * sqrt(variances[i / WIDTH]) * axes[i / WIDTH][i % WIDTH];
    for (size_t a = 0; rotated && a < SCORES; a++) {
        fd_appendf(text, "rotation\t%zu", a + 1);
        print_numbers(text, "", turn[a], AXES);
    }
    for (size_t i = 0; i < WIDTH; i++) {
        for (size_t a = 0; a < SCORES; a++)
            k->mean[i] += units[i] * roots[a][i] * scores[a];
        for (size_t j = 0; j < WIDTH; j++) {
            double sum = i == j ? noise : 0;
            for (size_t a = 0; a < AXES; a++)
                for (size_t b = 0; b < AXES; b++) {
                    double inner =
                        a < SCORES && b < SCORES ? own[a * SCORES + b] : noise * (a == b);
                    sum += roots[a][i] * inner * roots[b][j] -
                           noise * (a == b) * axes[a][i] * axes[a][j];
                }
            k->covariance[i][j] = units[i] * sum * units[j];
        }
    }
}

static known make_model(int kind, double df)
{
    known k = {.df = df};
    fd_buffer text = {0};
    fd_appendf(&text, "fdhmm-model\t1\nstates\t1\nstart\t1\ntrans\t1\t1\ncolumns");
    for (size_t j = 0; j < WIDTH; j++)
        fd_appendf(&text, "\tx:%zu", j);
    if (isfinite(df))
        fd_appendf(&text, "\nemission\tstudent\ndf\t%g\n", df);
    else
        fd_appendf(&text, "\nemission\tgauss\n");
    if (kind >= FRAMED)
        describe_frame(&k, kind == ROTATED || kind == UNFILLED_ROTATED, &text);
    else
        describe_plain(&k, kind == DIAGONAL, &text);
    print_numbers(&text, "mean\t1", k.mean, WIDTH);
    double shape[WIDTH * WIDTH];
    size_t dims = kind >= FRAMED ? SCORES : WIDTH;
    draw_covariance(shape, dims);
    if (kind == DIAGONAL)
        draw(shape, dims, 0.5, 4);
    print_numbers(&text, "prior-shape", shape, kind == DIAGONAL ? dims : dims * dims);
    fd_appendf(&text, "prior-rows\t12\nend\n");
    CHECK(k.model = fd_model_parse("test", (fd_label){text.bytes, text.size}));
    free(text.bytes);
    /* Gaps then count as many. Some rows' are derived, and others' worked out in each pass. */
    fd_gauss_form *form = &((fd_gauss_model *)k.model->parameters)->form;
    form->frame.outside_table = kind >= UNFILLED ? NULL : form->frame.outside_table;
    form->usual_gaps = kind == UNFILLED_ROTATED ? 2 : 0;
    return k;
}

typedef struct {
    double log_density, square, observed, mean[WIDTH], variance[WIDTH];
} truth;

/* Conditions on one observed value after another. */
static truth condition(const known *k, const double *row)
{
    truth t = {0};
    double c[WIDTH][WIDTH], log_det = 0, df = k->df;
    memcpy(c, k->covariance, sizeof c);
    memcpy(t.mean, k->mean, sizeof t.mean);
    for (size_t o = 0; o < WIDTH; o++) {
        if (isnan(row[o]))
            continue;
        double gap = row[o] - t.mean[o], with[WIDTH];
        memcpy(with, c[o], sizeof with);
        t.observed++;
        t.square += gap * gap / with[o];
        log_det += log(with[o]);
        for (size_t i = 0; i < WIDTH; i++) {
            t.mean[i] += with[i] * gap / with[o];
            for (size_t j = 0; j < WIDTH; j++)
                c[i][j] -= with[i] * with[j] / with[o];
        }
    }
    for (size_t j = 0; j < WIDTH; j++)
        t.variance[j] = isnan(row[j]) ? c[j][j] : 0;
    double n = t.observed;
    t.log_density = isfinite(df) ? lgamma((df + n) / 2) - lgamma(df / 2) - n / 2 * log(df * M_PI) -
                                       (df + n) / 2 * log1p(t.square / df) - log_det / 2
                                 : -(n * log(2 * M_PI) + log_det + t.square) / 2;
    return t;
}

typedef struct {
    fd_arena arena;
    fd_tile tile;
    double values[ROWS][WIDTH], logs[ROWS][FD_PAD], distances[ROWS][FD_PAD];
} batch;

/* From complete rows at the top to a wholly missing one at the bottom. */
static void fill_batch(const known *k, batch *b)
{
    fd_sizes sizes = k->model->emission->sizes(k->model);
    double *derived = fd_doubles(&b->arena, ROWS * sizes.derived);
    b->tile = (fd_tile){.rows = ROWS,
                        .values = (double *)b->values,
                        .derived = derived,
                        .notes = fd_doubles(&b->arena, ROWS * sizes.notes),
                        .work = fd_doubles(&b->arena, sizes.work)};
    CHECK(!b->arena.failed);
    for (size_t row = 0; row < ROWS; row++) {
        double share = 1.5 * (double)row / (ROWS - 1) - 0.5;
        draw(b->values[row], WIDTH, -6, 6);
        for (size_t j = 0; j < WIDTH; j++)
            b->values[row][j] = fd_random_uniform(&dice) < share ? NAN : b->values[row][j];
    }
    CHECK(k->model->emission->derive(k->model, &b->tile, derived) == 0);
}

static double evaluate(const known *k, batch *b)
{
    double sum = 0;
    CHECK(fd_evaluate_tile(k->model, &b->tile, (double *)b->logs, (double *)b->distances) == 0);
    for (size_t row = 0; row < ROWS; row++)
        sum += b->logs[row][0];
    return sum + (k->model->uses_prior ? fd_gauss_log_prior(k->model) : 0);
}

static void check_rows(const known *k, batch *b)
{
    evaluate(k, b);
    for (size_t row = 0; row < ROWS; row++) {
        truth t = condition(k, b->values[row]);
        fd_marginal columns[WIDTH];
        CHECK_CLOSE(b->logs[row][0], t.log_density, 1e-10);
        if (t.observed)
            CHECK_CLOSE(b->distances[row][0], sqrt(t.square), 1e-10);
        CHECK(k->model->emission->predict(k->model, 0, t.observed ? b->values[row] : NULL, columns,
                                          b->tile.work) == 0);
        double widening = isfinite(k->df) ? (k->df + t.square) / (k->df + t.observed) : 1;
        for (size_t j = 0; j < WIDTH; j++) {
            CHECK_CLOSE(columns[j].mean, t.mean[j], 1e-10);
            CHECK_CLOSE(columns[j].scale, sqrt(widening * t.variance[j]), 1e-10);
            CHECK(columns[j].df == k->df + t.observed);
        }
    }
}

/* A residual is the point less what the others predict, in units of that prediction's scale. */
static void check_residuals(const known *k, batch *b)
{
    double residuals[WIDTH], others[WIDTH];
    const double *row = b->values[0];
    CHECK(fd_gauss_residuals(k->model, 0, row, NULL, residuals, b->tile.work) == 0);
    for (size_t j = 0; j < WIDTH; j++) {
        memcpy(others, row, sizeof others);
        others[j] = NAN;
        truth t = condition(k, others);
        CHECK_CLOSE(residuals[j], (row[j] - t.mean[j]) / sqrt(t.variance[j]), 1e-10);
    }
}

/* Draws have the model's mean and covariance, and uniform tails. Limits are 5 standard errors. */
static void check_draws(const known *k, batch *b)
{
    enum { DRAWS = 20000, BINS = 10 };
    double sums[WIDTH][WIDTH] = {0}, bins[BINS] = {0}, row[WIDTH];
    for (size_t i = 0; i < DRAWS; i++) {
        k->model->emission->sample(k->model, 0, 0, &dice, row, b->tile.work);
        for (size_t at = 0; at < (size_t)WIDTH * WIDTH; at++)
            sums[at / WIDTH][at % WIDTH] +=
                (row[at / WIDTH] - k->mean[at / WIDTH]) * (row[at % WIDTH] - k->mean[at % WIDTH]);
        row[i % WIDTH] = i % 2 ? NAN : row[i % WIDTH];
        truth t = condition(k, row);
        bins[(size_t)(BINS * k->model->emission->tail(k->model, 0, sqrt(t.square), row))]++;
    }
    for (size_t i = 0; i < BINS; i++)
        CHECK_CLOSE(bins[i] / DRAWS, 0.1, 0.011);
    for (size_t i = 0; i < WIDTH; i++)
        for (size_t j = 0; j < WIDTH; j++) {
            double size = sqrt(k->covariance[i][i] * k->covariance[j][j]);
            CHECK_CLOSE(sums[i][j] / DRAWS * (1 - 2 / k->df) / size, k->covariance[i][j] / size,
                        0.06);
        }
}

/* The likelihood with every number of one key multiplied by a factor. */
static double scaled_loglik(const known *k, batch *b, const char *key, double factor)
{
    fd_buffer text = {0}, changed = {0};
    CHECK(fd_model_print(k->model, &text) == 0);
    char *at = strstr(text.bytes, key);
    CHECK(at);
    at += strlen(key);
    fd_append(&changed, text.bytes, (size_t)(at - text.bytes));
    while (*at == '\t')
        fd_appendf(&changed, "\t%.17g", factor * strtod(at, &at));
    fd_appendf(&changed, "%s", at);
    known other = {.model = fd_model_parse("test", (fd_label){changed.bytes, changed.size})};
    CHECK(other.model);
    other.model->uses_prior = k->model->uses_prior;
    const fd_gauss_form *form = &((const fd_gauss_model *)k->model->parameters)->form;
    fd_gauss_form *same = &((fd_gauss_model *)other.model->parameters)->form;
    same->usual_gaps = form->usual_gaps;
    same->frame.outside_table = form->frame.outside_table;
    double loglik = evaluate(&other, b);
    fd_model_free(other.model);
    free(text.bytes);
    free(changed.bytes);
    return loglik;
}

/* Updates never lower the penalised likelihood, and where they settle it is at a peak. */
static void check_updates(known *k, batch *b, int kind)
{
    const fd_emission *emission = k->model->emission;
    size_t size = emission->sizes(k->model).statistics;
    double posterior[ROWS][FD_PAD], before = evaluate(k, b), gain = 1;
    double *statistics = fd_doubles(&b->arena, size);
    for (size_t row = 0; row < ROWS; row++)
        posterior[row][0] = 1;
    for (size_t round = 0; gain > 1e-10; round++) {
        memset(statistics, 0, size * sizeof *statistics);
        emission->accumulate(k->model, &b->tile, (double *)posterior, statistics);
        CHECK(emission->update(k->model, statistics, &(double){ROWS}, 0) == 0);
        gain = evaluate(k, b) - before;
        before += gain;
        CHECK(gain > -1e-9 && round < 5000);
    }
    for (size_t side = 0; side < 2; side++) {
        CHECK(scaled_loglik(k, b, "\ncov\t1", side ? 1.001 : 0.999) < before);
        CHECK(kind < FRAMED || scaled_loglik(k, b, "\nnoise", side ? 1.001 : 0.999) < before);
    }
}

int main(void)
{
    dice = fd_random_new(1, 0);
    for (int kind = 0; kind < KINDS; kind++)
        for (int heavy = 0; heavy < 2; heavy++) {
            known k = make_model(kind, heavy ? 12 : INFINITY);
            batch b = {0};
            fill_batch(&k, &b);
            check_rows(&k, &b);
            check_residuals(&k, &b);
            check_draws(&k, &b);
            k.model->uses_prior = true;
            check_updates(&k, &b, kind);
            k.model->uses_prior = false;
            check_updates(&k, &b, kind);
            fd_arena_free(&b.arena);
            fd_model_free(k.model);
        }
    return 0;
}
