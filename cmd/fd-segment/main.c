#include "cli/cli.h"
#include "states.h"

static fd_segment_options search = {.penalty = 1, .memory = 128 << 20};
static const char *states = "1-8";

static const cli_option options[] = {
    {.letter = 'k',
     .name = "states",
     .argument = "N|FROM-TO",
     .kind = CLI_TEXT,
     .target = &states,
     .help = "the number of states, or a range to choose from (default 1-8)"},
    {.name = "penalty",
     .argument = "X",
     .kind = CLI_NUMBER,
     .target = &search.penalty,
     .help = "multiply the price of a state and a segment (default 1)"},
    {.name = "memory",
     .argument = "SIZE",
     .kind = CLI_BYTES,
     .target = &search.memory,
     .help = "keep more rows than this on disk (default 128M)"},
    {0},
};

static const cli_command command = {
    .name = "fd-segment",
    .summary = "split rows into a few lasting states",
    .usage = "[option ...] [file ...]",
    .shared = CLI_READS | CLI_COLUMNS | CLI_WRITES,
    .options = options,
};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli_state_range(states, FD_MAX_LASTING_STATES, &search.fewest, &search.most);
    fd_reader *reader = cli_open_reader();
    cli_check(fd_segment(reader, &search, cli_sink()));
    fd_reader_close(reader);
    return cli_finish();
}
