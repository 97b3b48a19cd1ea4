/*
 * A row with gaps, under the frame. The precision of y is I - A'S^2 A, for the axes A and the
 * diagonal S of `signal`. With U = S A on the missing columns, their precision is I - U'U. That is
 * factored as it stands where they are few, and otherwise through I - U U', by Woodbury's identity.
 */
#include "hmm/emission/gauss/frame.h"

#include "fd/num/linalg.h"
#include "hmm/emission/gauss/kernels.h"

#include <math.h>
#include <string.h>

typedef struct {
    const fd_frame *frame;
    size_t missing, *columns;     /* the missing ones */
    size_t count, stride, narrow; /* the axes; them, and the kept scores, padded */
    double *products;             /* with the axes: of y with 0 in its gaps, and then completed */
    double *system;               /* rows of the matrix, of `cross` and of a right side */
    double *solved, *work;
    double explained; /* what the missing values take off the squared distance */
    fd_conditioned given;
} conditioning;

/* Factors the system, and applies the inverse to `solved` and half of it to given.cross. */
static void solve(conditioning *c)
{
    fd_conditioned *given = &c->given;
    size_t order = given->order, span = given->span;
    for (size_t i = 0; i < order; i++)
        given->cross[i * span + c->frame->kept] = c->solved[i];
    fd_gauss_kernels()->eliminate(c->system, order, span);
    fd_transpose(c->system, order, order, span, given->lower, c->stride);
    for (size_t i = 0; i < order; i++) {
        given->view.log_det += 2 * log(c->system[i * span + i]);
        c->solved[i] = given->cross[i * span + c->frame->kept];
    }
    c->explained += fd_dot(c->solved, c->solved, order);
    fd_solve_upper(given->lower, order, c->stride, c->solved);
}

static void solve_by_columns(conditioning *c)
{
    const fd_frame *frame = c->frame;
    fd_conditioned *given = &c->given;
    size_t count = c->count, stride = c->stride, order = given->order;
    double *loadings = fd_carve(&c->work, order * stride), *pull = fd_carve(&c->work, stride);
    const size_t *columns = c->columns;
    for (size_t k = 0; k < count; k++)
        pull[k] = frame->signal[k] * frame->signal[k] * c->products[k];
    c->explained = fd_dot(pull, c->products, count);
    for (size_t i = 0; i < order; i++) {
        const double *loading = frame->loadings + columns[i] * stride;
        memcpy(loadings + i * stride, loading, stride * sizeof *loading);
        memcpy(given->cross + i * given->span, frame->score_loadings + columns[i] * c->narrow,
               frame->kept * sizeof *loading);
        c->solved[i] = fd_dot(loading, pull, count);
        for (size_t j = i; frame->precision && j < order; j++)
            c->system[i * given->span + j] =
                frame->precision[columns[i] * fd_padded(frame->width) + columns[j]];
    }
    if (!frame->precision)
        fd_frame_precision(frame, loadings, order, c->system, given->span, c->work);
    solve(c);
    fd_kernels()->multiply(
        &(fd_product){1, order, count, c->solved, 0, 1, loadings, stride, c->products, 0, true});
}

/* A A' on the missing columns. */
static const double *missing_gram(conditioning *c)
{
    const fd_frame *frame = c->frame;
    size_t count = c->count, stride = c->stride;
    double *gram = memset(fd_carve(&c->work, count * stride), 0, count * stride * sizeof *gram);
    for (size_t first = 0; first < c->missing; first += FD_GATHERED) {
        size_t gathered = FD_MIN(c->missing - first, (size_t)FD_GATHERED);
        for (size_t i = 0; i < gathered; i++)
            memcpy(c->work + i * stride, frame->loadings + c->columns[first + i] * stride,
                   stride * sizeof *gram);
        for (size_t i = 0; i < count; i += FD_PAD)
            fd_kernels()->multiply(&(fd_product){FD_MIN(count - i, (size_t)FD_PAD), gathered,
                                                 count - i, c->work + i, 1, stride, c->work + i,
                                                 stride, gram + i * stride + i, stride, true});
    }
    for (size_t i = FD_PAD; i < count; i++)
        for (size_t j = 0; j < i - i % FD_PAD; j++)
            gram[i * stride + j] = gram[j * stride + i];
    return gram;
}

/* Returns A A' on the missing columns, times to_scores. */
static const double *solve_by_axes(conditioning *c)
{
    const fd_frame *frame = c->frame;
    fd_conditioned *given = &c->given;
    size_t count = c->count, stride = c->stride, narrow = c->narrow;
    const double *gram = missing_gram(c);
    double *mixed = fd_carve(&c->work, count * narrow);
    fd_kernels()->multiply(&(fd_product){count, count, frame->kept, gram, stride, 1,
                                         frame->to_scores, narrow, mixed, narrow, false});
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i; j < count; j++)
            c->system[i * given->span + j] =
                (i == j) - frame->signal[i] * gram[i * stride + j] * frame->signal[j];
        for (size_t j = 0; j < frame->kept; j++)
            given->cross[i * given->span + j] = frame->signal[i] * mixed[i * narrow + j];
        c->solved[i] = frame->signal[i] * c->products[i];
    }
    solve(c);
    for (size_t i = 0; i < count; i++)
        c->solved[i] *= frame->signal[i];
    fd_kernels()->multiply(
        &(fd_product){1, count, count, c->solved, 0, 1, gram, stride, c->products, 0, true});
    return mixed;
}

