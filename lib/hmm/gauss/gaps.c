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
    for (size_t j = 0; j < dims; j++) {
        bool missing = !row || isnan(row[j]);
        point[j] = missing ? self->locations[j] : row[j];
        if (!missing)
            continue;
        memset(directions + unknowns * stride, 0, stride * sizeof *directions);
        directions[unknowns++ * stride + j] = 1;
    }
    return (fd_view){point, directions, dims - unknowns, unknowns, 0, 0};
}

/* M = rows rows' + (I - H H') / noise, where rows are the whitened directions. */
static void fill_precision(const fd_gauss_model *self, const fd_view *view, const double *rows,
                           double *matrix, double *work)
{
    size_t dims = self->form.dims, stride = fd_padded(dims), count = view->unknowns;
    const double *h = view->directions;
    fd_product product = {count, dims, count, h, stride, 1, work, stride, matrix, stride, false};
    memset(work, 0, dims * stride * sizeof *work);
    if (self->form.frame.count) {
        fd_transpose(h, count, dims, stride, work, stride);
        fd_kernels()->multiply(&product);
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j <= i; j++)
                matrix[i * stride + j] = ((i == j) - matrix[i * stride + j]) / self->noise;
        product.add = true;
    }
    fd_transpose(rows, count, dims, stride, work, stride);
    product.a = rows;
    fd_kernels()->multiply(&product);
}

static void add_rows(const double *amounts, const double *rows, size_t count, size_t dims,
                     double *sum)
{
    fd_kernels()->multiply(
        &(fd_product){1, count, dims, amounts, 0, 1, rows, fd_padded(dims), sum, 0, true});
}

fd_completion fd_gauss_complete(const fd_gauss_model *self, size_t state, const fd_view *view,
                                double **work)
{
    size_t dims = self->form.dims, stride = fd_padded(dims), count = view->unknowns;
    const fd_frame *frame = &self->form.frame;
    const double *transposed = self->transposed + state * dims * stride, *h = view->directions;
    fd_completion c = {.log_det = view->log_det + self->log_dets[state]};
    c.point = fd_carve(work, 2 * stride);
    c.whitened = c.point + stride;
    c.lower = fd_carve(work, count * stride);
    double *scratch = *work, *w = fd_carve(&scratch, stride);
    double *rows = fd_carve(&scratch, count * stride);

    memset(c.point, 0, 2 * stride * sizeof *c.point);
    memcpy(c.point, view->point, dims * sizeof *c.point);
    for (size_t j = 0; j < dims; j++)
        w[j] = c.point[j] - self->locations[state * stride + j];
    add_rows(w, transposed, dims, dims, c.whitened);
    fd_kernels()->multiply(
        &(fd_product){count, dims, dims, h, stride, 1, transposed, stride, rows, stride, false});
    fill_precision(self, view, rows, c.lower, scratch);
    for (size_t i = 0; i < count; i++)
        w[i] = (frame->count ? fd_dot(h + i * stride, c.point, dims) / self->noise : 0) -
               fd_dot(rows + i * stride, c.whitened, dims);
    if (!fd_cholesky(c.lower, count, stride))
        c.log_det = NAN;
    fd_solve_lower(c.lower, count, stride, w);
    fd_solve_upper(c.lower, count, stride, w);
    add_rows(w, h, count, dims, c.point);
    add_rows(w, rows, count, dims, c.whitened);

    for (size_t i = 0; i < count; i++)
        c.log_det += 2 * log(c.lower[i * stride + i]);
    if (frame->count) {
        c.log_det += ((double)(view->observed + count) - (double)dims) * log(self->noise);
        c.outside = view->outside + fd_dot(w, w, count) +
                    (fd_dot(view->point, view->point, dims) - fd_dot(c.point, c.point, dims));
        c.outside = c.outside < 0 ? 0 : c.outside;
    }
    c.square = fd_dot(c.whitened, c.whitened, dims) + c.outside / self->noise;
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
