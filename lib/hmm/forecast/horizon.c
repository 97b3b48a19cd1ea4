#include "hmm/forecast/horizon.h"

#include "hmm/emission/regression/outlook.h"
#include "hmm/forecast/mixture.h"

#include <math.h>
#include <string.h>

struct fd_horizon {
    const fd_chain *chain;
    const fd_model *model;
    size_t width, levels, steps;
    bool moves; /* before the next row */
    /* Under lags, what a node expects depends on the way there; else only on its state. */
    bool by_nodes;
    double *nodes, *states, *unit, *joint, *work;
    fd_outlook *outlook;          /* NULL without a regression */
    fd_mixture *mixture, *filled; /* NULL without an emission */
    fd_marginal *marginals;
};

int fd_check_quantiles(const fd_model *model, const double *chances, size_t levels)
{
    if (levels && !(model->emission && model->emission->is_density))
        return fd_misuse("a band or a quantile needs a model with a spread, such as one of the "
                         "student emission; this one gives none");
    for (size_t i = 0; i < levels; i++)
        if (!(chances[i] > 0 && chances[i] < 1))
            return fd_misuse("a quantile's chance must lie between 0 and 1, such as 0.9");
    return 0;
}

int fd_check_forecast(const fd_model *model, const double *numbers, size_t count)
{
    for (size_t i = 0; model->design.lag_count && i < count; i++)
        if (!isfinite(numbers[i]))
            return fd_fail("the regression is not stable, and its forecasts have grown past any "
                           "number; look fewer rows ahead");
    return 0;
}

size_t fd_forecast_size(const fd_chain *chain, size_t levels)
{
    return chain->reported.count +
           (chain->model->emission ? (1 + levels) * chain->model->columns.values : 0);
}

fd_horizon *fd_horizon_new(fd_arena *arena, const fd_chain *chain, const double *chances,
                           size_t levels)
{
    const fd_model *model = chain->model;
    bool by_nodes = model->design.lag_count > 0;
    size_t width = model->emission ? model->columns.values : 0;
    size_t count = by_nodes ? chain->nodes : model->states;
    size_t work = FD_MAX(chain->work, width ? model->emission->sizes(model).work : 0);
    fd_horizon *self = fd_take(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (fd_horizon){.chain = chain,
                         .model = model,
                         .width = width,
                         .levels = levels,
                         .by_nodes = by_nodes,
                         .nodes = fd_doubles(arena, chain->stride),
                         .states = fd_doubles(arena, model->states),
                         .unit = fd_doubles(arena, chain->stride),
                         .joint = fd_doubles(arena, by_nodes ? count * count : 0),
                         .work = fd_doubles(arena, work)};
    if (arena->failed || !width)
        return arena->failed ? NULL : self;
    self->mixture = fd_mixture_new(arena, model, count, chances, levels);
    self->filled = fd_mixture_new(arena, model, model->states, chances, levels);
    if (!(self->marginals = fd_state_marginals(arena, model)) || arena->failed)
        return NULL;
    if (fd_regression_of(model))
        return (self->outlook =
                    fd_outlook_new(arena, model, count, by_nodes ? chain->emission_of : NULL))
                   ? self
                   : NULL;
    for (size_t k = 0; k < count; k++)
        fd_mixture_set(self->mixture, k, self->marginals + k * width);
    return self;
}

void fd_horizon_begin(fd_horizon *self, const double *chances, bool before, double widening)
{
    memcpy(self->nodes, chances, self->chain->nodes * sizeof *chances);
    self->moves = before;
    self->steps = 0;
    if (self->outlook)
        fd_outlook_begin(self->outlook, widening);
}

static void find_joint(fd_horizon *self, const double *trans_given)
{
    size_t nodes = self->chain->nodes;
    for (size_t from = 0; from < nodes; from++) {
        double *row = self->joint + from * nodes;
        self->unit[from] = 1;
        fd_chain_predict(self->chain, trans_given, self->unit, row, self->work);
        self->unit[from] = 0;
        for (size_t to = 0; to < nodes; to++)
            row[to] *= self->nodes[from];
    }
}

void fd_horizon_step(fd_horizon *self, const double *given, const double *trans_given, bool goes_on,
                     double *out)
{
    const fd_chain *chain = self->chain;
    if (self->by_nodes && self->steps)
        find_joint(self, trans_given);
    if (self->moves)
        fd_chain_predict(chain, trans_given, self->nodes, self->nodes, self->work);
    self->moves = true;
    self->steps++;
    if (!out && !self->by_nodes)
        return;
    const double *weights = self->by_nodes ? self->nodes : self->states;
    size_t count = self->by_nodes ? chain->nodes : self->model->states;
    fd_add_up(chain->emission_of, chain->nodes, self->nodes, self->model->states, self->states);
    const fd_marginal *marginals =
        self->outlook ? fd_outlook_step(self->outlook, given, self->joint, weights, goes_on) : NULL;
    if (!out)
        return;
    for (size_t k = 0; marginals && k < count; k++)
        if (weights[k] > FD_NEGLIGIBLE_WEIGHT)
            fd_mixture_set(self->mixture, k, marginals + k * self->width);
    fd_add_up(chain->state_of, chain->nodes, self->nodes, chain->reported.count, out);
    if (self->width)
        fd_mixture_describe(self->mixture, weights, out + chain->reported.count);
}

int fd_horizon_fill(fd_horizon *self, const double *chances, const double *given, const double *row,
                    double *out)
{
    const fd_model *model = self->model;
    const fd_reported *reported = &self->chain->reported;
    bool whole = fd_count_missing(row, self->width) == 0;
    fd_add_up(reported->of, model->states, chances, reported->count, out);
    out += reported->count;
    for (size_t k = 0; !whole && k < model->states; k++) {
        if (chances[k] <= FD_NEGLIGIBLE_WEIGHT)
            continue;
        if ((self->outlook
                 ? fd_outlook_condition(self->outlook, given, k, row, self->marginals)
                 : model->emission->predict(model, k, row, self->marginals, self->work)) < 0)
            return -1;
        fd_mixture_set(self->filled, k, self->marginals);
    }
    if (!whole)
        fd_mixture_describe(self->filled, chances, out);
    for (size_t level = 0; level <= self->levels; level++, out += self->width)
        for (size_t j = 0; j < self->width; j++)
            out[j] = isnan(row[j]) ? out[j] : row[j];
    return 0;
}