/* Pivoted Cholesky: rows h with sum h h' = the semidefinite v, which is used up. Counts them. */
static size_t factor_spread(double *v, size_t n, double *rows)
{
    size_t stride = fd_padded(n), found = 0;
    for (; found < n; found++, rows += stride) {
        size_t pivot = 0;
        for (size_t i = 1; i < n; i++)
            pivot = v[i * stride + i] > v[pivot * stride + pivot] ? i : pivot;
        if (!(v[pivot * stride + pivot] > 1e-15))
            break;
        double scale = 1 / sqrt(v[pivot * stride + pivot]), *negated = v + n * stride;
        for (size_t i = 0; i < stride; i++) {
            rows[i] = i < n ? v[pivot * stride + i] * scale : 0;
            negated[i] = -rows[i];
        }
        fd_kernels()->multiply(&(fd_product){n, 1, n, negated, 1, 0, rows, 0, v, stride, true});
    }
    return found;
}

/* The scores' covariance is cross' cross + to_scores' mixed. Few rows of `cross` serve as is. */
static size_t find_directions(const conditioning *c, const double *mixed, double *directions)
{
    const fd_conditioned *given = &c->given;
    size_t kept = c->frame->kept, narrow = c->narrow;
    if (!mixed && given->order <= kept) {
        for (size_t i = 0; i < given->order; i++)
            for (size_t j = 0; j < narrow; j++)
                directions[i * narrow + j] = j < kept ? given->cross[i * given->span + j] : 0;
        return given->order;
    }
    double *spread = c->work;
    fd_kernels()->multiply(&(fd_product){kept, given->order, kept, given->cross, 1, given->span,
                                         given->cross, given->span, spread, narrow, false});
    if (mixed)
        fd_kernels()->multiply(&(fd_product){kept, c->count, kept, c->frame->to_scores, 1, narrow,
                                             mixed, narrow, spread, narrow, true});
    return factor_spread(spread, kept, directions);
}

fd_conditioned fd_frame_condition(const fd_frame *frame, const double *row, double **work)
{
    size_t count = frame->count, kept = frame->kept, missing = 0;
    conditioning c = {.frame = frame,
                      .columns = (size_t *)(void *)fd_carve(work, frame->width),
                      .count = count,
                      .stride = fd_padded(count),
                      .narrow = fd_padded(kept),
                      .given.view.log_det = frame->log_det};
    fd_conditioned *given = &c.given;
    for (size_t j = 0; j < frame->width; j++) {
        c.columns[missing] = j;
        missing += !row || isnan(row[j]);
    }
    for (size_t i = 0; i < missing; i++)
        given->view.log_det -= 2 * frame->log_units[c.columns[i]];
    given->missing = c.missing = missing;
    given->columns = c.columns;
    given->by_columns = missing <= count;
    given->order = FD_MIN(missing, count);
    given->lower = fd_carve(work, count * c.stride);
    given->span = fd_padded(given->order) + fd_padded(kept + 1);
    size_t size = given->order * given->span;
    c.system = memset(fd_carve(work, size), 0, size * sizeof(double));
    given->cross = c.system + fd_padded(given->order);
    given->amounts = c.solved = fd_carve(work, c.stride);
    c.products = memset(fd_carve(work, c.stride), 0, c.stride * sizeof(double));
    double *point = fd_carve(work, c.narrow);
    double *directions = fd_carve(work, kept * c.narrow), norm = 0;
    c.work = *work;
    if (row)
        fd_frame_standardise(frame, row, 1, c.work, c.products, &norm, &(bool){false});
    const double *mixed = given->by_columns ? NULL : solve_by_axes(&c);
    if (given->by_columns)
        solve_by_columns(&c);
    for (size_t i = 0; i < count; i++)
        given->amounts[i] = frame->signal[i] * frame->signal[i] * c.products[i];
    fd_kernels()->multiply(&(fd_product){1, count, kept, c.products, 0, 1, frame->to_scores,
                                         c.narrow, point, 0, false});
    given->view.point = point;
    given->view.observed = frame->width - missing;
    given->view.outside = norm - c.explained - fd_dot(point, point, kept);
    given->view.unknowns = find_directions(&c, mixed, directions);
    given->view.directions = directions;
    return *given;
}

double fd_frame_expect(const fd_frame *frame, const fd_conditioned *given, size_t column)
{
    return fd_dot(frame->loadings + column * fd_padded(frame->count), given->amounts, frame->count);
}

double fd_frame_spread(const fd_frame *frame, const fd_conditioned *given, size_t column,
                       size_t gap, double *shared, double *work)
{
    size_t order = given->order, stride = fd_padded(frame->count);
    const double *loading = frame->loadings + column * stride;
    double own = !given->by_columns; /* the column's white noise, where the factor leaves it out */
    for (size_t i = 0; i < order; i++)
        work[i] = given->by_columns ? i == gap : frame->signal[i] * loading[i];
    fd_solve_lower(given->lower, order, stride, work);
    fd_kernels()->multiply(&(fd_product){1, order, frame->kept, work, 0, 1, given->cross,
                                         given->span, shared, 0, false});
    for (size_t i = 0; i < frame->kept; i++)
        shared[i] += own * frame->score_loadings[column * fd_padded(frame->kept) + i];
    return own + fd_dot(work, work, order);
}

void fd_frame_draw(const fd_frame *frame, const fd_conditioned *given, fd_random *random,
                   double *deviations, double *work)
{
    size_t stride = fd_padded(frame->count);
    double *draws = given->by_columns ? deviations : work;
    for (size_t i = 0; i < given->order; i++)
        draws[i] = fd_random_normal(random);
    fd_solve_upper(given->lower, given->order, stride, draws);
    if (given->by_columns)
        return;
    for (size_t i = 0; i < given->order; i++)
        draws[i] *= frame->signal[i];
    for (size_t i = 0; i < given->missing; i++)
        deviations[i] = fd_random_normal(random) +
                        fd_dot(frame->loadings + given->columns[i] * stride, draws, frame->count);
}
