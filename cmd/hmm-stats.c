#include "cli/fitting.h"
#include "hmm/fit/shard.h"

static const cli_option options[] = {CLI_DATA_OPTIONS, {0}};

static const cli_command command = {
    .name = "hmm-stats",
    .summary = "take one shard's statistics under a model",
    .usage = "-m model [option ...] [file ...]",
    .shared = CLI_MODEL | CLI_READS,
    .options = options,
    .format = "fdhmm-stats",
};

int main(int argc, char **argv)
{
    fd_buffer text = {0};
    fd_model *model = cli_parse_fitting(&command, argc, argv);
    cli_check(fd_shard_totals(model, cli_load_data(model), cli_fitting.fit.skip_last, &text));
    return cli_finish_fitting(model, &text);
}
