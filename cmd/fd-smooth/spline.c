/*
 * The f that minimises sum (y - f(t))^2 + lambda integral f^(m)(t)^2 is a spline of degree 2m - 1
 * with knots at the points. m is two more than the derivative that is wanted, since f^(m) is forced
 * to zero at the ends. A ladder of lambdas is fitted at once, and generalised cross-validation
 * takes the one with the least RSS / (n - trace)^2 (Craven and Wahba 1979).
 */
#include "spline.h"

#include "bspline.h"
#include "kernels.h"

#include <math.h>
#include <string.h>

/* Beyond these, rounding in one term of B'B + lambda P would drown the other. */
#define LEAST_LAMBDA 1e-12
#define MOST_PENALTY 1e11
/* How far past the observed points a curve is carried on, as a share of the grid. */
#define REACH 0.1
/* With this many points or fewer, a rougher minimum of GCV has to halve the score. */
#define FEW_POINTS 24.0

/* By derivative. With more knots, MOST_PENALTY could no longer flatten a curve. */
static const size_t most_intervals[FD_MAX_DERIVATIVE + 1] = {8192, 1024, 512, 256, 256};

struct fd_spline {
    fd_bsplines basis;
    fd_penalised problem;
    size_t derivative;
    const double *output; /* the design, differentiated */
    double output_scale;
    double lambdas[FD_MAX_LAMBDAS];
};

typedef struct {
    const fd_spline *spline;
    size_t observed, first, end; /* the fit is given from `first` up to `end` */
    double freedom[FD_MAX_LAMBDAS];
} memo_head;

/* After the head come the factors, the coefficients (or the Gram matrix), and the gaps. */
static const size_t head_size = (sizeof(memo_head) / sizeof(double) / FD_PAD + 1) * FD_PAD;

static size_t coefficients_at(const fd_penalised *p)
{
    return head_size + p->size * p->band * fd_padded(p->count);
}

static size_t gaps_at(const fd_penalised *p)
{
    return coefficients_at(p) + p->size * FD_MAX(fd_padded(p->count) + 1, p->band);
}

size_t fd_spline_memo(const fd_spline *spline)
{
    return fd_padded(gaps_at(&spline->problem) + spline->problem.points / sizeof(double) + 1);
}

/* The ladder runs from nearly interpolating to nearly a polynomial. */
static void choose_lambdas(fd_spline *spline, double lambda)
{
    const fd_penalised *p = &spline->problem;
    double stiffest = 0, band = (double)p->band, intervals = (double)(p->size + 1 - p->band);
    for (size_t i = 0; i < p->size; i++)
        stiffest = fmax(stiffest, p->penalty[i * p->band]);
    double density = (double)(p->points - 1) / intervals, most = density * MOST_PENALTY / stiffest;
    double low = fmax(density * pow(M_PI, -band) / fmax(stiffest, 100), LEAST_LAMBDA);
    double high = fmin(most, density * 100 * pow(intervals / M_PI, band));
    if (lambda >= 0) {
        lambda = lambda > 0 ? exp(log(lambda) + (1 - band) * log(spline->basis.unit)) : 0;
        low = high = fmin(fmax(lambda, fmax(low / 1000, LEAST_LAMBDA)), most);
    }
    for (size_t k = 0; k < FD_MAX_LAMBDAS; k++)
        spline->lambdas[k] = low * pow(high / low, (double)k / (FD_MAX_LAMBDAS - 1));
}

const fd_spline *fd_spline_new(fd_arena *arena, const fd_component *curve, size_t derivative,
                               double lambda)
{
    if (curve->points <= derivative) {
        fd_set_error(false, "derivative %zu needs more than the %zu points of curve \"%s\"",
                     derivative, curve->points, curve->name);
        return NULL;
    }
    size_t band = 2 * FD_MIN(derivative + 2, curve->points);
    fd_spline *spline = fd_take(arena, 1, sizeof *spline);
    if (!spline || fd_bsplines_new(arena, curve, band, most_intervals[derivative], &spline->basis))
        return NULL;
    const fd_bsplines *basis = &spline->basis;
    spline->problem = (fd_penalised){.points = curve->points,
                                     .size = basis->size,
                                     .band = band,
                                     .count = lambda < 0 ? FD_MAX_LAMBDAS : 1,
                                     .firsts = basis->firsts,
                                     .design = fd_bsplines_design(arena, basis, 0),
                                     .penalty = fd_bsplines_penalty(arena, basis),
                                     .lambdas = spline->lambdas};
    spline->derivative = derivative;
    spline->output =
        derivative ? fd_bsplines_design(arena, basis, derivative) : spline->problem.design;
    spline->output_scale = pow(basis->unit, -(double)derivative);
    if (arena->failed || !spline->problem.penalty)
        return NULL;
    choose_lambdas(spline, lambda);
    return spline;
}

