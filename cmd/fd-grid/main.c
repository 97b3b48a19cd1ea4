#include "cli/cli.h"
#include "grid.h"

#include <float.h>

static fd_grid_options grid = {.repeats = FD_REPEATS_REFUSE, .max_gap = SIZE_MAX};
static bool npy, float32;

static const cli_option options[] = {
    {0, "long", NULL, CLI_FLAG, &grid.is_long, "each row is a point of the curve that --id names",
     0, 0},
    {0, "period", "P", CLI_TEXT, &grid.period, "cut a series by hour, day, week, year or a number",
     0, 0},
    {0, "window", "N", CLI_COUNT, &grid.window, "cut a signal into curves of N rows", 1, 0},
    {0, "events", "FILE", CLI_FILE, &grid.events, "cut a curve around each event in FILE", 0, 0},
    {0, "id", "COLS", CLI_LIST, &grid.id, "the columns that name a curve", 0, 0},
    {0, "time", "COLS", CLI_LIST, &grid.time, "the columns that hold the time", 0, 0},
    {0, "event-time", "COLS", CLI_LIST, &grid.event_time, "those that hold it in the events' file",
     0, 0},
    {0, "value", "COLS", CLI_LIST, &cli.reading.columns, "the values; the same as -c", 0, 0},
    {0, "keep", "COLS", CLI_LIST, &grid.keep, "labels to carry: each curve's first value", 0, 0},
    {0, "date-format", "FORMAT", CLI_TEXT, &grid.date_format, "dmy, mdy, ymd or a strptime pattern",
     0, 0},
    {0, "repeats", "mean|sum", CLI_CHOICE, &grid.repeats, "merge the values of a repeated time", 0,
     0},
    {0, "sort", NULL, CLI_FLAG, &grid.sort, "hold all rows, so that they may come in any order", 0,
     0},
    {0, "split-gap", "N", CLI_COUNT, &grid.split_gap, "N absent periods end a sequence", 1, 0},
    {0, "step", "M", CLI_COUNT, &grid.step, "begin a window every M rows (default N)", 1, 0},
    {0, "before", "A", CLI_NUMBER, &grid.before, "begin a curve A before its event", -DBL_MAX, 0},
    {0, "after", "B", CLI_NUMBER, &grid.after, "end it B after", -DBL_MAX, 0},
    {0, "until", "next|COL", CLI_TEXT, &grid.until,
     "end it at the next event, or at its own COL, and stretch it onto 0 to 1", 0, 0},
    {0, "calendar", NULL, CLI_FLAG, &grid.calendar, "add the labels weekday and month", 0, 0},
    {'n', "points", "N", CLI_COUNT, &grid.points, "resample to N evenly spaced points", 2, 0},
    {0, "grid", "FROM:STEP:TO", CLI_TEXT, &grid.grid, "resample to these points", 0, 0},
    {0, "fill", NULL, CLI_FLAG, &grid.fill, "interpolate the gaps inside a curve", 0, 0},
    {0, "max-gap", "N", CLI_COUNT, &grid.max_gap, "leave gaps of more than N points", 0, 0},
    {0, "npy", NULL, CLI_FLAG, &npy, "write a NumPy array", 0, 0},
    {0, "float32", NULL, CLI_FLAG, &float32, "of float32, not float64", 0, 0},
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
    check_options();
    if (npy)
        cli.writing.encoding = float32 ? FD_NPY_FLOAT32 : FD_NPY;
    cli_check(fd_grid(cli.files, cli.file_count, &cli.reading, &grid, cli_sink()));
    return cli_finish();
}
