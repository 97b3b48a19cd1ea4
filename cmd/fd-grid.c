#include "cli/cli.h"

static bool npy;

static const cli_option options[] = {
    {.name = "npy", .kind = CLI_FLAG, .target = &npy, .help = "write a NumPy array"},
    {0},
};

static const cli_command command = {
    .name = "fd-grid",
    .summary = "turn a table into curves on one grid",
    .usage = "[option ...] [file ...]",
    .shared = CLI_READS | CLI_COLUMNS | CLI_WRITES,
    .options = options,
};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    if (npy)
        cli.writing.encoding = FD_NPY;
    fd_reader *reader = cli_open_reader();
    const fd_sink *sink = cli_sink();
    cli_check(sink->open(sink->context, fd_reader_columns(reader)));
    fd_block block;
    int status;
    while ((status = fd_read(reader, &block)) > 0)
        cli_check(sink->write(sink->context, &block));
    cli_check(status);
    fd_reader_close(reader);
    return cli_finish();
}