bool fd_spline_recalls(const fd_spline *spline, const double *memo, const double *values)
{
    const bool *gaps = (const void *)(memo + gaps_at(&spline->problem));
    if (((const memo_head *)memo)->spline != spline)
        return false;
    for (size_t j = 0; j < spline->problem.points; j++)
        if (gaps[j] != (bool)isnan(values[j]))
            return false;
    return true;
}

/* Widens the observed stretch by the reach, and by at least one point. */
static void extend(const fd_bsplines *basis, memo_head *head)
{
    const double *at = basis->positions;
    double reach = REACH * at[basis->points - 1];
    double from = at[head->first] - reach, to = at[head->end - 1] + reach;
    head->first -= head->first > 0;
    head->end += head->end < basis->points;
    while (head->first > 0 && at[head->first - 1] >= from)
        head->first--;
    while (head->end < basis->points && at[head->end] <= to)
        head->end++;
}

void fd_spline_prepare(const fd_spline *spline, double *memo, const double *values)
{
    const fd_penalised *p = &spline->problem;
    memo_head *head = (memo_head *)memo;
    double *gram = memo + coefficients_at(p);
    bool *gaps = (void *)(memo + gaps_at(p));
    *head = (memo_head){.spline = spline};
    for (size_t j = 0; j < p->points; j++) {
        if ((gaps[j] = isnan(values[j])))
            continue;
        if (head->observed++ == 0)
            head->first = j;
        head->end = j + 1;
    }
    if (2 * head->observed < p->band)
        return;
    extend(&spline->basis, head);
    fd_band_kernels()->factor_bands(p, values, gram, memo + head_size, head->freedom);
}

/*
 * The index of the best lambda, or their count if none could be fitted. On few points the score
 * often dips again by chance near interpolation, so a rougher minimum has to win clearly.
 */
static size_t cross_validate(const memo_head *head, const double *squares, size_t count)
{
    size_t best = count;
    double least = INFINITY, clearly = 1 + FD_MIN(FEW_POINTS / (double)head->observed, 1);
    for (size_t k = count; k--;) {
        double left = FD_MAX((double)head->observed - head->freedom[k], 1e-6);
        double score = squares[k] / (left * left);
        if (score < least && (k + 1 == best || score < least / clearly)) {
            least = score;
            best = k;
        }
    }
    return best;
}

/* Rounding errors then scale with the curve's variation, and a constant comes back exactly. */
static void standardize(double *values, size_t points, double range[2], double *level,
                        double *scale)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t j = 0; j < points; j++) {
        low = values[j] < low ? values[j] : low;
        high = values[j] > high ? values[j] : high;
    }
    range[0] = low;
    range[1] = high;
    *scale = high / 2 - low / 2;
    *level = low + *scale;
    double middle = *level, factor = *scale > 0x1p-1000 ? 1 / *scale : 0;
    for (size_t j = 0; j < points; j++)
        values[j] = (values[j] - middle) * factor;
}

int fd_spline_fit(const fd_spline *spline, double *memo, double *values)
{
    const fd_penalised *p = &spline->problem;
    const memo_head *head = (const memo_head *)memo;
    if (2 * head->observed < p->band) {
        for (size_t j = 0; spline->derivative && j < p->points; j++)
            values[j] = NAN;
        return 0;
    }
    double *coefficients = memo + coefficients_at(p), squares[FD_MAX_LAMBDAS], range[2], level,
           scale;
    standardize(values, p->points, range, &level, &scale);
    fd_band_kernels()->solve_bands(p, memo + head_size, values, coefficients, squares);
    size_t best = cross_validate(head, squares, p->count);
    if (best == p->count)
        return fd_fail("its %zu values lie too close together to fit a spline", head->observed);
    for (size_t i = 0; i < p->size; i++)
        coefficients[i] = coefficients[fd_lane_at(p->size, best) + i * FD_PAD];
    level = spline->derivative ? 0 : level;
    scale *= spline->output_scale;
    for (size_t j = head->first; j < head->end; j++) {
        const double *row = spline->output + j * p->band, *near = coefficients + p->firsts[j];
        double sum = 0;
        for (size_t d = 0; d < p->band; d += 2)
            sum += row[d] * near[d] + row[d + 1] * near[d + 1];
        double fitted = level + scale * sum;
        /* Nothing holds a spline in a gap, where it can swing far outside the data. */
        if (isnan(values[j]) && !spline->derivative)
            fitted = FD_MIN(FD_MAX(fitted, range[0]), range[1]);
        if (!isfinite(values[j] = fitted))
            return fd_fail("the result overflows; rescale the data or the grid");
    }
    return 0;
}
