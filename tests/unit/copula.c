/* The copula's margins against finite differences, and its M-step against the likelihood itself. */
#include "hmm/emission/copula/copula.h"
#include "check.h"
#include "fd/num/special.h"

#include <string.h>

static const struct {
    fd_family family;
    double parameters[2];
} cases[] = {{FD_GAUSSIAN, {-3, 0.2}}, {FD_LOGNORMAL, {1, 0.7}}, {FD_EXP, {0.8}},
             {FD_WEIBULL, {0.6, 3}},   {FD_WEIBULL, {20, 3}},    {FD_GAMMA, {0.3, 2}},
             {FD_GAMMA, {1, 1}},       {FD_GAMMA, {2.5, 1.5}},   {FD_GAMMA, {400, 9}}};

/* Returns the log of the score's slope, up to a constant. */
static double score_after(fd_family family, const fd_law *law, const double step[2], double x,
                          double *planes)
{
    double parameters[2], width = law->width / (1 + step[0]), u = law->logged ? log(x) : x, sum = 0;
    fd_law moved;
    fd_law_parameters(family, law->location - step[1] * width, width, parameters);
    CHECK(fd_law_of(family, parameters, &moved));
    fd_copula_kernels()->normal_scores(&moved, &u, 1, planes, 1, &sum);
    return sum;
}

static void check_derivatives(fd_family family, const fd_law *law, double x)
{
    double at[FD_PLANES], up[FD_PLANES], down[FD_PLANES], h = 1e-5;
    score_after(family, law, (double[2]){0}, x, at);
    for (int p = family == FD_EXP; p < 2; p++) {
        double rise = score_after(family, law, (double[]){h * !p, h * p}, x, up) -
                      score_after(family, law, (double[]){-h * !p, -h * p}, x, down);
        CHECK_CLOSE(at[FD_BY_STRETCH + p], (up[FD_SCORE] - down[FD_SCORE]) / (2 * h), 1e-6);
        CHECK_CLOSE(at[FD_SLOPE_BY_STRETCH + p], rise / (2 * h), 1e-6);
    }
}

static void check_law(fd_family family, const double *p)
{
    fd_law law;
    CHECK(fd_law_of(family, p, &law));
    for (int i = -24; i <= 24; i++) {
        double z = i / 2.0, x = fd_law_value(&law, z), lower, upper;
        CHECK_CLOSE(fd_law_score(&law, x), z, 1e-11);
        check_derivatives(family, &law, x);
        if (family != FD_GAMMA)
            continue;
        fd_gamma_log_tails(p[0], p[1] * x, &lower, &upper);
        CHECK_CLOSE(fd_normal_log_cdf(-fabs(z)), fmin(lower, upper), 1e-11);
    }
    CHECK_RELATIVE(fd_law_mean(&law, 1e-12, 1), fd_law_mean(&law, 0, 1), 1e-7);
}

enum { ROWS = 10 * FD_TILE, COLUMNS = 5 };

#define MODEL(margins, marginal)                                                                   \
    "fdhmm-model\t1\nemission\tcopula\nstates\t1\ncolumns\ta\tb\tc\td\te\nstart\t1\ntrans\t1\t1\n" \
    "margins\t" margins "\nmarginal\t1\t" marginal "\nend\n"

static fd_model *parse(const char *text)
{
    fd_model *model = fd_model_parse("test", (fd_label){text, strlen(text)});
    CHECK(model);
    return model;
}

static double pass(const fd_model *model, const double *values, double *statistics)
{
    static double derived[FD_TILE * COLUMNS], logs[FD_TILE * FD_PAD], ones[FD_TILE * FD_PAD];
    fd_arena arena = {0};
    fd_sizes sizes = fd_copula.sizes(model);
    fd_tile tile = {FD_TILE, .derived = derived, .notes = fd_doubles(&arena, FD_TILE * sizes.notes),
                    .work = fd_doubles(&arena, sizes.work)};
    double loglik = 0;
    memset(statistics, 0, sizes.statistics * sizeof *statistics);
    for (size_t first = 0; first < ROWS; first += FD_TILE) {
        tile.values = values + first * COLUMNS;
        CHECK(fd_copula.derive(model, &tile, derived) == 0);
        CHECK(fd_copula.evaluate(model, &tile, logs, NULL) == 0);
        for (size_t row = 0; row < FD_TILE; row++) {
            loglik += logs[row * FD_PAD];
            ones[row * FD_PAD] = 1;
        }
        fd_copula.accumulate(model, &tile, ones, statistics);
    }
    fd_arena_free(&arena);
    return loglik;
}

