/* Tables that already have a curve in each row. */
#include "curve/grid/cut.h"
#include "curve/layout.h"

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

static int open_output(fd_cutter *cutter, const fd_layout *layout, fd_axis *axes)
{
    const fd_columns *in = cutter->table.columns;
    size_t width = 0, curves = 0;
    for (size_t c = 0; c < layout->components; c++) {
        if (choose_axis(cutter, &layout->component[c], &axes[c]))
            return -1;
        width += axes[c].points;
        curves += layout->component[c].is_curve;
        if (width > FD_MAX_POINTS)
            return fd_misuse("the curves would be past the limit of %d columns", FD_MAX_POINTS);
    }
    if (!curves)
        return fd_fail("the value columns are not points of a curve, so there is nothing to "
                       "interpolate; for a series in a column use --long, --period or --window");
    const char **names = fd_take(&cutter->arena, width, sizeof *names);
    if (!names)
        return -1;
    cutter->rows.columns = (fd_columns){in->labels, in->label_names, width, names};
    for (size_t c = 0; c < layout->components; names += axes[c++].points) {
        const fd_component *component = &layout->component[c];
        for (size_t i = 0; !axes[c].resamples && i < component->points; i++)
            names[i] = in->value_names[component->columns[i]];
        if (axes[c].resamples && fd_axis_names(&cutter->arena, &axes[c], component->name, names))
            return -1;
    }
    return fd_outbox_open(&cutter->rows, &cutter->arena);
}

static void resample_row(fd_cutter *cutter, const fd_layout *layout, const fd_axis *axes,
                         fd_samples *curve, const double *values, double *out)
{
    for (size_t c = 0; c < layout->components; out += axes[c++].points) {
        const fd_component *component = &layout->component[c];
        if (!component->is_curve) {
            for (size_t i = 0; i < component->points; i++)
                out[i] = values[component->columns[i]];
            continue;
        }
        curve->count = component->points;
        for (size_t i = 0; i < component->points; i++) {
            fd_sample *sample = fd_sample_at(curve, i);
            sample->time = component->positions[i];
            sample->values[0] = values[component->columns[i]];
        }
        cutter->placed += fd_resample(curve, 0, &axes[c], &cutter->bridging, out);
        cutter->samples += component->points;
    }
}

int fd_cut_wide(fd_cutter *cutter)
{
    if (!cutter->axis.points && !cutter->options->points && !cutter->options->fill)
        return pass_through(cutter);
    const fd_columns *in = cutter->table.columns;
    fd_layout layout;
    if (fd_layout_of(&cutter->arena, in, &layout))
        return -1;
    fd_axis *axes = fd_take(&cutter->arena, layout.components, sizeof *axes);
    fd_samples curve = {.width = 1};
    curve.bytes = fd_take(&cutter->arena, in->values, fd_sample_size(&curve));
    if (cutter->arena.failed || open_output(cutter, &layout, axes))
        return -1;
    cutter->bridging.counts_missed = true;
    fd_block block;
    int status;
    while ((status = fd_read(cutter->table.reader, &block)) > 0) {
        for (size_t row = 0; row < block.rows; row++) {
            const fd_label *labels = block.labels + row * in->labels;
            double *out = fd_outbox_add(&cutter->rows, labels, block.begins[row]);
            if (!out)
                return -1;
            resample_row(cutter, &layout, axes, &curve, block.values + row * in->values, out);
        }
        if (fd_outbox_flush(&cutter->rows))
            return -1;
    }
    return status;
}
