/*
 * The prior on covariances. It is `rows` imaginary rows in each state, whose covariance has a given
 * shape T and whatever size suits the state best. For a covariance C in d dimensions,
 *
 *     log prior = -rows min over s of KL(N(0, s T), N(0, C)),    s = d / trace(C^-1 T).
 *
 * So a quiet state stays quiet beside a loud one. With d rows or more, no state of few rows can
 * flatten its covariance. T is the pooled covariance of a start's groups, shrunk toward a diagonal.
 */
#include "fd/num/linalg.h"
#include "hmm/emission/gauss/gauss.h"

#include <math.h>
#include <string.h>

#define MOST_ROWS 3.0 /* times the least, so that the prior stays weak */

static size_t diagonal_step(const fd_gauss_form *form)
{
    return fd_gauss_is_diagonal(form) ? 1 : form->dims + 1;
}

/* trace(C^-1 matrix) for the state's covariance C. */
static double trace_against(const fd_gauss_model *self, size_t state, const double *matrix)
{
    size_t dims = self->form.dims, lines = fd_gauss_entries(&self->form) / dims;
    double trace = 0;
    for (size_t i = 0; i < lines; i++)
        trace += fd_dot(self->precisions + (state * lines + i) * fd_padded(dims), matrix + i * dims,
                        dims);
    return trace;
}

double fd_gauss_prior_scale(const fd_gauss_model *self, size_t state)
{
    return (double)self->form.dims / trace_against(self, state, self->form.prior_shape);
}

double fd_gauss_log_prior(const fd_model *model)
{
    const fd_gauss_model *self = model->parameters;
    double sum = 0;
    for (size_t k = 0; self->form.prior_shape && k < model->states; k++)
        sum += (double)self->form.dims * log(fd_gauss_prior_scale(self, k)) + self->prior_log_det -
               self->log_dets[k];
    return self->form.prior_rows / 2 * sum;
}

double fd_gauss_ridge(size_t columns, double rows)
{
    return fmax((double)columns - rows, (double)columns / 20);
}

/* Adds a state's sum of products about its own mean. */
static void add_scatter(const fd_gauss_form *form, const double *totals, double *scatter)
{
    size_t dims = form->dims, stride = fd_padded(dims), entries = fd_gauss_entries(form);
    const double *sums = totals + FD_TOTALS, *products = sums + stride;
    for (size_t at = 0; totals[FD_SUM_U] > 0 && at < entries; at++) {
        size_t j = at % dims, i = entries > dims ? at / dims : j;
        size_t lower = entries > dims ? FD_MAX(i, j) * stride + FD_MIN(i, j) : j;
        scatter[at] += products[lower] - sums[i] * sums[j] / totals[FD_SUM_U];
    }
}

/*
 * Under a frame the diagonal is its white noise, as the scores see that. Otherwise it is the
 * groups' own, for as many rows as there are columns.
 */
static void shrink(const fd_gauss_form *form, const double *widths, double rows, double *scatter)
{
    const fd_frame *frame = &form->frame;
    size_t dims = form->dims, entries = fd_gauss_entries(form), step = diagonal_step(form);
    double ridge = frame->count ? fd_gauss_ridge(frame->width, rows) : (double)dims;
    for (size_t a = 0; a < frame->count; a++) {
        const double *scores = frame->to_scores + a * fd_padded(dims);
        for (size_t at = 0; at < entries; at++)
            scatter[at] += ridge * (scores[at / dims] * scores[at % dims]);
    }
    for (size_t j = 0; j < dims; j++) {
        double *own = scatter + j * step, least = form->floors[j] * (rows + ridge);
        if (!frame->count)
            *own += ridge * (*own > least ? *own / rows : widths[j]);
        *own = fmax(*own, least);
    }
    for (size_t at = 0; at < entries; at++)
        scatter[at] /= rows + ridge;
}

/*
 * By how much the shape of a group's covariance differs from that of the pooled one, which every
 * state still has. It estimates 1 / rows + 1 / the prior's rows, as between two Wishart draws.
 */
static double mismatch(const fd_gauss_model *self, const double *scatter, double *work)
{
    size_t dims = self->form.dims, stride = fd_padded(dims);
    double size = trace_against(self, 0, scatter) / (double)dims, squares = 0;
    fd_kernels()->multiply(&(fd_product){dims, dims, dims, scatter, dims, 1, self->precisions,
                                         stride, work, stride, false});
    for (size_t i = 0; size > 0 && i < dims; i++)
        for (size_t j = 0; j < dims; j++)
            squares += work[i * stride + j] / size * work[j * stride + i] / size;
    return size > 0 ? (squares - (double)dims) / (double)(dims * (dims + 1)) : 0;
}

static int choose_rows(const fd_model *model, const double *statistics)
{
    fd_gauss_model *self = model->parameters;
    size_t dims = self->form.dims;
    fd_arena scratch = {0};
    double *work = fd_doubles(&scratch, dims * fd_padded(dims)), excess = 0, groups = 0;
    for (size_t k = 0; work && k < model->states; k++) {
        const double *totals = statistics + k * fd_gauss_statistics(&self->form);
        if (totals[FD_WEIGHT] < 2)
            continue;
        memset(self->work, 0, dims * dims * sizeof *self->work);
        add_scatter(&self->form, totals, self->work);
        excess += mismatch(self, self->work, work) - 1 / (totals[FD_WEIGHT] - 1);
        groups++;
    }
    /* One state is no evidence that shapes agree, and a stronger prior would cost it in BIC. */
    double most = (model->states > 1 ? MOST_ROWS : 1) * (double)dims;
    self->form.prior_rows = excess * most > groups ? fmax(groups / excess, (double)dims) : most;
    fd_arena_free(&scratch);
    return work ? 0 : -1;
}

int fd_gauss_set_prior(fd_model *model, const double *statistics, const double *widths)
{
    fd_gauss_model *self = model->parameters;
    fd_gauss_form *form = &self->form;
    size_t entries = fd_gauss_entries(form);
    double rows = 0;
    for (size_t k = 0; k < model->states; k++) {
        const double *totals = statistics + k * fd_gauss_statistics(form);
        add_scatter(form, totals, form->prior_shape);
        rows += totals[FD_WEIGHT];
    }
    shrink(form, widths, rows, form->prior_shape);
    for (size_t i = 0; i < model->states * entries; i++)
        self->covariances[i] = form->prior_shape[form->structure == FD_SPHERICAL ? 0 : i % entries];
    if (fd_gauss_refresh(model, &(size_t){0}) < 0)
        return fd_fail("the values are too large or too small to take their covariance");
    form->prior_rows = 1;
    return fd_gauss_is_diagonal(form) ? 0 : choose_rows(model, statistics);
}
