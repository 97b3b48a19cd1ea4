/*
 * Stays of any distribution. A state has a node for each age of a stay, and the last node stands
 * for all later ages too, which makes the tail geometric. From age d the stay ends with the chance
 * hazard(d), and the next state is drawn from the state's row of the matrix, less its diagonal.
 * That diagonal is kept at 1 - 1 / mean stay, so the matrix is still a fair summary.
 *
 * The prior on a state's hazards is one stay, spread evenly over the lengths that are allowed, and
 * one row spent in the tail.
 */
#include "hmm/overview.h"
#include "hmm/transition/chances.h"
#include "hmm/transition/transition.h"

#include <math.h>

enum { MAX_AGES = 1000, MAX_NODES = 1 << 14, MAX_MOVES = 1 << 20 };

#define LEAST_HAZARD 1e-12 /* and its complement: only a 0 or a 1 that was given is one */

typedef struct {
    size_t ages;
    double *hazards; /* states x ages */
} stays;

static double hazard(const fd_model *model, size_t state, size_t age)
{
    const stays *self = model->dynamics;
    return self->hazards[state * self->ages + FD_MIN(age, self->ages - 1)];
}

size_t fd_stay_lengths(const fd_model *model)
{
    return model->transition == &fd_stays ? ((const stays *)model->dynamics)->ages : 0;
}

void fd_stay_chances(const fd_model *model, size_t state, size_t lengths, double *chances)
{
    double out = fd_leaving_chance(model, state), lasts = out > 0;
    for (size_t age = 0; age < lengths; age++) {
        chances[age] = lasts * (fd_stay_lengths(model) ? hazard(model, state, age) : out);
        lasts -= chances[age];
    }
}

static void summarize_in_matrix(fd_model *model, size_t state)
{
    const stays *self = model->dynamics;
    double out = fd_leaving_chance(model, state), lasts = 1, mean = 0;
    if (out == 0)
        return;
    for (size_t age = 0; age < self->ages; age++) {
        double ends = hazard(model, state, age);
        mean += age + 1 < self->ages ? lasts : lasts / fmax(ends, LEAST_HAZARD);
        lasts *= 1 - ends;
    }
    double *row = model->transitions + state * model->states;
    for (size_t to = 0; to < model->states; to++)
        row[to] = to == state ? 1 - 1 / mean : row[to] / out / mean;
}

static bool is_asked(const fd_variables *covariates, const fd_fit_options *options)
{
    (void)covariates;
    return fd_setting(options, "stays") || fd_setting(options, "min-stay");
}

static bool fits_limits(size_t states, size_t ages)
{
    return states * ages <= MAX_NODES && states * states * ages <= MAX_MOVES;
}

/*
 * Ages that the model lacks begin with its tail's hazard, or with the matrix's. So does a tail
 * that now begins earlier: that age's own hazard may be 0, and no stay would then end.
 */
static int adapt(fd_model *model, const fd_variables *covariates, const fd_fit_options *options)
{
    (void)covariates;
    size_t longest = 0, shortest = 1, known = fd_stay_lengths(model);
    if (fd_setting_count(options, "stays", 1, MAX_AGES, &longest) < 0 ||
        fd_setting_count(options, "min-stay", 1, MAX_AGES, &shortest) < 0)
        return -1;
    size_t ages = FD_MAX(longest ? longest + 1 : known, shortest);
    if (!fits_limits(model->states, ages))
        return fd_misuse("%zu states with stays of %zu rows are too many: their product is at most "
                         "%d, and that times the states %d",
                         model->states, ages, MAX_NODES, MAX_MOVES);
    stays *self = fd_take(&model->arena, 1, sizeof *self);
    double *hazards = fd_doubles(&model->arena, model->states * ages);
    if (model->arena.failed)
        return -1;
    for (size_t k = 0; k < model->states; k++)
        for (size_t age = shortest - 1; age < ages; age++) {
            bool kept = known && (age + 1 < ages || ages >= known);
            hazards[k * ages + age] =
                kept ? hazard(model, k, age) : fmin(fd_leaving_chance(model, k), 1);
        }
    *self = (stays){ages, hazards};
    model->dynamics = self;
    for (size_t k = 0; (!known || is_asked(covariates, options)) && k < model->states; k++)
        summarize_in_matrix(model, k);
    return 0;
}

static int keys(fd_model *model, fd_keys *file)
{
    if (fd_keys_reading(file) && !(model->dynamics = fd_take(&model->arena, 1, sizeof(stays))))
        return -1;
    stays *self = model->dynamics;
    fd_keys_count(file, "ages", &self->ages, 1, MAX_AGES + 1);
    if (!fits_limits(model->states, self->ages))
        return fd_keys_reject(file, "ages", 0, "there are too many for %zu states", model->states);
    fd_keys_rows(file, "hazard", &self->hazards, model->states, self->ages, model->order);
    for (size_t i = 0; !fd_keys_failed(file) && i < model->states * self->ages; i++)
        if (self->hazards[i] < 0 || self->hazards[i] > 1)
            return fd_keys_reject(file, "hazard", i / self->ages + 1, "%g is no probability",
                                  self->hazards[i]);
    return 0;
}

static fd_chain_shape shape(const fd_model *model)
{
    size_t nodes = model->states * ((const stays *)model->dynamics)->ages;
    return (fd_chain_shape){.nodes = nodes, .moves = nodes * model->states, .matrices = 1};
}

