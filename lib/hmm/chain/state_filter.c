#include "hmm/chain/state_filter.h"

#include <math.h>

fd_state_filter *fd_state_filter_new(const fd_model *model)
{
    fd_arena arena = {0};
    fd_state_filter *self = fd_take(&arena, 1, sizeof *self);
    if (!self)
        return NULL;
    self->arena = arena;
    self->weigher.block =
        (fd_evidence_block){.model = model, .chain = &self->chain, .given_logs = !model->emission};
    self->given = fd_doubles(&self->arena, fd_given_width(&model->design, model->columns.values));
    if (fd_chain_new(&self->arena, model, &self->chain) == 0 &&
        fd_weigher_new(&self->arena, 1, false, &self->weigher) == 0 &&
        fd_forward_new(&self->arena, &self->chain, false, &self->forward) == 0 &&
        fd_lagged_new(&self->arena, &model->design, model->columns.values, &self->lagged) == 0)
        return self;
    fd_state_filter_free(self);
    return NULL;
}

void fd_state_filter_restart(fd_state_filter *filter)
{
    filter->rows = 0;
}

int fd_state_filter_step(fd_state_filter *filter, const double *values, const double *covariates,
                         double *probabilities, double *logp)
{
    const fd_chain *chain = &filter->chain;
    size_t given = chain->model->design.given.count;
    uint64_t line = filter->rows + 1;
    fd_observations row = {.block = {.rows = 1,
                                     .values = values,
                                     .begins = &(uint8_t){line == 1},
                                     .file = "values",
                                     .counts_rows = true,
                                     .first_line = line},
                           .given = filter->given,
                           .trans_given = covariates ? covariates + given : NULL};
    for (size_t i = 0; i < given; i++)
        filter->given[i] = covariates ? covariates[i] : NAN;
    fd_add_earlier_rows(&filter->lagged, &row.block, filter->given);
    filter->rows = 0; /* if this fails */
    if (fd_weigh(&filter->weigher, &row, NULL) < 0)
        return -1;
    if (fd_forward_tile(&filter->forward, &filter->weigher.block, 0, 1) == 0)
        return fd_fail_impossible(&row.block, 0);
    filter->rows = line;
    if (probabilities)
        fd_add_up(chain->state_of, chain->nodes, filter->forward.filtered, chain->reported.count,
                  probabilities);
    if (logp)
        *logp = filter->forward.logp[0];
    return 0;
}

void fd_state_filter_free(fd_state_filter *filter)
{
    if (filter)
        fd_arena_free(&filter->arena);
}
