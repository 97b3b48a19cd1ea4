#include "cli/cli.h"
#include "hmm/chain/infer.h"

static fd_infer_options inferring;
static fd_evidence_options wanted;

static const cli_option options[] = {
    {0, "filter", NULL, CLI_FLAG, &inferring.lagged, "use no later rows, and answer at once", 0, 0},
    {0, "lag", "L", CLI_COUNT, &inferring.lag, "answer for a row once L more have come", 0, 0},
    {0, "score", NULL, CLI_FLAG, &inferring.score, "add logp and tail, to find odd rows", 0, 0},
    {0, "loglik", NULL, CLI_FLAG, &inferring.loglik, "write each sequence's log-likelihood", 0, 0},
    {0, "sample", "N", CLI_COUNT, &inferring.samples, "draw N paths from the posterior", 1, 100000},
    {0, "labels", "COL", CLI_TEXT, &wanted.labels, "hold rows in the states that COL names", 0, 0},
    {0, "memory", "SIZE", CLI_BYTES, &inferring.memory, "smooth within this much memory", 0, 0},
    {0},
};

static const cli_command command = {"hmm-fb", "find each row's state probabilities",
                                    "-m model [option ...] [file ...]",
                                    CLI_MODEL | CLI_READS | CLI_WRITES | CLI_SEED, options};

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli_exclusive("filter lag loglik sample");
    cli_exclusive("score loglik sample");
    cli_exclusive("sample memory");
    inferring.lagged |= cli_given("lag");
    inferring.seed = cli.seed;
    wanted.wants_distances = inferring.score;
    fd_model *model = cli_read_model();
    fd_evidence *evidence = cli_open_evidence(model, &wanted);
    cli_check(fd_infer(evidence, &inferring, cli_sink()));
    fd_evidence_close(evidence);
    fd_model_free(model);
    return cli_finish();
}
