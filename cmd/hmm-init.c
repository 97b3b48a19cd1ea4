#include "cli/fitting.h"
#include "hmm/model.h"

static const cli_option options[] = {
    {.letter = 'k',
     .name = "states",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &cli_fitting.fit.states,
     .help = "number of states",
     .least = 1,
     .most = FD_MAX_STATES},
    CLI_SHAPE_OPTIONS,
    CLI_DATA_OPTIONS,
    CLI_PRIOR_OPTION,
    {0},
};

static const cli_command command = {
    .name = "hmm-init",
    .summary = "make a starting model",
    .usage = "-k states [option ...] [file ...]",
    .shared = CLI_READS | CLI_COLUMNS | CLI_SEED,
    .options = options,
    .format = CLI_MODEL_FORMAT,
};

int main(int argc, char **argv)
{
    cli_parse_fitting(&command, argc, argv);
    fd_model *model = cli_need(fd_init(cli_load_data(NULL), &cli_fitting.fit));
    return cli_finish_fitting(model, NULL);
}
