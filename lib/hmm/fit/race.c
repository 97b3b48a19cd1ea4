/*
 * Starts run side by side in batches, in rounds that double their iterations. After each round a
 * start drops out if it has found a better one's states or cannot be expected to catch up, and at
 * most half go on. The emission may then try variants of the best against it.
 */
#include "hmm/fit/race.h"

#include "fd/num/threads.h"
#include "hmm/fit/attempt.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_MOVED 0.005      /* the share of rows that a refinement may move */
#define SAME_SIZE 0.01        /* states whose rows differ by less than this share may be the same */
#define MIN_GAIN_PER_ROW 5e-4 /* a start has settled once an iteration gains less */

enum { STARTS_PER_BATCH = 24, FIRST_ROUND = 2, MOST_SPLITS = 4 };

typedef struct {
    fd_runner run;
    fd_start start;
    size_t number; /* from 1, among the starts or among the variants */
    double credit; /* for states that lie apart */
    double *sizes; /* the states' rows, in rising order */
    bool resting, only_refines, strayed;
} entrant;

typedef struct {
    fd_search *search;
    fd_data *data; /* the sample, perhaps with its gaps guessed */
    size_t states;
    size_t starts, variants; /* entered so far */
    bool overlap;            /* none of the first starts found states that lie apart */
    size_t count;
    entrant batch[STARTS_PER_BATCH];
    entrant best;   /* of the earlier batches */
    entrant leader; /* the best of the starts, once variants run */
    size_t round;   /* its iterations */
} race;

static int remember_loglik(void *context, size_t iteration, double loglik)
{
    ((fd_runner *)context)->trace[iteration - 1] = loglik;
    return 0;
}

int fd_advance(fd_runner *runner, fd_data *data, fd_fit_options options, size_t most)
{
    options.trace = remember_loglik;
    options.context = runner;
    options.checkpoint = NULL;
    options.max_iterations = FD_MIN(options.max_iterations, (size_t)FD_RACE_ITERATIONS);
    return fd_carry_on(runner->model, data, options, most, &runner->outcome);
}

double fd_pace(const fd_outcome *outcome)
{
    return fabs(outcome->totals.loglik - outcome->paused.loglik);
}

static int make_model(void *context, size_t index, size_t thread)
{
    race *self = context;
    entrant *at = self->batch + index;
    fd_start start = at->start;
    (void)thread;
    fd_model *model = at->run.model = fd_make_start(self->search, &start);
    at->only_refines = start.only_refines;
    return model && (at->sizes = fd_doubles(&model->arena, self->states)) ? 0 : -1;
}

/* Only starts get credit: variants are to describe the leader's states, and BIC says how well. */
static int assess(const race *self, entrant *at)
{
    const fd_search *search = self->search;
    const fd_starter *starter = search->emission->starter;
    const double *occupancy = at->run.outcome.occupancy;
    double shift = 0; /* twice the rows that the states have gained or lost */
    for (size_t k = 0; at->only_refines && k < self->states; k++)
        shift += fabs(occupancy[k] - self->leader.run.outcome.occupancy[k]);
    at->strayed = shift / 2 > MOST_MOVED * (double)self->data->rows;
    memcpy(at->sizes, occupancy, self->states * sizeof *occupancy);
    qsort(at->sizes, self->states, sizeof *at->sizes, fd_compare_doubles);
    if (at->start.leader || !starter->separation)
        return 0;
    return starter->separation(at->run.model, search->form, occupancy, &at->credit);
}

static int run_round(void *context, size_t index, size_t thread)
{
    race *self = context;
    entrant *at = self->batch + index;
    fd_fit_options options = *self->search->options;
    if (!self->search->excerpt.is_whole)
        options.fixed |= FD_FIX_START; /* the sample's sequences begin anywhere */
    (void)thread;
    if (at->resting)
        return 0;
    return fd_advance(&at->run, self->data, options, self->round) < 0 ? -1 : assess(self, at);
}

static double cost(const entrant *at)
{
    return at->run.model->fit.bic - 2 * at->credit;
}

static bool beats(const entrant *a, const entrant *b)
{
    if (a->strayed || !b->run.model)
        return !a->strayed;
    if (a->run.outcome.collapsed != b->run.outcome.collapsed)
        return b->run.outcome.collapsed;
    return cost(a) < cost(b);
}

