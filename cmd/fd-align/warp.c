/*
 * The displacement u is linear between even knots, and minimises |x(t + u) - template|^2 plus the
 * penalty times the mean of u'^2. Dynamic programming finds the best u on a lattice, which escapes
 * local minima. Gauss-Newton steps, whose equations are tridiagonal, then take it off the lattice.
 */
#include "warp.h"

#include <math.h>
#include <string.h>

enum {
    MAX_INTERVALS = 64,
    PARTS = 4,        /* lattice steps to an interval between knots */
    MOST_BACK = 3,    /* steps that u may fall in an interval, so time runs at least 1/4 as fast */
    MOST_FORWARD = 6, /* and at most 2.5 times */
    MAX_REACH = PARTS * MAX_INTERVALS,
    MAX_REFINEMENTS = 8,
    MAX_HALVINGS = 3,
};

#define MIN_SPEED 0.1
#define MIN_GAIN 1e-3 /* of the cost, in one refinement */

typedef struct {
    const fd_warping *w;
    const double *values, *template;
    double shift;
    size_t intervals;
    double spacing;   /* of the knots */
    double stiffness; /* an interval's penalty is this times the square of u's rise */
} problem;

typedef struct {
    /* At each part of an interval, under each displacement in parts of a lattice step. */
    double misfits[PARTS][2 * PARTS * MAX_REACH + 1];
    double totals[2][2 * MAX_REACH + 1]; /* in units of misfit, each of which stands for a step */
    int16_t sources[MAX_INTERVALS][2 * MAX_REACH + 1];
    double samples[];
} lattice;

static size_t count_intervals(const fd_warping *w)
{
    return FD_MIN((w->shape.points + PARTS - 2) / PARTS, (size_t)MAX_INTERVALS);
}

/* Lattice steps on each side of no displacement. */
static size_t reach_of(const fd_warping *w)
{
    double steps = (double)(PARTS * count_intervals(w));
    return (size_t)(steps * fmin(w->band / (double)(w->shape.points - 1), 1));
}

/* The curves are sampled PARTS times to a lattice step, from `reach` steps before their start. */
static size_t count_fine(const fd_warping *w)
{
    return PARTS * (PARTS * count_intervals(w) + 2 * reach_of(w));
}

size_t fd_warp_work(const fd_warping *w)
{
    size_t search = sizeof(lattice) / sizeof(double) + (2 * w->shape.curves + 1) * count_fine(w);
    return FD_MAX(search, w->shape.curves * w->shape.points);
}

static void sample_evenly(const problem *p, const double *values, double first, double step,
                          size_t count, double *out, double *places)
{
    for (size_t i = 0; i < count; i++)
        places[i] = first + (double)i * step;
    fd_sample_at(&p->w->shape, values, places, count, out);
}

static void tabulate(const problem *p, const double *fine, const double *coarse, size_t interval,
                     lattice *l)
{
    size_t count = 2 * (size_t)PARTS * reach_of(p->w) + 1, fine_count = count_fine(p->w);
    for (size_t i = 0; i < PARTS; i++) {
        size_t point = interval * PARTS + i;
        memset(l->misfits[i], 0, count * sizeof(double));
        for (size_t c = 0; c < p->w->shape.curves; c++) {
            const double *x = fine + c * fine_count + PARTS * point;
            double target = coarse[c * PARTS * p->intervals + point];
            for (size_t d = 0; d < count; d++)
                l->misfits[i][d] += (x[d] - target) * (x[d] - target);
        }
    }
}

static void search_lattice(const problem *p, double *u, lattice *l)
{
    size_t fine_count = count_fine(p->w), curves = p->w->shape.curves;
    int reach = (int)reach_of(p->w), top = 2 * reach, intervals = (int)p->intervals;
    double step = p->spacing / PARTS;
    double *work = l->samples, *fine = work + fine_count, *coarse = fine + curves * fine_count;
    sample_evenly(p, p->values, p->shift - reach * step, step / PARTS, fine_count, fine, work);
    sample_evenly(p, p->template, 0, step, PARTS * p->intervals, coarse, work);

    int low = reach, high = reach;
    l->totals[0][reach] = 0;
    for (int k = 0; k < intervals; k++) {
        tabulate(p, fine, coarse, (size_t)k, l);
        /* Only these can be reached from the start, and lead back to 0 at the end. */
        int left = intervals - 1 - k;
        int next_low = FD_MAX(FD_MAX(low - MOST_BACK, reach - left * MOST_FORWARD), 0);
        int next_high = FD_MIN(FD_MIN(high + MOST_FORWARD, reach + left * MOST_BACK), top);
        for (int to = next_low; to <= next_high; to++) {
            double best = INFINITY;
            int last = FD_MIN(to + MOST_BACK, high), source = last;
            for (int from = FD_MAX(to - MOST_FORWARD, low); from <= last; from++) {
                int rise = to - from;
                double total = l->totals[k % 2][from] + p->stiffness * step * (rise * rise);
#pragma GCC unroll 4
                for (int i = 0; i < PARTS; i++)
                    total += l->misfits[i][PARTS * from + rise * i];
                source = total < best ? from : source;
                best = FD_MIN(total, best);
            }
            l->totals[(k + 1) % 2][to] = best;
            l->sources[k][to] = (int16_t)source;
        }
        low = next_low;
        high = next_high;
    }
    u[intervals] = 0;
    for (int k = intervals - 1, at = reach; k >= 0; k--) {
        at = l->sources[k][at];
        u[k] = (at - reach) * step;
    }
}

