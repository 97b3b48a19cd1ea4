#include "hmm/fit/totals.h"

#include <string.h>

#define EMPTY 1e-10 /* rows */

static size_t move_count(const fd_model *model)
{
    return (1 + model->contexts.count) * model->states * model->states;
}

int fd_totals_new(fd_arena *arena, const fd_model *model, fd_totals *totals)
{
    size_t statistics = model->emission->sizes(model).statistics;
    *totals = (fd_totals){.size = statistics + model->states + move_count(model)};
    if (!(totals->sums = totals->statistics = fd_doubles(arena, totals->size)))
        return -1;
    totals->start = totals->sums + statistics;
    totals->moves = totals->start + model->states;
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
    size_t states = model->states;
    memcpy(occupancy, totals->start, states * sizeof *occupancy);
    for (size_t row = 0; row < move_count(model); row += states)
        for (size_t k = 0; k < states; k++)
            occupancy[k] += totals->moves[row + k];
    for (size_t k = 0; k < states; k++)
        occupancy[k] = occupancy[k] < EMPTY ? 0 : occupancy[k];
}
