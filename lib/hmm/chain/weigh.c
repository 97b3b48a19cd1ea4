#include "hmm/chain/weigh.h"

#include "fd/num/kernels.h"
#include "fd/num/threads.h"

#include <math.h>

enum { TASK_ROWS = 4 * FD_TILE, MOST_CELLS = 1 << 18 };

static bool has_own_nodes(const fd_evidence_block *block)
{
    return block->chain && !block->chain->nodes_are_states;
}

int fd_evidence_room(fd_arena *arena, size_t rows, fd_evidence_block *block)
{
    block->logs = block->state_logs = fd_doubles(arena, rows * fd_padded(block->model->states));
    if (has_own_nodes(block))
        block->logs = fd_doubles(arena, rows * block->chain->stride);
    if (block->chain)
        return fd_steps_new(arena, block->chain, rows, &block->steps);
    return arena->failed ? -1 : 0;
}

fd_evidence_block fd_evidence_slice(const fd_evidence_block *block, const fd_widths *widths,
                                    size_t first, size_t rows)
{
    fd_evidence_block slice = *block;
    size_t cell = first * fd_padded(block->model->states);
    slice.seen = fd_observations_slice(&block->seen, widths, first, rows);
    slice.state_logs += cell;
    slice.logs += has_own_nodes(block) ? first * block->chain->stride : cell;
    if (slice.distances)
        slice.distances += cell;
    if (slice.steps.contexts)
        slice.steps.contexts += first;
    return slice;
}

/* A row of NA says nothing; one that is partly NA cannot be weighed. */
static int check_given_row(double *logs, size_t states)
{
    size_t missing = fd_count_missing(logs, states);
    for (size_t k = 0; k < states; k++) {
        if (logs[k] == INFINITY)
            return fd_fail("column logb:%zu: a log emission cannot be +Inf", k + 1);
        if (isnan(logs[k]) && missing < states)
            return fd_fail("column logb:%zu is missing while others are not; write -Inf for an "
                           "impossible state, or NA in all for a missing row",
                           k + 1);
        logs[k] = missing == states ? 0 : logs[k];
    }
    return 0;
}

static int take_given_logs(size_t states, fd_tile *tile, double *logs)
{
    size_t stride = fd_padded(states);
    fd_kernels()->copy_rows(logs, stride, tile->values, states, tile->rows, states);
    if (fd_kernels()->sum(logs, tile->rows, states) < INFINITY)
        return 0;
    for (tile->bad_row = 0; tile->bad_row < tile->rows; tile->bad_row++)
        if (check_given_row(logs + tile->bad_row * stride, states) < 0)
            return -1;
    return 0;
}

static int derive(const fd_model *model, fd_placed_tile *placed)
{
    if (!placed->derived)
        return 0;
    placed->tile.derived = placed->derived;
    return model->emission->derive(model, &placed->tile, placed->derived);
}

static void hold(const fd_model *model, const fd_placed_tile *placed, double *logs)
{
    for (size_t row = 0; placed->held && row < placed->tile.rows; row++)
        if (placed->held[row])
            fd_hold(model, logs + row * fd_padded(model->states), placed->held[row] - 1);
}

/* Gives each node its state's entry, and the padding 0. */
static void spread_to_nodes(const fd_chain *chain, const double *states, size_t rows, double *nodes)
{
    for (size_t row = 0; row < rows; row++, nodes += chain->stride) {
        for (size_t k = 0; k < chain->stride; k++)
            nodes[k] = k < chain->nodes ? states[chain->emission_of[k]] : 0;
        states += fd_padded(chain->model->states);
    }
}

int fd_weigh_in_logs(const fd_evidence_block *block, fd_placed_tile *placed)
{
    const fd_model *model = block->model;
    size_t cell = placed->at * fd_padded(model->states);
    double *logs = block->state_logs + cell;
    double *distances = block->distances ? block->distances + cell : NULL;
    if (block->given_logs ? take_given_logs(model->states, &placed->tile, logs) < 0
                          : derive(model, placed) < 0 ||
                                fd_evaluate_tile(model, &placed->tile, logs, distances) < 0)
        return -1;
    hold(model, placed, logs);
    if (has_own_nodes(block))
        spread_to_nodes(block->chain, logs, placed->tile.rows,
                        block->logs + placed->at * block->chain->stride);
    return 0;
}

/* Most tiles need no checking, and their offsets show which do. */
static int scale_given_logs(const fd_evidence_block *block, fd_placed_tile *placed, double *scaled)
{
    size_t states = block->model->states, rows = placed->tile.rows;
    double *offsets = block->offsets + placed->at;
    if (!placed->held) {
        fd_kernels()->copy_rows(scaled, fd_padded(states), placed->tile.values, states, rows,
                                states);
        fd_kernels()->scale_logs(scaled, rows, states, offsets);
        if (isfinite(fd_kernels()->sum(offsets, 1, rows)))
            return 0;
    }
    if (take_given_logs(states, &placed->tile, scaled) < 0)
        return -1;
    hold(block->model, placed, scaled);
    fd_kernels()->scale_logs(scaled, rows, states, offsets);
    return 0;
}

