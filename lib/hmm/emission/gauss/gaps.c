/*
 * Integrating missing values out. With the point at z(w) = point + H'w, a state's squared distance
 *
 *     |L^-1 (z(w) - location)|^2 + (outside + |point|^2 + |w|^2 - |z(w)|^2) / noise
 *
 * is a quadratic in w; without a frame it has only the first term. Its least value is the distance
 * of the observed values, and its matrix M corrects the determinant.
 */
#include "hmm/emission/gauss/gauss.h"
#include "hmm/emission/gauss/kernels.h"

#include <math.h>
#include <string.h>

size_t fd_gauss_gap_work(const fd_gauss_form *form)
{
    size_t rows = FD_PAD * (8 * form->dims + 18);
    return fd_frame_work(&form->frame) + rows * fd_padded(form->dims);
}

fd_view fd_gauss_plain_view(const fd_gauss_model *self, const double *row, double **work)
{
    size_t dims = self->form.dims, stride = fd_padded(dims), unknowns = 0;
    double *point = fd_carve(work, stride);
    size_t *missing = (size_t *)(void *)fd_carve(work, stride);
    for (size_t j = 0; j < dims; j++) {
        bool absent = !row || isnan(row[j]);
        point[j] = (absent ? self->locations : row)[j];
        missing[unknowns] = j;
        unknowns += absent;
    }
    return (fd_view){point, NULL, dims - unknowns, unknowns, 0, 0, missing};
}

void fd_gaps_begin(fd_gaps *gaps, const fd_gauss_form *form, size_t most, double **work)
{
    size_t row = fd_padded(form->dims) * FD_PAD;
    fd_unknowns *p = &gaps->problem;
    *p = (fd_unknowns){.dims = form->dims};
    gaps->most = most = FD_MIN(most, form->dims);
    p->given = memset(fd_carve(work, (1 + most) * row), 0, (1 + most) * row * sizeof(double));
    p->centres = gaps->centres = memset(fd_carve(work, row), 0, row * sizeof(double));
    gaps->location = fd_carve(work, form->dims);
    p->solved = fd_carve(work, (1 + most) * row);
    p->pivots = fd_carve(work, row);
    p->picks = form->frame.count ? NULL : (size_t *)(void *)fd_carve(work, row);
    p->work = fd_carve(work, 4 * (1 + form->dims) * (FD_PAD + row));
}

void fd_gaps_add(fd_gaps *gaps, const fd_view *view)
{
    fd_unknowns *p = &gaps->problem;
    size_t lane = p->rows++, dims = p->dims, stride = fd_padded(dims);
    double *to = p->given + lane;
    gaps->views[lane] = *view;
    gaps->regressors[lane] = NULL;
    p->counts[lane] = (double)view->unknowns;
    for (size_t j = 0; j < dims; j++)
        to[j * FD_PAD] = view->point[j];
    for (size_t i = 0; i < view->unknowns; i++) {
        to += stride * FD_PAD;
        if (p->picks)
            to[(p->picks[i * FD_PAD + lane] = view->missing[i]) * FD_PAD] = 1;
        else
            for (size_t j = 0; j < dims; j++)
                to[j * FD_PAD] = view->directions[i * stride + j];
    }
}

static void set_centres(fd_gaps *gaps, const fd_gauss_model *self, size_t state)
{
    size_t dims = self->form.dims, stride = fd_padded(dims), count = self->regressors;
    for (size_t lane = 0; lane < gaps->problem.rows; lane++) {
        const double *centre = self->locations + state * stride;
        if (gaps->regressors[lane]) {
            centre = memcpy(gaps->location, centre, stride * sizeof *centre);
            fd_kernels()->multiply(&(fd_product){1, count, dims, gaps->regressors[lane], 0, 1,
                                                 self->slopes + state * count * stride, stride,
                                                 gaps->location, 0, true});
        }
        for (size_t j = 0; j < dims; j++)
            gaps->centres[j * FD_PAD + lane] = centre[j];
    }
}

void fd_gaps_solve(fd_gaps *gaps, const fd_gauss_model *self, size_t state, bool completes)
{
    fd_unknowns *p = &gaps->problem;
    size_t dims = p->dims, stride = fd_padded(dims);
    set_centres(gaps, self, state);
    p->upper = self->transposed + state * dims * stride;
    p->noise = p->picks ? 1 : self->noise;
    p->wants_factor = completes;
    p->same_upper = p->repeats && self->form.structure == FD_SHARED && self->form.rank == 0;
    for (size_t i = 0; i < gaps->most * FD_PAD; i++)
        p->pivots[i] = 1;
    fd_gauss_kernels()->solve_unknowns(p);
    p->repeats = true;
    for (size_t row = 0; row < p->rows; row++) {
        double outside = gaps->views[row].outside + p->moved[row];
        gaps->outside[row] = outside < 0 ? 0 : outside;
        gaps->squares[row] = p->squares[row] + gaps->outside[row] / p->noise;
    }
    if (completes)
        return;
    double log_noise = p->picks ? 0 : log(p->noise);
    fd_kernels()->log(p->pivots, p->pivots, gaps->most * FD_PAD);
    for (size_t row = 0; row < p->rows; row++) {
        const fd_view *view = &gaps->views[row];
        double sum = view->log_det + ((double)view->observed - (double)dims) * log_noise;
        for (size_t i = 0; i < view->unknowns; i++)
            sum += p->pivots[i * FD_PAD + row];
        gaps->log_dets[row] = sum + self->log_dets[state];
    }
}

fd_completion fd_gaps_completion(const fd_gaps *gaps, size_t row, double weight, double *point,
                                 double *factor)
{
    const fd_unknowns *p = &gaps->problem;
    size_t stride = fd_padded(p->dims);
    const double *from = p->solved + row;
    for (size_t j = 0; j < stride; j++)
        point[j] = from[j * FD_PAD];
    for (size_t i = 0; i < gaps->views[row].unknowns; i++) {
        double scale = sqrt(weight * p->noise / p->pivots[i * FD_PAD + row]);
        from += stride * FD_PAD;
        for (size_t j = 0; j < stride; j++)
            factor[i * stride + j] = scale * from[j * FD_PAD];
    }
    return (fd_completion){gaps->squares[row], point, factor};
}

fd_completion fd_gauss_complete(const fd_gauss_model *self, size_t state, const fd_view *view,
                                double **work)
{
    size_t stride = fd_padded(self->form.dims);
    double *point = fd_carve(work, (1 + view->unknowns) * stride), *scratch = *work;
    fd_gaps gaps;
    fd_gaps_begin(&gaps, &self->form, view->unknowns, &scratch);
    fd_gaps_add(&gaps, view);
    fd_gaps_solve(&gaps, self, state, true);
    return fd_gaps_completion(&gaps, 0, 1, point, point + stride);
}

void fd_gauss_add_spread(size_t dims, const double *factors, size_t count, double *totals)
{
    size_t stride = fd_padded(dims);
    for (size_t first = 0; first < dims; first += FD_PAD) {
        size_t rows = FD_MIN(dims - first, (size_t)FD_PAD);
        fd_kernels()->multiply(
            &(fd_product){rows, count, first + rows, factors + first, 1, stride, factors, stride,
                          totals + FD_TOTALS + (1 + first) * stride, stride, true});
    }
}
