/* Forecasts and draws for a caller who holds a filter. */
#include "hmm/chain/state_filter.h"
#include "hmm/forecast/draw.h"
#include "hmm/forecast/horizon.h"

#include <math.h>
#include <string.h>

/* The filter's own ring stays as it is, so that it can go on. */
static int copy_past(fd_arena *arena, const fd_state_filter *filter, fd_lagged *past)
{
    if (fd_lagged_new(arena, filter->lagged.design, filter->lagged.width, past) < 0)
        return -1;
    if (filter->rows)
        fd_lagged_copy(past, &filter->lagged);
    return 0;
}

static const double *given_at(const fd_design *design, const double *covariates, size_t row)
{
    return covariates ? covariates + row * (design->given.count + design->trans.count) : NULL;
}

static const double *trans_given_at(const fd_design *design, const double *covariates, size_t row)
{
    return covariates && design->trans.count
               ? given_at(design, covariates, row) + design->given.count
               : NULL;
}

static void keep(double *to, size_t row, const double *from, size_t count)
{
    if (to)
        memcpy(to + row * count, from, count * sizeof *to);
}

static int forecast(fd_arena *arena, const fd_state_filter *filter, size_t rows,
                    const double *covariates, const fd_forecasts *out)
{
    const fd_chain *chain = &filter->chain;
    const fd_design *design = &chain->model->design;
    size_t states = chain->reported.count,
           width = chain->model->emission ? chain->model->columns.values : 0;
    fd_lagged past;
    if (fd_check_quantiles(chain->model, out->chances, out->levels) < 0 ||
        copy_past(arena, filter, &past) < 0)
        return -1;
    double *numbers = fd_doubles(arena, fd_forecast_size(chain, out->levels));
    fd_horizon *horizon = numbers ? fd_horizon_new(arena, chain, out->chances, out->levels) : NULL;
    if (!horizon)
        return -1;
    fd_horizon_begin(horizon, filter->rows ? filter->forward.filtered : chain->start,
                     filter->rows > 0, 1);
    for (size_t row = 0; row < rows; row++) {
        const double *own = given_at(design, covariates, row);
        fd_horizon_step(horizon, fd_lagged_given(&past, own),
                        trans_given_at(design, covariates, row), row + 1 < rows, numbers);
        if (fd_check_forecast(chain->model, numbers, fd_forecast_size(chain, out->levels)) < 0)
            return -1;
        fd_lagged_add(&past, NULL, own);
        keep(out->probabilities, row, numbers, states);
        keep(out->means, row, numbers + states, width);
        keep(out->quantiles, row, numbers + states + width, out->levels * width);
    }
    return 0;
}

int fd_forecast(const fd_state_filter *filter, size_t rows, const double *covariates,
                const fd_forecasts *out)
{
    fd_arena arena = {0};
    int status = forecast(&arena, filter, rows, covariates, out);
    fd_arena_free(&arena);
    return status;
}

int fd_simulate(const fd_state_filter *filter, size_t rows, const double *covariates, uint64_t seed,
                size_t *states, double *values)
{
    const fd_chain *chain = &filter->chain;
    const fd_model *model = chain->model;
    fd_arena arena = {0};
    fd_lagged past;
    fd_drawer drawer;
    fd_random path = fd_random_new(seed, 0), noise = fd_random_new(seed, 1);
    double *work = fd_doubles(&arena, chain->work);
    int status = work && copy_past(&arena, filter, &past) == 0
                     ? fd_drawer_new(&arena, model, NAN, &drawer)
                     : -1;
    size_t node =
        fd_random_pick(&path, filter->rows ? filter->forward.filtered : chain->start, chain->nodes);
    for (size_t row = 0; status == 0 && row < rows; row++) {
        if (row || filter->rows)
            node = fd_chain_draw(chain, trans_given_at(&model->design, covariates, row), node,
                                 &path, work);
        if (states)
            states[row] = chain->state_of[node];
        if (!values || !model->emission)
            continue;
        const double *own = given_at(&model->design, covariates, row);
        double *drawn = values + row * model->columns.values;
        status =
            fd_draw(&drawer, fd_lagged_given(&past, own), chain->emission_of[node], &noise, drawn);
        fd_lagged_add(&past, drawn, own);
    }
    fd_arena_free(&arena);
    return status;
}