static int scale_states(const fd_evidence_block *block, fd_placed_tile *placed, double *scaled)
{
    const fd_model *model = block->model;
    fd_tile *tile = &placed->tile;
    double *offsets = block->offsets + placed->at;
    if (derive(model, placed) < 0)
        return -1;
    if (model->emission->evaluate_scaled && !placed->held) {
        model->emission->evaluate_scaled(model, tile, scaled, offsets);
        return 0;
    }
    if (model->emission->evaluate(model, tile, scaled, NULL) < 0)
        return -1;
    hold(model, placed, scaled);
    fd_kernels()->scale_logs(scaled, tile->rows, model->states, offsets);
    return 0;
}

void fd_weigh_scaled(const fd_evidence_block *block, fd_placed_tile *placed)
{
    double *nodes = block->scaled + placed->at * block->chain->stride, *states = nodes;
    if (has_own_nodes(block))
        states = block->state_logs + placed->at * fd_padded(block->model->states);
    if ((block->given_logs ? scale_given_logs : scale_states)(block, placed, states) < 0)
        for (size_t row = 0; row < placed->tile.rows; row++)
            block->offsets[placed->at + row] = NAN;
    else if (has_own_nodes(block))
        spread_to_nodes(block->chain, states, placed->tile.rows, nodes);
}

/* Many tiles at once. */

/* One thread's memory for a tile. */
struct fd_tile_room {
    double *derived, *notes, *work;
};

int fd_weigher_new(fd_arena *arena, size_t rows, bool wants_distances, fd_weigher *weigher)
{
    fd_evidence_block *block = &weigher->block;
    const fd_chain *chain = block->chain;
    size_t stride = fd_padded(block->model->states), cells = chain ? chain->stride : stride;
    if (chain && !chain->matrices)
        cells += 2 * chain->moves;
    weigher->most_rows = FD_MIN(rows, 1 + MOST_CELLS / cells);
    weigher->rooms = fd_take(arena, fd_threads(), sizeof *weigher->rooms);
    if (block->given_logs || !weigher->rooms)
        return fd_evidence_room(arena, weigher->most_rows, block);
    fd_sizes sizes = block->model->emission->sizes(block->model);
    for (size_t thread = 0; thread < fd_threads(); thread++)
        weigher->rooms[thread] = (struct fd_tile_room){
            .derived = sizes.derived ? fd_doubles(arena, FD_TILE * sizes.derived) : NULL,
            .notes = fd_doubles(arena, FD_TILE * sizes.notes),
            .work = fd_doubles(arena, sizes.work)};
    if (wants_distances && block->model->emission->has_distance)
        block->distances = fd_doubles(arena, weigher->most_rows * stride);
    return fd_evidence_room(arena, weigher->most_rows, block);
}

static int weigh_task(void *context, size_t index, size_t thread)
{
    const fd_weigher *weigher = context;
    const fd_evidence_block *block = &weigher->block;
    const fd_observations *seen = &block->seen;
    const fd_design *design = &block->model->design;
    const struct fd_tile_room *room = &weigher->rooms[thread];
    size_t width = block->given_logs ? block->model->states : block->model->columns.values;
    size_t first = index * TASK_ROWS, end = FD_MIN(first + TASK_ROWS, seen->block.rows);
    if (block->chain)
        fd_find_steps(block->chain,
                      seen->trans_given ? seen->trans_given + first * design->trans.count : NULL,
                      first, end - first, &block->steps);
    for (size_t at = first; at < end; at += FD_TILE) {
        fd_placed_tile placed = {
            .tile = {.rows = FD_MIN((size_t)FD_TILE, end - at),
                     .values = seen->block.values + at * width,
                     .given = seen->given ? seen->given + at * fd_given_width(design, width) : NULL,
                     .notes = room->notes,
                     .work = room->work},
            .at = at,
            .derived = room->derived,
            .held = weigher->held ? weigher->held + at : NULL};
        size_t size = placed.tile.rows * width;
        fd_look_ahead(placed.tile.values + size, size * sizeof(double));
        if (fd_weigh_in_logs(block, &placed) < 0)
            return fd_locate_error(&seen->block, at + placed.tile.bad_row);
    }
    return 0;
}

int fd_weigh(fd_weigher *weigher, const fd_observations *rows, const uint32_t *held)
{
    weigher->block.seen = *rows;
    weigher->held = held;
    return fd_parallel((rows->block.rows + TASK_ROWS - 1) / TASK_ROWS, weigh_task, weigher);
}
