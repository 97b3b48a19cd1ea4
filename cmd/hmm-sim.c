#include "cli/cli.h"
#include "hmm/forecast/simulate.h"

#include <math.h>

static fd_simulate_options simulating = {.rows = 100, .noise = NAN};

static const cli_option options[] = {
    {'n', "rows", "ROWS", CLI_COUNT, &simulating.rows, "rows to draw (100)", 1, 0},
    {0, "seq-length", "N", CLI_COUNT, &simulating.seq_length, "begin a sequence every N rows", 1,
     0},
    {0, "noise", "SD", CLI_NUMBER, &simulating.noise, "size of the noise on an inverse model", 0,
     0},
    {0, "contexts", "LIST", CLI_LIST, &simulating.contexts,
     "values of the model's --by label, taken in turn", 0, 0},
    {0},
};

static const cli_command command = {"hmm-sim", "draw observations from a model",
                                    "-m model [option ...]", CLI_MODEL | CLI_WRITES | CLI_SEED,
                                    options};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    fd_model *model = cli_read_model();
    simulating.seed = cli.seed;
    cli_check(fd_simulate(model, &simulating, cli_sink()));
    fd_model_free(model);
    return cli_finish();
}
