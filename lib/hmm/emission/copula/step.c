/*
 * The M-step. Up to a constant, a row's log density is
 *
 *     sum_j log(dz_j/dx_j) - log|R| / 2 - z' R^-1 z / 2.
 *
 * Scores depend on the margins, so no statistics suffice. But take each score, and so its slope,
 * as linear in a step d of its margin: z + J d, and slope (1 + G d). Then the weighted mean is
 *
 *     sum_j [log(1 + mean(G) d) - d' cov(G) d / 2] - log|R| / 2 - tr(R^-1 S(d)) / 2
 *
 * to second order, where S(d) follows from the second moments of (z, J), which add. This surrogate
 * has the true value and gradient at d = 0, and is exact for Gaussian and lognormal margins. It is
 * maximised in a box by Newton steps in d, each followed by the best R.
 */
#include "fd/num/linalg.h"
#include "hmm/emission/copula/copula.h"

#include <math.h>
#include <string.h>

/* Added to the scores' variances, it keeps R invertible where columns repeat each other. */
#define RIDGE 1e-10

enum { MOST_HALVINGS = 20 };

/* Entry i of a step is the stretch of column i, and entry n + i its shift. */
typedef struct {
    double *step, *r, *precision;
    double *s;     /* second moments of the scores after the step */
    double *cross; /* 2n x n: those of the derivatives with those scores */
    double value;
} point;

/* Of one column's G. */
typedef struct {
    double mean[2], covariance[2][2];
} slope_moments;

typedef struct {
    size_t n;
    double *moments; /* 3n x 3n: of the scores, and their derivatives in each entry of a step */
    slope_moments *slopes;
    bool fixed_correlations;
    double *least, *most;
    point best, trial;
    double *gradient, *direction, *scaling, *curvature, *work;
} surrogate;

static size_t column_of(const surrogate *f, size_t entry)
{
    return entry < f->n ? entry : entry - f->n;
}

static double moment(const surrogate *f, size_t a, size_t b)
{
    return f->moments[a * FD_MOMENT_PLANES * f->n + b];
}

/* The mean slope of column j after a step, over that before. */
static double slope_after(const surrogate *f, const double *step, size_t j)
{
    return 1 + f->slopes[j].mean[0] * step[j] + f->slopes[j].mean[1] * step[f->n + j];
}

/* Entry a of cov(G) d. */
static double slope_drag(const surrogate *f, const double *step, size_t a)
{
    const double *row = f->slopes[column_of(f, a)].covariance[a >= f->n];
    return row[0] * step[column_of(f, a)] + row[1] * step[f->n + column_of(f, a)];
}

/* Completes a point, from its step and the correlations to search from. */
static void assess(const surrogate *f, point *at)
{
    size_t n = f->n;
    const double *step = at->step;
    for (size_t a = 0; a < FD_MOMENT_PLANES * n; a++)
        for (size_t j = 0; j < n; j++)
            (a < n ? at->s + a * n : at->cross + (a - n) * n)[j] =
                moment(f, a, j) + step[j] * moment(f, a, n + j) +
                step[n + j] * moment(f, a, 2 * n + j);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            at->s[j * n + i] = at->s[i * n + j] += step[i] * at->cross[i * n + j] +
                                                   step[n + i] * at->cross[(n + i) * n + j] +
                                                   (i == j ? RIDGE : 0);
    at->value = fd_fit_correlations(at->s, n, f->fixed_correlations, at->r, at->precision, f->work);
    for (size_t j = 0; j < n; j++)
        at->value += log(slope_after(f, step, j));
    for (size_t a = 0; a < 2 * n; a++)
        at->value -= step[a] * slope_drag(f, step, a) / 2;
}

/* scaling is how much each entry of a step scales its score. */
static void find_gradient(surrogate *f)
{
    size_t n = f->n;
    const point *at = &f->best;
    for (size_t a = 0; a < 2 * n; a++) {
        size_t j = column_of(f, a);
        f->scaling[a] = f->slopes[j].mean[a >= n] / slope_after(f, at->step, j);
        f->gradient[a] = f->scaling[a] - slope_drag(f, at->step, a);
        for (size_t i = 0; i < n; i++)
            f->gradient[a] -= at->precision[j * n + i] * at->cross[a * n + i];
    }
}

