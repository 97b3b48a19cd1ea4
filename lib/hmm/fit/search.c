/*
 * Starts race on the sample in batches, side by side, in rounds of a few iterations. After each
 * round those that cannot be expected to catch up drop out, and after each batch only the best so
 * far is kept. The emission may then send variants of that leader after it, and the winner runs on
 * all the data.
 */
#include "hmm/fit/search.h"

#include "fd/num/threads.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define STRAY 0.005           /* the share of rows that a refinement may move */
#define MIN_GAIN_PER_ROW 5e-4 /* a start has settled once an iteration gains less */

enum {
    STARTS_PER_BATCH = 24,
    ROWS_A_SEGMENT = 8,
    MAX_SEGMENTS = 512,
    ITERATIONS_PER_ROUND = 6,
    RACE_ITERATIONS = 16 * ITERATIONS_PER_ROUND,
    HORIZON = 12
};

typedef struct {
    fd_model *model;
    fd_outcome outcome;
    size_t index;  /* among the starts, and then the variants */
    double credit; /* for states that lie apart */
    bool resting, only_refines, strayed;
    double trace[RACE_ITERATIONS];
} entrant;

typedef struct {
    fd_search *search;
    fd_data *course; /* the rows raced on */
    size_t states, starts;
    size_t overlap_from; /* the first entrant to know that the states overlap, or SIZE_MAX */

    entrant batch[STARTS_PER_BATCH];
    entrant best;   /* of the earlier batches */
    entrant leader; /* the best of the starts, once variants run */
} race;

int fd_search_open(fd_search *search, fd_data *data, const fd_fit_options *options)
{
    *search =
        (fd_search){.data = data, .options = options, .emission = fd_chosen_emission(options)};
    if (!search->emission || fd_excerpt_open(&search->excerpt, data, options) < 0 ||
        !(search->blank = fd_model_for(data, 1)))
        return -1;
    search->blank->emission = search->emission;
    search->blank->uses_prior = fd_uses_prior(search->blank, options);
    search->form = search->emission->starter->preprocess(&search->arena, search->blank,
                                                         &search->excerpt.sample, options);
    if (!search->form)
        return -1;
    const double *values = search->emission->starter->completed
                               ? search->emission->starter->completed(search->form)
                               : NULL;
    if (!values)
        return 0;
    search->completed = fd_data_with_values(search->excerpt.data, values);
    return search->completed ? 0 : -1;
}

void fd_search_close(fd_search *search)
{
    fd_model_free(search->blank);
    fd_data_free(search->completed);
    fd_excerpt_close(&search->excerpt);
    fd_arena_free(&search->arena);
}

/* Even chances would hurry every sequence to the last state, so stays begin at a fair share. */
static void spread_left_right(fd_model *model, const fd_data *data)
{
    size_t states = model->states;
    double leave = FD_MIN(0.5, (double)(states * data->sequences) / (double)data->rows);
    for (size_t from = 0; from < states; from++)
        for (size_t to = 0, later = states - 1 - from; to < states; to++)
            model->transitions[from * states + to] = to < from   ? 0
                                                     : to > from ? leave / (double)later
                                                     : later     ? 1 - leave
                                                                 : 1;
}

/* Held rows reach their states by name, so the names follow the order that a start chose. */
static int name_states(fd_model *model, const fd_excerpt *excerpt, const fd_start *start)
{
    const char **names = fd_take(&model->arena, model->states, sizeof *names);
    if (!names ||
        fd_model_name_states(model, excerpt->names, excerpt->name_count, start->order) < 0)
        return -1;
    for (size_t k = 0; k < model->states; k++)
        names[k] = start->leader ? start->leader->names[k]
                                 : model->names[start->order ? start->order[k] : k];
    model->names = names;
    return 0;
}

