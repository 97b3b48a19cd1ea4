#include "cli/model.h"
#include "decode.h"
#include "examples.h"

static fd_decode_options decoding;
static fd_evidence_options wanted;
static size_t examples;

static const cli_option options[] = {
    {.name = "posterior",
     .kind = CLI_FLAG,
     .target = &decoding.posterior,
     .help = "take each row's likeliest state"},
    {.name = "lag",
     .argument = "L",
     .kind = CLI_COUNT,
     .target = &decoding.lag,
     .help = "answer for a row once L more have come"},
    {.name = "segments",
     .kind = CLI_FLAG,
     .target = &decoding.segments,
     .help = "write one row for each stay"},
    {.name = "examples",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &examples,
     .help = "write only each state's N most typical rows",
     .least = 1,
     .most = 1e6},
    {.name = "labels",
     .argument = "COL",
     .kind = CLI_TEXT,
     .target = &wanted.labels,
     .help = "hold rows in the states that COL names"},
    {.name = "memory",
     .argument = "SIZE",
     .kind = CLI_BYTES,
     .target = &decoding.memory,
     .help = "memory for --posterior"},
    {0},
};

static const cli_command command = {
    .name = "hmm-decode",
    .summary = "find the likeliest path of states",
    .usage = "-m model [option ...] [file ...]",
    .shared = CLI_MODEL | CLI_READS | CLI_WRITES,
    .options = options,
};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli_requires("memory", "posterior");
    cli_exclusive("examples posterior");
    cli_exclusive("examples lag");
    cli_exclusive("examples segments");
    decoding.lagged = cli_given("lag");
    fd_model *model = cli_read_model();
    fd_evidence *evidence =
        cli_need(fd_evidence_open(model, cli.files, cli.file_count, &cli.reading, &wanted));
    cli_check(examples ? fd_find_examples(evidence, examples, cli_sink())
                       : fd_decode(evidence, &decoding, cli_sink()));
    fd_evidence_close(evidence);
    fd_model_free(model);
    return cli_finish();
}
