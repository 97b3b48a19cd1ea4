/* Questions about one row: a draw, its missing values, and how unusual it is. */
#include "hmm/emission/gauss/gauss.h"

#include "fd/num/linalg.h"
#include "fd/num/special.h"

#include <math.h>
#include <string.h>

/* White noise in y is stretched along each axis; the scores replace its own. */
static void draw_in_frame(const fd_gauss_model *self, double *scores, double stretch,
                          fd_random *random, double *row, double *amounts)
{
    const fd_frame *frame = &self->form.frame;
    size_t count = frame->count, stride = fd_padded(count), narrow = fd_padded(frame->kept);
    double deviation = stretch * sqrt(self->noise);
    for (size_t j = 0; j < frame->width; j++)
        row[j] = deviation * fd_random_normal(random);
    fd_kernels()->multiply(&(fd_product){1, frame->width, count, row, 0, 1, frame->loadings, stride,
                                         amounts, 0, false});
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < frame->kept; k++)
            scores[k] -= amounts[i] / frame->shrink[i] * frame->to_scores[i * narrow + k];
    for (size_t i = 0; i < count; i++)
        amounts[i] =
            amounts[i] / frame->shrink[i] - amounts[i] +
            frame->variances[i] * fd_dot(frame->to_scores + i * narrow, scores, frame->kept);
    for (size_t j = 0; j < frame->width; j++)
        row[j] = frame->centre[j] +
                 frame->units[j] * (row[j] + fd_dot(frame->loadings + j * stride, amounts, count));
}

void fd_gauss_sample(const fd_model *model, size_t state, double noise, fd_random *random,
                     double *row, double *work)
{
    (void)noise;
    const fd_gauss_model *self = model->parameters;
    size_t dims = self->form.dims, stride = fd_padded(dims);
    double df = self->df, *normals = fd_carve(&work, stride);
    double stretch =
        isfinite(df) ? sqrt(df / 2 / fmax(fd_random_gamma(random, df / 2), 1e-100)) : 1;
    double *point = self->form.frame.count ? fd_carve(&work, stride) : row;
    for (size_t i = 0, at = state * dims; i < dims; i++, at++) {
        normals[i] = stretch * fd_random_normal(random);
        point[i] =
            self->locations[state * stride + i] +
            (fd_gauss_is_diagonal(&self->form) ? sqrt(self->covariances[at]) * normals[i]
                                               : fd_dot(self->roots + at * stride, normals, i + 1));
    }
    if (self->form.frame.count)
        draw_in_frame(self, point, stretch, random, row, work);
}

/* In a frame it is noise F, but for the covariance of the scores. */
void fd_gauss_covariance_times(const fd_gauss_model *self, size_t state, const double *x,
                               double *out, double *work)
{
    const fd_frame *frame = &self->form.frame;
    const double *covariance = self->covariances + state * fd_gauss_entries(&self->form);
    size_t dims = self->form.dims, width = frame->width;
    if (!frame->count) {
        for (size_t j = 0; j < dims; j++)
            out[j] = fd_gauss_is_diagonal(&self->form) ? covariance[j] * x[j]
                                                       : fd_dot(covariance + j * dims, x, dims);
        return;
    }
    double *y = fd_carve(&work, width), *along = fd_carve(&work, frame->count);
    double *scores = memset(fd_carve(&work, dims), 0, dims * sizeof *scores);
    for (size_t j = 0; j < width; j++)
        y[j] = frame->units[j] * x[j];
    for (size_t i = 0; i < frame->count; i++) {
        along[i] = fd_dot(frame->axes + i * width, y, width);
        for (size_t k = 0; k < dims; k++)
            scores[k] += frame->variances[i] * along[i] * frame->to_scores[i * fd_padded(dims) + k];
    }
    for (size_t k = 0; k < dims; k++)
        work[k] = fd_dot(covariance + k * dims, scores, dims) - self->noise * scores[k];
    fd_frame_shift(frame, work, out);
    for (size_t i = 0; i < frame->count; i++)
        for (size_t j = 0; j < width; j++)
            y[j] += (frame->variances[i] - 1) * along[i] * frame->axes[i * width + j];
    for (size_t j = 0; j < width; j++)
        out[j] += self->noise * frame->units[j] * y[j];
}

/*
 * Each of the next three sets the missing columns' location and, as `scale`, their variance where u
 * is 1. It returns the observed values' squared distance.
 */
static double condition_diagonal(const fd_gauss_model *self, size_t state, const double *row,
                                 fd_marginal *columns)
{
    size_t dims = self->form.dims;
    double square = 0;
    for (size_t j = 0; j < dims; j++) {
        columns[j].location = self->means[state * dims + j];
        columns[j].scale = self->covariances[state * dims + j];
        double gap = row && !isnan(row[j]) ? row[j] - columns[j].location : 0;
        square += gap / columns[j].scale * gap;
    }
    return square;
}

