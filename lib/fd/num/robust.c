#include "fd/num/robust.h"

#include "fd/num/base.h"
#include "fd/num/kernels.h"

#include <math.h>
#include <stdlib.h>

enum { COLUMN_ROWS = 512 }; /* which give a Gaussian's scale to within 5% */

/* Linear between order statistics, as R and NumPy have it. */
static double quantile(const double *sorted, size_t count, double chance)
{
    double place = chance * (double)(count - 1), part = place - floor(place);
    const double *below = sorted + (size_t)place;
    return part > 0 && below[1] > below[0] ? (1 - part) * below[0] + part * below[1] : below[0];
}

static double scale_of(const double *sorted, size_t count)
{
    double tail = 0.5, range = 0;
    if (sorted[0] == sorted[count - 1])
        return 0;
    while (range == 0) {
        tail /= 2;
        range = quantile(sorted, count, 1 - tail) - quantile(sorted, count, tail);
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

fd_robust fd_robust_of(double *values, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            values[kept++] = values[i];
    if (kept == 0)
        return (fd_robust){.median = NAN};
    qsort(values, kept, sizeof *values, fd_compare_doubles);
    return (fd_robust){.median = quantile(values, kept, 0.5),
                       .scale = scale_of(values, kept),
                       .step = step_of(values, kept)};
}

fd_robust fd_robust_column(const double *column, size_t rows, size_t stride)
{
    double values[COLUMN_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < rows; row += rows / COLUMN_ROWS + 1)
        values[count++] = column[row * stride];
    return fd_robust_of(values, count);
}
