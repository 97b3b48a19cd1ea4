/* A model's parameters for callers. A state that has substates is their long-run mixture. */
#include "hmm/emission/emission.h"
#include "hmm/overview.h"

#include <math.h>

/* Each state's share of the state that it is reported as. */
static double *substate_weights(fd_arena *arena, const fd_model *model, fd_reported *reported)
{
    double *weights =
        model->substates ? fd_long_run_shares(arena, model) : fd_doubles(arena, model->states);
    double *totals = fd_doubles(arena, model->states), *counts = fd_doubles(arena, model->states);
    if (fd_reported_states(arena, model, reported) < 0)
        return NULL;
    for (size_t k = 0; k < model->states; k++) {
        totals[reported->of[k]] += weights[k];
        counts[reported->of[k]]++;
    }
    for (size_t k = 0; k < model->states; k++) {
        size_t state = reported->of[k];
        weights[k] = totals[state] > 0 ? weights[k] / totals[state] : 1 / counts[state];
    }
    return weights;
}

const char *fd_model_state_name(const fd_model *model, size_t state)
{
    for (size_t k = 0; k < model->states; k++) {
        size_t first = model->substates ? 0 : k;
        while (strcmp(model->names[first], model->names[k]) != 0)
            first++;
        if (first == k && state-- == 0)
            return model->names[k];
    }
    return NULL;
}

int fd_model_chain(const fd_model *model, double *start, double *transitions)
{
    fd_arena arena = {0};
    fd_reported reported;
    const double *weights = substate_weights(&arena, model, &reported);
    if (weights && start)
        memset(start, 0, reported.count * sizeof *start);
    if (weights && transitions)
        memset(transitions, 0, reported.count * reported.count * sizeof *transitions);
    for (size_t from = 0; weights && from < model->states; from++) {
        if (start)
            start[reported.of[from]] += model->start[from];
        for (size_t to = 0; transitions && to < model->states; to++)
            transitions[reported.of[from] * reported.count + reported.of[to]] +=
                weights[from] * model->transitions[from * model->states + to];
    }
    int status = weights ? 0 : -1;
    fd_arena_free(&arena);
    return status;
}

typedef struct {
    fd_arena arena;
    const fd_model *model;
    fd_reported reported;
    const double *weights;
    fd_marginal *alone, *given; /* each column with nothing known, and with one other known */
    double *row, *work;
} mixture;

static int open_mixture(mixture *self, const fd_model *model, size_t state)
{
    size_t width = model->columns.values;
    *self = (mixture){.model = model};
    if (!model->emission)
        return fd_fail("the model has only a chain, so its states have no means or covariances");
    self->alone = fd_take(&self->arena, width, sizeof(fd_marginal));
    self->given = fd_take(&self->arena, width, sizeof(fd_marginal));
    self->row = fd_doubles(&self->arena, width);
    self->work = fd_doubles(&self->arena, fd_sizes_of(model).work);
    if (!(self->weights = substate_weights(&self->arena, model, &self->reported)))
        return -1;
    if (state >= self->reported.count)
        return fd_misuse("there is no state %zu: the model's count from 0 to %zu", state,
                         self->reported.count - 1);
    return 0;
}

/* Of the values, or with `located` of what the model's transform makes of them. */
static int find_mean(const mixture *self, size_t state, bool located, double *mean)
{
    const fd_model *model = self->model;
    memset(mean, 0, model->columns.values * sizeof *mean);
    for (size_t k = 0; k < model->states; k++) {
        if (self->reported.of[k] != state || self->weights[k] == 0)
            continue;
        if (model->emission->predict(model, k, NULL, self->alone, self->work) < 0)
            return -1;
        for (size_t j = 0; j < model->columns.values; j++)
            mean[j] += self->weights[k] * (located ? self->alone[j].location : self->alone[j].mean);
    }
    return 0;
}

int fd_model_mean(const fd_model *model, size_t state, double *mean)
{
    mixture self;
    int status = open_mixture(&self, model, state) < 0 ? -1 : find_mean(&self, state, false, mean);
    fd_arena_free(&self.arena);
    return status;
}

/*
 * Under a Gaussian or a t, knowing that column j lies one scale above its centre moves the centre
 * of column i by S(i, j) / scale(j). So the emission's predictions give its scale matrix S.
 */
static int add_covariance(const mixture *self, size_t k, const double *centre, double *covariance)
{
    const fd_model *model = self->model;
    const fd_marginal *alone = self->alone;
    size_t width = model->columns.values;
    if (model->emission->predict(model, k, NULL, self->alone, self->work) < 0)
        return -1;
    if (alone->df <= 2)
        return fd_fail("a t with %g degrees of freedom has no covariance", alone->df);
    for (size_t j = 0; j < width; j++) {
        for (size_t i = 0; i < width; i++)
            self->row[i] = i == j ? alone[j].location + alone[j].scale : NAN;
        if (model->emission->untransform)
            model->emission->untransform(model, self->row);
        for (size_t i = 0; i < width; i++)
            self->row[i] = i == j ? self->row[i] : NAN;
        if (model->emission->predict(model, k, self->row, self->given, self->work) < 0)
            return -1;
        for (size_t i = 0; i <= j; i++) {
            double shift = i == j ? alone[j].scale : self->given[i].location - alone[i].location;
            double within = shift * alone[j].scale / (1 - 2 / alone->df);
            double between = (alone[i].location - centre[i]) * (alone[j].location - centre[j]);
            covariance[i * width + j] += self->weights[k] * (within + between);
            covariance[j * width + i] = covariance[i * width + j];
        }
    }
    return 0;
}

static int find_covariance(mixture *self, size_t state, double *covariance)
{
    const fd_model *model = self->model;
    size_t width = model->columns.values;
    if (!model->emission->is_density || model->emission->warp)
        return fd_fail("the %s emission is not described by a covariance", model->emission->name);
    double *centre = fd_doubles(&self->arena, width);
    if (!centre || find_mean(self, state, true, centre) < 0)
        return -1;
    memset(covariance, 0, width * width * sizeof *covariance);
    for (size_t k = 0; k < model->states; k++)
        if (self->reported.of[k] == state && add_covariance(self, k, centre, covariance) < 0)
            return -1;
    return 0;
}

int fd_model_covariance(const fd_model *model, size_t state, double *covariance)
{
    mixture self;
    int status =
        open_mixture(&self, model, state) < 0 ? -1 : find_covariance(&self, state, covariance);
    fd_arena_free(&self.arena);
    return status;
}

static const fd_variable *covariate_at(const fd_design *design, size_t index)
{
    if (index < design->given.count)
        return &design->given.each[index];
    index -= design->given.count;
    return index < design->trans.count ? &design->trans.each[index] : NULL;
}

const char *fd_model_covariate(const fd_model *model, size_t index)
{
    const fd_variable *covariate = covariate_at(&model->design, index);
    return covariate ? covariate->name : NULL;
}

double fd_model_level(const fd_model *model, size_t index, const char *word)
{
    const fd_variable *covariate = covariate_at(&model->design, index);
    for (size_t level = 0; covariate && level < covariate->level_count; level++)
        if (strcmp(covariate->levels[level], word) == 0)
            return (double)level;
    return NAN;
}
