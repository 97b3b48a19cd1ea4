/* The Baum-Welch loop. */
#include "hmm/fit.h"

#include <math.h>
#include <string.h>

#define SECONDS_BETWEEN_SIGNS 0.25

fd_fit_options fd_fit_defaults(void)
{
    return (fd_fit_options){.max_iterations = 1000, .tolerance = 0.01, .seed = 1};
}

static int check_options(const fd_emission *emission, const fd_fit_options *options)
{
    const struct {
        bool foreign;
        const char *name;
    } uses[] = {{options->metric && !(emission->takes & FD_TAKES_METRIC), "--metric"},
                {options->covariance && !(emission->takes & FD_TAKES_COV), "--cov"},
                {options->df != 0 && !(emission->takes & FD_TAKES_DF), "--df"},
                {options->margins && !(emission->takes & FD_TAKES_MARGINS), "--margins"},
                {options->skip_last && emission->is_density, "--skip-last"},
                {(options->fixed & FD_FIX_COV) && !emission->is_density, "--fix cov"}};
    for (size_t i = 0; i < FD_COUNT(uses); i++)
        if (uses[i].foreign)
            return fd_misuse("%s does not apply to the %s emission; drop it, or choose another "
                             "with -e",
                             uses[i].name, emission->name);
    if (options->most_states > options->states && !emission->is_density)
        return fd_misuse("the %s emission has no likelihood to choose a number of states by; "
                         "give one number, or use -e student",
                         emission->name);
    return 0;
}

const fd_emission *fd_chosen_emission(const fd_fit_options *options)
{
    const char *usual = options->margins ? "copula" : "inverse";
    const fd_emission *emission = fd_find_emission(options->emission ? options->emission : usual);
    return emission && check_options(emission, options) == 0 ? emission : NULL;
}

static void forbid_moving_back(fd_model *model)
{
    size_t states = model->states;
    for (size_t row = 0; row < (1 + model->contexts.count) * states; row++) {
        double *chances = model->transitions + row * states, back = 0, on = 0;
        for (size_t k = 0; k < states; k++)
            *(k < row % states ? &back : &on) += chances[k];
        for (size_t k = 0; back > 0 && k < states; k++)
            chances[k] = k < row % states ? 0 : on > 0 ? chances[k] / on : k == row % states;
    }
    model->left_right = true;
}

static bool same_columns(const fd_columns *a, const fd_columns *b)
{
    for (size_t j = 0; a->values == b->values && j < a->values; j++)
        if (strcmp(a->value_names[j], b->value_names[j]) != 0)
            return false;
    return a->values == b->values;
}

int fd_adapt_model(fd_model *model, const fd_data *data, const fd_fit_options *options)
{
    const fd_coded *contexts = &data->contexts;
    if (!same_columns(&model->columns, &data->columns))
        return fd_misuse("the data must be read with the model's columns as `wanted`");
    if (model->by && !contexts->name)
        return fd_misuse("the model's transitions depend on %s, so the data must be loaded by it",
                         model->by);
    if (options->left_right)
        forbid_moving_back(model);
    if (!contexts->name)
        return 0;
    if (contexts->values.count + model->contexts.count == 0)
        return fd_fail("column %s is NA in every row, so it cannot choose transitions",
                       contexts->name);
    return fd_model_add_contexts(model, contexts->name, contexts->values.labels,
                                 contexts->values.count);
}

static bool sign_is_due(double *last)
{
    double now = fd_seconds();
    bool due = now - *last >= SECONDS_BETWEEN_SIGNS;
    *last = due ? now : *last;
    return due;
}

static int iterate(fd_model *model, fd_pass *pass, fd_totals *totals, const fd_fit_options *options)
{
    double last_sign = fd_seconds();
    model->fit.converged = false;
    for (size_t done = 0; done < options->max_iterations && !model->fit.converged;) {
        if (fd_pass_totals(pass, (fd_pass_options){.skip_last = options->skip_last}, totals) < 0)
            return -1;
        int updated = fd_step(model, totals, options);
        if (updated < 0 ||
            (updated && options->trace &&
             options->trace(options->context, model->fit.iterations, totals->loglik) < 0))
            return -1;
        done += (size_t)updated;
        bool due = sign_is_due(&last_sign);
        if (due)
            fd_tell(FD_PROGRESS, "%zu states, iteration %zu, loglik %.2f", model->states,
                    model->fit.iterations, model->fit.loglik);
        if ((due || done == 1) && options->checkpoint && !model->fit.converged &&
            options->checkpoint(options->context, model) < 0)
            return -1;
    }
    return 0;
}

