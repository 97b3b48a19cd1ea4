#include "fd/curve/layout.h"

#include "fd/curve/interpolate.h"
#include "fd/num/kernels.h"
#include "fd/stream/stream.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t leader; /* the first column of the same component */
    size_t column;
    double position;
} point;

static int compare_points(const void *left, const void *right)
{
    const point *a = left, *b = right;
    if (a->leader != b->leader)
        return a->leader < b->leader ? -1 : 1;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (a->column > b->column) - (a->column < b->column);
}

/* Orders the columns by component, as those first appear, and then by position. */
static int sort_points(const fd_columns *columns, size_t *leaders, point *points)
{
    fd_dictionary curves = {0};
    int status = 0;
    bool sorted = true;
    for (size_t j = 0; j < columns->values && status >= 0; j++) {
        fd_label name = {.bytes = columns->value_names[j]};
        double position;
        size_t curve;
        points[j] = (point){.leader = j, .column = j};
        if (fd_split_name(name.bytes, &name.size, &position) &&
            !fd_same_label(name, fd_label_of("pc")) &&
            (status = fd_dictionary_add(&curves, name, &curve)) >= 0) {
            if (status == 1)
                leaders[curve] = j;
            points[j] = (point){leaders[curve], j, position};
        }
        sorted &= j == 0 || compare_points(&points[j - 1], &points[j]) < 0;
    }
    fd_dictionary_free(&curves);
    if (status < 0)
        return -1;
    if (!sorted)
        qsort(points, columns->values, sizeof *points, compare_points);
    return 0;
}

/* Names a component whose points are known, and gives its columns their weights. */
static int finish_component(fd_arena *arena, const char *const *names, fd_component *component,
                            double *weights)
{
    const size_t *columns = component->columns;
    component->name = names[columns[0]];
    component->is_curve = component->points > 1;
    size_t size = strlen(component->name);
    double position;
    if (component->is_curve)
        fd_split_name(component->name, &size, &position);
    else
        weights[columns[0]] = 1;
    for (size_t i = 1; i < component->points; i++) {
        double half = (component->positions[i] - component->positions[i - 1]) / 2;
        if (!(half > 0 && isfinite(half)))
            return fd_fail("columns %s and %s are %s; rename one", names[columns[i - 1]],
                           names[columns[i]], half == 0 ? "the same grid point" : "too far apart");
        weights[columns[i - 1]] += half;
        weights[columns[i]] += half;
    }
    component->name = fd_copy_text(arena, component->name, size);
    return component->name ? 0 : -1;
}

static int group_points(fd_arena *arena, const fd_columns *columns, const point *points,
                        fd_layout *layout)
{
    size_t width = columns->values, count = 0;
    for (size_t j = 0; j < width; j++)
        count += points[j].leader == points[j].column;
    fd_component *components = fd_take(arena, count, sizeof *components);
    size_t *order = fd_take(arena, width, sizeof *order);
    double *positions = fd_doubles(arena, width), *weights = fd_doubles(arena, fd_padded(width));
    if (arena->failed)
        return -1;
    *layout = (fd_layout){width, count, components, weights};
    for (size_t j = 0; j < width; components++) {
        *components = (fd_component){.columns = order + j, .positions = positions + j};
        for (size_t leader = points[j].leader; j < width && points[j].leader == leader; j++) {
            order[j] = points[j].column;
            positions[j] = points[j].position;
            components->points++;
        }
        if (finish_component(arena, columns->value_names, components, weights))
            return -1;
    }
    return 0;
}

int fd_layout_of(fd_arena *arena, const fd_columns *columns, fd_layout *layout)
{
    fd_arena scratch = {0};
    point *points = fd_take(&scratch, columns->values, sizeof *points);
    size_t *leaders = fd_take(&scratch, columns->values, sizeof *leaders);
    bool failed = scratch.failed || sort_points(columns, leaders, points) ||
                  group_points(arena, columns, points, layout);
    fd_arena_free(&scratch);
    return failed ? -1 : 0;
}

void fd_bridge_gaps(const fd_layout *layout, const double *otherwise, double *row)
{
    static const fd_interpolation fill = {.hold_ends = true, .longest_over_missing = INFINITY};
    for (size_t c = 0; c < layout->components; c++) {
        const fd_component *curve = &layout->component[c];
        fd_points points = {curve->points, curve->positions, curve->columns};
        if (!fd_interpolate(points, row, points, row, &fill))
            for (size_t i = 0; i < curve->points; i++)
                row[curve->columns[i]] = otherwise[curve->columns[i]];
    }
}

int fd_even_step(const fd_component *curve, double *step)
{
    const double *at = curve->positions;
    *step = (at[curve->points - 1] - at[0]) / (double)(curve->points - 1);
    /* Positions that were written with few digits may be off by a small part of a step. */
    for (size_t j = 0; j < curve->points; j++)
        if (!(fabs(at[j] - at[0] - (double)j * *step) <= *step / 4))
            return fd_fail("the points of the curve \"%s\" are not evenly spaced, as at %g; "
                           "resample them with fd-grid",
                           curve->name, at[j]);
    return 0;
}
