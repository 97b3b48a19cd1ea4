/* Fits from scratch: one search for each number of states, and the choice among them. */
#include "hmm/fit/calibrate.h"
#include "hmm/fit/classify.h"
#include "hmm/fit/race.h"
#include "hmm/forecast/means.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LONGEST_HORIZON 100.0 /* iterations, for gains that do not shrink */

/* The trace of one number of states, kept until it is known to be the chosen one. */
typedef struct {
    const fd_fit_options *given;
    double *logliks;
    size_t count, capacity;
} recording;

/* A line of the table. */
typedef struct {
    fd_fit_record fit;
    double icl, held_out;
    bool collapsed;
} scores;

typedef struct {
    fd_draft draft;
    recording trace;
    scores *line;
    bool had_few_starts;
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
        return fd_misuse(FD_SETTING(
            "fixed") " holds parts of a given model; give one with " FD_SETTING("model"));
    if (options->states == 0 && labels == 0)
        return data->labels.name
                   ? fd_fail(
                         "column %s is NA in every row; give the number of states with " FD_SETTING(
                             "states"),
                         data->labels.name)
                   : fd_misuse("give the number of states with " FD_SETTING("states"));
    options->most_states = FD_MAX(options->states, options->most_states);
    if (options->most_states && options->most_states < labels)
        return fd_fail("column %s has %zu labels, more than the %zu states; raise " FD_SETTING(
                           "states") " or drop it",
                       data->labels.name, labels, options->most_states);
    options->states = FD_MAX(options->states, labels);
    options->most_states = FD_MAX(options->states, options->most_states);
    if (options->most_states > options->states && fd_setting(options, "substates"))
        return fd_misuse(FD_SETTING("substates") " needs one number of states, not a range");
    if (options->most_states > FD_MAX_STATES)
        return fd_misuse("a model may have at most %d states", FD_MAX_STATES);
    if (options->most_states > data->rows)
        return fd_fail("%zu states need as many distinct curves, but the input has only %zu rows; "
                       "lower " FD_SETTING("states"),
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

static double score(const scores *line, fd_criterion criterion)
{
    double each[] = {[FD_BIC] = line->fit.bic,
                     [FD_AIC] = line->fit.aic,
                     [FD_ICL] = line->icl,
                     [FD_HELDOUT] = -line->held_out};
    return each[criterion];
}

/*
 * The most of three guesses: FD_HORIZON gains like the last; gains that go on shrinking as it did;
 * and, since extrapolation makes them uneven, twice those of the later half of the iterations.
 */
static double gain_to_come(const candidate *at)
{
    const recording *trace = &at->trace;
    double last = fd_pace(&at->draft.outcome), iterations = FD_HORIZON;
    if (trace->count > 1) {
        double before = fabs(trace->logliks[trace->count - 1] - trace->logliks[trace->count - 2]);
        iterations = fmax(iterations, last < before ? fmin(last / (before - last), LONGEST_HORIZON)
                                                    : LONGEST_HORIZON);
    }
    double lately =
        trace->count < 4 ? 0 : at->draft.model->fit.loglik - trace->logliks[trace->count / 2];
    return fmax(last * iterations, 2 * lately);
}

/*
 * Could more iterations change the choice? Not once they promise less than the fit is behind; or,
 * if it leads, less than the criterion charges for just the moves of one state more. A grown fit
 * also stops if it is behind and even AIC prefers the best on the sample. One that had all its
 * starts goes on, since a state may be too faint to show there.
 */
static bool is_decided(const candidate *at, const candidate *best, fd_criterion criterion)
{
    const fd_model *model = at->draft.model;
    double behind = best->line && !best->line->collapsed
                        ? score(at->line, criterion) - score(best->line, criterion)
                        : 0;
    if (behind > 0 && at->had_few_starts && at->draft.owner == best->draft.owner &&
        at->draft.sample_aic > best->draft.sample_aic)
        return true;
    double a_parameter = criterion == FD_AIC ? 2 : log((double)model->fit.observations);
    return 2 * gain_to_come(at) < (behind > 0 ? behind : a_parameter * 2 * (double)model->states);
}

/* Begins the candidate if need be. With a rival it may stop early; without one it converges. */
static int fit_candidate(fd_search *search, size_t states, candidate *at, const candidate *rival)
{
    const fd_fit_options *given = at->trace.given = search->options;
    fd_fit_options options = *given;
    options.trace = record_loglik;
    options.checkpoint = pass_checkpoint_on;
    options.context = &at->trace;
    search->options = &options;
    int status = at->draft.model ? 0 : fd_search_begin(search, states, &at->draft);
    for (bool goes_on = true; status == 0 && goes_on;) {
        const fd_fit_record *fit = &at->draft.model->fit;
        status = fd_search_iterate(search, &at->draft,
                                   rival ? FD_MAX(fit->iterations, (size_t)1) : SIZE_MAX);
        at->line->fit = *fit;
        at->line->icl = at->draft.outcome.icl;
        at->line->collapsed = at->draft.outcome.collapsed;
        goes_on = rival && !fit->converged && fit->iterations < given->max_iterations &&
                  !is_decided(at, rival, given->select);
    }
    search->options = given;
    return status;
}

static void drop(candidate *loser)
{
    fd_model_free(loser->draft.model);
    free(loser->trace.logliks);
}

static bool beats(const scores *a, const scores *b, fd_criterion criterion)
{
    if (!b || a->collapsed != b->collapsed)
        return !b || b->collapsed;
    return score(a, criterion) < score(b, criterion);
}

/* Fits `line`'s number of states, and keeps the model if it is the best so far. */
static int challenge(fd_search *search, size_t states, scores *line, candidate *best)
{
    candidate next = {.line = line, .had_few_starts = fd_has_few_starts(search, states)};
    int status =
        fit_candidate(search, states, &next, search->excerpt.is_whole || states == 1 ? NULL : best);
    bool wins = status == 0 && beats(line, best->line, search->options->select);
    drop(wins ? best : &next);
    if (wins)
        *best = next;
    return status;
}

/*
 * Where starts have only a sample, the fits on all the data stop once they are decided, and most
 * grow from the last with one fresh start. One state more than the best is the likeliest to have
 * lost for want of a start, so it is tried again with all that it would have alone.
 */
static int try_each(fd_search *search, scores *table, candidate *best)
{
    const fd_fit_options *options = search->options;
    validation held = {0};
    int status = options->select == FD_HELDOUT ? open_validation(&held, search) : 0;
    for (size_t states = options->states; status == 0 && states <= options->most_states; states++) {
        scores *line = table + states;
        if (held.kept)
            status = validate(&held, states, &line->held_out);
        bool had_few = fd_has_few_starts(search, states);
        if (status == 0)
            status = challenge(search, states, line, best);
        if (status < 0 || !had_few || best->line != line - 1)
            continue;
        scores first = *line;
        status = challenge(search, states, line, best);
        if (beats(&first, line, options->select))
            *line = first;
    }
    fd_search_close(&held.search);
    fd_data_free(held.kept);
    fd_data_free(held.held_out);
    return status;
}

static void report_choice(const scores *table, size_t chosen, const fd_fit_options *options)
{
    bool held = options->select == FD_HELDOUT;
    size_t lowest = chosen;
    fd_tell(FD_TABLE_ROW, "states\tloglik\tparameters\taic\tbic\ticl%s\tconverged",
            held ? "\theldout" : "");
    for (size_t states = options->states; states <= options->most_states; states++) {
        const scores *line = table + states;
        char more[FD_LIST_SIZE] = "";
        if (held)
            snprintf(more, sizeof more, "\t%.2f", line->held_out);
        fd_tell(FD_TABLE_ROW, "%zu\t%.2f\t%zu\t%.2f\t%.2f\t%.2f%s\t%s", states, line->fit.loglik,
                line->fit.parameters, line->fit.aic, line->fit.bic, line->icl, more,
                line->fit.converged ? "yes" : "no");
        if (line->collapsed &&
            score(line, options->select) < score(table + lowest, options->select))
            lowest = states;
    }
    if (lowest != chosen)
        fd_tell(FD_NOTICE,
                "writing %zu state%s: %zu score better, but one of them rests on too few distinct "
                "rows to be trusted",
                chosen, fd_plural(chosen), lowest);
}

static fd_model *choose_states(fd_search *search, fd_outcome *outcome)
{
    const fd_fit_options *options = search->options;
    scores *table = fd_take(&search->arena, options->most_states + 1, sizeof *table);
    candidate best = {0};
    int status = table ? try_each(search, table, &best) : -1;
    if (status == 0)
        status = best.line ? fit_candidate(search, 0, &best, NULL) : -1;
    for (size_t i = 0; status == 0 && options->trace && i < best.trace.count; i++)
        status = options->trace(options->context, i + 1, best.trace.logliks[i]);
    fd_model *model = status == 0 ? fd_search_end(search, &best.draft, outcome) : NULL;
    if (model)
        report_choice(table, model->states, options);
    drop(&best);
    return model;
}

static fd_model *from_scratch(fd_data *data, fd_fit_options options, bool unfitted)
{
    if (fd_is_bare(data, &options))
        return fd_fit_bare(data, &options, unfitted);
    fd_search search = {0};
    fd_outcome outcome;
    fd_model *model = NULL;
    if (settle_states(data, &options) == 0 && fd_search_open(&search, data, &options) == 0)
        model = options.most_states > options.states && !unfitted
                    ? choose_states(&search, &outcome)
                    : fd_classify(&search, options.states, unfitted, &outcome);
    fd_search_close(&search);
    if (model && fd_calibrate(model, data, &options) < 0) {
        fd_model_free(model);
        return NULL;
    }
    if (model && !unfitted && fd_measure_means(model, data, &options) < 0) {
        fd_model_free(model);
        return NULL;
    }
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
