#include "cli/cli.h"
#include "cut.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

static fd_grid_options grid = {
    .repeats = FD_REPEATS_REFUSE, .bin = FD_BIN_IF_COARSE, .max_gap = SIZE_MAX};
static bool npy, float32;

static const cli_option options[] = {
    {.name = "long",
     .kind = CLI_FLAG,
     .target = &grid.is_long,
     .help = "each row is a point of the curve that --id names"},
    {.name = "period",
     .argument = "P",
     .kind = CLI_TEXT,
     .target = &grid.period,
     .help = "cut a series by hour, day, week, year or a number"},
    {.name = "window",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &grid.window,
     .help = "cut a signal into curves of N rows",
     .least = 1},
    {.name = "events",
     .argument = "FILE",
     .kind = CLI_INPUT,
     .target = &grid.events,
     .help = "cut a curve around each event in FILE"},
    {.name = "id",
     .argument = "COLS",
     .kind = CLI_LIST,
     .target = &grid.id,
     .help = "the columns that name a curve"},
    {.name = "time",
     .argument = "COLS",
     .kind = CLI_LIST,
     .target = &grid.time,
     .help = "the columns that hold the time"},
    {.name = "event-time",
     .argument = "COLS",
     .kind = CLI_LIST,
     .target = &grid.event_time,
     .help = "those that hold it in the events' file"},
    {.name = "value",
     .argument = "COLS",
     .kind = CLI_LIST,
     .target = &cli.reading.columns,
     .help = "the values; the same as -c"},
    {.name = "keep",
     .argument = "COLS",
     .kind = CLI_LIST,
     .target = &grid.keep,
     .help = "labels to carry: a curve's first value, a window's commonest"},
    {.name = "date-format",
     .argument = "FORMAT",
     .kind = CLI_TEXT,
     .target = &grid.date_format,
     .help = "dmy, mdy, ymd or a strptime pattern"},
    {.name = "repeats",
     .argument = "mean|sum",
     .kind = CLI_CHOICE,
     .target = &grid.repeats,
     .help = "merge the values of a repeated time"},
    {.name = "sort",
     .kind = CLI_FLAG,
     .target = &grid.sort,
     .help = "hold all rows, so that they may come in any order"},
    {.name = "split-gap",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &grid.split_gap,
     .help = "N absent periods end a sequence",
     .least = 1},
    {.name = "ahead",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &grid.ahead,
     .help = "end each subject with N empty periods, to be forecast",
     .least = 1,
     .most = 10000},
    {.name = "step",
     .argument = "M",
     .kind = CLI_COUNT,
     .target = &grid.step,
     .help = "begin a window every M rows (default N)",
     .least = 1},
    {.name = "before",
     .argument = "A",
     .kind = CLI_NUMBER,
     .target = &grid.before,
     .help = "begin a curve A before its event",
     .least = -DBL_MAX},
    {.name = "after",
     .argument = "B",
     .kind = CLI_NUMBER,
     .target = &grid.after,
     .help = "end it B after",
     .least = -DBL_MAX},
    {.name = "until",
     .argument = "next|COL",
     .kind = CLI_TEXT,
     .target = &grid.until,
     .help = "end it at the next event, or at its own COL, and stretch it onto 0 to 1"},
    {.name = "calendar",
     .kind = CLI_FLAG,
     .target = &grid.calendar,
     .help = "add the labels weekday and month"},
    {.letter = 'n',
     .name = "points",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &grid.points,
     .help = "resample to N evenly spaced points",
     .least = 2},
    {.name = "grid",
     .argument = "FROM:STEP:TO",
     .kind = CLI_TEXT,
     .target = &grid.grid,
     .help = "resample to these points"},
    {.name = "bin",
     .argument = "mean|sum|pick",
     .kind = CLI_CHOICE,
     .target = &grid.bin,
     .help = "what a point takes of its cell (default: the mean on a coarse grid)"},
    {.name = "fill",
     .kind = CLI_FLAG,
     .target = &grid.fill,
     .help = "interpolate the gaps inside a curve"},
    {.name = "max-gap",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &grid.max_gap,
     .help = "leave gaps of more than N points"},
    {.name = "npy", .kind = CLI_FLAG, .target = &npy, .help = "write a NumPy array"},
    {.name = "float32", .kind = CLI_FLAG, .target = &float32, .help = "of float32, not float64"},
    {0},
};

static const cli_command command = {
    .name = "fd-grid",
    .summary = "turn a table into curves on one grid",
    .usage = "[option ...] [file ...]",
    .shared = CLI_READS | CLI_COLUMNS | CLI_WRITES,
    .options = options,
};