/* Every fourth start sees time, with a segment for each state, a few, or many short ones. */
static void choose_method(fd_start *start)
{
    size_t index = start->index, states = start->states, rows = start->sample->rows;
    start->index -= (index + 1) / 4;
    if (index % 4 < 3)
        return;
    start->index = index / 4;
    size_t finest = FD_MIN(rows / ROWS_A_SEGMENT, (size_t)MAX_SEGMENTS);
    size_t counts[] = {states, 2 * states + 1, finest, finest, 4 * states + 4, finest / 4};
    if (states > 1 && !start->sample->held && finest >= states)
        start->segments = FD_MAX(states, FD_MIN(counts[start->index % FD_COUNT(counts)], finest));
}

/* Under even chances, the first pass would forget what neighbouring rows have shown. */
static void favour_staying(fd_model *model, double leave)
{
    size_t states = model->states;
    for (size_t i = 0; i < states * states; i++)
        model->transitions[i] = leave / (double)states + (i % (states + 1) ? 0 : 1 - leave);
}

static fd_model *make_start(const race *self, entrant *runner)
{
    const fd_search *search = self->search;
    size_t states = self->states, index = runner->index;
    fd_start start = {.index = index < self->starts ? index : index - self->starts,
                      .leader = index < self->starts ? NULL : self->leader.model,
                      .random = fd_random_new(search->options->seed, index),
                      .sample = &search->excerpt.sample,
                      .states = states,
                      .overlap = index >= self->overlap_from};
    fd_model *model = fd_model_for(search->data, states);
    if (!model)
        return NULL;
    model->emission = search->emission;
    if (!start.leader)
        choose_method(&start);
    if (start.leader) {
        memcpy(model->transitions, start.leader->transitions, states * states * sizeof(double));
    } else if (search->options->left_right) {
        spread_left_right(model, search->data);
        start.order = fd_take(&model->arena, states, sizeof *start.order);
    } else if (start.segments) {
        favour_staying(model, (double)start.segments / (double)start.sample->rows);
    }
    if (!model->arena.failed && fd_adapt_model(model, search->data, search->options) == 0 &&
        search->emission->starter->start(model, search->form, &start) == 0 &&
        name_states(model, &search->excerpt, &start) == 0) {
        runner->only_refines = start.only_refines;
        return model;
    }
    fd_model_free(model);
    return NULL;
}

static int enter_start(void *context, size_t index, size_t thread)
{
    race *self = context;
    (void)thread;
    return (self->batch[index].model = make_start(self, &self->batch[index])) ? 0 : -1;
}

static int remember_loglik(void *context, size_t iteration, double loglik)
{
    ((entrant *)context)->trace[iteration - 1] = loglik;
    return 0;
}

/* Only starts get credit: variants are to describe the leader's states, and BIC says how well. */
static int assess(const race *self, entrant *runner)
{
    const fd_search *search = self->search;
    const double *occupancy = runner->outcome.occupancy;
    double shift = 0; /* twice the rows that the states have gained or lost */
    for (size_t k = 0; runner->only_refines && k < self->states; k++)
        shift += fabs(occupancy[k] - self->leader.outcome.occupancy[k]);
    runner->strayed = shift / 2 > STRAY * (double)search->excerpt.data->rows;
    if (runner->index >= self->starts || !search->emission->starter->separation)
        return 0;
    return search->emission->starter->separation(runner->model, search->form, occupancy,
                                                 &runner->credit);
}

static int run_round(void *context, size_t index, size_t thread)
{
    race *self = context;
    const fd_excerpt *excerpt = &self->search->excerpt;
    entrant *runner = &self->batch[index];
    fd_fit_options options = *self->search->options;
    options.trace = remember_loglik;
    options.context = runner;
    options.checkpoint = NULL;
    options.fixed |= excerpt->is_whole ? 0 : FD_FIX_START; /* its sequences begin anywhere */
    (void)thread;
    if (runner->resting)
        return 0;
    return fd_carry_on(runner->model, self->course, options, ITERATIONS_PER_ROUND,
                       &runner->outcome) < 0
               ? -1
               : assess(self, runner);
}

static double cost(const entrant *runner)
{
    return runner->model->fit.bic - 2 * runner->credit;
}

