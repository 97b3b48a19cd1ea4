/* Tables that already have a curve in each row. */
#include "cut.h"
#include "fd/curve/layout.h"
#include "fd/stream/filter.h"

#include <math.h>
#include <stdatomic.h>

/* Where a point of the output lies between two columns of the input. */
typedef struct {
    size_t left, right; /* the same, if it is on one */
    double share;       /* NaN if it has no place */
} blend;

typedef struct {
    const fd_cutter *cutter;
    fd_layout layout;
    fd_axis *axes; /* for each component */
    size_t width;
    const char **names;
    blend *blends;
    atomic_bool *has_rows, *placed;
} resampler;

static int pass_through(fd_cutter *cutter)
{
    const fd_sink *sink = cutter->rows.sink;
    if (sink->open(sink->context, cutter->table.columns))
        return -1;
    fd_block block;
    int status;
    while ((status = fd_read(cutter->table.reader, &block)) > 0)
        if (sink->write(sink->context, &block))
            return -1;
    return status;
}

/* Whatever is no curve, or is only to be filled, keeps its own points. */
static int choose_axis(fd_cutter *cutter, const fd_component *component, fd_axis *axis)
{
    const double *at = component->positions;
    size_t points = cutter->options->points;
    if (component->is_curve && points)
        return fd_axis_between(&cutter->arena, at[0], at[component->points - 1], points, axis);
    *axis = component->is_curve && cutter->axis.points
                ? cutter->axis
                : (fd_axis){.points = component->points, .at = (double *)at};
    return 0;
}

static void find_blends(const fd_component *component, const fd_axis *axis, blend *out)
{
    const double *at = component->positions;
    for (size_t point = 0, i = 0; point < axis->points; point++) {
        double time = axis->at[point];
        while (i < component->points && axis->resamples && time > at[i] + axis->tolerance)
            i++;
        if (i < component->points && (!axis->resamples || time >= at[i] - axis->tolerance)) {
            out[point] = (blend){component->columns[i], component->columns[i], 0};
            i++;
        } else if (i == 0 || i == component->points) {
            out[point] = (blend){component->columns[0], component->columns[1], NAN};
        } else {
            out[point] = (blend){component->columns[i - 1], component->columns[i],
                                 (time - at[i - 1]) / (at[i] - at[i - 1])};
        }
    }
}

static int plan(fd_cutter *cutter, resampler *self)
{
    const fd_columns *in = cutter->table.columns;
    const fd_layout *layout = &self->layout;
    size_t curves = 0;
    if (fd_layout_of(&cutter->arena, in, &self->layout) ||
        !(self->axes = fd_take(&cutter->arena, layout->components, sizeof(fd_axis))))
        return -1;
    for (size_t c = 0; c < layout->components; c++) {
        if (choose_axis(cutter, &layout->component[c], &self->axes[c]))
            return -1;
        self->width += self->axes[c].points;
        curves += layout->component[c].is_curve;
        if (self->width > FD_MAX_POINTS)
            return fd_misuse("the curves would be past the limit of %d columns", FD_MAX_POINTS);
    }
    if (!curves)
        return fd_fail("the value columns are not points of a curve, so there is nothing to "
                       "interpolate; for a series in a column use --long, --period or --window");
    self->names = fd_take(&cutter->arena, self->width, sizeof *self->names);
    self->blends = fd_take(&cutter->arena, self->width, sizeof(blend));
    if (cutter->arena.failed)
        return -1;
    for (size_t c = 0, first = 0; c < layout->components; first += self->axes[c++].points) {
        const fd_component *component = &layout->component[c];
        const fd_axis *axis = &self->axes[c];
        for (size_t i = 0; !axis->resamples && i < component->points; i++)
            self->names[first + i] = in->value_names[component->columns[i]];
        if (axis->resamples &&
            fd_axis_names(&cutter->arena, axis, component->name, self->names + first))
            return -1;
        find_blends(component, axis, self->blends + first);
    }
    return 0;
}

/* Returns how many points are missing. */
static size_t mix(const blend *blends, size_t points, const double *values, double *out)
{
    size_t missing = 0;
    for (size_t i = 0; i < points; i++) {
        double left = values[blends[i].left];
        out[i] = blends[i].left == blends[i].right
                     ? left
                     : fd_between(left, values[blends[i].right], blends[i].share);
        missing += isnan(out[i]) != 0;
    }
    return missing;
}

/* Across gaps the neighbours differ from row to row. */
static size_t fill(const resampler *self, size_t c, const double *values, fd_samples *curve,
                   double *out)
{
    const fd_component *component = &self->layout.component[c];
    curve->count = component->points;
    for (size_t i = 0; i < component->points; i++) {
        fd_sample *sample = fd_sample_at(curve, i);
        sample->time = component->positions[i];
        sample->values[0] = values[component->columns[i]];
    }
    return fd_resample(curve, 0, &self->axes[c], &self->cutter->bridging, NULL, out);
}

static int resample_rows(const void *context, const fd_block *block, double *out, void *work)
{
    const resampler *self = context;
    fd_samples curve = {.width = 1, .bytes = work};
    size_t placed = 0;
    for (size_t row = 0; row < block->rows; row++) {
        const double *values = block->values + row * self->layout.width;
        const blend *blends = self->blends;
        for (size_t c = 0; c < self->layout.components; c++) {
            size_t points = self->axes[c].points, missing = mix(blends, points, values, out);
            if (self->layout.component[c].is_curve)
                placed += missing && self->cutter->bridging.fill
                              ? fill(self, c, values, &curve, out)
                              : points - missing;
            blends += points;
            out += points;
        }
    }
    *self->has_rows = true;
    if (placed)
        *self->placed = true;
    return 0;
}

int fd_cut_wide(fd_cutter *cutter)
{
    if (!cutter->axis.points && !cutter->options->points && !cutter->options->fill)
        return pass_through(cutter);
    atomic_bool has_rows = false, placed = false;
    resampler self = {.cutter = cutter, .has_rows = &has_rows, .placed = &placed};
    if (plan(cutter, &self))
        return -1;
    cutter->bridging.counts_missed = true;
    size_t work = self.layout.width * fd_sample_size(&(fd_samples){.width = 1});
    fd_mapping mapping = {self.width, self.names, work, resample_rows, &self};
    int status = fd_filter(cutter->table.reader, NULL, &mapping, cutter->rows.sink);
    cutter->samples = has_rows;
    cutter->placed = placed;
    return status;
}
