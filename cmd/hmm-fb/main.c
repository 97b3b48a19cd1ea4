#include "cli/model.h"
#include "infer.h"

static fd_infer_options inferring;
static fd_evidence_options wanted;

static const cli_option options[] = {
    {.name = "filter",
     .kind = CLI_FLAG,
     .target = &inferring.lagged,
     .help = "use no later rows, and answer at once"},
    {.name = "lag",
     .argument = "L",
     .kind = CLI_COUNT,
     .target = &inferring.lag,
     .help = "answer for a row once L more have come"},
    {.name = "score",
     .kind = CLI_FLAG,
     .target = &inferring.score,
     .help = "add logp, tail and worst, to find odd rows"},
    {.name = "residuals",
     .kind = CLI_FLAG,
     .target = &inferring.residuals,
     .help = "write each point's standardised residual"},
    {.name = "loglik",
     .kind = CLI_FLAG,
     .target = &inferring.loglik,
     .help = "write each sequence's log-likelihood"},
    {.name = "sample",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &inferring.samples,
     .help = "draw N paths from the posterior",
     .least = 1,
     .most = 100000},
    {.name = "labels",
     .argument = "COL",
     .kind = CLI_TEXT,
     .target = &wanted.labels,
     .help = "hold rows in the states that COL names"},
    {.name = "memory",
     .argument = "SIZE",
     .kind = CLI_BYTES,
     .target = &inferring.memory,
     .help = "smooth within this much memory"},
    {0},
};

static const cli_command command = {
    .name = "hmm-fb",
    .summary = "find each row's state probabilities",
    .usage = "-m model [option ...] [file ...]",
    .shared = CLI_MODEL | CLI_READS | CLI_WRITES | CLI_SEED,
    .options = options,
};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli_exclusive("filter lag loglik sample");
    cli_exclusive("score loglik sample");
    cli_exclusive("residuals loglik sample");
    cli_exclusive("sample memory");
    inferring.lagged |= cli_given("lag");
    inferring.seed = cli.seed;
    wanted.wants_distances = inferring.score || inferring.residuals;
    wanted.needs_columns = inferring.residuals;
    fd_model *model = cli_read_model();
    fd_evidence *evidence =
        cli_need(fd_evidence_open(model, cli.files, cli.file_count, &cli.reading, &wanted));
    cli_check(fd_infer(evidence, &inferring, cli_sink()));
    fd_evidence_close(evidence);
    fd_model_free(model);
    return cli_finish();
}
