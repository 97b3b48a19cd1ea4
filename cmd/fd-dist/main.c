#include "cli/model.h"
#include "compare.h"
#include "fd/curve/metric.h"
#include "measure.h"

static const char *to, *metric;
static bool pairs;

static const cli_option options[] = {
    {.name = "to",
     .argument = "FILE",
     .kind = CLI_INPUT,
     .target = &to,
     .help = "measure to each curve in FILE"},
    {.name = "pairs", .kind = CLI_FLAG, .target = &pairs, .help = "measure to each input curve"},
    {.name = "metric",
     .argument = "l2|h1|trunc:K|mahalanobis:P",
     .kind = CLI_TEXT,
     .target = &metric,
     .help = "the distance (default l2)"},
    {0},
};

static const cli_command command = {
    .name = "fd-dist",
    .summary = "distances from curves to a model's states or to other curves",
    .usage = "-m model | --to FILE | --pairs [option ...] [file ...]",
    .shared = CLI_MODEL | CLI_READS | CLI_COLUMNS | CLI_WRITES,
    .options = options,
};

static void measure_states(void)
{
    if (metric || cli.reading.columns)
        cli_misuse("%s cannot be given with -m: a model has its own", metric ? "--metric" : "-c");
    fd_model *model = cli_read_model();
    cli_check(fd_measure_states(model, cli.files, cli.file_count, &cli.reading, cli_sink()));
    fd_model_free(model);
}

static void compare_curves(void)
{
    cli_check(fd_check_metric(metric, NULL));
    if (to && strcmp(to, "-") == 0 && (cli.file_count == 0 || strcmp(cli.files[0], "-") == 0))
        cli_misuse("--to and the input cannot both be standard input");
    fd_reader *input = cli_open_reader();
    fd_read_options reading = cli.reading;
    reading.wanted = fd_reader_columns(input);
    reading.wanted_by = "the main input";
    reading.columns = reading.seq = NULL;
    fd_reader *others = to ? cli_need(fd_reader_open(&to, 1, &reading)) : NULL;
    cli_check(fd_compare_curves(input, others, metric, cli_sink()));
    fd_reader_close(others);
    fd_reader_close(input);
}

int main(int argc, char **argv)
{
    cli_parse(&command, argc, argv);
    cli_exclusive("model to pairs");
    if (cli.model)
        measure_states();
    else if (to || pairs)
        compare_curves();
    else
        cli_misuse("say what to measure to: -m MODEL, --to FILE or --pairs");
    return cli_finish();
}