/*
 * The information about a step. Where R follows it, R absorbs most of what merely scales the
 * scores: the scalings t leave the moments, and cost t' (R * R)^-1 t, with R squared by entries.
 */
static bool find_curvature(surrogate *f)
{
    size_t n = f->n;
    const point *at = &f->best;
    double *cost = f->work + n * n;
    if (!fd_factor_squares(at->r, n, f->work))
        return false;
    fd_invert_lower(f->work, n, n);
    fd_precision_of(f->work, n, cost);
    for (size_t a = 0; a < 2 * n; a++)
        for (size_t b = 0; b < 2 * n; b++) {
            size_t i = column_of(f, a), j = column_of(f, b);
            double ta = f->scaling[a], tb = f->scaling[b], product = moment(f, n + a, n + b);
            double sum = i == j ? f->slopes[j].covariance[a >= n][b >= n] : 0;
            if (f->fixed_correlations) {
                sum += i == j ? ta * tb : 0;
            } else {
                product += ta * tb * at->s[i * n + j] - ta * at->cross[b * n + i] -
                           tb * at->cross[a * n + j];
                sum += 2 * ta * tb * cost[i * n + j];
            }
            f->curvature[a * 2 * n + b] = sum + at->precision[i * n + j] * product;
        }
    return true;
}

/* Newton's, with entries held where they press on the box. Returns the gain that it promises. */
static double find_direction(surrogate *f)
{
    size_t size = 2 * f->n;
    double *curvature = f->curvature, gain = 0;
    find_gradient(f);
    if (!find_curvature(f))
        return 0;
    for (size_t a = 0; a < size; a++) {
        bool held = f->least[a] == f->most[a] ||
                    f->best.step[a] == (f->gradient[a] > 0 ? f->most[a] : f->least[a]);
        for (size_t b = 0; held && b < size; b++)
            curvature[a * size + b] = curvature[b * size + a] = a == b;
        curvature[a * size + a] +=
            1e-12 * (curvature[a * size + a] + moment(f, f->n + a, f->n + a));
        f->direction[a] = held ? 0 : f->gradient[a];
    }
    if (!fd_cholesky(curvature, size, size))
        return 0;
    fd_solve_lower(curvature, size, size, f->direction);
    for (size_t a = 0; a < size; a++)
        gain += f->direction[a] * f->direction[a] / 2;
    fd_solve_upper(curvature, size, size, f->direction);
    return gain;
}

static bool advance(surrogate *f)
{
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        point trial = f->trial;
        for (size_t a = 0; a < 2 * f->n; a++) {
            double entry = f->best.step[a] + ldexp(f->direction[a], -halvings);
            trial.step[a] = fmax(f->least[a], fmin(entry, f->most[a]));
        }
        memcpy(trial.r, f->best.r, f->n * f->n * sizeof *trial.r);
        assess(f, &trial);
        if (trial.value > f->best.value) {
            f->trial = f->best;
            f->best = trial;
            return true;
        }
    }
    return false;
}

/* The box is wide where the surrogate is exact, and never takes a width below its floor. */
static void set_box(surrogate *f, const fd_copula_model *self, const fd_law *laws)
{
    for (size_t j = 0, n = f->n; j < n; j++) {
        bool exact = laws[j].form == FD_NORMAL;
        f->most[n + j] = exact ? INFINITY : 1;
        f->least[n + j] = -f->most[n + j];
        if (fd_families[self->margins[j].family].count == 1)
            continue;
        f->least[j] = exact ? -0.99 : -0.5;
        f->most[j] = fmax(0, fmin(exact ? 99 : 1, laws[j].width / self->floors[j] - 1));
    }
}