/* Has a better start of the same form found states of the same sizes? */
static bool is_repeat(const race *self, const entrant *at)
{
    for (const entrant *other = self->batch; other < self->batch + self->count; other++) {
        bool same = !at->start.leader &&
                    other->run.model->fit.parameters == at->run.model->fit.parameters &&
                    (beats(other, at) || (other < at && !beats(at, other)));
        for (size_t k = 0; same && k < self->states; k++)
            same = fabs(at->sizes[k] - other->sizes[k]) <= SAME_SIZE * at->sizes[k];
        if (same)
            return true;
    }
    return false;
}

/* One that leads by more than its likelihood must converge: a slow stretch can end in other states.
 */
static bool may_rest(const race *self, const entrant *at, const entrant *best)
{
    const fd_fit_record *fit = &at->run.model->fit;
    if (fit->converged || fit->iterations == 0 || at->strayed || is_repeat(self, at))
        return true;
    if (at == best && (at->only_refines || at->credit > 0))
        return !self->search->excerpt.is_whole &&
               fd_pace(&at->run.outcome) < MIN_GAIN_PER_ROW * (double)fit->observations;
    double pace = fd_pace(&at->run.outcome);
    return (fit->iterations > FIRST_ROUND && pace < MIN_GAIN_PER_ROW * (double)fit->observations) ||
           (!best->run.outcome.collapsed && cost(at) - 2 * FD_HORIZON * pace > cost(best));
}

/* Leaves only the best `most` running. Returns how many run. */
static size_t keep_best(race *self, size_t most)
{
    for (;;) {
        entrant *worst = NULL;
        size_t running = 0;
        for (entrant *at = self->batch; at < self->batch + self->count; at++) {
            running += !at->resting;
            worst = at->resting || (worst && beats(at, worst)) ? worst : at;
        }
        if (running <= most || !worst)
            return running;
        worst->resting = true;
    }
}

static int run_rounds(race *self)
{
    entrant *end = self->batch + self->count;
    for (size_t done = 0, running = self->count; running && done < FD_RACE_ITERATIONS;
         done += self->round) {
        self->round = FD_MIN(FD_MAX(done, (size_t)FIRST_ROUND), (size_t)FD_HORIZON);
        if (fd_parallel(self->count, run_round, self) < 0)
            return -1;
        const entrant *best = &self->best;
        for (const entrant *at = self->batch; at < end; at++)
            best = beats(at, best) ? at : best;
        for (entrant *at = self->batch; at < end; at++)
            at->resting = (at->resting && at != best) || may_rest(self, at, best);
        running = keep_best(self, FD_MAX(self->count / (done + self->round), (size_t)2));
    }
    return 0;
}

static void report(const race *self, const entrant *at)
{
    const fd_fit_record *fit = &at->run.model->fit;
    char credit[FD_LIST_SIZE] = "";
    if (at->credit > 0)
        snprintf(credit, sizeof credit, ", separation %.1f", at->credit);
    fd_tell(FD_DETAIL, "%zu states, %s %zu: loglik %.10g after %zu iterations%s%s", self->states,
            at->start.leader ? "variant" : "start", at->number, fit->loglik, fit->iterations,
            credit,
            at->strayed                 ? ", changed the states"
            : at->run.outcome.collapsed ? ", collapsed"
                                        : "");
}

static void dismiss(const race *self, entrant *at)
{
    if (at->run.model != self->leader.run.model)
        fd_model_free(at->run.model);
    at->run.model = NULL;
}

static int derive_sample(fd_search *search, const fd_model *model)
{
    if (search->sample_is_derived)
        return 0;
    search->sample_is_derived = true;
    if (fd_data_derive(search->excerpt.data, model) < 0)
        return -1;
    return search->completed ? fd_data_derive(search->completed, model) : 0;
}

