#include "cli/fitting.h"
#include "fd/stream/stream.h"

static const cli_option options[] = {
    {'k', "states", "N", CLI_COUNT, &cli_fitting.fit.states, "number of states", 1, FD_MAX_STATES},
    CLI_SHAPE_OPTIONS,
    CLI_DATA_OPTIONS,
    {0}};

static const cli_command command = {"hmm-init", "make a starting model",
                                    "-k states [option ...] [file ...]",
                                    CLI_READS | CLI_COLUMNS | CLI_SEED, options};

int main(int argc, char **argv)
{
    cli_parse_fitting(&command, argc, argv);
    fd_model *model = cli_need(fd_init(cli_load_data(NULL), &cli_fitting.fit));
    return cli_finish_fitting(model, NULL);
}
