/* A row's residuals are the Gaussian's, once what its lags and covariates explain is taken away. */
#include "hmm/emission/regression/regression.h"

#include <math.h>
#include <string.h>

static size_t terms_size(const fd_model *model)
{
    return FD_REGRESSORS + fd_regression_of(model)->regressors + model->columns.values;
}

size_t fd_regression_residuals_work(const fd_model *model)
{
    const fd_gauss_model *gauss = model->parameters;
    return fd_padded(terms_size(model)) + fd_padded(gauss->form.dims) +
           2 * fd_padded(model->columns.values);
}

int fd_regression_residuals(const fd_model *model, size_t state, const double *row,
                            const double *given, double *residuals, double *work)
{
    const fd_gauss_model *gauss = model->parameters;
    size_t width = model->columns.values, stride = fd_padded(gauss->form.dims);
    double *terms = fd_carve(&work, terms_size(model)), *scores = fd_carve(&work, stride);
    double *shift = fd_carve(&work, width), *left = fd_carve(&work, width);
    fd_tile tile = {.rows = 1, .values = row, .given = given, .work = work};
    if (fd_regression_terms(gauss->regression, &model->columns, &tile, terms, 0, left) < 0)
        return -1;
    memset(scores, 0, stride * sizeof *scores);
    for (size_t i = 0; i < gauss->regressors; i++)
        for (size_t a = 0; a < stride; a++)
            scores[a] += terms[FD_REGRESSORS + i] *
                         gauss->slopes[(state * gauss->regressors + i) * stride + a];
    memset(shift, 0, fd_padded(width) * sizeof *shift);
    if (gauss->form.frame.count)
        fd_frame_shift(&gauss->form.frame, scores, shift);
    else
        memcpy(shift, scores, stride * sizeof *shift);
    const double *mean = gauss->means + state * width;
    for (size_t j = 0; j < width; j++)
        left[j] = mean[j] + (left[j] - shift[j] - mean[j]) / sqrt(terms[FD_WIDENING]);
    return fd_gauss_residuals(model, state, left, NULL, residuals, work);
}