static void average(surrogate *f, const double *statistics)
{
    size_t count = FD_MOMENT_PLANES * f->n;
    double weight = statistics[0];
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            f->moments[a * count + b] = statistics[fd_moment_place(a, b)] / weight;
    for (size_t j = 0; j < f->n; j++) {
        const double *sums = statistics + fd_slope_place(f->n, j);
        slope_moments *g = &f->slopes[j];
        for (size_t p = 0; p < 2; p++)
            g->mean[p] = sums[fd_moment_place(p, 0) - 1] / weight;
        for (size_t p = 0; p < 2; p++)
            for (size_t q = 0; q < 2; q++)
                g->covariance[p][q] =
                    sums[fd_moment_place(p, q)] / weight - g->mean[p] * g->mean[q];
    }
}

/* Narrows the box to a share of the best step's length. */
static void narrow_box(surrogate *f, double share)
{
    double reach = 0;
    for (size_t a = 0; a < 2 * f->n; a++)
        reach = fmax(reach, share * fabs(f->best.step[a]));
    for (size_t a = 0; a < 2 * f->n; a++) {
        f->least[a] = fmax(f->least[a], -reach);
        f->most[a] = fmin(f->most[a], reach);
    }
}

/* A few rounds do, unless a margin's family fits badly. Few columns can afford many. */
static void climb(surrogate *f, const double *correlations)
{
    memset(f->best.step, 0, 2 * f->n * sizeof *f->best.step);
    fd_unpack_correlations(correlations, f->n, f->best.r);
    assess(f, &f->best);
    for (int round = 0; round < 3 + 20000 / pow((double)f->n, 3); round++)
        if (!(find_direction(f) > FD_NEGLIGIBLE_GAIN) || !advance(f))
            break;
}

static point new_point(fd_arena *arena, size_t n)
{
    return (point){.step = fd_doubles(arena, 2 * n),
                   .r = fd_doubles(arena, n * n),
                   .precision = fd_doubles(arena, n * n),
                   .s = fd_doubles(arena, n * n),
                   .cross = fd_doubles(arena, 2 * n * n)};
}

static surrogate new_surrogate(fd_arena *arena, size_t n)
{
    return (surrogate){.n = n,
                       .moments = fd_doubles(arena, 9 * n * n),
                       .slopes = fd_take(arena, n, sizeof(slope_moments)),
                       .least = fd_doubles(arena, 2 * n),
                       .most = fd_doubles(arena, 2 * n),
                       .best = new_point(arena, n),
                       .trial = new_point(arena, n),
                       .gradient = fd_doubles(arena, 2 * n),
                       .direction = fd_doubles(arena, 2 * n),
                       .scaling = fd_doubles(arena, 2 * n),
                       .curvature = fd_doubles(arena, 4 * n * n),
                       .work = fd_doubles(arena, 4 * n * n + n)};
}

/* A margin that does not move keeps its digits. */
static void adopt(const point *best, const fd_copula_model *self, size_t state)
{
    size_t n = self->joined;
    double *correlations = self->values.correlations + state * self->pair_count;
    for (size_t j = 0; j < n; j++) {
        const fd_law *law = &self->states[state].laws[j];
        double width = law->width / (1 + best->step[j]);
        if (best->step[j] != 0 || best->step[n + j] != 0)
            fd_law_parameters(self->margins[j].family, law->location - best->step[n + j] * width,
                              width, fd_margin_parameters(self, state, &self->margins[j]));
        for (size_t i = j + 1; i < n; i++)
            *correlations++ = best->r[j * n + i];
    }
}

int fd_copula_improve(const fd_copula_model *self, size_t state, double share)
{
    size_t n = self->joined;
    const double *statistics = self->statistics + state * self->statistics_count;
    const double *correlations = self->values.correlations + state * self->pair_count;
    fd_arena arena = {0};
    surrogate f = new_surrogate(&arena, n);
    int status = arena.failed ? -1 : 0;
    if (status == 0 && n > 0 && statistics[0] > FD_NO_WEIGHT) {
        f.fixed_correlations = (self->fixed & FD_FIX_COV) || fd_too_few_rows(statistics[0], n);
        average(&f, statistics);
        if (!(self->fixed & FD_FIX_MEAN))
            set_box(&f, self, self->states[state].laws);
        climb(&f, correlations);
        if (share < 1) {
            narrow_box(&f, share);
            climb(&f, correlations);
        }
        adopt(&f.best, self, state);
    }
    fd_arena_free(&arena);
    return status;
}
