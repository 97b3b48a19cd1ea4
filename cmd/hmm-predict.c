#include "cli/model.h"
#include "hmm/forecast/predict.h"

static fd_predict_options predicting = {.ahead = 1, .lag = SIZE_MAX};
static fd_evidence_options wanted;
static bool rolling, fill;

static const cli_option options[] = {
    {.name = "ahead",
     .argument = "H",
     .kind = CLI_COUNT,
     .target = &predicting.ahead,
     .help = "forecast H rows after each sequence (1)",
     .least = 1},
    {.name = "contexts",
     .argument = "LIST",
     .kind = CLI_LIST,
     .target = &predicting.contexts,
     .help = "those rows' values of the model's --by label"},
    {.name = "rolling",
     .kind = CLI_FLAG,
     .target = &rolling,
     .help = "forecast each row from the rows before it"},
    {.name = "fill",
     .kind = CLI_FLAG,
     .target = &fill,
     .help = "replace missing points by their expectation"},
    {.name = "lag",
     .argument = "L",
     .kind = CLI_COUNT,
     .target = &predicting.lag,
     .help = "fill a row once L more have come"},
    {.name = "memory",
     .argument = "SIZE",
     .kind = CLI_BYTES,
     .target = &predicting.memory,
     .help = "fill within this much memory"},
    {.name = "level",
     .argument = "P",
     .kind = CLI_NUMBER,
     .target = &predicting.level,
     .help = "add bands that cover with chance P"},
    {.name = "labels",
     .argument = "COL",
     .kind = CLI_TEXT,
     .target = &wanted.labels,
     .help = "hold rows in the states that COL names"},
    {0},
};

static const cli_command command = {
    .name = "hmm-predict",
    .summary = "forecast curves, or fill their gaps",
    .usage = "-m model [option ...] [file ...]",
    .shared = CLI_MODEL | CLI_READS | CLI_WRITES,
    .options = options,
};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli_exclusive("ahead rolling fill");
    cli_exclusive("contexts rolling fill");
    cli_exclusive("lag memory");
    cli_requires("lag", "fill");
    cli_requires("memory", "fill");
    if (cli_given("level") && !(predicting.level > 0 && predicting.level < 1))
        cli_misuse("--level must lie between 0 and 1, such as 0.9");
    if (rolling || fill)
        predicting.task = fill ? FD_FILL : FD_ROLLING;
    wanted.needs_columns = fill;
    fd_model *model = cli_read_model();
    fd_evidence *evidence =
        cli_need(fd_evidence_open(model, cli.files, cli.file_count, &cli.reading, &wanted));
    cli_check(fd_predict(evidence, &predicting, cli_sink()));
    fd_evidence_close(evidence);
    fd_model_free(model);
    return cli_finish();
}
