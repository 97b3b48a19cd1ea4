/*
 * A t is symmetric, so on skewed data it settles near the mode, far from the mean. And the mean of
 * a value depends on more of its transform than a location. So each state's residuals are averaged
 * as they are, without the t's weights: their mean is the state's skew, and their variance, or for
 * the log the mean of their exponentials (Duan's smearing), takes a mean back to the data's scale.
 */
#include "hmm/forecast/means.h"

#include "hmm/emission/regression/outlook.h"
#include "hmm/fit/excerpt.h"
#include "hmm/fit/pass.h"
#include "hmm/forecast/mixture.h"
#include "hmm/forecast/tail.h"

#include <math.h>
#include <string.h>

#define LEAST_CHANCE 1e-4
#define SIGNIFICANT 4.0 /* a skew is kept past two standard errors, and is whole far past them */
#define WIDEST_LOG 30.0 /* a residual of more is not let overflow */

#define COVERED 0.9
#define LEAST_STRETCH 1.1 /* less, or from fewer points, may be chance */
#define LEAST_POINTS 500.0

enum { BINS = 512, BINS_A_DOUBLING = 32 };
enum { COUNTS, SUMS, SQUARES, EXPONENTIALS, MOMENTS };

typedef struct {
    const fd_model *model;
    const fd_subsample *sample;
    const fd_regression *regression; /* or NULL, as is the outlook */
    fd_outlook *outlook;
    const fd_marginal *marginals;
    double *moments; /* states x MOMENTS x columns */
    double *transformed;
    double *histogram; /* of the logs of the absolute residuals over their scales */
} measuring;

static void add_row(const measuring *m, size_t state, double weight, const double *values,
                    const fd_marginal *expected)
{
    size_t width = m->model->columns.values;
    double *sums = m->moments + state * MOMENTS * width;
    for (size_t j = 0; j < width; j++) {
        double residual = values[j] - expected[j].location;
        double seen = isnan(residual) ? 0 : weight;
        residual = isnan(residual) ? 0 : residual;
        sums[COUNTS * width + j] += seen;
        if (m->regression && residual != 0) {
            double bin = BINS / 2.0 + BINS_A_DOUBLING * log2(fabs(residual) / expected[j].scale);
            m->histogram[bin > 0 ? (size_t)fmin(bin, BINS - 1) : 0] += seen;
        }
        sums[SUMS * width + j] += seen * residual;
        sums[SQUARES * width + j] += seen * residual * residual;
        if (m->regression && m->regression->features.transform.kind == FD_LOG)
            sums[EXPONENTIALS * width + j] += seen * exp(fmin(residual, WIDEST_LOG));
    }
}

static int add_rows(void *context, size_t first, size_t rows, const double *posterior)
{
    const measuring *m = context;
    size_t width = m->model->columns.values, states = m->model->states;
    for (size_t row = first; row < first + rows; row++, posterior += states) {
        const double *values = m->sample->values + row * width, *given = m->sample->given;
        const fd_marginal *expected = m->marginals;
        if (m->regression) {
            fd_transform_row(&m->regression->features.transform, values, m->transformed);
            values = m->transformed;
            fd_outlook_begin(m->outlook, 1 / m->regression->band_stretch);
            expected = fd_outlook_step(
                m->outlook, given ? given + row * m->regression->features.given_width : NULL, NULL,
                posterior, false);
            if (fd_outlook_is_widened(m->outlook))
                continue;
        }
        for (size_t k = 0; k < states; k++)
            if (posterior[k] > LEAST_CHANCE)
                add_row(m, k, posterior[k], values, expected + k * width);
    }
    return 0;
}

/* One wild value adds as much to the noise as to the signal, so it makes no skew. */
static bool find_skew(const measuring *m, size_t state, double *skew)
{
    size_t width = m->model->columns.values;
    const double *sums = m->moments + state * MOMENTS * width;
    double signal = 0, noise = 0;
    for (size_t j = 0; j < width; j++) {
        double count = fmax(sums[COUNTS * width + j], 1),
               scale = m->marginals[state * width + j].scale;
        skew[j] = sums[SUMS * width + j] / count;
        signal += skew[j] / scale * skew[j] / scale;
        noise += sums[SQUARES * width + j] / count / scale / count / scale;
    }
    bool significant = signal > SIGNIFICANT * noise;
    double doubted = significant ? SIGNIFICANT * noise / signal : 1;
    for (size_t j = 0; j < width; j++)
        skew[j] = significant ? skew[j] * (1 - doubted * doubted) : 0;
    return significant;
}

static void find_variances(const measuring *m, size_t state, const double *skew, double *variances)
{
    size_t width = m->model->columns.values;
    const double *sums = m->moments + state * MOMENTS * width;
    for (size_t j = 0; j < width; j++) {
        double count = sums[COUNTS * width + j], scale = m->marginals[state * width + j].scale /
                                                         m->regression->band_factor /
                                                         m->regression->band_stretch;
        double variance =
            m->regression->features.transform.kind == FD_LOG
                ? 2 * (log(sums[EXPONENTIALS * width + j] / count) - skew[j])
                : (sums[SQUARES * width + j] - 2 * skew[j] * sums[SUMS * width + j]) / count +
                      skew[j] * skew[j];
        variances[j] =
            count > 1 && isfinite(variance / scale / scale) ? fmax(variance, 0) / scale / scale : 1;
    }
}

