#include "axis.h"

#include "fd/stream/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double CLOSE = 1e-9; /* of an axis's length: what arithmetic on times may lose */

/* The shortest decimal that rounding errors could have turned into x: 0.3 for 3 * 0.1. */
static double tidy(double x, double slack)
{
    char text[FD_NUMBER_SIZE];
    double rounded;
    if (fabs(x) <= slack)
        return 0;
    for (int digits = 10; digits < 17 && x != floor(x); digits++)
        if (fd_parse_number(text, fd_format_number(x, digits, text), &rounded) &&
            fabs(rounded - x) <= slack)
            return rounded;
    return x;
}

int fd_axis_even(fd_arena *arena, double from, double step, double points, fd_axis *axis)
{
    if (!(points <= FD_MAX_POINTS))
        return fd_misuse("a grid of %.0f points is past the limit of %d", points, FD_MAX_POINTS);
    double reach = fabs(from) + step * points;
    if (!isfinite(reach) || !(step > reach * 1e-15))
        return fd_misuse("steps of %g are too fine for a grid that starts at %g", step, from);
    *axis = (fd_axis){.points = (size_t)points,
                      .at = fd_doubles(arena, (size_t)points),
                      .step = step,
                      .tolerance = fmax(step * CLOSE, reach * 4e-16)};
    for (size_t i = 0; axis->at && i < axis->points; i++)
        axis->at[i] = from + (double)i * step;
    return axis->at ? 0 : -1;
}

int fd_axis_between(fd_arena *arena, double from, double to, size_t points, fd_axis *axis)
{
    if (!(from < to))
        return fd_fail("-n needs values at two times at least, but all are at %g", from);
    if (fd_axis_even(arena, from, (to - from) / (double)(points - 1), (double)points, axis))
        return -1;
    axis->at[points - 1] = to;
    axis->resamples = true;
    return 0;
}

int fd_axis_parse(fd_arena *arena, const char *text, fd_axis *axis)
{
    double part[3] = {0};
    const char *at = text;
    bool valid = true;
    for (size_t i = 0; valid && i < 3; i++) {
        size_t size = strcspn(at, ":");
        valid = fd_parse_number(at, size, &part[i]) && isfinite(part[i]) && !at[size] == (i == 2);
        at += size + 1;
    }
    if (!valid || part[1] <= 0 || part[2] < part[0])
        return fd_misuse("--grid: \"%s\" is not FROM:STEP:TO with a step above 0 and TO not below "
                         "FROM, such as 0:0.5:23",
                         text);
    double steps = floor((part[2] - part[0]) / part[1] + 1e-6);
    if (fd_axis_even(arena, part[0], part[1], steps + 1, axis))
        return -1;
    axis->resamples = true;
    return 0;
}

/* Sorts, and keeps one of each group of times that lie within the tolerance. */
static size_t thin(double *times, size_t count, double tolerance)
{
    size_t kept = 0;
    qsort(times, count, sizeof *times, fd_compare_doubles);
    for (size_t i = 0; i < count; i++)
        if (!kept || times[i] - times[kept - 1] > tolerance)
            times[kept++] = times[i];
    return kept;
}

/* New times gather behind the sorted ones, and are sorted in when they are as many. */
int fd_time_set_add(fd_time_set *set, const double *times, size_t count)
{
    for (size_t i = 0, next = 0; i < count && set->sorted <= FD_MAX_POINTS; i++) {
        if (next + 1 < set->sorted && set->times[next + 1] == times[i])
            next++; /* past an absent sample */
        if (next < set->sorted && set->times[next] == times[i]) {
            next++;
            continue;
        }
        const double *found = set->sorted ? bsearch(&times[i], set->times, set->sorted,
                                                    sizeof *times, fd_compare_doubles)
                                          : NULL;
        if (found) {
            next = (size_t)(found - set->times) + 1;
            continue;
        }
        if (fd_reserve(&set->times, &set->capacity, set->count + 1, sizeof *times))
            return -1;
        set->times[set->count++] = times[i];
        if (set->count > 2 * set->sorted)
            set->sorted = set->count = thin(set->times, set->count, 0);
    }
    return 0;
}

static int check_shared(const fd_axis *axis, size_t samples, size_t curves)
{
    double cells = (double)axis->points * (double)curves, filled = (double)samples / cells;
    bool unshared = samples < 2 * axis->points && curves >= 10;
    if (axis->points > FD_MAX_POINTS || unshared || (filled < 0.01 && cells > 1e7))
        return fd_fail("the times are irregular: %zu curves have %zu different ones between "
                       "them; resample with -n N or --grid FROM:STEP:TO",
                       curves, axis->points);
    if (filled < 0.5)
        fd_tell(FD_NOTICE,
                "the curves have %zu different times between them, so %.0f%% of the values are "
                "NA; -n or --grid would resample them",
                axis->points, 100 * (1 - filled));
    return 0;
}

int fd_axis_learn(fd_arena *arena, fd_time_set *set, fd_axis *axis)
{
    size_t count = thin(set->times, set->count, 0);
    double tolerance = (set->times[count - 1] - set->times[0]) * CLOSE / (double)count;
    count = thin(set->times, count, tolerance);
    *axis = (fd_axis){.points = count, .at = fd_doubles(arena, count), .tolerance = tolerance};
    if (!axis->at)
        return -1;
    memcpy(axis->at, set->times, count * sizeof *axis->at);
    return check_shared(axis, set->samples, set->curves);
}

int fd_axis_names(fd_arena *arena, const fd_axis *axis, const char *component, const char **names)
{
    size_t size = strlen(component), room = size + 1 + FD_NUMBER_SIZE;
    double spacing = axis->points > 1 ? INFINITY : 0;
    for (size_t i = 1; i < axis->points; i++)
        spacing = fmin(spacing, axis->at[i] - axis->at[i - 1]);
    char *name = fd_take(arena, axis->points, room);
    for (size_t i = 0; name && i < axis->points; i++) {
        names[i] = name;
        name = stpcpy(stpcpy(name, component), size ? ":" : "");
        name += fd_format_number(tidy(axis->at[i], spacing * 1e-7), 0, name);
        *name++ = '\0';
    }
    return name ? 0 : -1;
}
