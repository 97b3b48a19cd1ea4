#include "cut.h"

#include <stdlib.h>
#include <strings.h>

/* Where many rows make one curve, --seq-length counts curves, and subjects may be interleaved. */
static void read_as_series(fd_cutter *cutter)
{
    fd_read_options *reading = &cutter->table.options;
    reading->table = true;
    cutter->rows.seq_length = reading->seq_length;
    reading->seq_length = 0;
    if (!cutter->options->is_long && !cutter->options->period)
        return;
    if (reading->seq && strcasecmp(reading->seq, "seq") != 0) {
        cutter->subject = reading->seq;
        reading->seq_length = SIZE_MAX; /* so that only files begin sequences */
    }
    reading->seq = NULL;
}

static int cut(fd_cutter *cutter)
{
    const fd_grid_options *options = cutter->options;
    bool groups = options->is_long || options->period, windows = options->window || options->events;
    fd_input *table = &cutter->table;
    fd_picks time;
    if (groups || windows)
        read_as_series(cutter);
    if ((options->grid && fd_axis_parse(&cutter->arena, options->grid, &cutter->axis)) ||
        fd_input_open(table) || fd_input_pick(table, &cutter->arena, options->time, &time) ||
        fd_input_pick(table, &cutter->arena, options->keep, &cutter->keep) ||
        fd_clock_start(&cutter->clock, table, time, options->date_format))
        return -1;
    cutter->curve.width = table->columns->values;
    int status = groups    ? fd_cut_groups(cutter)
                 : windows ? fd_cut_windows(cutter)
                           : fd_cut_wide(cutter);
    if (status || fd_outbox_flush(&cutter->rows))
        return -1;
    if (cutter->averaged)
        fd_tell(FD_NOTICE, "averaged the hour that comes twice when daylight saving ends");
    uint64_t far = fd_bridged_far(&cutter->spacing);
    if (far && options->max_gap == SIZE_MAX)
        fd_tell(FD_NOTICE,
                "interpolated %llu point%s across gaps much longer than the usual spacing; "
                "--max-gap N leaves gaps of more than N points missing",
                (unsigned long long)far, fd_plural(far));
    if (options->grid && cutter->samples && !cutter->placed)
        return fd_fail("no curve has a value on the grid %s; is it in the unit of the times?",
                       options->grid);
    return 0;
}

int fd_grid(const char *const *paths, size_t count, const fd_read_options *reading,
            const fd_grid_options *options, const fd_sink *sink)
{
    fd_cutter cutter = {.options = options,
                        .table = {.paths = paths, .count = count, .options = *reading},
                        .bridging = {.fill = options->fill, .max_gap = options->max_gap},
                        .rows = {.sink = sink}};
    int status = cut(&cutter);
    fd_reader_close(cutter.table.reader);
    free(cutter.curve.bytes);
    free(cutter.rows.text.bytes);
    fd_arena_free(&cutter.arena);
    return status;
}
