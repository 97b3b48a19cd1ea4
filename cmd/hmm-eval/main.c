#include "agreement.h"
#include "cli/cli.h"

#include <stdlib.h>

static const char *truth = "truth", *state;

static const cli_option options[] = {
    {0, "truth", "COL", CLI_TEXT, &truth, "the column of true classes (truth)", 0, 0},
    {0, "state", "COL", CLI_TEXT, &state, "the column of decoded states (state)", 0, 0},
    {0},
};

static const cli_command command = {"hmm-eval", "compare decoded states with a label column",
                                    "[--truth COL] [option ...] [file ...]", CLI_READS, options};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli.reading.table = true;
    fd_reader *reader = cli_open_reader();
    fd_buffer report = {0};
    cli_check(fd_report_agreement(reader, state, truth, &report));
    cli_write(&report);
    free(report.bytes);
    fd_reader_close(reader);
    return cli_finish();
}