/*
 * A t scales a whole row at once, so where rows have a few spikes its bands are too narrow for
 * them. This is the factor that makes them cover what they should of the fitted points.
 */
static double find_stretch(const measuring *m)
{
    double total = 0, below = 0;
    size_t bin = 0;
    for (size_t i = 0; i < BINS; i++)
        total += m->histogram[i];
    for (; bin + 1 < BINS && below + m->histogram[bin] < COVERED * total; bin++)
        below += m->histogram[bin];
    double place = (double)bin + (COVERED * total - below) / m->histogram[bin];
    double factor = exp2((place - BINS / 2.0) / BINS_A_DOUBLING) * m->regression->band_factor /
                    fd_student_quantile((1 + COVERED) / 2, m->marginals->df);
    return total >= LEAST_POINTS && factor > LEAST_STRETCH ? factor : 1;
}

static bool has_transform(const fd_model *model)
{
    return fd_regression_of(model) && fd_regression_of(model)->features.transform.kind;
}

static size_t moments_size(const fd_model *model)
{
    return model->states * MOMENTS * model->columns.values;
}

size_t fd_residual_sums_size(const fd_model *model)
{
    if (!has_transform(model) && !(model->emission && fd_takes(model->emission, "df")))
        return 0;
    return moments_size(model) + (fd_regression_of(model) ? BINS : 0);
}

static int add_excerpt(const fd_model *model, fd_excerpt *excerpt, double *sums)
{
    fd_arena *arena = &excerpt->arena;
    measuring m = {.model = model,
                   .sample = &excerpt->sample,
                   .regression = fd_regression_of(model),
                   .marginals = fd_state_marginals(arena, model),
                   .moments = sums,
                   .transformed = fd_doubles(arena, model->columns.values),
                   .histogram = sums + moments_size(model)};
    /* A sample's stretches begin anywhere. */
    fd_model anywhere = *model;
    if (!excerpt->is_whole)
        anywhere.start = fd_doubles(arena, model->states);
    if (!m.marginals || arena->failed ||
        (m.regression && !(m.outlook = fd_outlook_new(arena, model, model->states, NULL))) ||
        fd_data_derive(excerpt->data, model) < 0)
        return -1;
    for (size_t k = 0; !excerpt->is_whole && k < model->states; k++)
        anywhere.start[k] = 1 / (double)model->states;
    fd_pass *pass = fd_pass_new(excerpt->data, &anywhere);
    int status = pass ? fd_pass_posteriors(pass, add_rows, &m, &(double){0}) : -1;
    fd_pass_free(pass);
    return status;
}

int fd_add_residuals(const fd_model *model, fd_data *data, const fd_fit_options *options,
                     double *sums)
{
    if (!fd_residual_sums_size(model))
        return 0;
    fd_excerpt excerpt;
    int status = fd_excerpt_take(&excerpt, data, options, NULL) < 0
                     ? -1
                     : add_excerpt(model, &excerpt, sums);
    fd_excerpt_close(&excerpt);
    return status;
}

static void keep_moments(fd_gauss_model *gauss, const measuring *m, double *skews,
                         double *variances)
{
    size_t width = m->model->columns.values;
    gauss->skews = NULL;
    for (size_t k = 0; k < m->model->states; k++) {
        if (find_skew(m, k, skews + k * width))
            gauss->skews = skews;
        if (variances)
            find_variances(m, k, skews + k * width, variances + k * width);
    }
    if (m->regression) {
        gauss->regression->band_stretch = find_stretch(m);
        gauss->regression->variances = variances;
    }
}

int fd_keep_means(fd_model *model, double *sums)
{
    if (!fd_residual_sums_size(model))
        return 0;
    fd_arena scratch = {0};
    size_t size = model->states * model->columns.values;
    double *skews = fd_doubles(&model->arena, size);
    double *variances = has_transform(model) ? fd_doubles(&model->arena, size) : NULL;
    measuring m = {.model = model,
                   .regression = fd_regression_of(model),
                   .marginals = fd_state_marginals(&scratch, model),
                   .moments = sums,
                   .histogram = sums + moments_size(model)};
    bool ready = m.marginals && !model->arena.failed;
    if (ready)
        keep_moments(model->parameters, &m, skews, variances);
    fd_arena_free(&scratch);
    return ready ? 0 : -1;
}

int fd_measure_means(fd_model *model, fd_data *data, const fd_fit_options *options)
{
    fd_arena scratch = {0};
    double *sums = fd_doubles(&scratch, fd_residual_sums_size(model));
    bool failed = scratch.failed || fd_add_residuals(model, data, options, sums) < 0 ||
                  fd_keep_means(model, sums) < 0;
    fd_arena_free(&scratch);
    return failed ? -1 : 0;
}
