#include "cli/model.h"
#include "forecast.h"
#include "plot.h"

#include <stdlib.h>

static const char *title, *against;
static bool no_data;

static const cli_option options[] = {
    {.name = "title",
     .argument = "TEXT",
     .kind = CLI_TEXT,
     .target = &title,
     .help = "a heading for the picture"},
    {.name = "no-data",
     .kind = CLI_FLAG,
     .target = &no_data,
     .help = "draw the model alone; leave standard input unread"},
    {.name = "against",
     .argument = "DATA",
     .kind = CLI_INPUT,
     .target = &against,
     .help = "draw forecasts against these rows"},
    {0},
};

static const cli_command command = {
    .name = "hmm-plot",
    .summary = "draw a model and its data, or forecasts, as SVG",
    .usage = "-m model | --against DATA [option ...] [file ...]",
    .shared = CLI_MODEL | CLI_READS | CLI_COLUMNS | CLI_SEED,
    .options = options,
};

static void draw_model(fd_buffer *picture)
{
    fd_model *model = cli_read_model();
    fd_evidence *evidence = NULL;
    if (!no_data && cli_has_input())
        evidence = cli_need(fd_evidence_open(model, cli.files, cli.file_count, &cli.reading, NULL));
    cli_check(fd_plot(model, evidence, title, cli.seed, picture));
    fd_evidence_close(evidence);
    fd_model_free(model);
}

static void draw_forecasts(fd_buffer *picture)
{
    fd_backtest *test =
        cli_need(fd_backtest_open(cli.files, cli.file_count, against, &cli.reading));
    cli_check(fd_plot_forecast(test, title, picture));
    fd_backtest_close(test);
}

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli_exclusive("against model");
    cli_exclusive("against no-data");
    cli_requires("columns", "against");
    if (no_data && cli.file_count)
        cli_misuse("--no-data cannot be given with a file");
    fd_buffer picture = {0};
    if (against)
        draw_forecasts(&picture);
    else
        draw_model(&picture);
    cli_write(&picture);
    free(picture.bytes);
    return cli_finish();
}
