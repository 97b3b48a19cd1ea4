#include "cli/cli.h"
#include "smooth.h"

static fd_smooth_options steps = {.lambda = -1};

static const cli_option options[] = {
    {.name = "log", .kind = CLI_FLAG, .target = &steps.log, .help = "take logarithms first"},
    {.name = "lambda",
     .argument = "X",
     .kind = CLI_NUMBER,
     .target = &steps.lambda,
     .help = "the roughness penalty; 0 keeps the values (default: by GCV)"},
    {.name = "derivative",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &steps.derivative,
     .help = "write derivative N, up to 4",
     .most = FD_MAX_DERIVATIVE},
    {.name = "center",
     .kind = CLI_FLAG,
     .target = &steps.center,
     .help = "subtract each curve's mean"},
    {.name = "scale",
     .kind = CLI_FLAG,
     .target = &steps.scale,
     .help = "divide each curve by its root mean square"},
    {0},
};

static const cli_command command = {
    .name = "fd-smooth",
    .summary = "smooth, differentiate or normalise curves",
    .usage = "[option ...] [file ...]",
    .shared = CLI_READS | CLI_COLUMNS | CLI_WRITES,
    .options = options,
};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    fd_reader *reader = cli_open_reader();
    cli_check(fd_smooth_curves(reader, &steps, cli_sink()));
    fd_reader_close(reader);
    return cli_finish();
}
