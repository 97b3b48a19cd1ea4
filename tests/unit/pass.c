/* The pass over stretches, against the textbook recursions in long double logs. */
#include "layouts.h"

#include "fd/num/kernels.h"
#include "hmm/fit/pass.h"

#include <string.h>

typedef struct {
    size_t states, rows, length, contexts;
    double spread; /* of the log emissions */
    double stay;
    bool left_right;
} problem;

typedef struct {
    problem shape;
    fd_model *model;
    double *logs, *posterior;
    uint32_t *contexts;
    double *days; /* the covariates that choose them */
    uint8_t *begins;
} instance;

/* The columns are the log emissions, and the statistics the sum of the posteriors. */
static fd_sizes sizes(const fd_model *model)
{
    return (fd_sizes){.statistics = model->states};
}

static int evaluate(const fd_model *model, fd_tile *tile, double *logs, double *distances)
{
    for (size_t row = 0; row < tile->rows; row++)
        memcpy(logs + row * fd_padded(model->states), tile->values + row * model->states,
               model->states * sizeof *logs);
    return distances ? -1 : 0;
}

static void accumulate(const fd_model *model, fd_tile *tile, const double *posterior, double *sums)
{
    for (size_t row = 0; row < tile->rows; row++)
        for (size_t k = 0; k < model->states; k++)
            sums[k] += posterior[row * fd_padded(model->states) + k];
}

static const fd_emission given = {.sizes = sizes, .evaluate = evaluate, .accumulate = accumulate};

static void draw_chain(fd_model *model, problem shape, layout kind, fd_random *random)
{
    lay_out_model(model, shape.contexts, kind);
    for (size_t row = 0; row < (1 + shape.contexts) * shape.states; row++) {
        double *chances = model->transitions + row * shape.states, total = 0;
        for (size_t k = 0, from = row % shape.states; k < shape.states; k++)
            total += chances[k] = shape.left_right && k < from
                                      ? 0
                                      : fd_random_uniform(random) * (k == from ? shape.stay : 1);
        for (size_t k = 0; k < shape.states; k++)
            chances[k] /= total;
    }
}

static instance draw(fd_arena *arena, problem shape, layout kind, uint64_t seed)
{
    fd_random random = fd_random_new(seed, 0);
    fd_columns columns = {.values = shape.states,
                          .value_names = fd_numbered_names(arena, "logb", shape.states)};
    instance it = {shape,
                   fd_model_new(shape.states, &columns),
                   fd_doubles(arena, shape.rows * shape.states),
                   fd_doubles(arena, shape.rows * shape.states),
                   fd_take(arena, shape.rows, sizeof(uint32_t)),
                   fd_doubles(arena, shape.rows),
                   fd_take(arena, shape.rows, 1)};
    CHECK(it.model && !arena->failed);
    it.model->emission = &given;
    draw_chain(it.model, shape, kind, &random);
    for (size_t row = 0; row < shape.rows; row++) {
        it.begins[row] = row == 0 || fd_random_below(&random, shape.length) == 0;
        it.contexts[row] = (uint32_t)fd_random_below(&random, shape.contexts + 1);
        it.days[row] = it.contexts[row] ? it.contexts[row] - 1.0 : NAN;
        for (size_t k = 0; k < shape.states; k++)
            it.logs[row * shape.states + k] = shape.spread * fd_random_normal(&random);
    }
    return it;
}

static long double log_add(long double a, long double b)
{
    long double high = fmaxl(a, b);
    return isinf(high) ? high : high + log1p(exp((double)(fminl(a, b) - high)));
}

/* Returns the log of what the entries summed to. */
static long double normalise(long double *logs, size_t count)
{
    long double total = -INFINITY;
    for (size_t k = 0; k < count; k++)
        total = log_add(total, logs[k]);
    for (size_t k = 0; k < count; k++)
        logs[k] -= total;
    return total;
}

static double log_move(const instance *it, size_t row, size_t from, size_t to)
{
    if (it->begins[row])
        return log(it->model->start[to]);
    return log(fd_model_transitions(it->model, it->contexts[row])[from * it->shape.states + to]);
}