/* Runs those that have entered against the best so far. */
static int run_batch(race *self)
{
    int status = fd_parallel(self->count, make_model, self);
    if (status == 0 && self->count)
        status = derive_sample(self->search, self->batch[0].run.model);
    if (status == 0)
        status = run_rounds(self);
    for (entrant *at = self->batch; at < self->batch + self->count; at++) {
        if (status == 0)
            report(self, at);
        if (status == 0 && beats(at, &self->best)) {
            dismiss(self, &self->best);
            self->best = *at;
        } else {
            dismiss(self, at);
        }
    }
    self->count = 0;
    return status;
}

/* A place in the batch, for the caller to give a method. NULL on failure. */
static fd_start *enter(race *self, const fd_model *leader)
{
    if (self->count == STARTS_PER_BATCH && run_batch(self) < 0)
        return NULL;
    entrant *at = self->batch + self->count++;
    *at = (entrant){.start = {.random = fd_random_new(self->search->options->seed,
                                                      self->starts + self->variants),
                              .sample = &self->search->excerpt.sample,
                              .states = self->states,
                              .overlap = self->overlap,
                              .leader = leader}};
    at->number = leader ? ++self->variants : ++self->starts;
    return &at->start;
}

static int enter_fresh(race *self, size_t count)
{
    for (size_t number = 0; number < count; number++) {
        fd_start *start = enter(self, NULL);
        if (!start)
            return -1;
        fd_choose_method(self->search, start, number);
    }
    return 0;
}

/* The largest states of the fit with one state fewer are each split in two. */
static int enter_grown(race *self)
{
    const fd_search *search = self->search;
    for (size_t k = 0; k < FD_MIN(search->parent_states, (size_t)MOST_SPLITS); k++) {
        fd_start *start = enter(self, NULL);
        if (!start)
            return -1;
        start->parent = search->parent;
        start->index = k;
    }
    return 0;
}

static bool grows(const fd_search *search, size_t states)
{
    return search->parent && search->parent_states + 1 == states && states > 2;
}

bool fd_has_few_starts(const fd_search *search, size_t states)
{
    return grows(search, states) && !search->excerpt.is_whole && !search->options->restarts;
}

static int run_starts(race *self)
{
    const fd_search *search = self->search;
    const fd_starter *starter = search->emission->starter;
    size_t usual =
        self->states == 1 || fd_has_few_starts(search, self->states) ? 1 : starter->restarts;
    size_t fresh = search->options->restarts ? search->options->restarts : usual;
    if (enter_fresh(self, fresh) < 0 || (grows(search, self->states) && enter_grown(self) < 0) ||
        run_batch(self) < 0)
        return -1;
    if (self->states == 1 || self->best.credit > 0 || !starter->separation || !starter->variants ||
        !starter->variants(search->form))
        return 0;
    /* The states may differ in covariance alone. */
    self->overlap = true;
    return enter_fresh(self, fresh / 3) < 0 ? -1 : run_batch(self);
}

/* Guessed gaps are good enough to rank starts, but not to judge variants. */
static int face_gaps(race *self)
{
    self->data = self->search->excerpt.data;
    self->batch[0] = self->best;
    self->batch[0].run.model->fit = (fd_fit_record){0};
    self->batch[0].resting = false;
    self->best.run.model = NULL;
    self->count = 1;
    int status = run_rounds(self);
    self->best = self->batch[0];
    self->count = 0;
    return status;
}

static int run_variants(race *self)
{
    const fd_starter *starter = self->search->emission->starter;
    size_t count = starter->variants ? starter->variants(self->search->form) : 0;
    self->best.credit = 0;
    self->leader = self->best;
    for (size_t index = 0; index < count; index++) {
        fd_start *start = enter(self, self->leader.run.model);
        if (!start)
            return -1;
        start->index = index;
    }
    return run_batch(self);
}

int fd_race(fd_search *search, size_t states, fd_runner *winner, fd_model **initial)
{
    race self = {.search = search,
                 .states = states,
                 .data = search->completed ? search->completed : search->excerpt.data};
    int status = run_starts(&self);
    if (status == 0 && search->completed)
        status = face_gaps(&self);
    if (status == 0)
        status = run_variants(&self);
    if (status == 0 && initial && !(*initial = fd_make_start(search, &self.best.start)))
        status = -1;
    if (self.leader.run.model != self.best.run.model)
        fd_model_free(self.leader.run.model);
    *winner = self.best.run;
    return status;
}
