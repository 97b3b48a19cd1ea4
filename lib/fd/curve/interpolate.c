#include "fd/curve/interpolate.h"

#include <math.h>

static size_t column_of(fd_points points, size_t index)
{
    return points.columns ? points.columns[index] : index;
}

static bool may_join(const fd_interpolation *rules, double length, size_t missing, size_t points)
{
    return (!missing || length <= rules->longest_over_missing) &&
           (!rules->too_long || length < rules->too_long) &&
           (!rules->too_many_missing || missing < rules->too_many_missing) &&
           (!rules->too_many_points || points < rules->too_many_points);
}

static double beyond_end(const fd_interpolation *rules, double value, size_t missing)
{
    return rules->hold_ends && (!missing || rules->longest_over_missing == INFINITY) ? value : NAN;
}

size_t fd_interpolate(fd_points from, const double *values, fd_points to, double *out,
                      const fd_interpolation *rules)
{
    size_t point = 0, missing = 0, empty = 0;
    double left_at = NAN, left = NAN, tolerance = rules->tolerance;
    for (size_t i = 0; i < from.count && point < to.count; i++) {
        double at = from.at[i], right = values[column_of(from, i)];
        if (isnan(right)) {
            missing++;
            continue;
        }
        size_t first = point;
        while (point < to.count && to.at[point] < at - tolerance)
            point++;
        if (point > first && !isnan(left) &&
            may_join(rules, at - left_at, missing, point - first)) {
            for (; first < point; first++)
                out[column_of(to, first)] =
                    fd_between(left, right, (to.at[first] - left_at) / (at - left_at));
        } else if (point > first) {
            double value = isnan(left) ? beyond_end(rules, right, missing) : NAN;
            empty += isnan(value) ? point - first : 0;
            for (; first < point; first++)
                out[column_of(to, first)] = value;
        }
        while (point < to.count && to.at[point] <= at + tolerance)
            out[column_of(to, point++)] = right;
        left_at = at;
        left = right;
        missing = 0;
    }
    double value = beyond_end(rules, left, missing);
    empty += isnan(value) ? to.count - point : 0;
    while (point < to.count)
        out[column_of(to, point++)] = value;
    return to.count - empty;
}
