#include "cli/fitting.h"

static const char *trace_path, *checkpoint_path;
static int criterion;
static const fd_sink *trace;

static const cli_option options[] = {
    {.letter = 'k',
     .name = "states",
     .argument = "N",
     .kind = CLI_TEXT,
     .target = &cli_fitting.states,
     .help = "number of states, or a range such as 2-8"},
    {.name = "select",
     .argument = "bic|aic|icl|heldout",
     .kind = CLI_CHOICE,
     .target = &criterion,
     .help = "how to choose within the range"},
    CLI_SHAPE_OPTIONS,
    CLI_DATA_OPTIONS,
    CLI_UPDATE_OPTIONS,
    CLI_PRIOR_OPTION,
    {.name = "max-iter",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &cli_fitting.fit.max_iterations,
     .help = "most iterations (default 1000)"},
    {.name = "trace",
     .argument = "FILE",
     .kind = CLI_OUTPUT,
     .target = &trace_path,
     .help = "write each iteration's loglik"},
    {.name = "checkpoint",
     .argument = "FILE",
     .kind = CLI_OUTPUT,
     .target = &checkpoint_path,
     .help = "save the model as the fit goes",
     .format = CLI_MODEL_FORMAT},
    {0},
};

static const cli_command command = {
    .name = "hmm-bw",
    .summary = "fit a hidden Markov model by Baum-Welch",
    .usage = "-k states | -m model [option ...] [file ...]",
    .shared = CLI_MODEL | CLI_READS | CLI_COLUMNS | CLI_SEED,
    .options = options,
    .format = CLI_MODEL_FORMAT,
};

static int write_trace(void *context, size_t iteration, double loglik)
{
    (void)context;
    return trace->write(trace->context, &(fd_block){.rows = 1,
                                                    .values = (double[]){(double)iteration, loglik},
                                                    .begins = &(uint8_t){iteration == 1}});
}

static int write_checkpoint(void *context, const fd_model *model)
{
    (void)context;
    return cli_save_model(checkpoint_path, model);
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"iteration", "loglik"};
    static const fd_columns traced = {.values = 2, .value_names = names};
    fd_model *model = cli_parse_fitting(&command, argc, argv);
    if (cli_given("select") && cli_fitting.fit.most_states <= cli_fitting.fit.states)
        cli_misuse("--select chooses within a range of states; give one, as in -k 2-8");
    fd_fit_options *fit = &cli_fitting.fit;
    fit->select = (fd_criterion)criterion;
    fit->checkpoint = checkpoint_path ? write_checkpoint : NULL;
    if (trace_path) {
        trace = cli_side_sink(trace_path);
        cli_check(trace->open(trace->context, &traced));
        fit->trace = write_trace;
    }
    fd_data *data = cli_load_data(model);
    if (model)
        cli_check(fd_refit(model, data, fit));
    else
        model = cli_need(fd_fit(data, fit));
    if (checkpoint_path)
        cli_check(write_checkpoint(NULL, model));
    return cli_finish_fitting(model, NULL);
}
