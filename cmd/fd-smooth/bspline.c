#include "bspline.h"

#include "fd/num/linalg.h"
#include "kernels.h"

#include <math.h>

/* The penalty grows as spacing^(1 - band). Knots crowd where it would be this much above usual. */
#define CROWDED 1e10

/* Returns the number of intervals. */
static size_t choose_knots(const fd_component *curve, size_t band, size_t most, double *knots)
{
    const double *at = curve->positions;
    size_t last = curve->points - 1, step = (last + most - 1) / most, count = 0;
    double least =
        pow(CROWDED, 1 / (1 - (double)band)) * (at[last] - at[0]) * (double)step / (double)last;
    knots[0] = at[0];
    for (size_t j = step; j < last; j += step)
        if (at[j] - knots[count] >= least && at[last] - at[j] >= least)
            knots[++count] = at[j];
    knots[++count] = at[last];
    return count;
}

int fd_bsplines_new(fd_arena *arena, const fd_component *curve, size_t band, size_t most,
                    fd_bsplines *s)
{
    *s = (fd_bsplines){.band = band,
                       .points = curve->points,
                       .knots = fd_doubles(arena, FD_MIN(curve->points, most) + 2 * band),
                       .positions = fd_doubles(arena, curve->points),
                       .firsts = fd_take(arena, curve->points, sizeof(size_t))};
    if (arena->failed)
        return -1;
    double *inner = s->knots + band - 1, origin = curve->positions[0];
    size_t intervals = choose_knots(curve, band, most, inner);
    s->size = intervals + band - 1;
    s->unit = (inner[intervals] - origin) / (double)intervals;
    for (size_t i = 0; i <= intervals; i++)
        inner[i] = (inner[i] - origin) / s->unit;
    for (size_t i = 1; i < band; i++) {
        *(inner - i) = -(double)i;
        inner[intervals + i] = (double)(intervals + i);
    }
    for (size_t j = 0, interval = 0; j < s->points; j++) {
        s->positions[j] = (curve->positions[j] - origin) / s->unit;
        while (interval + 1 < intervals && inner[interval + 1] <= s->positions[j])
            interval++;
        s->firsts[j] = interval;
    }
    return 0;
}

/* De Boor's recurrence raises the degree; its last steps differentiate instead. */
static void evaluate(const fd_bsplines *s, size_t interval, double x, size_t derivative,
                     double *out)
{
    const double *after = s->knots + interval + s->band;
    out[0] = 1;
    for (size_t degree = 1; degree < s->band; degree++) {
        bool differentiate = degree + derivative >= s->band;
        double carried = 0;
        for (size_t i = 0; i < degree; i++) {
            double left = *(after + i - degree), right = after[i], term = out[i] / (right - left);
            out[i] = carried + term * (differentiate ? -(double)degree : right - x);
            carried = term * (differentiate ? (double)degree : x - left);
        }
        out[degree] = carried;
    }
}

double *fd_bsplines_design(fd_arena *arena, const fd_bsplines *s, size_t derivative)
{
    double *design = fd_doubles(arena, s->points * s->band);
    for (size_t j = 0; design && j < s->points; j++)
        evaluate(s, s->firsts[j], s->positions[j], derivative, design + j * s->band);
    return design;
}

/* Adds weight x x' to a symmetric band, at the rows from `first`. */
static void add_to_band(double *matrix, size_t band, size_t first, double weight, const double *x)
{
    for (size_t i = 0; i < band; i++)
        for (size_t d = 0; d <= i; d++)
            matrix[(first + i) * band + d] += weight * x[i] * x[i - d];
}

double *fd_bsplines_penalty(fd_arena *arena, const fd_bsplines *s)
{
    /* Gauss-Legendre nodes and weights come from the Jacobi matrix (Golub and Welsch 1969). */
    size_t order = s->band / 2;
    double jacobi[FD_MAX_BAND * FD_MAX_BAND] = {0}, nodes[FD_MAX_BAND], slopes[FD_MAX_BAND];
    for (size_t i = 1; i < order; i++)
        jacobi[i * order + i - 1] = (double)i / sqrt(4.0 * (double)(i * i) - 1);
    double *penalty = fd_doubles(arena, s->size * s->band);
    if (!penalty || fd_eigen(jacobi, order, order, nodes))
        return NULL;
    for (size_t interval = 0; interval + s->band <= s->size; interval++) {
        double left = s->knots[interval + s->band - 1],
               length = s->knots[interval + s->band] - left;
        for (size_t i = 0; i < order; i++) {
            double weight = length * jacobi[i * order] * jacobi[i * order];
            evaluate(s, interval, left + length * (nodes[i] + 1) / 2, order, slopes);
            add_to_band(penalty, s->band, interval, weight, slopes);
        }
    }
    return penalty;
}
