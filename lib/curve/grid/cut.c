#include "curve/grid/cut.h"

#include <math.h>

/* A label called 2, as in a table with no header, would be read back as a grid point. */
static const char *label_name(fd_arena *arena, const char *name)
{
    size_t size;
    double position;
    if (!fd_split_name(name, &size, &position))
        return name;
    char *other = fd_take(arena, strlen(name) + sizeof "_label", 1);
    if (other)
        stpcpy(stpcpy(other, name), "_label");
    return other;
}

int fd_cut_open(fd_cutter *cutter, const char *const *names, size_t count)
{
    const fd_columns *in = cutter->table.columns;
    size_t labels = 1 + count + cutter->keep.count, points = cutter->axis.points;
    if (in->values > FD_MAX_POINTS / points)
        return fd_misuse("%zu components of %zu points are past the limit of %d columns",
                         in->values, points, FD_MAX_POINTS);
    const char **out = fd_take(&cutter->arena, labels + in->values * points, sizeof *out);
    if (!out)
        return -1;
    out[0] = "seq";
    for (size_t i = 0; i < count; i++)
        out[1 + i] = label_name(&cutter->arena, names[i]);
    for (size_t i = 0; i < cutter->keep.count; i++)
        out[1 + count + i] = label_name(&cutter->arena, in->label_names[cutter->keep.column[i]]);
    for (size_t i = 0; i < in->values; i++)
        if (fd_axis_names(&cutter->arena, &cutter->axis, in->value_names[i],
                          out + labels + i * points))
            return -1;
    cutter->rows.columns = (fd_columns){labels, out, in->values * points, out + labels};
    return fd_outbox_open(&cutter->rows, &cutter->arena);
}

int fd_cut_write(fd_cutter *cutter, const fd_label *labels, bool begins)
{
    double *out = fd_outbox_add(&cutter->rows, labels, begins);
    if (!out)
        return -1;
    for (size_t i = 0; i < cutter->table.columns->values; i++, out += cutter->axis.points)
        cutter->placed += fd_resample(&cutter->curve, i, &cutter->axis, &cutter->bridging, out);
    return 0;
}

/* A row with neither a time nor a value says nothing; one with a value alone has no place. */
static int check_timeless(const fd_cutter *cutter, const fd_block *block, size_t row)
{
    const fd_columns *columns = cutter->table.columns;
    bool says_something = block->begins[row] && cutter->samples;
    for (size_t i = 0; i < columns->values; i++)
        says_something |= !isnan(block->values[row * columns->values + i]);
    if (!says_something)
        return 0;
    return fd_fail_at(block, row, "the time (%s) is missing; fill it in or remove the row",
                      cutter->options->time);
}

int fd_cut_read(fd_cutter *cutter, fd_cut_adder *add, void *shape)
{
    fd_block block;
    fd_moment moment = {.zone = FD_NO_ZONE};
    int status;
    while ((status = fd_read(cutter->table.reader, &block)) > 0) {
        for (size_t row = 0; row < block.rows; row++) {
            int timed =
                cutter->clock.picks.count ? fd_clock_read(&cutter->clock, &block, row, &moment) : 1;
            if (timed < 0 ||
                (timed ? add(shape, &block, row, &moment) : check_timeless(cutter, &block, row)))
                return -1;
            cutter->samples += (uint64_t)timed;
        }
        if (fd_outbox_flush(&cutter->rows)) /* the next read may wait */
            return -1;
    }
    return status || cutter->samples ? status : fd_fail("the input has no rows");
}
