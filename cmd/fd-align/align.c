#include "align.h"

#include "fd/curve/interpolate.h"
#include "fd/num/reservoir.h"
#include "fd/num/robust.h"
#include "fd/stream/annotate.h"
#include "fd/stream/keys.h"
#include "learn.h"

#include <math.h>
#include <stdlib.h>

#define DEFAULT_BAND 0.2 /* of the grid's length */

/* Templates are learnt from a sample. A warp costs some tens of shifts. */
enum { SAMPLE_VALUES = 1 << 21, MIN_SAMPLE = 16, SHIFT_SAMPLE = 2048, WARP_SAMPLE = 512 };

static int find_curves(fd_alignment *a)
{
    fd_shape *shape = &a->matcher.warping.shape;
    if (fd_layout_of(&a->arena, &a->columns, &a->layout) ||
        !(a->curves = fd_take(&a->arena, a->layout.components, sizeof *a->curves)))
        return -1;
    for (size_t c = 0; c < a->layout.components; c++)
        if (a->layout.component[c].is_curve)
            a->curves[shape->curves++] = a->layout.component[c];
    if (shape->curves == 0)
        return fd_fail("there is no curve to align: that takes two or more columns named "
                       "[component:]position");
    const fd_component *first = a->curves;
    size_t n = shape->points = first->points;
    for (const fd_component *curve = first; curve < first + shape->curves; curve++)
        for (size_t j = 0; j < n; j++)
            if (curve->points != n || curve->positions[j] != first->positions[j])
                return fd_fail("the curves \"%s\" and \"%s\" move together, so they need the same "
                               "points; resample them with fd-grid",
                               first->name, curve->name);
    double *grid = fd_doubles(&a->arena, n);
    a->zeros = fd_doubles(&a->arena, a->layout.width);
    a->matcher.transposed = fd_doubles(&a->arena, shape->curves * n * FD_MAX_TEMPLATES);
    if (a->arena.failed)
        return -1;
    for (size_t j = 0; j < n; j++)
        grid[j] = (double)j;
    shape->grid = grid;
    return fd_even_step(first, &a->step);
}

static int set_movement(fd_alignment *a)
{
    fd_movement *movement = &a->movement;
    double length = a->step * (double)(a->matcher.warping.shape.points - 1);
    if (movement->band < 0)
        movement->band = DEFAULT_BAND * length;
    if (fmax(movement->shift, movement->band) > length / 2)
        return fd_misuse("a curve may move by at most %g, half of its length; the unit is that of "
                         "the columns' positions",
                         length / 2);
    a->matcher.shift = movement->shift / a->step;
    a->matcher.warping.band = movement->band / a->step;
    a->matcher.warping.penalty = movement->penalty;
    return 0;
}

/* A row's curves, scaled, with their gaps bridged. `spare` has room for a row. */
static void gather(const fd_alignment *a, const double *row, double *values, double *spare)
{
    const fd_shape *shape = &a->matcher.warping.shape;
    memcpy(spare, row, a->layout.width * sizeof *row);
    if (fd_count_missing(row, a->layout.width))
        fd_bridge_gaps(&a->layout, a->zeros, spare);
    for (size_t c = 0; c < shape->curves; c++)
        for (size_t j = 0; j < shape->points; j++)
            *values++ = spare[a->curves[c].columns[j]] / a->scales[c];
}

/* The mean distance of a curve's values from their mean; NaN if they do not differ. */
static double spread_of(const fd_component *curve, const double *row)
{
    double mean = 0, spread = 0, seen = 0;
    for (size_t j = 0; j < curve->points; j++)
        if (!isnan(row[curve->columns[j]]))
            mean += (row[curve->columns[j]] - mean) / ++seen;
    for (size_t j = 0; j < curve->points; j++)
        if (!isnan(row[curve->columns[j]]))
            spread += fabs(row[curve->columns[j]] - mean) / seen;
    return spread > 0 ? spread : NAN;
}

static int learn_from(fd_alignment *a, fd_reservoir *sample, size_t templates)
{
    const fd_shape *shape = &a->matcher.warping.shape;
    size_t size = shape->curves * shape->points, usable = 0;
    double *spare = fd_doubles(&a->arena, FD_MAX(sample->rows, sample->width));
    a->scales = fd_doubles(&a->arena, shape->curves);
    a->matcher.templates = fd_doubles(&a->arena, templates * size);
    if (a->arena.failed)
        return -1;
    for (size_t c = 0; c < shape->curves; c++) {
        for (size_t row = 0; row < sample->rows; row++)
            spare[row] = spread_of(&a->curves[c], sample->values + row * sample->width);
        double median = fd_median_and_scale(spare, sample->rows).median;
        a->scales[c] = isnan(median) ? 1 : median;
    }
    for (size_t row = 0; row < sample->rows; row++) {
        double *values = sample->values + usable * size;
        gather(a, sample->values + row * sample->width, values, spare);
        usable += fd_normalise(shape, values);
    }
    if (usable == 0)
        return fd_fail("a template needs a curve that is not constant");
    return fd_learn_templates(&a->matcher, sample->values, usable, templates);
}

static int add_to_sample(void *sample, const double *values, size_t rows)
{
    return fd_reservoir_add(sample, values, rows);
}