/* Rows from five families, whose scores have correlation rho to the power of their distance. */
static void simulate(double rho, double missing, double *values)
{
    fd_model *truth =
        parse(MODEL("gamma\tweibull\tlognormal\texp\tgamma", "3\t2\t1.5\t4\t0\t0.5\t2\t0.7\t1"));
    double *pair = ((fd_copula_model *)truth->parameters)->values.correlations, work[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        for (int j = i + 1; j < COLUMNS; j++)
            *pair++ = pow(rho, j - i);
    CHECK(fd_copula_prepare(truth, 0) == 0);
    fd_random random = fd_random_new(1, 0);
    for (size_t row = 0; row < ROWS; row++)
        fd_copula.sample(truth, 0, 0, &random, values + row * COLUMNS, work);
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++)
        values[i] = fd_random_uniform(&random) < missing ? NAN : values[i];
    fd_model_free(truth);
}

static void check_summit(fd_model *model, const double *values, double *statistics, double *entries,
                         size_t count)
{
    double summit = pass(model, values, statistics);
    for (size_t i = 0; i < 2 * count; i++) {
        double kept = entries[i / 2];
        entries[i / 2] += i % 2 ? 1e-5 : -1e-5;
        CHECK(fd_copula_prepare(model, 0) == 0);
        CHECK(pass(model, values, statistics) < summit);
        entries[i / 2] = kept;
    }
    CHECK(fd_copula_prepare(model, 0) == 0);
}

/* From far off, the fit climbs to where no free parameter can gain. */
static void check_fit(const char *start, double rho, double missing, unsigned fixed)
{
    static double values[ROWS * COLUMNS], statistics[1024];
    simulate(rho, missing, values);
    fd_model *model = parse(start);
    const fd_copula_model *self = model->parameters;
    double loglik = pass(model, values, statistics), last = -INFINITY;
    for (int round = 0; loglik - last > 1e-11; round++) {
        CHECK(round < 200);
        last = loglik;
        CHECK(fd_copula.update(model, statistics, &(double){ROWS}, fixed) == 0);
        do
            loglik = pass(model, values, statistics);
        while (loglik < last && fd_copula.retreat(model));
        CHECK(loglik > last - 1e-11); /* at the summit, the sum's last few bits may fall */
    }
    if (!(fixed & FD_FIX_MEAN))
        check_summit(model, values, statistics, self->values.marginals, self->marginal_count);
    if (!(fixed & FD_FIX_COV))
        check_summit(model, values, statistics, self->values.correlations, self->pair_count);
    fd_model_free(model);
}

int main(void)
{
    static const char *const starts[] = {
        MODEL("gamma\tweibull\tlognormal\texp\tgamma", "50\t1\t9\t1\t5\t0.1\t300\t1\t0.01"),
        MODEL("exp\tgaussian\tweibull\tlognormal\texp", "1\t0\t1\t1\t1\t0\t1\t1"), /* all wrong */
        MODEL("gaussian\tgaussian\tgaussian\tgaussian\tgaussian", "0\t1\t0\t1\t0\t1\t0\t1\t0\t1")};
    for (size_t i = 0; i < FD_COUNT(cases); i++)
        check_law(cases[i].family, cases[i].parameters);
    for (size_t i = 0; i < FD_COUNT(starts); i++) {
        check_fit(starts[i], 0, 0, 0);
        check_fit(starts[i], -0.6, 0, 0);
        check_fit(starts[i], 0.999, 0, 0);
        check_fit(starts[i], 0.95, 0.25, 0);
        check_fit(starts[i], 0.6, 0.1, FD_FIX_COV);
    }
    check_fit(starts[1], 0.6, 0.1, FD_FIX_MEAN);
    return 0;
}
