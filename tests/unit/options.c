/* A command with an option of every kind, which prints what it was given. cli.bats drives it. */
#include "cli/cli.h"

#include <stdlib.h>

static bool flag;
static const char *list = "default", *copy;
static size_t count, bytes;
static double number;
static int choice;

static const cli_option options[] = {
    {.letter = 'f', .name = "flag", .kind = CLI_FLAG, .target = &flag, .help = "a flag"},
    {.name = "list", .argument = "WORDS", .kind = CLI_LIST, .target = &list, .help = "a list"},
    {.letter = 'n',
     .name = "count",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &count,
     .help = "a count",
     .least = 1,
     .most = 5000},
    {.name = "number",
     .argument = "X",
     .kind = CLI_NUMBER,
     .target = &number,
     .help = "a number",
     .least = -1,
     .most = 1},
    {.name = "bytes", .argument = "SIZE", .kind = CLI_BYTES, .target = &bytes, .help = "a size"},
    {.name = "choice",
     .argument = "mean|sum",
     .kind = CLI_CHOICE,
     .target = &choice,
     .help = "a choice"},
    {.name = "copy",
     .argument = "FILE",
     .kind = CLI_OUTPUT,
     .target = &copy,
     .help = "also write FILE"},
    {0},
};

int main(int argc, char **argv)
{
    static const cli_command command = {
        .name = "options",
        .summary = "Print the options.",
        .usage = "[option ...]",
        .shared = CLI_SEED,
        .options = options,
    };
    cli_parse(&command, argc, argv);
    cli_exclusive("flag choice");
    cli_requires("copy", "flag count");
    fd_tell(FD_NOTICE, "a notice");
    fd_tell(FD_DETAIL, "a detail");
    fd_tell(FD_PROGRESS, "some progress");
    fd_buffer text = {0};
    fd_appendf(&text, "%d %s %zu %g %zu %d %zu\n", flag, list, count, number, bytes, choice,
               cli.seed);
    if (copy)
        cli_check(cli_replace_file(copy, &text));
    cli_write(&text);
    free(text.bytes);
    return cli_finish();
}