static bool beats(const entrant *a, const entrant *b)
{
    if (a->strayed || !b->model)
        return !a->strayed;
    if (a->outcome.collapsed != b->outcome.collapsed)
        return b->outcome.collapsed;
    return cost(a) < cost(b);
}

static entrant *in_front(race *self, size_t count)
{
    entrant *best = &self->best;
    for (entrant *at = self->batch; at < self->batch + count; at++)
        best = beats(at, best) ? at : best;
    return best;
}

/*
 * Would it still be behind after HORIZON more iterations at its latest pace, or has it settled?
 * One that leads by more than its likelihood must converge: a slow stretch can end in other states.
 */
static bool may_rest(const entrant *runner, const entrant *best)
{
    const fd_fit_record *fit = &runner->model->fit;
    if (fit->converged || fit->iterations == 0 || runner->strayed)
        return true;
    if (runner == best && (runner->only_refines || runner->credit > 0))
        return false;
    double pace = fabs(fit->loglik - runner->trace[fit->iterations - 1]);
    return pace < MIN_GAIN_PER_ROW * (double)fit->observations ||
           (!best->outcome.collapsed && cost(runner) - 2 * HORIZON * pace > cost(best));
}

static int run_rounds(race *self, size_t count)
{
    for (size_t done = 0, running = count; running && done < RACE_ITERATIONS;
         done += ITERATIONS_PER_ROUND) {
        if (fd_parallel(count, run_round, self) < 0)
            return -1;
        const entrant *best = in_front(self, count);
        running = 0;
        for (entrant *at = self->batch; at < self->batch + count; at++)
            running += !(at->resting = may_rest(at, best));
    }
    return 0;
}

static int run_batch(race *self, size_t count)
{
    fd_search *search = self->search;
    if (fd_parallel(count, enter_start, self) < 0)
        return -1;
    const fd_model *model = self->batch[0].model;
    if (!search->sample_is_derived &&
        (fd_data_derive(search->excerpt.data, model) < 0 ||
         (search->completed && fd_data_derive(search->completed, model) < 0)))
        return -1;
    search->sample_is_derived = true;
    return run_rounds(self, count);
}

static void report(const race *self, const entrant *runner)
{
    const fd_fit_record *fit = &runner->model->fit;
    bool is_variant = runner->index >= self->starts;
    char credit[FD_LIST_SIZE] = "";
    if (runner->credit > 0)
        snprintf(credit, sizeof credit, ", separation %.1f", runner->credit);
    fd_tell(FD_DETAIL, "%zu states, %s %zu: loglik %.10g after %zu iterations%s%s", self->states,
            is_variant ? "variant" : "start", runner->index + 1 - is_variant * self->starts,
            fit->loglik, fit->iterations, credit,
            runner->strayed             ? ", changed the states"
            : runner->outcome.collapsed ? ", collapsed"
                                        : "");
}

static void dismiss(const race *self, entrant *runner)
{
    if (runner->model != self->leader.model)
        fd_model_free(runner->model);
    runner->model = NULL;
}

/* Races the entrants from `first` up to `end` against the best so far. */
static int run_batches(race *self, size_t first, size_t end)
{
    int status = 0;
    for (; status == 0 && first < end; first += STARTS_PER_BATCH) {
        size_t count = FD_MIN(end - first, (size_t)STARTS_PER_BATCH);
        for (size_t i = 0; i < count; i++)
            self->batch[i] = (entrant){.index = first + i};
        status = run_batch(self, count);
        for (entrant *at = self->batch; at < self->batch + count; at++) {
            if (status == 0)
                report(self, at);

            if (status == 0 && beats(at, &self->best)) {
                dismiss(self, &self->best);
                self->best = *at;
            } else {
                dismiss(self, at);
            }
        }
    }
    return status;
}

/* Guessed gaps are good enough to rank starts, but not to judge variants. */
static int face_gaps(race *self)
{
    self->course = self->search->excerpt.data;
    self->batch[0] = (entrant){.model = self->best.model, .index = self->best.index};
    self->batch[0].model->fit = (fd_fit_record){0};
    self->best.model = NULL;
    int status = run_rounds(self, 1);
    self->best = self->batch[0];
    return status;
}

