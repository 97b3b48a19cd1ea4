#include "agreement.h"
#include "cli/cli.h"
#include "errors.h"

#include <stdlib.h>

static fd_agreement_options agreement = {.truth = "truth", .match = FD_MATCH_DEFAULT};
static const char *against;

static const cli_option options[] = {
    {.name = "truth",
     .argument = "COL",
     .kind = CLI_TEXT,
     .target = &agreement.truth,
     .help = "the column of true classes (truth)"},
    {.name = "state",
     .argument = "COL",
     .kind = CLI_TEXT,
     .target = &agreement.state,
     .help = "the column of decoded states (state)"},
    {.name = "match",
     .argument = "name|best",
     .kind = CLI_CHOICE,
     .target = &agreement.match,
     .help = "pair states with classes by name, or for the fewest errors"},
    {.name = "many",
     .kind = CLI_FLAG,
     .target = &agreement.many,
     .help = "let several states share a class"},
    {.name = "against",
     .argument = "DATA",
     .kind = CLI_INPUT,
     .target = &against,
     .help = "score forecasts against these rows"},
    {0},
};

static const cli_command command = {
    .name = "hmm-eval",
    .summary = "score decoded states against labels, or forecasts against data",
    .usage = "[--truth COL | --against DATA] [option ...] [file ...]",
    .shared = CLI_READS | CLI_COLUMNS,
    .options = options,
};

static void score_states(fd_buffer *report)
{
    cli.reading.table = true;
    fd_reader *reader = cli_open_reader();
    cli_check(fd_report_agreement(reader, &agreement, report));
    fd_reader_close(reader);
}

static void score_forecasts(fd_buffer *report)
{
    fd_backtest *test =
        cli_need(fd_backtest_open(cli.files, cli.file_count, against, &cli.reading));
    cli_check(fd_report_errors(test, report));
    fd_backtest_close(test);
}

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli_exclusive("against truth");
    cli_exclusive("against state");
    cli_exclusive("against match");
    cli_exclusive("against many");
    cli_requires("columns", "against");
    fd_buffer report = {0};
    if (against)
        score_forecasts(&report);
    else
        score_states(&report);
    cli_write(&report);
    free(report.bytes);
    return cli_finish();
}
