#include "cli/cli.h"
#include "plot.h"

#include <stdlib.h>

static const char *title;
static bool no_data;

static const cli_option options[] = {
    {0, "title", "TEXT", CLI_TEXT, &title, .help = "a heading for the picture"},
    {0, "no-data", NULL, CLI_FLAG, &no_data,
     .help = "draw the model alone; leave standard input unread"},
    {0},
};

static const cli_command command = {
    .name = "hmm-plot",
    .summary = "draw a model and its data as SVG",
    .usage = "-m model [option ...] [file ...]",
    .shared = CLI_MODEL | CLI_READS | CLI_SEED,
    .options = options,
};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    if (no_data && cli.file_count)
        cli_misuse("--no-data cannot be given with a file");
    fd_model *model = cli_read_model();
    fd_evidence *evidence = !no_data && cli_has_input() ? cli_open_evidence(model, NULL) : NULL;
    fd_buffer picture = {0};
    cli_check(fd_plot(model, evidence, title, cli.seed, &picture));
    cli_write(&picture);
    free(picture.bytes);
    fd_evidence_close(evidence);
    fd_model_free(model);
    return cli_finish();
}
