#include "cli/fitting.h"

static const char *trace_path, *checkpoint_path;
static int criterion;
static const fd_sink *trace;

static const cli_option options[] = {
    {'k', "states", "N", CLI_TEXT, &cli_fitting.states, "number of states, or a range such as 2-8",
     0, 0},
    {0, "select", "bic|aic|icl|heldout", CLI_CHOICE, &criterion, "how to choose within the range",
     0, 0},
    CLI_SHAPE_OPTIONS,
    CLI_DATA_OPTIONS,
    CLI_UPDATE_OPTIONS,
    {0, "max-iter", "N", CLI_COUNT, &cli_fitting.fit.max_iterations,
     "most iterations (default 1000)", 0, 0},
    {0, "trace", "FILE", CLI_FILE, &trace_path, "write each iteration's loglik", 0, 0},
    {0, "checkpoint", "FILE", CLI_FILE, &checkpoint_path, "save the model as the fit goes", 0, 0},
    {0}};

static const cli_command command = {"hmm-bw", "fit a hidden Markov model by Baum-Welch",
                                    "-k states | -m model [option ...] [file ...]",
                                    CLI_MODEL | CLI_READS | CLI_COLUMNS | CLI_SEED, options};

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
