/* The Baum-Welch loop. */
#include "hmm/fit/fit.h"

#include <math.h>

#define SECONDS_BETWEEN_SIGNS 0.25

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
    if (outcome->collapsed && options->max_iterations > 0)
        fd_tell(FD_NOTICE, "a state rests on too few distinct rows to be trusted; try fewer states "
                           "or columns, or look for outliers");
    if (!model->fit.converged && options->max_iterations > 0)
        fd_tell(FD_NOTICE,
                "not converged after %zu iteration%s; raise --max-iter, or carry on with -m",
                model->fit.iterations, fd_plural(model->fit.iterations));
    fd_tell(FD_DETAIL, "loglik %.10g after %zu iterations", model->fit.loglik,
            model->fit.iterations);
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
