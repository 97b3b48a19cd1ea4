#include "cli/cli.h"
#include "grid.h"

#include <float.h>

static fd_grid_options grid = {.repeats = FD_REPEATS_REFUSE, .max_gap = SIZE_MAX};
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
     .help = "labels to carry: each curve's first value"},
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
        {"calendar", "long period events"},
        {"until", "points grid"},
        {"id", "long"},
        {"time", "long period events"},
        {"date-format", "time"},
        {"repeats", "time"},
        {"sort", "long period"},
        {"split-gap", "period"},
        {"step", "window"},
        {"event-time", "events"},
        {"before", "events"},
        {"after", "events"},
        {"float32", "npy"},
        {"max-gap", "fill points grid"},
    };
    cli_exclusive("long period window events");
    cli_exclusive("points grid");
    cli_exclusive("npy binary");
    cli_exclusive("until before");
    cli_exclusive("until after");
    for (size_t i = 0; i < FD_COUNT(needs); i++)
        cli_requires(needs[i][0], needs[i][1]);
}

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli.reading.any_order = true;
    check_options();
    if (npy)
        cli.writing.encoding = float32 ? FD_NPY_FLOAT32 : FD_NPY;
    cli_check(fd_grid(cli.files, cli.file_count, &cli.reading, &grid, cli_sink()));
    return cli_finish();
}