static double condition_plain(const fd_gauss_model *self, size_t state, const double *row,
                              fd_marginal *columns, double *work)
{
    size_t dims = self->form.dims, stride = fd_padded(dims);
    fd_view view = fd_gauss_plain_view(self, row, &work);
    fd_completion completion = fd_gauss_complete(self, state, &view, &work);
    const double *factor = completion.factor;
    for (size_t j = 0; j < dims; j++) {
        columns[j] = (fd_marginal){.location = completion.point[j]};
        for (size_t i = 0; i < view.unknowns; i++)
            columns[j].scale += factor[i * stride + j] * factor[i * stride + j];
    }
    return completion.square;
}

/* out = noise precision x - own. */
static void tilt(const fd_gauss_model *self, size_t state, const double *x, const double *own,
                 double *out)
{
    size_t dims = self->form.dims, stride = fd_padded(dims);
    fd_kernels()->multiply(&(fd_product){
        1, dims, dims, x, 0, 1, self->precisions + state * dims * stride, stride, out, 0, false});
    for (size_t i = 0; i < dims; i++)
        out[i] = self->noise * out[i] - own[i];
}

/*
 * A state's density is the frame's, widened by the noise and tilted by E = noise precision - I
 * in the scores. So a column that shares k with the scores under the frame moves by k . pull, and
 * its variance changes by |factor E k|^2 - noise k'E k.
 */
static double condition_in_frame(const fd_gauss_model *self, size_t state, const double *row,
                                 fd_marginal *columns, double *work)
{
    const fd_frame *frame = &self->form.frame;
    size_t dims = self->form.dims, stride = fd_padded(dims);
    size_t missing = row ? fd_count_missing(row, frame->width) : frame->width;
    if (missing && fd_frame_fills(frame, missing))
        return fd_gauss_predict_few(self, state, row, columns, work);
    fd_conditioned given = fd_frame_condition(frame, row, &work);
    fd_completion completion = fd_gauss_complete(self, state, &given.view, &work);
    const double *factor = completion.factor;
    double *pull = fd_carve(&work, stride), *shared = fd_carve(&work, stride);
    double *tilted = fd_carve(&work, stride);
    for (size_t i = 0; i < dims; i++)
        tilted[i] = completion.point[i] - self->locations[state * stride + i];
    tilt(self, state, tilted, completion.point, pull);
    for (size_t j = 0, gap = 0; j < frame->width; j++) {
        if (row && !isnan(row[j]))
            continue;
        double variance = fd_frame_spread(frame, &given, j, gap++, shared, work),
               unit = frame->units[j];
        tilt(self, state, shared, shared, tilted);
        variance = self->noise * (variance - fd_dot(shared, tilted, dims));
        for (size_t i = 0; i < given.view.unknowns; i++) {
            double along = fd_dot(factor + i * stride, tilted, dims);
            variance += along * along;
        }
        double y = fd_frame_expect(frame, &given, j) - fd_dot(shared, pull, dims);
        columns[j].location = frame->centre[j] + unit * y;
        columns[j].scale = unit * fmax(variance, 0) * unit;
    }
    return completion.square;
}

static double condition(const fd_gauss_model *self, size_t state, const double *row,
                        fd_marginal *columns, double *work)
{
    return fd_gauss_is_diagonal(&self->form) ? condition_diagonal(self, state, row, columns)
           : self->form.frame.count          ? condition_in_frame(self, state, row, columns, work)
                                             : condition_plain(self, state, row, columns, work);
}

/* A mean is the same regression on the observed values, but about the location plus the skew. */
int fd_gauss_predict(const fd_model *model, size_t state, const double *row, fd_marginal *columns,
                     double *work)
{
    const fd_gauss_model *self = model->parameters;
    size_t width = model->columns.values;
    const double *skew = self->skews ? self->skews + state * width : NULL;
    double *unskewed = fd_carve(&work, width);
    if (skew && row) {
        for (size_t j = 0; j < width; j++)
            unskewed[j] = row[j] - skew[j];
        condition(self, state, unskewed, columns, work);
        for (size_t j = 0; j < width; j++)
            unskewed[j] = columns[j].location;
    }
    double square = condition(self, state, row, columns, work);
    if (!isfinite(square))
        return fd_fail("the values are too far from the model's to compute with");
    double df = self->df + (row ? (double)(width - fd_count_missing(row, width)) : 0);
    double widening = isfinite(df) ? (self->df + square) / df : 1;
    for (size_t j = 0; j < width; j++) {
        bool known = row && !isnan(row[j]);
        double centre = known ? row[j] : row ? columns[j].location : self->means[state * width + j];
        double scale = known ? 0 : sqrt(widening) * sqrt(columns[j].scale);
        double mean = !skew || known ? centre : skew[j] + (row ? unskewed[j] : centre);
        columns[j] = (fd_marginal){.mean = mean, .location = centre, .scale = scale, .df = df};
    }
    return 0;
}