/* The interval of point j, and how far along it that lies. */
static size_t locate(const problem *p, size_t j, double *share)
{
    double along = (double)j / p->spacing;
    size_t k = FD_MIN((size_t)along, p->intervals - 1);
    *share = along - (double)k;
    return k;
}

static void place_points(const problem *p, const double *u, double *places)
{
    for (size_t j = 0; j < p->w->shape.points; j++) {
        double share;
        size_t k = locate(p, j, &share);
        places[j] = (double)j + p->shift + u[k] + share * (u[k + 1] - u[k]);
    }
}

/* Also leaves the residuals. */
static double cost_of(const problem *p, const double *u, double *places, double *residuals)
{
    const fd_shape *shape = &p->w->shape;
    double cost = 0;
    for (size_t k = 0; k < p->intervals; k++) {
        if (u[k + 1] - u[k] < (MIN_SPEED - 1) * p->spacing)
            return INFINITY;
        cost += p->stiffness * (u[k + 1] - u[k]) * (u[k + 1] - u[k]);
    }
    place_points(p, u, places);
    fd_sample_at(shape, p->values, places, shape->points, residuals);
    if (!fd_normalise(shape, residuals))
        return INFINITY;
    for (size_t j = 0; j < shape->curves * shape->points; j++) {
        residuals[j] -= p->template[j];
        cost += residuals[j] * residuals[j];
    }
    return cost;
}

/* Slopes are taken from the template, which has far less noise than the curves. */
static void gauss_newton_step(const problem *p, const double *u, const double *residuals,
                              double *step)
{
    size_t n = p->w->shape.points, last = p->intervals;
    double diagonal[MAX_INTERVALS + 1] = {0}, upper[MAX_INTERVALS + 1] = {0};
    memset(step, 0, (last + 1) * sizeof *step);
    for (size_t j = 1; j + 1 < n; j++) {
        double share, square = 0, descent = 0;
        size_t k = locate(p, j, &share);
        double per_point = p->spacing / (p->spacing + u[k + 1] - u[k]) / 2;
        for (size_t i = j; i < p->w->shape.curves * n; i += n) {
            double slope = (p->template[i + 1] - p->template[i - 1]) * per_point;
            square += slope * slope;
            descent -= slope * residuals[i];
        }
        diagonal[k] += square * (1 - share) * (1 - share);
        diagonal[k + 1] += square * share * share;
        upper[k] += square * share * (1 - share);
        step[k] += descent * (1 - share);
        step[k + 1] += descent * share;
    }
    for (size_t k = 1; k < last; k++) {
        diagonal[k] += 2 * p->stiffness;
        upper[k] -= p->stiffness;
        step[k] += p->stiffness * (u[k - 1] - 2 * u[k] + u[k + 1]);
        if (k > 1) {
            diagonal[k] -= upper[k - 1] * upper[k - 1] / diagonal[k - 1];
            step[k] -= upper[k - 1] * step[k - 1] / diagonal[k - 1];
        }
    }
    step[0] = step[last] = 0;
    for (size_t k = last - 1; k > 0; k--)
        step[k] = (step[k] - upper[k] * step[k + 1]) / diagonal[k];
}

static double refine(const problem *p, double *u, double *places, double *residuals)
{
    double cost = cost_of(p, u, places, residuals), gain = cost;
    for (size_t i = 0; i < MAX_REFINEMENTS && gain > MIN_GAIN * cost; i++) {
        double step[MAX_INTERVALS + 1], trial[MAX_INTERVALS + 1], next = INFINITY;
        gauss_newton_step(p, u, residuals, step);
        for (int halvings = 0; halvings <= MAX_HALVINGS && !(next < cost); halvings++) {
            for (size_t k = 0; k <= p->intervals; k++)
                trial[k] = fmax(-p->w->band, fmin(u[k] + ldexp(step[k], -halvings), p->w->band));
            next = cost_of(p, trial, places, residuals);
        }
        if (!(next < cost))
            break;
        memcpy(u, trial, (p->intervals + 1) * sizeof *u);
        gain = cost - next;
        cost = next;
    }
    return cost;
}

double fd_warp(const fd_warping *w, const double *values, const double *template, double shift,
               double *places, double *work)
{
    problem p = {.w = w,
                 .values = values,
                 .template = template,
                 .shift = shift,
                 .intervals = count_intervals(w)};
    p.spacing = (double)(w->shape.points - 1) / (double)p.intervals;
    p.stiffness = w->penalty / ((double)p.intervals * p.spacing * p.spacing);
    double u[MAX_INTERVALS + 1] = {0};
    search_lattice(&p, u, (lattice *)work);
    double cost = refine(&p, u, places, work);
    place_points(&p, u, places);
    return 1 - cost / 2;
}
