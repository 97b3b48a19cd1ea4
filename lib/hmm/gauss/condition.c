/*
 * A row with gaps, under the frame. The precision of y is I - A'S^2 A, for the axes A and the
 * diagonal S of `signal`. With U = S A on the missing columns, their precision is I - U'U. That is
 * factored as it stands where they are few, and otherwise through I - U U', by Woodbury's identity.
 */
#include "hmm/gauss/frame.h"

#include "num/linalg.h"

#include <math.h>
#include <string.h>

typedef struct {
    const fd_frame *frame;
    const double *row;
    size_t count, stride, narrow; /* the axes; them, and the kept scores, padded */
    double *products;             /* with the axes: of y with 0 in its gaps, and then completed */
    double *spread;               /* the covariance of the kept products */
    double *solved, *work;
    double explained; /* what the missing values take off the squared distance */
    fd_conditioned given;
} conditioning;

static bool is_missing(const conditioning *c, size_t column)
{
    return !c->row || isnan(c->row[column]);
}

/* Factors given.lower, and applies the inverse to `solved` and half of it to given.cross. */
static void solve(conditioning *c)
{
    fd_conditioned *given = &c->given;
    size_t order = given->order, kept = c->frame->kept;
    if (!fd_cholesky(given->lower, order, c->stride))
        given->view.log_det = NAN;
    for (size_t i = 0; i < order; i++)
        given->view.log_det += 2 * log(given->lower[i * c->stride + i]);
    fd_solve_lower(given->lower, order, c->stride, c->solved);
    c->explained += fd_dot(c->solved, c->solved, order);
    fd_solve_upper(given->lower, order, c->stride, c->solved);
    fd_kernels()->solve_rows(given->lower, order, c->stride, given->cross, c->narrow);
    fd_kernels()->multiply(&(fd_product){kept, order, kept, given->cross, 1, c->narrow,
                                         given->cross, c->narrow, c->spread, c->narrow, false});
}

static void solve_by_columns(conditioning *c)
{
    const fd_frame *frame = c->frame;
    fd_conditioned *given = &c->given;
    size_t count = c->count, stride = c->stride, order = given->order;
    double *loadings = fd_carve(&c->work, order * stride), *scaled = c->work;
    for (size_t j = 0, i = 0; i < order; j++)
        if (is_missing(c, j))
            memcpy(loadings + i++ * stride, frame->loadings + j * stride,
                   stride * sizeof *loadings);
    size_t padded = fd_padded(order);
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < padded; i++)
            scaled[k * padded + i] =
                i < order ? -frame->signal[k] * frame->signal[k] * loadings[i * stride + k] : 0;
    fd_kernels()->multiply(&(fd_product){order, count, order, loadings, stride, 1, scaled, padded,
                                         given->lower, stride, false});
    fd_kernels()->multiply(
        &(fd_product){1, count, order, c->products, 0, 1, scaled, padded, c->solved, 0, false});
    for (size_t i = 0; i < order; i++) {
        given->lower[i * stride + i] += 1;
        c->solved[i] = -c->solved[i];
        memcpy(given->cross + i * c->narrow, loadings + i * stride, c->narrow * sizeof *loadings);
    }
    for (size_t k = 0; k < count; k++)
        c->explained += pow(frame->signal[k] * c->products[k], 2);
    solve(c);
    fd_kernels()->multiply(
        &(fd_product){1, order, count, c->solved, 0, 1, loadings, stride, c->products, 0, true});
}

static void solve_by_axes(conditioning *c)
{
    const fd_frame *frame = c->frame;
    fd_conditioned *given = &c->given;
    size_t count = c->count, stride = c->stride;
    double *gram = memset(c->work, 0, count * stride * sizeof *gram); /* A A' on the missing */
    for (size_t first = 0, end; first < frame->width; first = end + 1) {
        for (end = first; end < frame->width && is_missing(c, end);)
            end++;
        const double *run = frame->loadings + first * stride;
        if (end > first)
            fd_kernels()->multiply(&(fd_product){count, end - first, count, run, 1, stride, run,
                                                 stride, gram, stride, true});
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j <= i; j++)
            given->lower[i * stride + j] =
                (i == j) - frame->signal[i] * gram[i * stride + j] * frame->signal[j];
        for (size_t j = 0; j < c->narrow; j++)
            given->cross[i * c->narrow + j] = frame->signal[i] * gram[i * stride + j];
        c->solved[i] = frame->signal[i] * c->products[i];
    }
    solve(c);
    for (size_t i = 0; i < count; i++)
        c->solved[i] *= frame->signal[i];
    fd_kernels()->multiply(
        &(fd_product){1, count, count, c->solved, 0, 1, gram, stride, c->products, 0, true});
    for (size_t i = 0; i < frame->kept; i++)
        for (size_t j = 0; j < frame->kept; j++)
            c->spread[i * c->narrow + j] += gram[i * stride + j];
}

/* Pivoted Cholesky: rows h with sum h h' = the semidefinite v, which is used up. Counts them. */
static size_t factor_spread(double *v, size_t n, size_t most, double *rows)
{
    size_t stride = fd_padded(n), found = 0;
    for (; found < most; found++, rows += stride) {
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

fd_conditioned fd_frame_condition(const fd_frame *frame, const double *row, double **work)
{
    size_t count = frame->count, kept = frame->kept, missing = 0;
    conditioning c = {.frame = frame,
                      .row = row,
                      .count = count,
                      .stride = fd_padded(count),
                      .narrow = fd_padded(kept),
                      .given.view.log_det = frame->log_det};
    fd_conditioned *given = &c.given;
    for (size_t j = 0; j < frame->width; j++)
        if (is_missing(&c, j)) {
            missing++;
            given->view.log_det -= 2 * log(frame->units[j]);
        }
    given->by_columns = missing <= count;
    given->order = FD_MIN(missing, count);
    given->lower = fd_carve(work, count * c.stride);
    given->cross = fd_carve(work, count * c.narrow);
    given->amounts = c.solved = fd_carve(work, c.stride);
    given->view.point = c.products = memset(fd_carve(work, c.stride), 0, c.stride * sizeof(double));
    double *directions = fd_carve(work, kept * c.narrow), norm = 0;
    c.work = *work;
    c.spread = fd_carve(&c.work, (kept + 1) * c.narrow);
    if (row)
        fd_frame_standardise(frame, row, 1, c.work, c.products, &norm, &(bool){false});
    (given->by_columns ? solve_by_columns : solve_by_axes)(&c);
    for (size_t i = 0; i < count; i++) {
        given->amounts[i] = frame->signal[i] * frame->signal[i] * c.products[i];
        c.products[i] *= frame->shrink[i];
        for (size_t j = 0; i < kept && j < kept; j++)
            c.spread[i * c.narrow + j] *= frame->shrink[i] * frame->shrink[j];
    }
    given->view.observed = frame->width - missing;
    given->view.outside = norm - c.explained - fd_dot(c.products, c.products, kept);
    given->view.unknowns = factor_spread(c.spread, kept, FD_MIN(kept, missing), directions);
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
                                         fd_padded(frame->kept), shared, 0, false});
    for (size_t i = 0; i < frame->kept; i++)
        shared[i] = (shared[i] + own * loading[i]) * frame->shrink[i];
    return own + fd_dot(work, work, order);
}
