#include "cli/cli.h"
#include "hmm/chain/decode.h"

static fd_decode_options decoding;
static fd_evidence_options wanted;

static const cli_option options[] = {
    {0, "posterior", NULL, CLI_FLAG, &decoding.posterior, "take each row's likeliest state", 0, 0},
    {0, "lag", "L", CLI_COUNT, &decoding.lag, "answer for a row once L more have come", 0, 0},
    {0, "segments", NULL, CLI_FLAG, &decoding.segments, "write one row for each stay", 0, 0},
    {0, "labels", "COL", CLI_TEXT, &wanted.labels, "hold rows in the states that COL names", 0, 0},
    {0, "memory", "SIZE", CLI_BYTES, &decoding.memory, "memory for --posterior", 0, 0},
    {0},
};

static const cli_command command = {"hmm-decode", "find the likeliest path of states",
                                    "-m model [option ...] [file ...]",
                                    CLI_MODEL | CLI_READS | CLI_WRITES, options};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli_requires("memory", "posterior");
    decoding.lagged = cli_given("lag");
    fd_model *model = cli_read_model();
    fd_evidence *evidence = cli_open_evidence(model, &wanted);
    cli_check(fd_decode(evidence, &decoding, cli_sink()));
    fd_evidence_close(evidence);
    fd_model_free(model);
    return cli_finish();
}
