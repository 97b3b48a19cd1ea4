/* A command with an option of every kind, which prints what it was given. cli.bats drives it. */
#include "cli/cli.h"

#include <stdlib.h>

static bool flag;
static const char *list = "default", *copy;
static size_t count, bytes;
static double number;
static int choice;

static const cli_option options[] = {
    {'f', "flag", NULL, CLI_FLAG, &flag, "a flag", 0, 0},
    {0, "list", "WORDS", CLI_LIST, &list, "a list", 0, 0},
    {'n', "count", "N", CLI_COUNT, &count, "a count", 1, 5000},
    {0, "number", "X", CLI_NUMBER, &number, "a number", -1, 1},
    {0, "bytes", "SIZE", CLI_BYTES, &bytes, "a size", 0, 0},
    {0, "choice", "mean|sum", CLI_CHOICE, &choice, "a choice", 0, 0},
    {0, "copy", "FILE", CLI_FILE, &copy, "also write FILE", 0, 0},
    {0},
};

int main(int argc, char **argv)
{
    static const cli_command command = {"options", "Print the options.", "[option ...]", CLI_SEED,
                                        options};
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
