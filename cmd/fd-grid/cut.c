#include "cut.h"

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
    size_t labels =
        1 + count + cutter->keep.count + (cutter->options->calendar ? FD_CALENDAR_LABELS : 0);
    size_t points = cutter->axis.points;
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
    if (cutter->options->calendar)
        memcpy(out + labels - FD_CALENDAR_LABELS, fd_calendar_names, sizeof fd_calendar_names);
    for (size_t i = 0; i < in->values; i++)
        if (fd_axis_names(&cutter->arena, &cutter->axis, in->value_names[i],
                          out + labels + i * points))
            return -1;
    fd_columns columns = {labels, out, in->values * points, out + labels};
    return fd_report_open(&cutter->rows, &columns, 1,
                          &(fd_columns){labels - 1, out + 1, columns.values, columns.value_names});
}

double *fd_cut_add_row(fd_cutter *cutter, fd_label *labels, double day, bool begins)
{
    if (cutter->options->calendar) {
        uint32_t picks[FD_CALENDAR_LABELS];
        if (isnan(day)) {
            fd_set_error(false, "--calendar needs dates, in --time or in --id");
            return NULL;
        }
        fd_calendar_picks((int)day, picks);
        for (size_t i = 0; i < FD_CALENDAR_LABELS; i++)
            labels[cutter->rows.columns.labels - FD_CALENDAR_LABELS + i] =
                fd_calendar_words[picks[i]];
    }
    char number[FD_COUNT_SIZE];
    fd_label seq = labels[0];
    if (cutter->seq_length) {
        begins |= cutter->in_sequence == cutter->seq_length;
        cutter->sequences += begins;
        cutter->in_sequence = begins ? 1 : cutter->in_sequence + 1;
        seq = fd_label_of_count(cutter->sequences, number);
    }
    return fd_report_add(&cutter->rows, &seq, labels + 1, begins);
}

int fd_cut_write(fd_cutter *cutter, fd_label *labels, double day, bool begins)
{
    double *out = fd_cut_add_row(cutter, labels, day, begins);
    return out ? fd_resample_series(&cutter->resampler, &cutter->curve, begins, out) : -1;
}
