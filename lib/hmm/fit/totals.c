#include "hmm/fit/totals.h"

#include "hmm/transition/transition.h"

#define EMPTY 1e-10 /* rows */

int fd_totals_new(fd_arena *arena, const fd_model *model, fd_totals *totals)
{
    fd_chain_shape shape = model->transition->shape(model);
    size_t statistics = fd_sizes_of(model).statistics, states = model->states;
    *totals = (fd_totals){.size = statistics + states + shape.nodes + fd_move_statistics(shape)};
    if (!(totals->sums = totals->statistics = fd_doubles(arena, totals->size)))
        return -1;
    totals->occupancy = totals->statistics + statistics;
    totals->start = totals->occupancy + states;
    totals->moves = totals->start + shape.nodes;
    return 0;
}

void fd_totals_add(fd_totals *to, const fd_totals *from)
{
    for (size_t i = 0; i < to->size; i++)
        to->sums[i] += from->sums[i];
    to->rows += from->rows;
    to->sequences += from->sequences;
    to->loglik += from->loglik;
    to->entropy += from->entropy;
}

void fd_occupancy(const fd_model *model, const fd_totals *totals, double *occupancy)
{
    for (size_t k = 0; k < model->states; k++)
        occupancy[k] = totals->occupancy[k] < EMPTY ? 0 : totals->occupancy[k];
}
