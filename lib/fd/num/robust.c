#include "fd/num/robust.h"

#include "fd/num/base.h"
#include "fd/num/kernels.h"
#include "fd/num/random.h"

#include <math.h>
#include <stdlib.h>

enum { COLUMN_ROWS = 512 }; /* which give a Gaussian's scale to within 5% */

/* Of the values below a limit; returns their number. It has no branch to mispredict. */
static size_t move_to_front(double *values, size_t count, double limit)
{
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[moved];
        values[moved] = value;
        moved += value < limit;
    }
    return moved;
}

/* Hoare's selection: no value before values[rank] is larger afterwards, and none after it smaller.
 */
static void select_rank(double *values, size_t count, size_t rank)
{
    fd_random random = fd_random_new(1, 0);
    for (size_t low = 0, end = count; end - low > 1;) {
        double pivot = values[low + fd_random_below(&random, end - low)];
        size_t smaller = low + move_to_front(values + low, end - low, pivot);
        if (rank < smaller) {
            end = smaller;
        } else if (smaller > low) {
            low = smaller;
        } else { /* the pivot is the least, and may be tied */
            low += move_to_front(values + low, end - low, nextafter(pivot, INFINITY));
            if (rank < low)
                return;
        }
    }
}

/* Linear between order statistics, as R and NumPy have it. */
static double quantile(double *values, size_t count, double chance)
{
    double place = chance * (double)(count - 1), part = place - floor(place), above = INFINITY;
    size_t rank = (size_t)place;
    select_rank(values, count, rank);
    double below = values[rank];
    for (size_t i = rank + 1; part > 0 && i < count; i++)
        above = FD_MIN(above, values[i]);
    return part > 0 && above > below ? (1 - part) * below + part * above : below;
}

static double scale_of(double *values, size_t count)
{
    double tail = 0.5, range = 0;
    size_t same = 1;
    while (same < count && values[same] == values[0])
        same++;
    if (same == count)
        return 0;
    while (range == 0) {
        tail /= 2;
        range = quantile(values, count, 1 - tail) - quantile(values, count, tail);
    }
    double normal = log(tail);
    fd_kernels()->normal_quantiles(&normal, &normal, 1);
    return range / (-2 * normal);
}

static double step_of(const double *sorted, size_t count)
{
    double step = INFINITY;
    size_t steps = 0;
    for (size_t i = 1; i < count; i++)
        if (sorted[i] > sorted[i - 1]) {
            step = fmin(step, sorted[i] - sorted[i - 1]);
            steps++;
        }
    return steps > 0 && 2 * steps < count - 1 ? step : 0;
}

static size_t keep_finite(double *values, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            values[kept++] = values[i];
    return kept;
}

fd_robust fd_median_and_scale(double *values, size_t count)
{
    fd_robust found = {.median = NAN};
    count = keep_finite(values, count);
    if (count) {
        found.median = quantile(values, count, 0.5);
        found.scale = scale_of(values, count);
    }
    return found;
}

fd_robust fd_robust_of(double *values, size_t count)
{
    count = keep_finite(values, count);
    fd_robust found = fd_median_and_scale(values, count);
    qsort(values, count, sizeof *values, fd_compare_doubles);
    found.step = step_of(values, count);
    return found;
}

fd_robust fd_robust_column(const double *column, size_t rows, size_t stride)
{
    double values[COLUMN_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < rows; row += rows / COLUMN_ROWS + 1)
        values[count++] = column[row * stride];
    return fd_robust_of(values, count);
}
