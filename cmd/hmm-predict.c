#include "cli/cli.h"
#include "hmm/forecast/predict.h"

static fd_predict_options predicting = {.ahead = 1, .lag = SIZE_MAX};
static fd_evidence_options wanted;
static bool rolling, fill;

static const cli_option options[] = {
    {0, "ahead", "H", CLI_COUNT, &predicting.ahead, "forecast H rows after each sequence (1)", 1,
     0},
    {0, "contexts", "LIST", CLI_LIST, &predicting.contexts,
     "those rows' values of the model's --by label", 0, 0},
    {0, "rolling", NULL, CLI_FLAG, &rolling, "forecast each row from the rows before it", 0, 0},
    {0, "fill", NULL, CLI_FLAG, &fill, "replace missing points by their expectation", 0, 0},
    {0, "lag", "L", CLI_COUNT, &predicting.lag, "fill a row once L more have come", 0, 0},
    {0, "memory", "SIZE", CLI_BYTES, &predicting.memory, "fill within this much memory", 0, 0},
    {0, "level", "P", CLI_NUMBER, &predicting.level, "add bands that cover with chance P", 0, 0},
    {0, "labels", "COL", CLI_TEXT, &wanted.labels, "hold rows in the states that COL names", 0, 0},
    {0},
};

static const cli_command command = {"hmm-predict", "forecast curves, or fill their gaps",
                                    "-m model [option ...] [file ...]",
                                    CLI_MODEL | CLI_READS | CLI_WRITES, options};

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
    fd_evidence *evidence = cli_open_evidence(model, &wanted);
    cli_check(fd_predict(evidence, &predicting, cli_sink()));
    fd_evidence_close(evidence);
    fd_model_free(model);
    return cli_finish();
}
