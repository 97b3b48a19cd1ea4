#include "curves.h"

#include "fd/curve/interpolate.h"
#include "fd/num/linalg.h"

#include <math.h>

bool fd_normalise(const fd_shape *shape, double *values)
{
    size_t n = shape->points, size = shape->curves * n;
    for (double *x = values; x < values + size; x += n) {
        double first = x[0], sum = 0; /* from the first value, a constant is exactly 0 */
        for (size_t j = 0; j < n; j++)
            sum += x[j] -= first;
        double mean = sum / (double)n;
        for (size_t j = 0; j < n; j++)
            x[j] -= mean;
    }
    double factor = 1 / sqrt(fd_dot(values, values, size));
    if (!(factor > 0 && factor < INFINITY))
        return false;
    for (size_t j = 0; j < size; j++)
        values[j] *= factor;
    return true;
}

void fd_sample_at(const fd_shape *shape, const double *values, const double *places, size_t count,
                  double *out)
{
    fd_points from = {.count = shape->points, .at = shape->grid};
    for (size_t c = 0; c < shape->curves; c++)
        fd_interpolate(from, values + c * shape->points, (fd_points){.count = count, .at = places},
                       out + c * count, &(fd_interpolation){.hold_ends = true});
}
