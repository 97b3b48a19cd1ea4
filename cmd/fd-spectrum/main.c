#include "cli/cli.h"
#include "spectrum.h"

static fd_spectrum_options spectrum = {.bands = 4};

static const cli_option options[] = {
    {.name = "bands",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &spectrum.bands,
     .help = "bands to an octave; 0 keeps each frequency (default 4)"},
    {.name = "shape",
     .kind = CLI_FLAG,
     .target = &spectrum.shape,
     .help = "add skew, and the asymmetry and spikiness at each lag"},
    {.name = "correlations",
     .kind = CLI_FLAG,
     .target = &spectrum.correlations,
     .help = "add the correlation of each pair of components"},
    {0},
};

static const cli_command command = {
    .name = "fd-spectrum",
    .summary = "each curve's mean and its log power in bands",
    .usage = "[option ...] [file ...]",
    .shared = CLI_READS | CLI_COLUMNS | CLI_WRITES,
    .options = options,
};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    fd_reader *reader = cli_open_reader();
    cli_check(fd_spectra(reader, &spectrum, cli_sink()));
    fd_reader_close(reader);
    return cli_finish();
}
