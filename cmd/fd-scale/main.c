#include "cli/cli.h"
#include "scale.h"

#include <stdlib.h>

static fd_scale_options steps = {.memory = 128 << 20};
static fd_scaling scaling;
static const char *save, *saved;

static const cli_option options[] = {
    {.name = "center",
     .kind = CLI_FLAG,
     .target = &steps.center,
     .help = "subtract each column's median (default: this and --scale)"},
    {.name = "scale",
     .kind = CLI_FLAG,
     .target = &steps.scale,
     .help = "divide each column by its robust standard deviation"},
    {.name = "each",
     .kind = CLI_FLAG,
     .target = &steps.each,
     .help = "treat each sequence on its own"},
    {.name = "clip",
     .argument = "X",
     .kind = CLI_NUMBER,
     .target = &scaling.clip,
     .help = "then pull values in to -X and X"},
    {.name = "save",
     .argument = "FILE",
     .kind = CLI_OUTPUT,
     .target = &save,
     .help = "also save the scaling in FILE",
     .format = FD_SCALING_FORMAT},
    {.name = "scaling",
     .argument = "FILE",
     .kind = CLI_INPUT,
     .target = &saved,
     .help = "use a saved scaling",
     .format = FD_SCALING_FORMAT},
    {.name = "memory",
     .argument = "SIZE",
     .kind = CLI_BYTES,
     .target = &steps.memory,
     .help = "keep more rows than this on disk (default 128M)"},
    {0},
};

static const cli_command command = {
    .name = "fd-scale",
    .summary = "centre and scale each column, robustly",
    .usage = "[option ...] [file ...]",
    .shared = CLI_READS | CLI_COLUMNS | CLI_WRITES,
    .options = options,
};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli_exclusive("scaling save each");
    cli_exclusive("scaling center");
    cli_exclusive("scaling scale");
    cli_exclusive("scaling clip");
    cli_exclusive("scaling columns");
    if (!steps.center && !steps.scale)
        steps.center = steps.scale = true;
    if (saved) {
        cli_check(fd_scaling_read(&scaling, saved));
        cli.reading.wanted = &scaling.columns;
        cli.reading.wanted_by = "the scaling";
    }
    fd_reader *reader = cli_open_reader();
    cli_check(saved ? fd_scaling_apply(&scaling, reader, cli_sink())
                    : fd_scaling_fit(&scaling, reader, &steps, cli_sink()));
    if (save) {
        fd_buffer text = {0};
        cli_check(fd_scaling_print(&scaling, &text));
        cli_check(cli_replace_file(save, &text));
        free(text.bytes);
    }
    fd_reader_close(reader);
    fd_arena_free(&scaling.arena);
    return cli_finish();
}