static int conclude(fd_model *model, fd_pass *pass, fd_totals *totals,
                    const fd_fit_options *options, fd_outcome *outcome)
{
    double *occupancy = fd_doubles(&model->arena, model->states);
    do {
        if (!occupancy ||
            fd_pass_totals(pass, (fd_pass_options){.wants_entropy = true}, totals) < 0)
            return -1;
    } while (fd_retreat(model, totals));
    fd_occupancy(model, totals, occupancy);
    fd_fit_record *fit = &model->fit;
    fit->present = true;
    fit->unfinished = false;
    fit->loglik = totals->loglik;
    fit->observations = totals->rows;
    fit->parameters = fd_free_parameters(model, totals, options->fixed);
    fit->aic = 2 * (double)fit->parameters - 2 * fit->loglik;
    fit->bic = log((double)totals->rows) * (double)fit->parameters - 2 * fit->loglik;
    *outcome =
        (fd_outcome){.icl = fit->bic + 2 * totals->entropy,
                     .collapsed = model->emission->collapsed &&
                                  model->emission->collapsed(model, totals->statistics, occupancy),
                     .occupancy = occupancy};
    return 0;
}

int fd_baum_welch(fd_model *model, fd_data *data, const fd_fit_options *options,
                  fd_outcome *outcome)
{
    fd_arena arena = {0};
    fd_totals totals;
    fd_pass *pass = fd_totals_new(&arena, model, &totals) == 0 ? fd_pass_new(data, model) : NULL;
    int status = pass ? iterate(model, pass, &totals, options) : -1;
    if (status == 0)
        status = conclude(model, pass, &totals, options, outcome);
    fd_pass_free(pass);
    fd_arena_free(&arena);
    return status;
}

void fd_report_empty_states(const fd_model *model, const double *occupancy)
{
    for (size_t k = 0; k < model->states; k++)
        if (occupancy[k] == 0)
            fd_tell(FD_NOTICE,
                    "state %s is empty, so it kept its parameters; fewer states may fit as well",
                    model->names[k]);
}

void fd_report_fit(const fd_model *model, const fd_outcome *outcome, const fd_fit_options *options)
{
    fd_report_empty_states(model, outcome->occupancy);
    if (!model->fit.converged && options->max_iterations > 0)
        fd_tell(FD_NOTICE,
                "not converged after %zu iteration%s; raise --max-iter, or carry on with -m",
                model->fit.iterations, fd_plural(model->fit.iterations));
    fd_tell(FD_DETAIL, "loglik %.10g after %zu iterations", model->fit.loglik,
            model->fit.iterations);
}

int fd_check_refit(const fd_model *model, const fd_fit_options *options)
{
    if (!model->emission)
        return fd_fail("the model has only a chain, and fitting needs one with an emission");
    if (options->emission && strcmp(options->emission, model->emission->name) != 0)
        return fd_misuse("the model's emission is %s, not %s; drop -e or -m", model->emission->name,
                         options->emission);
    if (options->states &&
        (options->states != model->states || options->most_states > model->states))
        return fd_misuse("the model has %zu states; drop -k or -m", model->states);
    if (options->metric || options->covariance || options->df != 0 || options->margins ||
        options->restarts)
        return fd_misuse("--metric, --cov, --df, --margins and --restarts shape a new model, and "
                         "one from -m has its shape; give them to hmm-init");
    return check_options(model->emission, options);
}

int fd_refit(fd_model *model, fd_data *data, const fd_fit_options *options)
{
    fd_outcome outcome = {0};
    if (!model->fit.unfinished)
        model->fit.iterations = 0;
    if (fd_check_refit(model, options) < 0 || fd_adapt_model(model, data, options) < 0 ||
        fd_data_derive(data, model) < 0 || fd_baum_welch(model, data, options, &outcome) < 0)
        return -1;
    fd_report_fit(model, &outcome, options);
    return 0;
}
