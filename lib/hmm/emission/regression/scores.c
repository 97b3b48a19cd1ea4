/* How unusual a row is: the Gaussian's own measures, on the row as it would be at average features.
 */
#include "hmm/emission/regression/regression.h"

#include <math.h>

#define NORMAL_DF 1e6 /* a key must be finite */

/* The state's mean plus the row's residual, with its widening taken out. */
static void plain_row(const fd_model *model, size_t state, const double *row, const double *given,
                      double *out, double *work)
{
    const fd_gauss_model *gauss = model->parameters;
    const fd_regression *self = gauss->regression;
    size_t width = model->columns.values, dims = gauss->form.dims, stride = fd_padded(dims);
    double *transformed = fd_carve(&work, self->features.given_width);
    fd_fitted fitted = {0};
    fd_regress(self, fd_transform_given(&self->features, given, 1, transformed), 1, &fitted, &work);
    double *shift = fd_carve(&work, dims), *curve = gauss->form.frame.count ? work : shift;
    fd_kernels()->multiply(
        &(fd_product){1, self->regressors, dims, fitted.fitted + fd_padded(width), 0, 1,
                      gauss->slopes + state * self->regressors * stride, stride, shift, 0, false});
    if (gauss->form.frame.count)
        fd_frame_shift(&gauss->form.frame, shift, curve);
    fd_transform_row(&self->features.transform, row, out);
    const double *mean = gauss->means + state * width;
    double narrowing = 1 / sqrt(fitted.widenings[0]);
    for (size_t j = 0; j < width; j++)
        out[j] = mean[j] + (out[j] - mean[j] - fitted.fitted[j] - curve[j]) * narrowing;
}

int fd_regression_residuals(const fd_model *model, size_t state, const double *row,
                            const double *given, double *residuals, double *work)
{
    double *plain = fd_carve(&work, model->columns.values);
    plain_row(model, state, row, given, plain, work);
    return fd_gauss_residuals(model, state, plain, NULL, residuals, work);
}

double fd_regression_rms(const fd_model *model, size_t state, const double *row,
                         const double *given, double *work)
{
    const fd_gauss_model *gauss = model->parameters;
    size_t width = model->columns.values;
    double *plain = fd_carve(&work, width), squares = 0;
    plain_row(model, state, row, given, plain, work);
    for (size_t j = 0; j < width; j++) {
        double residual =
            (plain[j] - gauss->means[state * width + j]) / gauss->regression->deviations[j];
        squares += isfinite(residual) ? residual * residual : 0;
    }
    return sqrt(squares / (double)(width - fd_count_missing(row, width)));
}

/*
 * The Gaussian holds rows out of its own fit; the slopes' error on new rows comes on top. That lies
 * mostly in the few large directions, which rule the bands but not the distance: the squared
 * distance was found to grow as the bands' width, not as its square.
 */
static int calibrate(fd_model *model, const fd_subsample *sample, const int32_t *groups)
{
    fd_gauss_model *gauss = model->parameters, inner = *gauss;
    double factor = gauss->regression->band_factor;
    inner.regression = NULL;
    inner.regressors = 0;
    fd_model plain = *model;
    plain.parameters = &inner;
    plain.emission = fd_find_emission(model->emission->name);
    plain.design = (fd_design){0};
    int status = fd_gauss_calibrate(&plain, sample, groups);
    model->arena = plain.arena;
    if (status < 0 || (!inner.tail && factor == 1))
        return status;
    gauss->tail = inner.tail ? inner.tail : fd_doubles(&model->arena, FD_TAIL_NUMBERS);
    if (!gauss->tail)
        return -1;
    if (!inner.tail) {
        gauss->tail[FD_TAIL_SCALE] = 1;
        gauss->tail[FD_TAIL_DF] = fmin(gauss->df, NORMAL_DF);
    }
    gauss->tail[FD_TAIL_SCALE] *= factor;
    gauss->long_gap_power = inner.long_gap_power;
    return 0;
}

int fd_regression_calibrate(fd_model *model, const fd_subsample *sample, const int32_t *groups)
{
    const fd_gauss_model *gauss = model->parameters;
    size_t width = model->columns.values, given_width = gauss->regression->features.given_width;
    if (gauss->tail)
        return 0;
    fd_arena arena = {0};
    fd_subsample plain = *sample;
    double *values = fd_doubles(&arena, sample->rows * width),
           *work = fd_doubles(&arena, model->emission->sizes(model).work);
    for (size_t row = 0; !arena.failed && row < sample->rows; row++)
        plain_row(model, (size_t)FD_MAX(groups[row], 0), sample->values + row * width,
                  given_width ? sample->given + row * given_width : NULL, values + row * width,
                  work);
    plain.values = values;
    plain.given = NULL;
    int status = arena.failed ? -1 : calibrate(model, &plain, groups);
    fd_arena_free(&arena);
    return status;
}
