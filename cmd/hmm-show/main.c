#include "cli/cli.h"
#include "show.h"

#include <stdlib.h>
#include <string.h>

static int table;

static const cli_option options[] = {
    {.name = "table",
     .argument = "start|trans|mean|fit|stays",
     .kind = CLI_CHOICE,
     .target = &table,
     .help = "write one part as a stream"},
    {0},
};

static const cli_command command = {
    .name = "hmm-show",
    .summary = "summarise a model, or write its parts as tables",
    .usage = "[option ...] [-m model | model ...]",
    .shared = CLI_MODEL | CLI_FILES | CLI_WRITES,
    .options = options,
};

static void summarize(const char *const *paths, size_t count)
{
    fd_buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        fd_model *model = cli_need(fd_model_read(paths[i]));
        cli_check(fd_summarize_model(model, strcmp(paths[i], "-") ? paths[i] : "Model", &text));
        fd_model_free(model);
    }
    cli_write(&text);
    free(text.bytes);
}

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli_requires("binary", "table");
    cli_requires("digits", "table");
    if (cli.model && cli.file_count)
        cli_misuse("%s: name models with -m or as operands, not both; no data is read",
                   cli.files[0]);
    const char *only = cli.model ? cli.model : "-";
    const char *const *paths = cli.file_count ? cli.files : &only;
    size_t count = FD_MAX(cli.file_count, 1);
    if (cli_given("table"))
        cli_check(fd_tabulate_models(paths, count, (fd_model_table)table, cli_sink()));
    else
        summarize(paths, count);
    return cli_finish();
}