static void check_options(void)
{
    static const char *const needs[][2] = {
        {"long", "id"},
        {"long", "value columns"},
        {"period", "time"},
        {"period", "value columns"},
        {"window", "value columns"},
        {"events", "value columns"},
        {"events", "before after until"},
        {"until", "events"},
        {"bin", "points grid"},
        {"until", "points grid"},
        {"id", "long"},
        {"time", "long period events"},
        {"date-format", "time long calendar"},
        {"repeats", "time"},
        {"sort", "long period events"},
        {"split-gap", "period long"},
        {"ahead", "period"},
        {"step", "window"},
        {"event-time", "events"},
        {"before", "events"},
        {"after", "events"},
        {"float32", "npy"},
        {"max-gap", "fill points grid"},
    };
    cli_exclusive("long period window events");
    cli_exclusive("points grid");
    cli_exclusive("ahead seq-length");
    cli_exclusive("npy binary");
    cli_exclusive("calendar window");
    cli_exclusive("until before");
    cli_exclusive("until after");
    for (size_t i = 0; i < FD_COUNT(needs); i++)
        cli_requires(needs[i][0], needs[i][1]);
}

/* Where many rows make one curve, --seq-length counts curves, and subjects may be interleaved. */
static void read_as_series(fd_cutter *cutter)
{
    fd_read_options *reading = &cutter->table.options;
    reading->table = true;
    reading->keep_blank = !grid.time && !grid.is_long; /* rows are counted, so each one matters */
    cutter->seq_length = reading->seq_length;
    reading->seq_length = 0;
    if (!grid.is_long && !grid.period)
        return;
    if (reading->seq && strcasecmp(reading->seq, "seq") != 0) {
        cutter->subject = reading->seq;
        reading->seq_length = SIZE_MAX; /* so that only files begin sequences */
    }
    reading->seq = NULL;
}

/* The header is the line that has these names. */
static void name_labels(fd_cutter *cutter, fd_buffer *named)
{
    const char *lists[] = {grid.time, grid.id, grid.keep, cutter->subject};
    for (size_t i = 0; i < FD_COUNT(lists); i++)
        if (lists[i])
            fd_appendf(named, "%s%s", named->size ? "," : "", lists[i]);
    cli_check(named->failed ? -1 : 0);
    cutter->table.options.named = named->bytes;
}

static int cut(fd_cutter *cutter)
{
    fd_input *table = &cutter->table;
    fd_picks time;
    if ((grid.grid && fd_axis_parse(&cutter->arena, grid.grid, &cutter->axis)) ||
        fd_input_open(table) || fd_input_pick(table, &cutter->arena, grid.time, &time) ||
        fd_input_pick(table, &cutter->arena, grid.keep, &cutter->keep) ||
        fd_clock_start(&cutter->clock, table, time, grid.date_format))
        return -1;
    cutter->curve.width = table->columns->values;
    int status = grid.is_long || grid.period  ? fd_cut_groups(cutter)
                 : grid.window || grid.events ? fd_cut_windows(cutter)
                                              : fd_cut_wide(cutter);
    if (status || fd_report_flush(&cutter->rows))
        return -1;
    if (cutter->averaged)
        fd_tell(FD_NOTICE, "averaged the times that come twice when clocks are put back");
    uint64_t outages = cutter->resampler.outages;
    if (outages)
        fd_tell(FD_NOTICE,
                "left NA in the outages of %" PRIu64
                " curve%s; --max-gap N draws lines across up to N points",
                outages, fd_plural(outages));
    if (grid.grid && cutter->samples && !cutter->resampler.placed)
        return fd_fail("no curve has a value on the grid %s; is it in the unit of the times?",
                       grid.grid);
    return 0;
}

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    check_options();
    if (npy)
        cli.writing.encoding = float32 ? FD_NPY_FLOAT32 : FD_NPY;
    fd_cutter cutter = {
        .options = &grid,
        .table = {.paths = cli.files, .count = cli.file_count, .options = cli.reading},
        .resampler = {.options = &grid, .axis = &cutter.axis, .from = -INFINITY, .to = INFINITY},
        .rows = {.sink = cli_sink()}};
    fd_buffer named = {0};
    cutter.table.options.any_order = true;
    if (grid.is_long || grid.period || grid.window || grid.events)
        read_as_series(&cutter);
    name_labels(&cutter, &named);
    cli_check(cut(&cutter));
    fd_input_close(&cutter.table);
    fd_resampler_free(&cutter.resampler);
    fd_series_free(&cutter.curve);
    fd_report_free(&cutter.rows);
    free(named.bytes);
    fd_arena_free(&cutter.arena);
    return cli_finish();
}
