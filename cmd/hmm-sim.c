#include "cli/model.h"
#include "hmm/forecast/simulate.h"

#include <math.h>

static fd_simulate_options simulating = {.rows = 100, .noise = NAN};

static const cli_option options[] = {
    {.letter = 'n',
     .name = "rows",
     .argument = "ROWS",
     .kind = CLI_COUNT,
     .target = &simulating.rows,
     .help = "rows to draw (100)",
     .least = 1},
    {.name = "seq-length",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &simulating.seq_length,
     .help = "begin a sequence every N rows",
     .least = 1},
    {.name = "noise",
     .argument = "SD",
     .kind = CLI_NUMBER,
     .target = &simulating.noise,
     .help = "size of the noise on an inverse model"},
    {.name = "contexts",
     .argument = "LIST",
     .kind = CLI_LIST,
     .target = &simulating.contexts,
     .help = "values of the model's --by label, taken in turn"},
    {0},
};

static const cli_command command = {
    .name = "hmm-sim",
    .summary = "draw observations from a model",
    .usage = "-m model [option ...]",
    .shared = CLI_MODEL | CLI_WRITES | CLI_SEED,
    .options = options,
};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    fd_model *model = cli_read_model();
    simulating.seed = cli.seed;
    cli_check(fd_simulate(model, &simulating, cli_sink()));
    fd_model_free(model);
    return cli_finish();
}
