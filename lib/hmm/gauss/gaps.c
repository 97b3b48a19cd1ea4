/*
 * Integrating missing values out. With the point at z(w) = point + H'w, a state's squared distance
 *
 *     |L^-1 (z(w) - location)|^2 + (outside + |point|^2 + |w|^2 - |z(w)|^2) / noise
 *
 * is a quadratic in w; without a frame it has only the first term. Its least value is the distance
 * of the observed values, and its matrix M corrects the determinant.
 */
#include "hmm/gauss/gauss.h"

#include "num/linalg.h"

#include <math.h>
#include <string.h>

size_t fd_gauss_gap_work(const fd_gauss_form *form)
{
    return fd_frame_work(&form->frame) + (8 * form->dims + 16) * fd_padded(form->dims);
}

fd_view fd_gauss_plain_view(const fd_gauss_model *self, const double *row, double **work)
{
    size_t dims = self->form.dims, stride = fd_padded(dims), unknowns = 0;
    double *point = fd_carve(work, stride), *directions = fd_carve(work, dims * stride);
    size_t *missing = (size_t *)(void *)fd_carve(work, stride);
    for (size_t j = 0; j < dims; j++) {
        point[j] = row ? row[j] : NAN;
        if (!isnan(point[j]))
            continue;
        point[j] = self->locations[j];
        missing[unknowns] = j;
        memset(directions + unknowns * stride, 0, stride * sizeof *directions);
        directions[unknowns++ * stride + j] = 1;
    }
    return (fd_view){point, directions, dims - unknowns, unknowns, 0, 0, missing};
}

static void add_rows(const double *amounts, const double *rows, size_t count, size_t dims,
                     double *sum)
{
    fd_kernels()->multiply(
        &(fd_product){1, count, dims, amounts, 0, 1, rows, fd_padded(dims), sum, 0, true});
}

/* out = matrix (point - location), for a symmetric or transposed matrix of the state's. */
static void apply_to_gap(const fd_gauss_model *self, size_t state, const double *matrices,
                         const double *point, double *out, double *gap)
{
    size_t dims = self->form.dims, stride = fd_padded(dims);
    for (size_t j = 0; j < dims; j++)
        gap[j] = point[j] - self->locations[state * stride + j];
    fd_kernels()->multiply(&(fd_product){1, dims, dims, gap, 0, 1, matrices + state * dims * stride,
                                         stride, out, 0, false});
}

/* M = H (precision - I / noise) H' + I / noise, and half the quadratic's downward slope at 0. */
static void pose_in_frame(const fd_gauss_model *self, const double *precision, const fd_view *view,
                          const double *pull, double *matrix, double *slope, double *work)
{
    size_t dims = self->form.dims, stride = fd_padded(dims), count = view->unknowns;
    const double *h = view->directions;
    double *rows = fd_carve(&work, count * stride), inverse = 1 / self->noise;
    fd_kernels()->multiply(
        &(fd_product){count, dims, dims, h, stride, 1, precision, stride, rows, stride, false});
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < dims; j++)
            rows[i * stride + j] -= inverse * h[i * stride + j];
        slope[i] = inverse * fd_dot(h + i * stride, view->point, dims) -
                   fd_dot(h + i * stride, pull, dims);
    }
    memset(work, 0, dims * stride * sizeof *work);
    fd_transpose(h, count, dims, stride, work, stride);
    fd_kernels()->multiply(
        &(fd_product){count, dims, count, rows, stride, 1, work, stride, matrix, stride, false});
    for (size_t i = 0; i < count; i++)
        matrix[i * stride + i] += inverse;
}

/* Without a frame the directions pick columns, so M is a part of the precision. */
static void pose_plain(size_t stride, const double *precision, const fd_view *view,
                       const double *pull, double *matrix, double *slope)
{
    for (size_t i = 0; i < view->unknowns; i++) {
        slope[i] = -pull[view->missing[i]];
        for (size_t j = 0; j <= i; j++)
            matrix[i * stride + j] = precision[view->missing[i] * stride + view->missing[j]];
    }
}

fd_completion fd_gauss_complete(const fd_gauss_model *self, size_t state, const fd_view *view,
                                double **work)
{
    size_t dims = self->form.dims, stride = fd_padded(dims), count = view->unknowns;
    const fd_frame *frame = &self->form.frame;
    const double *precision = self->precisions + state * dims * stride;
    fd_completion c = {.log_det = view->log_det + self->log_dets[state]};
    c.point = fd_carve(work, stride);
    c.lower = fd_carve(work, count * stride);
    double *scratch = *work, *w = fd_carve(&scratch, stride), *pull = fd_carve(&scratch, stride);

    apply_to_gap(self, state, self->precisions, view->point, pull, scratch);
    if (frame->count)
        pose_in_frame(self, precision, view, pull, c.lower, w, scratch);
    else
        pose_plain(stride, precision, view, pull, c.lower, w);
    if (!fd_cholesky(c.lower, count, stride))
        c.log_det = NAN;
    fd_solve_lower(c.lower, count, stride, w);
    fd_solve_upper(c.lower, count, stride, w);
    memset(c.point, 0, stride * sizeof *c.point);
    memcpy(c.point, view->point, dims * sizeof *c.point);
    add_rows(w, view->directions, count, dims, c.point);
    apply_to_gap(self, state, self->transposed, c.point, pull, scratch);

    for (size_t i = 0; i < count; i++)
        c.log_det += 2 * log(c.lower[i * stride + i]);
    if (frame->count) {
        c.log_det += ((double)(view->observed + count) - (double)dims) * log(self->noise);
        c.outside = view->outside + fd_dot(w, w, count) +
                    (fd_dot(view->point, view->point, dims) - fd_dot(c.point, c.point, dims));
        c.outside = c.outside < 0 ? 0 : c.outside;
    }
    c.square = fd_dot(pull, pull, dims) + c.outside / self->noise;
    return c;
}

double *fd_gauss_doubt(const fd_gauss_model *self, const fd_view *view,
                       const fd_completion *completion, double **work)
{
    size_t stride = fd_padded(self->form.dims);
    double *rows = fd_carve(work, view->unknowns * stride);
    memcpy(rows, view->directions, view->unknowns * stride * sizeof *rows);
    fd_kernels()->solve_rows(completion->lower, view->unknowns, stride, rows, stride);
    return rows;
}