/* Each node has a move for each state: its own, one row older, or another, newly begun. */
static void lay_out(const fd_model *model, uint32_t *emission_of, fd_move *moves)
{
    uint32_t ages = (uint32_t)((const stays *)model->dynamics)->ages;
    for (uint32_t from = 0, node = 0; from < model->states; from++)
        for (uint32_t age = 0; age < ages; age++, node++) {
            emission_of[node] = from;
            for (uint32_t to = 0; to < model->states; to++)
                *moves++ = (fd_move){node, to != from ? to * ages : node + (age + 1 < ages)};
        }
}

static void start(const fd_model *model, double *chances)
{
    size_t ages = ((const stays *)model->dynamics)->ages;
    for (size_t node = 0; node < model->states * ages; node++)
        chances[node] = node % ages ? 0 : model->start[node / ages];
}

static void matrix(const fd_model *model, size_t index, const double *given, double *chances)
{
    (void)index;
    (void)given;
    for (size_t k = 0, states = model->states; k < states; k++) {
        double out = fd_leaving_chance(model, k);
        for (size_t age = 0; age < ((const stays *)model->dynamics)->ages; age++) {
            double ends = out > 0 ? hazard(model, k, age) : 0;
            for (size_t to = 0; to < states; to++)
                *chances++ = to == k    ? 1 - ends
                             : ends > 0 ? ends * (model->transitions[k * states + to] / out)
                                        : 0;
        }
    }
}

static bool is_learnt(double hazard)
{
    return hazard > 0 && hazard < 1;
}

static size_t count_learnt(const fd_model *model, size_t state)
{
    size_t count = 0;
    for (size_t age = 0; age < fd_stay_lengths(model); age++)
        count += is_learnt(hazard(model, state, age));
    return fd_leaving_chance(model, state) > 0 ? count : 0;
}

/* The prior's stays that go on from an age, after which `later` of the `learnt` ages come. */
static double prior_going_on(size_t later, size_t learnt)
{
    return later ? (double)later / (double)learnt : 1;
}

/* moves is the state's own, ages x states. next is scratch for a row. */
static void update_state(fd_model *model, size_t state, const double *moves, double *next)
{
    const stays *self = model->dynamics;
    size_t states = model->states, learnt = count_learnt(model, state), later = learnt;
    double *row = model->transitions + state * states, out = fd_leaving_chance(model, state);
    if (out == 0)
        return;
    memset(next, 0, states * sizeof *next);
    for (size_t age = 0; age < self->ages; age++, moves += states) {
        double *ends = &self->hazards[state * self->ages + age], ended = 0, went_on = moves[state];
        for (size_t to = 0; to < states; to++) {
            next[to] += moves[to];
            ended += to == state ? 0 : moves[to];
        }
        if (!is_learnt(*ends))
            continue;
        later--;
        if (model->uses_prior) {
            ended += 1 / (double)learnt;
            went_on += prior_going_on(later, learnt);
        }
        if (ended + went_on > FD_LEAST_COUNT)
            *ends = fmin(fmax(ended / (ended + went_on), LEAST_HAZARD), 1 - LEAST_HAZARD);
    }
    row[state] = 0;
    fd_estimate_chances(model, row, next, states);
    summarize_in_matrix(model, state);
}

static int update(fd_model *model, const fd_move_counts *counts, const fd_fit_options *options)
{
    size_t states = model->states, ages = fd_stay_lengths(model);
    fd_arena arena = {0};
    double *row = fd_doubles(&arena, states);
    if (!row)
        return -1;
    for (size_t k = 0; k < states; k++)
        row[k] = counts->first[k * ages];
    if (fd_learns_start(model, counts->sequences, options->fixed))
        fd_estimate_chances(model, model->start, row, states);
    for (size_t k = 0; !(options->fixed & FD_FIX_TRANS) && k < states; k++)
        update_state(model, k, counts->moves + k * ages * states, row);
    fd_arena_free(&arena);
    return 0;
}

/* The other states that may follow this one. */
static size_t count_next(const fd_model *model, size_t state)
{
    size_t count = 0;
    for (size_t to = 0; to < model->states; to++)
        count += to != state && model->transitions[state * model->states + to] > 0;
    return count;
}

static double log_prior(const fd_model *model)
{
    double sum = fd_chances_log_prior(model->start, 1, model->states);
    for (size_t k = 0; k < model->states; k++) {
        const double *row = model->transitions + k * model->states;
        double allowed = (double)count_next(model, k), out = fd_leaving_chance(model, k);
        for (size_t to = 0; to < model->states; to++)
            sum += to != k && row[to] > 0 ? log(allowed * row[to] / out) / allowed : 0;
        size_t learnt = count_learnt(model, k);
        for (size_t age = 0, later = learnt; later > 0; age++) {
            double ends = hazard(model, k, age);
            if (is_learnt(ends))
                sum += log(ends) / (double)learnt + prior_going_on(--later, learnt) * log1p(-ends);
        }
    }
    return sum;
}

static size_t free_parameters(const fd_model *model, size_t sequences, unsigned fixed)
{
    size_t count = fd_plain.free_parameters(model, sequences, fixed | FD_FIX_TRANS);
    for (size_t k = 0; !(fixed & FD_FIX_TRANS) && k < model->states; k++)
        count += count_learnt(model, k) + FD_MAX(count_next(model, k), 1) - 1;
    return count;
}

const fd_transition fd_stays = {.name = "stays",
                                .key = "ages",
                                .options = "stays min-stay start",
                                .is_asked = is_asked,
                                .adapt = adapt,
                                .keys = keys,
                                .shape = shape,
                                .lay_out = lay_out,
                                .start = start,
                                .matrix = matrix,
                                .update = update,
                                .log_prior = log_prior,
                                .free_parameters = free_parameters};
