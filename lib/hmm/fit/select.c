/* Fits from scratch: one search for each number of states, and the choice among them. */
#include "hmm/fit/search.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The trace of one number of states, kept until it is known to be the chosen one. */
typedef struct {
    const fd_fit_options *given;
    double *logliks;
    size_t count, capacity;
} recording;

typedef struct {
    fd_model *model;
    fd_outcome outcome;
    double score;
    recording trace;
} candidate;

/* A search on most of the sample, and the rest to score its models on. */
typedef struct {
    fd_data *kept, *held_out;
    fd_fit_options options;
    fd_search search;
} validation;

static int settle_states(const fd_data *data, fd_fit_options *options)
{
    size_t labels = data->labels.values.count;
    if (options->fixed)
        return fd_misuse("--fix holds parts of a given model; give one with -m");
    if (options->states == 0 && labels == 0)
        return data->labels.name
                   ? fd_fail("column %s is NA in every row; give the number of states with -k",
                             data->labels.name)
                   : fd_misuse("give the number of states with -k");
    options->most_states = FD_MAX(options->states, options->most_states);
    if (options->most_states && options->most_states < labels)
        return fd_fail("column %s has %zu labels, more than the %zu states; raise -k or drop it",
                       data->labels.name, labels, options->most_states);
    options->states = FD_MAX(options->states, labels);
    options->most_states = FD_MAX(options->states, options->most_states);
    if (options->most_states > FD_MAX_STATES)
        return fd_misuse("a model may have at most %d states", FD_MAX_STATES);
    if (options->most_states > data->rows)
        return fd_fail("%zu states need as many distinct curves, but the input has only %zu rows; "
                       "lower -k",
                       options->most_states, data->rows);
    return 0;
}

static int open_validation(validation *self, const fd_search *whole)
{
    self->options = *whole->options;
    self->options.trace = NULL;
    self->options.checkpoint = NULL;
    if (!(self->kept = fd_data_split(whole->excerpt.data, false)) ||
        !(self->held_out = fd_data_split(whole->excerpt.data, true)))
        return -1;
    self->options.fixed = FD_FIX_START; /* the blocks begin anywhere */
    return fd_search_open(&self->search, self->kept, &self->options);
}

static int validate(validation *self, size_t states, double *loglik)
{
    fd_outcome outcome;
    fd_model *model = fd_search_states(&self->search, states, false, &outcome);
    int status = model ? fd_baum_welch(model, self->held_out, &(fd_fit_options){0}, &outcome) : -1;
    *loglik = status == 0 ? model->fit.loglik : NAN;
    fd_model_free(model);
    return status;
}

static int record_loglik(void *context, size_t iteration, double loglik)
{
    recording *trace = context;
    if (fd_reserve(&trace->logliks, &trace->capacity, iteration, sizeof loglik) < 0)
        return -1;
    trace->logliks[iteration - 1] = loglik;
    trace->count = iteration;
    return 0;
}

static int pass_checkpoint_on(void *context, const fd_model *model)
{
    const fd_fit_options *given = ((const recording *)context)->given;
    return given->checkpoint ? given->checkpoint(given->context, model) : 0;
}

static int try_states(fd_search *search, validation *held, size_t states, candidate *out)
{
    const fd_fit_options *given = search->options;
    fd_fit_options options = *given;
    options.trace = record_loglik;
    options.checkpoint = pass_checkpoint_on;
    options.context = &out->trace;
    out->trace.given = given;
    search->options = &options;
    out->model = fd_search_states(search, states, false, &out->outcome);
    search->options = given;
    double held_loglik = 0;
    if (!out->model || (held->kept && validate(held, states, &held_loglik) < 0))
        return -1;
    const fd_fit_record *fit = &out->model->fit;
    double scores[] = {[FD_BIC] = fit->bic,
                       [FD_AIC] = fit->aic,
                       [FD_ICL] = out->outcome.icl,
                       [FD_HELDOUT] = -held_loglik};
    char more[FD_LIST_SIZE] = "";
    if (held->kept)
        snprintf(more, sizeof more, "\t%.2f", held_loglik);
    fd_tell(FD_TABLE_ROW, "%zu\t%.2f\t%zu\t%.2f\t%.2f\t%.2f%s", states, fit->loglik,
            fit->parameters, fit->aic, fit->bic, out->outcome.icl, more);
    out->score = scores[given->select];
    return 0;
}

static void drop(candidate *loser)
{
    fd_model_free(loser->model);
    free(loser->trace.logliks);
}

static bool beats(const candidate *a, const candidate *b)
{
    if (!b->model || a->outcome.collapsed != b->outcome.collapsed)
        return !b->model || b->outcome.collapsed;
    return a->score < b->score;
}

static fd_model *choose_states(fd_search *search, fd_outcome *outcome)
{
    const fd_fit_options *options = search->options;
    validation held = {0};
    candidate best = {0};
    double lowest = INFINITY;
    size_t lowest_states = 0;
    int status = options->select == FD_HELDOUT ? open_validation(&held, search) : 0;
    if (status == 0)
        fd_tell(FD_TABLE_ROW, "states\tloglik\tparameters\taic\tbic\ticl%s",
                held.kept ? "\theldout" : "");
    for (size_t states = options->states; status == 0 && states <= options->most_states; states++) {
        candidate next = {0};
        status = try_states(search, &held, states, &next);
        bool wins = status == 0 && beats(&next, &best);
        if (status == 0 && next.score < lowest) {
            lowest = next.score;
            lowest_states = states;
        }
        drop(wins ? &best : &next);
        best = wins ? next : best;
    }
    for (size_t i = 0; status == 0 && options->trace && i < best.trace.count; i++)
        status = options->trace(options->context, i + 1, best.trace.logliks[i]);
    fd_search_close(&held.search);
    fd_data_free(held.kept);
    fd_data_free(held.held_out);
    if (status < 0)
        return drop(&best), NULL;
    if (best.model && lowest < best.score)
        fd_tell(FD_NOTICE,
                "writing %zu state%s: %zu score better, but one of them rests on too few distinct "
                "rows to be trusted",
                best.model->states, fd_plural(best.model->states), lowest_states);
    free(best.trace.logliks);
    *outcome = best.outcome;
    return best.model;
}

static fd_model *from_scratch(fd_data *data, fd_fit_options options, bool unfitted)
{
    fd_search search = {0};
    fd_outcome outcome;
    fd_model *model = NULL;
    if (settle_states(data, &options) == 0 && fd_search_open(&search, data, &options) == 0)
        model = options.most_states > options.states && !unfitted
                    ? choose_states(&search, &outcome)
                    : fd_search_states(&search, options.states, unfitted, &outcome);
    fd_search_close(&search);
    if (model && !unfitted)
        fd_report_fit(model, &outcome, &options);
    return model;
}

fd_model *fd_fit(fd_data *data, const fd_fit_options *options)
{
    return from_scratch(data, *options, false);
}

fd_model *fd_init(fd_data *data, const fd_fit_options *options)
{
    return from_scratch(data, *options, true);
}
