#include "cli/cli.h"
#include "hmm/show/plot.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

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

/* Data is optional, so a terminal or an input that ends at once is not read. */
static bool has_data(void)
{
    if (cli.file_count || no_data || strcmp(cli.model, "-") == 0 || isatty(STDIN_FILENO))
        return cli.file_count > 0;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    int waiting = 0;
    return poll(&input, 1, -1) < 0 || (ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting);
}

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    if (no_data && cli.file_count)
        cli_misuse("--no-data cannot be given with a file");
    fd_model *model = cli_read_model();
    fd_evidence *evidence =
        has_data()
            ? cli_need(fd_evidence_open(model, cli.files, cli.file_count, &cli.reading, NULL))
            : NULL;
    fd_buffer picture = {0};
    cli_check(fd_plot(model, evidence, title, cli.seed, &picture));
    cli_write(&picture);
    free(picture.bytes);
    fd_evidence_close(evidence);
    fd_model_free(model);
    return cli_finish();
}
