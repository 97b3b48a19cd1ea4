#include "cli/model.h"
#include "hmm/emission/regression/regression.h"
#include "predict.h"

#include <stdlib.h>

enum { MOST_QUANTILES = 1000 };

static size_t ahead, lag = SIZE_MAX, memory;
static const char *contexts, *known, *quantiles;
static double level;
static bool rolling, fill;
static fd_evidence_options wanted;

static const cli_option options[] = {
    {.name = "ahead",
     .argument = "H",
     .kind = CLI_COUNT,
     .target = &ahead,
     .help = "forecast H rows after each sequence (those appended, or 1)",
     .least = 1},
    {.name = "contexts",
     .argument = "LIST",
     .kind = CLI_LIST,
     .target = &contexts,
     .help = "those rows' values of the model's --by label"},
    {.name = "rolling",
     .kind = CLI_FLAG,
     .target = &rolling,
     .help = "forecast each row from the rows at least H before it"},
    {.name = "known",
     .argument = "POSITION",
     .kind = CLI_TEXT,
     .target = &known,
     .help = "and from its own curves up to this position"},
    {.name = "fill",
     .kind = CLI_FLAG,
     .target = &fill,
     .help = "replace missing points by their expectation"},
    {.name = "lag",
     .argument = "L",
     .kind = CLI_COUNT,
     .target = &lag,
     .help = "fill a row once L more have come"},
    {.name = "memory",
     .argument = "SIZE",
     .kind = CLI_BYTES,
     .target = &memory,
     .help = "fill within this much memory"},
    {.name = "level",
     .argument = "P",
     .kind = CLI_NUMBER,
     .target = &level,
     .help = "add bands that cover with chance P"},
    {.name = "quantiles",
     .argument = "LIST",
     .kind = CLI_LIST,
     .target = &quantiles,
     .help = "add the quantiles at these chances, as in 0.1,0.5,0.9"},
    {.name = "labels",
     .argument = "COL",
     .kind = CLI_TEXT,
     .target = &wanted.labels,
     .help = "hold rows in the states that COL names"},
    {0},
};

static const cli_command command = {
    .name = "hmm-predict",
    .summary = "forecast curves, or fill their gaps",
    .usage = "-m model [option ...] [file ...]",
    .shared = CLI_MODEL | CLI_READS | CLI_WRITES,
    .options = options,
};

static void read_chances(output *out)
{
    static double chances[2 + MOST_QUANTILES];
    out->chances = chances;
    out->has_band = cli_given("level");
    if (out->has_band && !(level > 0 && level < 1))
        cli_misuse("--level must lie between 0 and 1, such as 0.9");
    if (out->has_band) {
        chances[out->levels++] = (1 - level) / 2;
        chances[out->levels++] = 1 - chances[0];
    }
    size_t first = out->levels;
    for (const char *at = quantiles; at;) {
        char *end;
        double chance = strtod(at, &end);
        if (!(chance > 0 && chance < 1) || (*end && *end != ','))
            cli_misuse("--quantiles must list chances between 0 and 1, such as 0.1,0.5,0.9");
        if (out->levels - first == MOST_QUANTILES)
            cli_misuse("--quantiles takes at most %d chances", MOST_QUANTILES);
        for (size_t i = first; i < out->levels; i++)
            if (chances[i] == chance)
                cli_misuse("--quantiles has %g twice", chance);
        chances[out->levels++] = chance;
        at = *end ? end + 1 : NULL;
    }
}

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli_exclusive("ahead known fill");
    cli_exclusive("contexts rolling fill");
    cli_exclusive("lag memory");
    cli_requires("known", "rolling");
    cli_requires("lag", "fill");
    cli_requires("memory", "fill");
    output out = {0};
    read_chances(&out);
    fd_model *model = cli_read_model();
    cli_check(fd_check_quantiles(model, out.chances, out.levels));
    wanted.needs_columns = fill || known || fd_given_width(&model->design, model->columns.values) ||
                           (out.levels && fd_regression_of(model));
    out.evidence =
        cli_need(fd_evidence_open(model, cli.files, cli.file_count, &cli.reading, &wanted));
    out.model = model;
    out.chain = fd_evidence_chain(out.evidence);
    out.report.sink = cli_sink();
    cli_check(fill      ? predict_missing(&out, lag, memory)
              : known   ? predict_rest(&out, known)
              : rolling ? predict_rolling(&out, FD_MAX(ahead, 1), ahead > 0)
                        : predict_ahead(&out, ahead, contexts));
    fd_report_free(&out.report);
    fd_evidence_close(out.evidence);
    fd_model_free(model);
    return cli_finish();
}
