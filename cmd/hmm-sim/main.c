#include "cli/model.h"
#include "simulate.h"

#include <math.h>

static simulate_options simulating = {.noise = NAN};

static const cli_option options[] = {
    {.letter = 'n',
     .name = "rows",
     .argument = "ROWS",
     .kind = CLI_COUNT,
     .target = &simulating.rows,
     .help = "rows to draw (those appended to the files, or 100)",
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
    .usage = "-m model [option ...] [file ...]",
    .shared = CLI_MODEL | CLI_READS | CLI_WRITES | CLI_SEED,
    .options = options,
};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    /* Without data this cuts the drawn rows, which the model's own record of it must not do. */
    simulating.seq_length = cli.file_count ? 0 : cli.reading.seq_length;
    simulating.seed = cli.seed;
    fd_model *model = cli_read_model();
    fd_evidence_options wanted = {.needs_columns =
                                      fd_given_width(&model->design, model->columns.values) > 0};
    fd_evidence *data =
        cli.file_count
            ? cli_need(fd_evidence_open(model, cli.files, cli.file_count, &cli.reading, &wanted))
            : NULL;
    cli_check(simulate(model, data, &simulating, cli_sink()));
    if (data)
        fd_evidence_close(data);
    fd_model_free(model);
    return cli_finish();
}