int fd_alignment_learn(fd_alignment *a, fd_reader *reader, size_t templates, size_t memory)
{
    if (fd_copy_columns(&a->arena, fd_reader_columns(reader), &a->columns) || find_curves(a) ||
        set_movement(a) || !(a->rows = fd_replay_load(reader, memory)))
        return -1;
    size_t most = a->movement.band > 0 ? WARP_SAMPLE : SHIFT_SAMPLE;
    fd_reservoir sample = {.width = a->layout.width,
                           .most = FD_MIN(SAMPLE_VALUES / a->layout.width + MIN_SAMPLE, most)};
    int status = fd_visit_rows(&(fd_rows){.replay = a->rows}, add_to_sample, &sample);
    if (status == 0)
        status = learn_from(a, &sample, templates);
    free(sample.values);
    return status;
}

static int describe(fd_keys *keys, void *object)
{
    fd_alignment *a = object;
    const fd_shape *shape = &a->matcher.warping.shape;
    fd_keys_words(keys, "columns", &a->columns.value_names, &a->columns.values);
    fd_keys_number(keys, "shift", &a->movement.shift);
    fd_keys_number(keys, "band", &a->movement.band);
    fd_keys_number(keys, "penalty", &a->movement.penalty);
    fd_keys_count(keys, "templates", &a->matcher.count, 1, FD_MAX_TEMPLATES);
    if (fd_keys_failed(keys))
        return -1;
    if (fd_keys_reading(keys) && find_curves(a))
        return fd_keys_reject(keys, "columns", 0, "%s", fd_error());
    fd_keys_vector(keys, "scale", &a->scales, shape->curves);
    fd_keys_matrix(keys, "template", &a->matcher.templates, a->matcher.count,
                   shape->curves * shape->points);
    if (fd_keys_failed(keys))
        return -1;
    if (a->movement.shift < 0 || a->movement.band < 0)
        return fd_keys_reject(keys, a->movement.shift < 0 ? "shift" : "band", 0,
                              "it must not be negative");
    if (a->movement.penalty <= 0)
        return fd_keys_reject(keys, "penalty", 0, "it must be positive");
    for (size_t c = 0; c < shape->curves; c++)
        if (a->scales[c] <= 0)
            return fd_keys_reject(keys, "scale", 0, "scales must be positive");
    return 0;
}

int fd_alignment_read(fd_alignment *a, const char *path)
{
    return fd_keys_read(FD_TEMPLATE_FORMAT, path, &a->arena, describe, a);
}

int fd_alignment_print(fd_alignment *a, fd_buffer *out)
{
    return fd_keys_print(FD_TEMPLATE_FORMAT, out, describe, a);
}

void fd_alignment_free(fd_alignment *a)
{
    fd_replay_free(a->rows);
    fd_arena_free(&a->arena);
}

/* Leaves the places at the start of `work`. Returns how far the row moved; NaN if it is constant.
 */
static double register_row(const fd_alignment *a, const double *row, double *work)
{
    const fd_shape *shape = &a->matcher.warping.shape;
    double *places = work, *values = places + shape->points, *rest = values + a->layout.width;
    gather(a, row, values, rest);
    if (!fd_normalise(shape, values)) {
        memcpy(places, shape->grid, shape->points * sizeof *places);
        return NAN;
    }
    fd_best_match(&a->matcher, values, places, rest);
    if (a->movement.band == 0)
        return places[0] * a->step;
    double square = 0;
    for (size_t j = 0; j < shape->points; j++)
        square += (places[j] - shape->grid[j]) * (places[j] - shape->grid[j]);
    return sqrt(square / (double)shape->points) * a->step;
}

static int move_rows(const void *context, const fd_block *block, double *out, void *work)
{
    /* Within this many samples of a point, its value is taken as it is. */
    static const fd_interpolation rules = {.tolerance = 1e-6, .hold_ends = true};
    const fd_alignment *a = context;
    const fd_shape *shape = &a->matcher.warping.shape;
    size_t width = a->layout.width;
    for (size_t row = 0; row < block->rows; row++, out += width + 1) {
        const double *values = block->values + row * width;
        memcpy(out, values, width * sizeof *out);
        out[width] = register_row(a, values, work);
        for (const fd_component *curve = a->curves; curve < a->curves + shape->curves; curve++)
            fd_interpolate((fd_points){shape->points, shape->grid, curve->columns}, values,
                           (fd_points){shape->points, work, curve->columns}, out, &rules);
    }
    return 0;
}

static int displace_rows(const void *context, const fd_block *block, double *out, void *work)
{
    const fd_alignment *a = context;
    const fd_shape *shape = &a->matcher.warping.shape;
    const double *places = work;
    for (size_t row = 0; row < block->rows; row++) {
        double moved = register_row(a, block->values + row * a->layout.width, work);
        for (size_t j = 0; j < shape->points; j++)
            *out++ = isnan(moved) ? NAN : (places[j] - shape->grid[j]) * a->step;
        *out++ = moved;
    }
    return 0;
}

int fd_align(fd_alignment *a, fd_reader *reader, bool displacements, const fd_sink *sink)
{
    size_t n = a->matcher.warping.shape.points, width = a->layout.width;
    const char **names = fd_take(&a->arena, n, sizeof *names);
    if (!names || set_movement(a))
        return -1;
    for (size_t j = 0; j < n; j++)
        names[j] = a->columns.value_names[a->curves->columns[j]];
    fd_matcher_update(&a->matcher);
    fd_mapping mapping = {.width = displacements ? n : width,
                          .names = displacements ? names : a->columns.value_names,
                          .work = (n + 2 * width + fd_match_work(&a->matcher)) * sizeof(double),
                          .map = displacements ? displace_rows : move_rows,
                          .context = a};
    return fd_filter_and_annotate(reader, a->rows, &mapping,
                                  a->movement.band > 0 ? "warp" : "shift", sink);
}
