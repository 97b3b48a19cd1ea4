/* The Baum-Welch loop. */
#include "hmm/fit/fit.h"

#include "hmm/fit/calibrate.h"
#include "hmm/fit/excerpt.h"
#include "hmm/fit/extrapolate.h"
#include "hmm/forecast/means.h"
#include "hmm/transition/transition.h"

#include <math.h>

#define SECONDS_BETWEEN_SIGNS 0.25

static bool sign_is_due(double *last)
{
    double now = fd_seconds();
    bool due = now - *last >= SECONDS_BETWEEN_SIGNS;
    *last = due ? now : *last;
    return due;
}

/* From the totals of the present parameters, to the totals of the last. */
static int iterate(fd_model *model, fd_pass *pass, fd_totals *totals, fd_history *history,
                   const fd_fit_options *options)
{
    bool extrapolates =
        options->tolerance > 0 && !options->skip_last && model->emission &&
        model->emission->extrapolates &&
        model->transition->shape(model).matrices > 0 /* or the totals are derivatives */;
    double last_sign = fd_seconds();
    int moved = 0;
    for (size_t done = 0; done < options->max_iterations && !model->fit.converged;) {
        bool follows_plain = !moved; /* a longer step can gain nothing by going too far */
        bool tries = extrapolates && done + 1 < options->max_iterations;
        moved = tries ? fd_try_scoring(history, model, pass, totals, options) : 0;
        if (tries && !moved)
            moved = fd_extrapolate(history, model, pass, totals, options);
        int updated = moved ? moved : fd_step(model, totals, options);
        model->fit.converged &= follows_plain;
        if (updated < 0 ||
            (updated && options->trace &&
             options->trace(options->context, model->fit.iterations, model->fit.loglik) < 0))
            return -1;
        done += (size_t)updated;
        bool due = sign_is_due(&last_sign),
             ends = done == options->max_iterations || model->fit.converged;
        if (due)
            fd_tell(FD_PROGRESS, "%zu states, iteration %zu, loglik %.2f", model->states,
                    model->fit.iterations, model->fit.loglik);
        if ((due || done == 1) && options->checkpoint && !model->fit.converged &&
            options->checkpoint(options->context, model) < 0)
            return -1;
        fd_pass_options wanted = {.skip_last = options->skip_last && !ends, .wants_entropy = ends};
        if (!moved && fd_pass_totals(pass, wanted, totals) < 0)
            return -1;
    }
    return 0;
}

static int conclude(fd_model *model, fd_pass *pass, const fd_fit_options *options,
                    fd_outcome *outcome)
{
    fd_totals *totals = &outcome->totals;
    while (fd_retreat(model, totals))
        if (fd_pass_totals(pass, (fd_pass_options){.wants_entropy = true}, totals) < 0)
            return -1;
    double *occupancy = fd_doubles(&model->arena, model->states);
    if (!occupancy)
        return -1;
    fd_occupancy(model, totals, occupancy);
    fd_fit_record *fit = &model->fit;
    outcome->paused = *fit;
    fit->present = true;
    fit->unfinished = false;
    fit->loglik = totals->loglik;
    fit->observations = totals->rows;
    fit->parameters = fd_free_parameters(model, totals, options->fixed);
    fit->aic = 2 * (double)fit->parameters - 2 * fit->loglik;
    fit->bic = log((double)totals->rows) * (double)fit->parameters - 2 * fit->loglik;
    outcome->icl = fit->bic + 2 * totals->entropy;
    outcome->collapsed = model->emission && model->emission->collapsed &&
                         model->emission->collapsed(model, totals->statistics, occupancy);
    outcome->occupancy = occupancy;
    return 0;
}

static int run(fd_model *model, fd_data *data, const fd_fit_options *options, bool has_totals,
               fd_outcome *outcome)
{
    fd_history history = {0};
    fd_pass *pass = fd_pass_new(data, model);
    bool iterates = options->max_iterations > 0;
    fd_pass_options first = {.skip_last = options->skip_last && iterates,
                             .wants_entropy = !iterates};
    int status = !pass ? -1 : has_totals ? 0 : fd_pass_totals(pass, first, &outcome->totals);
    model->fit.converged = false;
    if (status == 0)
        status = iterate(model, pass, &outcome->totals, &history, options);
    if (status == 0)
        status = conclude(model, pass, options, outcome);
    fd_history_free(&history);
    fd_pass_free(pass);
    return status;
}

int fd_baum_welch(fd_model *model, fd_data *data, const fd_fit_options *options,
                  fd_outcome *outcome)
{
    if (fd_totals_new(&model->arena, model, &outcome->totals) < 0)
        return -1;
    return run(model, data, options, false, outcome);
}

int fd_carry_on(fd_model *model, fd_data *data, fd_fit_options options, size_t most,
                fd_outcome *outcome)
{
    options.max_iterations = FD_MIN(options.max_iterations - model->fit.iterations, most);
    if (!model->fit.present)
        return fd_baum_welch(model, data, &options, outcome);
    if (model->fit.converged || options.max_iterations == 0)
        return 0;
    model->fit = outcome->paused;
    return run(model, data, &options, !options.skip_last, outcome);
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
    if (model->emission && model->emission->remark && options->max_iterations > 0)
        model->emission->remark(model);
    if (outcome->collapsed && options->max_iterations > 0)
        fd_tell(FD_NOTICE, "a state rests on too few distinct rows to be trusted; try fewer states "
                           "or columns, or look for outliers");
    if (!model->fit.converged && options->max_iterations > 0)
        fd_tell(FD_NOTICE,
                "not converged after %zu iteration%s; raise " FD_SETTING(
                    "max_iterations") ", or carry on with " FD_SETTING("model"),
                model->fit.iterations, fd_plural(model->fit.iterations));
    fd_tell(FD_DETAIL, "loglik %.10g after %zu iterations", model->fit.loglik,
            model->fit.iterations);
}

static int expect_gaps(fd_model *model, fd_data *data, const fd_fit_options *options)
{
    const fd_starter *starter = model->emission ? model->emission->starter : NULL;
    if (!starter || !starter->expect_gaps || options->max_iterations == 0)
        return 0;
    fd_excerpt excerpt;
    int status = fd_excerpt_open(&excerpt, data, options, NULL);
    if (status == 0)
        starter->expect_gaps(model, &excerpt.sample);
    fd_excerpt_close(&excerpt);
    return status;
}

int fd_refit(fd_model *model, fd_data *data, const fd_fit_options *options)
{
    fd_outcome outcome = {0};
    if (!model->fit.unfinished)
        model->fit.iterations = 0;
    if (fd_check_refit(model, options) < 0 || fd_adapt_model(model, data, options) < 0 ||
        expect_gaps(model, data, options) < 0 || fd_data_derive(data, model) < 0 ||
        fd_baum_welch(model, data, options, &outcome) < 0 ||
        (options->max_iterations > 0 && fd_calibrate(model, data, options) < 0) ||
        fd_measure_means(model, data, options) < 0)
        return -1;
    fd_report_fit(model, &outcome, options);
    return 0;
}
