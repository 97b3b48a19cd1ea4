#include "align.h"
#include "cli/cli.h"

#include <stdlib.h>

static fd_movement given = {.band = -1, .penalty = 0.5};
static bool warp, displacements;
static size_t forms = 4, memory = 128 << 20;
static const char *save, *saved;

static const cli_option options[] = {
    {.name = "shift",
     .argument = "MAX",
     .kind = CLI_NUMBER,
     .target = &given.shift,
     .help = "move each curve by up to MAX, in the positions' unit"},
    {.name = "warp", .kind = CLI_FLAG, .target = &warp, .help = "bend each curve's time"},
    {.name = "band",
     .argument = "MAX",
     .kind = CLI_NUMBER,
     .target = &given.band,
     .help = "by up to MAX (default: a fifth of the curve)"},
    {.name = "penalty",
     .argument = "X",
     .kind = CLI_NUMBER,
     .target = &given.penalty,
     .help = "the price of bending (default 0.5)",
     .least = 1e-6,
     .most = 1e6},
    {.name = "forms",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &forms,
     .help = "learn up to N templates, where curves differ (default 4)",
     .least = 1,
     .most = FD_MAX_TEMPLATES},
    {.name = "displacements",
     .kind = CLI_FLAG,
     .target = &displacements,
     .help = "write how far each point moved, in place of the curves"},
    {.name = "save",
     .argument = "FILE",
     .kind = CLI_OUTPUT,
     .target = &save,
     .help = "also save the templates in FILE",
     .format = FD_TEMPLATE_FORMAT},
    {.name = "template",
     .argument = "FILE",
     .kind = CLI_INPUT,
     .target = &saved,
     .help = "use saved templates",
     .format = FD_TEMPLATE_FORMAT},
    {.name = "memory",
     .argument = "SIZE",
     .kind = CLI_BYTES,
     .target = &memory,
     .help = "keep more rows than this on disk (default 128M)"},
    {0},
};

static const cli_command command = {
    .name = "fd-align",
    .summary = "shift or warp curves onto a template",
    .usage = "--shift MAX | --warp | --template FILE [option ...] [file ...]",
    .shared = CLI_READS | CLI_COLUMNS | CLI_WRITES,
    .options = options,
};

int main(int argc, char **argv)
{
    static fd_alignment alignment;
    cli_parse(&command, argc, argv);
    cli_exclusive("template save");
    cli_exclusive("template forms");
    cli_exclusive("template columns");
    cli_requires("band", "warp");
    cli_requires("penalty", "warp");
    bool moves = warp || cli_given("shift");
    if (!moves && !saved)
        cli_misuse("give --shift MAX, --warp or --template FILE");
    if (saved) {
        cli_check(fd_alignment_read(&alignment, saved));
        cli.reading.wanted = &alignment.columns;
        cli.reading.wanted_by = "the template";
    }
    given.band = warp ? given.band : 0;
    if (moves)
        alignment.movement = given;
    fd_reader *reader = cli_open_reader();
    if (!saved)
        cli_check(fd_alignment_learn(&alignment, reader, forms, memory));
    fd_tell(FD_DETAIL, "%zu template%s", alignment.matcher.count,
            fd_plural(alignment.matcher.count));
    cli_check(fd_align(&alignment, reader, displacements, cli_sink()));
    if (save) {
        fd_buffer text = {0};
        cli_check(fd_alignment_print(&alignment, &text));
        cli_check(cli_replace_file(save, &text));
        free(text.bytes);
    }
    fd_reader_close(reader);
    fd_alignment_free(&alignment);
    return cli_finish();
}
