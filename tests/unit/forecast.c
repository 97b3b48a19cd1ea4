/* Quantiles of mixtures against the t's distribution, and forecasts against every path. */
#include "check.h"
#include "fd/num/special.h"
#include "hmm/forecast/mixture.h"

#include <string.h>

enum { STATES = 3, WIDTH = 11, AHEAD = 6 };

static fd_model *parse(const char *keys)
{
    char text[1024];
    snprintf(text, sizeof text, "fdhmm-model 1\n%send\n", keys);
    fd_model *model = fd_model_parse("model", fd_label_of(text));
    CHECK(model);
    return model;
}

/* The mixture's chance of lying beyond x, on the nearer side. */
static double tail_at(fd_marginal marginals[STATES][WIDTH], const double *weights, size_t j,
                      double x, double side)
{
    double sum = 0;
    for (size_t k = 0; k < STATES; k++)
        sum += weights[k] *
               fd_student_cdf(side * (x - marginals[k][j].location) / marginals[k][j].scale,
                              marginals[k][j].df);
    return sum;
}

static void check_quantiles(double df, fd_random *random)
{
    static const double chances[] = {1e-9, 0.05, 0.3, 0.5, 0.95, 1 - 0x1p-20};
    static const fd_emission plain = {0};
    fd_model model = {.emission = &plain, .columns.values = WIDTH};
    fd_arena arena = {0};
    fd_mixture *mixture = fd_mixture_new(&arena, &model, STATES, chances, FD_COUNT(chances));
    CHECK(mixture);
    for (int trial = 0; trial < 60; trial++) {
        fd_marginal marginals[STATES][WIDTH];
        double weights[STATES], total = 0, out[(1 + FD_COUNT(chances)) * WIDTH];
        for (size_t k = 0; k < STATES; k++) {
            total += weights[k] = exp(trial % 4 * fd_random_normal(random));
            for (size_t j = 0; j < WIDTH; j++) {
                double location = pow(10, trial % 3) * fd_random_normal(random);
                marginals[k][j] = (fd_marginal){
                    location, location, exp(trial % 5 / 2.0 * fd_random_normal(random)), df};
            }
            fd_mixture_set(mixture, k, marginals[k]);
        }
        for (size_t k = 0; k < STATES; k++)
            weights[k] /= total;
        fd_mixture_describe(mixture, weights, out);
        for (size_t i = 0; i < FD_COUNT(chances); i++)
            for (size_t j = 0; j < WIDTH; j++)
                CHECK_RELATIVE(tail_at(marginals, weights, j, out[(1 + i) * WIDTH + j],
                                       chances[i] > 0.5 ? -1 : 1),
                               fmin(chances[i], 1 - chances[i]), 1e-7);
    }
    fd_arena_free(&arena);
}

/* y = constant + slopes (y[-1], y[-3], x) + noise, in the state that the path gives. */
static const char SWITCHING[] =
    "emission gauss\nstates 2\ncolumns y\nlags 1,3\ngiven x\nstart 0.5 0.5\ntrans 1 0.9 0.1\n"
    "trans 2 0.3 0.7\nmean 1 0.5\nmean 2 3\ncov 1 1\ncov 2 0.25\nslopes 1 0.8 -0.2 1\n"
    "slopes 2 -0.5 0.4 2\n";
static const double moves[2][2] = {{0.9, 0.1}, {0.3, 0.7}}, constants[] = {0.5, 3},
                    deviations[] = {1, 0.5};
static const double slopes[2][3] = {{0.8, -0.2, 1}, {-0.5, 0.4, 2}};

/* For each state of the last row: its chance, and that times the row's first two moments. */
static void enumerate(const double *past, const double *filtered, const double *x, size_t rows,
                      double sums[2][3])
{
    memset(sums, 0, 2 * sizeof *sums);
    for (size_t path = 0; path < (size_t)2 << rows; path++) {
        /* Each row is a constant and a multiple of each noise. */
        double y[3 + AHEAD][1 + AHEAD] = {{past[0]}, {past[1]}, {past[2]}},
                                chance = filtered[path & 1];
        for (size_t t = 0; t < rows; t++) {
            size_t k = path >> (t + 1) & 1;
            chance *= moves[path >> t & 1][k];
            for (size_t i = 0; i <= AHEAD; i++)
                y[3 + t][i] = slopes[k][0] * y[2 + t][i] + slopes[k][1] * y[t][i];
            y[3 + t][0] += constants[k] + slopes[k][2] * x[t];
            y[3 + t][1 + t] = deviations[k];
        }
        double *own = sums[path >> rows & 1];
        own[0] += chance;
        own[1] += chance * y[2 + rows][0];
        for (size_t i = 0; i <= AHEAD; i++)
            own[2] += chance * y[2 + rows][i] * y[2 + rows][i];
    }
}

static void check_forecasts(void)
{
    static const double past[] = {1, -2, 2.5}, x[AHEAD] = {0.3, -1, 0, 2, 1, -0.5};
    fd_model *model = parse(SWITCHING);
    fd_state_filter *filter = fd_state_filter_new(model);
    double filtered[2], chances[AHEAD][2], means[AHEAD], quantiles[AHEAD], sums[2][3];
    CHECK(filter);
    for (size_t t = 0; t < 3; t++)
        CHECK(fd_state_filter_step(filter, past + t, &(double){0}, filtered, NULL) == 0);
    fd_forecasts out = {1, &(double){0.2}, chances[0], means, quantiles};
    CHECK(fd_forecast(filter, AHEAD, x, &out) == 0);
    for (size_t t = 0; t < AHEAD; t++) {
        enumerate(past, filtered, x, t + 1, sums);
        CHECK_CLOSE(chances[t][0], sums[0][0], 1e-12);
        CHECK_CLOSE(means[t], sums[0][1] + sums[1][1], 1e-12);
        double below = 0;
        for (size_t k = 0; k < 2; k++) {
            double mean = sums[k][1] / sums[k][0], variance = sums[k][2] / sums[k][0] - mean * mean;
            below += sums[k][0] * fd_student_cdf((quantiles[t] - mean) / sqrt(variance), INFINITY);
        }
        CHECK_CLOSE(below, 0.2, 1e-8);
    }
    enum { DRAWS = 4000 };
    double total = 0, firsts = 0, drawn[AHEAD];
    size_t states[AHEAD];
    for (uint64_t seed = 0; seed < DRAWS; seed++) {
        CHECK(fd_simulate(filter, AHEAD, x, seed, states, drawn) == 0);
        total += drawn[AHEAD - 1];
        firsts += states[0] == 0;
    }
    double mean = means[AHEAD - 1], error = sqrt((sums[0][2] + sums[1][2] - mean * mean) / DRAWS);
    CHECK(fabs(total / DRAWS - mean) < 4 * error);
    CHECK_CLOSE(firsts / DRAWS, chances[0][0], 0.03);
    out.chances = &(double){1};
    CHECK(fd_forecast(filter, 1, x, &out) < 0 && fd_error_is_misuse());
    fd_state_filter_free(filter);
    fd_model_free(model);
}

int main(void)
{
    static const double dfs[] = {1, 2.1, 4.7, 17, 200, 3e4, 1e9, INFINITY};
    fd_random random = fd_random_new(1, 0);
    for (size_t i = 0; i < FD_COUNT(dfs); i++)
        check_quantiles(dfs[i], &random);
    check_forecasts();
    return 0;
}
