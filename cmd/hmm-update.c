#include "cli/fitting.h"
#include "hmm/fit/shard.h"

static const cli_option options[] = {CLI_UPDATE_OPTIONS, CLI_PRIOR_OPTION, {0}};

static const cli_command command = {
    .name = "hmm-update",
    .summary = "make the next model from shards' statistics",
    .usage = "-m model [option ...] [file ...]",
    .shared = CLI_MODEL | CLI_FILES,
    .options = options,
    .format = CLI_MODEL_FORMAT,
};

int main(int argc, char **argv)
{
    fd_model *model = cli_parse_fitting(&command, argc, argv);
    cli_check(fd_merge_shards(model, cli.files, cli.file_count, &cli_fitting.fit));
    return cli_finish_fitting(model, NULL);
}