/* Across a beginning, every state moves as `start` says, which makes sequences independent. */
static void solve(fd_arena *arena, const instance *it, fd_totals *totals)
{
    size_t n = it->shape.states, rows = it->shape.rows;
    long double *alpha = fd_take(arena, (rows + 1) * n, sizeof *alpha), loglik = 0;
    long double *beta = fd_take(arena, n, sizeof *beta),
                *pair = fd_take(arena, n * n, sizeof *pair);
    long double *earlier = fd_take(arena, n, sizeof *earlier);
    CHECK(!arena->failed);
    normalise(alpha, n);
    for (size_t row = 0; row < rows; row++) {
        long double *now = alpha + (row + 1) * n;
        for (size_t to = 0; to < n; to++) {
            now[to] = -INFINITY;
            for (size_t from = 0; from < n; from++)
                now[to] = log_add(now[to], alpha[row * n + from] + log_move(it, row, from, to));
            now[to] += it->logs[row * n + to];
        }
        loglik += normalise(now, n);
    }
    totals->loglik = (double)loglik;
    for (size_t row = rows; row-- > 0;) {
        for (size_t from = 0; from < n; from++) {
            earlier[from] = -INFINITY;
            for (size_t to = 0; to < n; to++) {
                long double on = log_move(it, row, from, to) + beta[to] + it->logs[row * n + to];
                earlier[from] = log_add(earlier[from], on);
                pair[from * n + to] = alpha[row * n + from] + on;
            }
        }
        normalise(pair, n * n);
        for (size_t i = 0; i < n * n; i++) {
            double chance = exp((double)pair[i]);
            it->posterior[row * n + i % n] += chance;
            totals->statistics[i % n] += chance;
            *(it->begins[row] ? &totals->start[i % n]
                              : &totals->moves[it->contexts[row] * n * n + i]) += chance;
        }
        normalise(earlier, n);
        memcpy(beta, earlier, n * sizeof *beta);
    }
}

static int compare_posterior(void *context, size_t first, size_t rows, const double *posterior)
{
    instance *it = context;
    for (size_t i = 0; i < rows * it->shape.states; i++)
        CHECK_CLOSE(posterior[i], it->posterior[first * it->shape.states + i], 1e-8);
    it->shape.rows -= rows;
    return 0;
}

/* The wanted totals are those of square matrices. */
static void compare_totals(const fd_model *model, layout kind, const fd_totals *got,
                           const fd_totals *wanted)
{
    size_t states = model->states, size = states * states;
    CHECK_CLOSE(got->loglik, wanted->loglik, 1e-11);
    for (size_t k = 0; k < states; k++) {
        CHECK_CLOSE(got->statistics[k], wanted->statistics[k], 1e-8);
        CHECK_CLOSE(got->occupancy[k], wanted->statistics[k], 1e-8);
        CHECK_CLOSE(got->start[k], wanted->start[k], 1e-8);
    }
    for (size_t i = 0; i < model->matrices * size; i++) {
        size_t even = i + i / size * size;
        CHECK_CLOSE(kind == DOUBLED ? got->moves[even] + got->moves[even + size] : got->moves[i],
                    wanted->moves[i], 1e-8);
    }
}

static void check_problem(problem shape, layout kind, uint64_t seed)
{
    fd_arena arena = {0};
    instance it = draw(&arena, shape, kind, seed);
    fd_totals wanted, got;
    CHECK(fd_totals_new(&arena, it.model, &wanted) == 0 &&
          fd_totals_new(&arena, it.model, &got) == 0);
    solve(&arena, &it, &wanted);
    fd_data *data = fd_data_new(&it.model->columns, 0);
    fd_block block = {.rows = shape.rows, .values = it.logs, .begins = it.begins, .file = "drawn"};
    CHECK(data);
    data->design = it.model->design;
    CHECK(fd_data_append(data, &(fd_observations){.block = block, .trans_given = it.days}, NULL) ==
          0);
    CHECK(fd_data_seal(data) == 0);
    fd_pass *pass = fd_pass_new(data, it.model);
    CHECK(pass && fd_pass_totals(pass, (fd_pass_options){0}, &got) == 0);
    compare_totals(it.model, kind, &got, &wanted);
    fd_pass_free(pass);
    double loglik;
    CHECK((pass = fd_pass_new(data, it.model)) &&
          fd_pass_posteriors(pass, compare_posterior, &it, &loglik) == 0);
    CHECK(it.shape.rows == 0);
    CHECK_CLOSE(loglik, wanted.loglik, 1e-11);
    fd_pass_free(pass);
    fd_data_free(data);
    fd_model_free(it.model);
    fd_arena_free(&arena);
}

int main(void)
{
    const size_t one = SIZE_MAX;
    const problem problems[] = {
        {1, 300, 7, 0, 1, 1, false},
        {3, 900, 2, 2, 2, 5, false},          /* very short sequences */
        {3, 12000, one, 0, 1, 5, false},      /* cuts that the first margin settles */
        {2, 12000, one, 0, 0.1, 30, false},   /* cuts that need a wider one */
        {2, 12000, one, 2, 0.01, 1e5, false}, /* a chain that never forgets */
        {4, 12000, 5000, 3, 1, 20, false},
        {3, 9000, one, 0, 1, 1000, true},
        {3, 9000, 4000, 2, 400, 10, true}, /* probabilities underflow */
        {5, 600, 40, 0, 400, 10, true},
        {9, 4000, one, 0, 300, 10, false},
        {17, 300, 50, 1, 3, 10, false},
        {67, 40, 20, 0, 3, 10, false},
    };
    for (size_t i = 0; i < FD_COUNT(problems); i++)
        for (layout kind = SQUARE; kind < LAYOUTS; kind++)
            check_problem(problems[i], kind, i);
    return 0;
}
