#include "match.h"

#include "fd/num/kernels.h"
#include "fd/num/linalg.h"

#include <math.h>
#include <string.h>

_Static_assert((int)FD_MAX_TEMPLATES == (int)FD_PAD,
               "the templates are one padded row of a product");

/* A shift that leaves less of the curves' sum of squares has only rounding error to compare. */
#define MIN_SQUARES 1e-9
#define MIN_PART 1e-9 /* of a step; less is rounding error too */

void fd_matcher_update(fd_matcher *m)
{
    size_t size = m->warping.shape.curves * m->warping.shape.points;
    fd_transpose(m->templates, m->count, size, size, m->transposed, FD_MAX_TEMPLATES);
}

/* Whole shifts are tried up to this, so that the last that is allowed has two neighbours. */
static size_t reach_of(const fd_matcher *m)
{
    return (size_t)ceil(m->shift) + 1;
}

size_t fd_match_work(const fd_matcher *m)
{
    size_t n = m->warping.shape.points, shifts = 2 * reach_of(m) + 1;
    size_t warping = m->warping.band > 0 ? fd_warp_work(&m->warping) : 0;
    return shifts * (FD_MAX_TEMPLATES + 2) + n + warping;
}

/* Adds the sum of squares about its mean of each run of n values. */
static void add_squares(const double *x, size_t n, size_t runs, double *squares)
{
    double sum = 0, square = fd_dot(x, x, n), share = 1 / (double)n;
    for (size_t j = 0; j < n; j++)
        sum += x[j];
    for (size_t run = 0;; run++) {
        squares[run] += square - sum * sum * share;
        if (run + 1 == runs)
            return;
        sum += x[run + n] - x[run];
        square += x[run + n] * x[run + n] - x[run] * x[run];
    }
}

/* For each whole shift and each template. The curves are extended by the values at their ends. */
static void correlate(const fd_matcher *m, const double *values, double *correlations, double *work)
{
    size_t n = m->warping.shape.points, reach = reach_of(m), shifts = 2 * reach + 1;
    double *squares = work, *extended = work + shifts;
    memset(squares, 0, shifts * sizeof *squares);
    for (size_t c = 0; c < m->warping.shape.curves; c++, values += n) {
        memcpy(extended + reach, values, n * sizeof *values);
        for (size_t j = 0; j < reach; j++) {
            extended[j] = values[0];
            extended[reach + n + j] = values[n - 1];
        }
        add_squares(extended, n, shifts, squares);
        fd_kernels()->multiply(&(fd_product){.rows = shifts,
                                             .inner = n,
                                             .columns = m->count,
                                             .a = extended,
                                             .a_row = 1,
                                             .a_inner = 1,
                                             .b = m->transposed + c * n * FD_MAX_TEMPLATES,
                                             .b_row = FD_MAX_TEMPLATES,
                                             .c = correlations,
                                             .c_row = FD_MAX_TEMPLATES,
                                             .add = c > 0});
    }
    for (size_t i = 0; i < shifts; i++) {
        double factor = squares[i] > MIN_SQUARES ? 1 / sqrt(squares[i]) : 0;
        for (size_t t = 0; t < m->count; t++)
            correlations[i * FD_MAX_TEMPLATES + t] *= factor;
    }
}

/* The highest point, within the limit, of the parabola through the best three correlations. */
static double best_shift(const fd_matcher *m, const double *correlations, double *fit)
{
    size_t reach = reach_of(m), best = reach;
    for (size_t i = 1; i < 2 * reach; i++)
        if (correlations[i * FD_MAX_TEMPLATES] > correlations[best * FD_MAX_TEMPLATES])
            best = i;
    double before = correlations[(best - 1) * FD_MAX_TEMPLATES];
    double middle = correlations[best * FD_MAX_TEMPLATES];
    double after = correlations[(best + 1) * FD_MAX_TEMPLATES];
    double slope = (after - before) / 2, bend = 2 * middle - before - after;
    double whole = (double)best - (double)reach;
    double part = bend > 0 && fabs(slope) > MIN_PART * bend ? slope / bend : 0;
    double shift = fmax(-m->shift, fmin(whole + part, m->shift));
    *fit = middle + (shift - whole) * (slope - bend * (shift - whole) / 2);
    return shift;
}

fd_match fd_best_match(const fd_matcher *m, const double *values, double *places, double *work)
{
    const fd_shape *shape = &m->warping.shape;
    size_t n = shape->points;
    double *correlations = work, *trial = work + (2 * reach_of(m) + 1) * FD_MAX_TEMPLATES;
    correlate(m, values, correlations, trial);
    fd_match best = {0};
    for (size_t t = 0; t < m->count; t++) {
        double fit, shift = best_shift(m, correlations + t, &fit);
        if (m->warping.band > 0)
            fit = fd_warp(&m->warping, values, m->templates + t * shape->curves * n, shift, trial,
                          trial + n);
        if (t > 0 && !(fit > best.fit))
            continue;
        best = (fd_match){t, fit};
        for (size_t j = 0; j < n; j++)
            places[j] = m->warping.band > 0 ? trial[j] : shape->grid[j] + shift;
    }
    return best;
}