/* The winner's model, which self->best owns. */
static const fd_model *run_race(race *self)
{
    const fd_search *search = self->search;
    size_t variants =
        search->emission->starter->variants ? search->emission->starter->variants(search->form) : 0;
    self->course = search->completed ? search->completed : search->excerpt.data;
    if (run_batches(self, 0, self->starts) < 0 || !self->best.model)
        return NULL;
    if (variants && self->states > 1 && self->best.credit == 0) {
        /* The states may differ in covariance alone, so a third as many starts follow. */
        self->overlap_from = self->starts;
        self->starts += self->starts / 3;
        if (run_batches(self, self->overlap_from, self->starts) < 0)
            return NULL;
    }
    if (search->completed && face_gaps(self) < 0)
        return NULL;
    self->best.credit = 0;
    self->leader = self->best;
    return run_batches(self, self->starts, self->starts + variants) < 0 ? NULL : self->best.model;
}

/* The states by falling occupancy. Those without a label are named for their new places. */
static const size_t *rank_states(fd_model *model, const fd_excerpt *excerpt,
                                 const double *occupancy)
{
    size_t states = model->states, *order = fd_take(&model->arena, states, sizeof *order);
    if (!order)
        return NULL;
    for (size_t k = 0; k < states; k++) {
        size_t rank = 0;
        for (size_t other = 0; other < states; other++)
            rank +=
                occupancy[other] > occupancy[k] || (occupancy[other] == occupancy[k] && other < k);
        order[model->left_right ? k : rank] = k;
    }
    if (!model->left_right &&
        fd_model_name_states(model, excerpt->names, excerpt->name_count, order) < 0)
        return NULL;
    return order;
}

static int finish_winner(fd_search *search, entrant *winner)
{
    const fd_fit_options *options = search->options;
    fd_fit_record *fit = &winner->model->fit;
    /* A fit that is resumed keeps the order of its checkpoint. */
    winner->model->order = rank_states(winner->model, &search->excerpt, winner->outcome.occupancy);
    if (!winner->model->order)
        return -1;
    if (!search->excerpt.is_whole) {
        *fit = (fd_fit_record){0};
        if (!search->data_is_derived && fd_data_derive(search->data, winner->model) < 0)
            return -1;
        search->data_is_derived = true;
    }
    for (size_t i = 0; options->trace && i < fit->iterations; i++)
        if (options->trace(options->context, i + 1, winner->trace[i]) < 0)
            return -1;
    return fd_carry_on(winner->model, search->data, *options, SIZE_MAX, &winner->outcome);
}

static fd_model *renumbered(fd_model *model, const fd_excerpt *excerpt, fd_outcome *outcome)
{
    const double *occupancy = outcome->occupancy;
    size_t states = model->states;
    const size_t *order = rank_states(model, excerpt, occupancy);
    fd_model *copy = order ? fd_model_copy(model, order) : NULL;
    double *sorted = copy ? fd_doubles(&copy->arena, states) : NULL;
    if (!sorted)
        return fd_model_free(copy), NULL;
    for (size_t k = 0; k < states; k++)
        sorted[k] = occupancy[order[k]];
    outcome->occupancy = sorted;
    return copy;
}

fd_model *fd_search_states(fd_search *search, size_t states, bool unfitted, fd_outcome *outcome)
{
    size_t restarts = search->options->restarts;
    race self = {.search = search,
                 .states = states,
                 .overlap_from = SIZE_MAX,
                 .starts = restarts ? restarts : search->emission->starter->restarts};
    entrant *winner = &self.best;
    fd_model *model = NULL, *start = NULL;
    if (run_race(&self) && (unfitted ? (start = make_start(&self, winner)) != NULL
                                     : finish_winner(search, winner) == 0)) {
        *outcome = winner->outcome;
        model = renumbered(unfitted ? start : winner->model, &search->excerpt, outcome);
    }
    fd_model_free(start);
    dismiss(&self, winner);
    fd_model_free(self.leader.model);
    return model;
}
