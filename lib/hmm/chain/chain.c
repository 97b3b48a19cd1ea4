#include "hmm/chain/chain.h"

#include "hmm/chain/kernels.h"

#include <math.h>

static fd_matrices room_for(fd_arena *arena, const fd_chain *chain, size_t count)
{
    size_t size = count * chain->size;
    fd_matrices room = {.forward = fd_doubles(arena, size), .log_forward = fd_doubles(arena, size)};
    room.backward = chain->moves ? room.forward : fd_doubles(arena, size);
    room.log_backward = chain->moves ? room.log_forward : fd_doubles(arena, size);
    return room;
}

static void lay_out(fd_chain *chain)
{
    const fd_model *model = chain->model;
    size_t nodes = chain->nodes;
    if (model->transition->lay_out) {
        model->transition->lay_out(model, chain->emission_of, chain->move);
    } else {
        for (size_t k = 0; k < nodes; k++)
            chain->emission_of[k] = (uint32_t)k;
        for (uint32_t from = 0; chain->moves && from < nodes; from++)
            for (uint32_t to = 0; to < nodes; to++)
                chain->move[from * nodes + to] = (fd_move){from, to};
    }
    chain->nodes_are_states = nodes == model->states;
    for (size_t k = 0; k < nodes; k++) {
        chain->nodes_are_states &= chain->emission_of[k] == k;
        chain->state_of[k] = chain->reported.of[chain->emission_of[k]];
    }
}

int fd_chain_new(fd_arena *arena, const fd_model *model, fd_chain *chain)
{
    fd_chain_shape shape = model->transition->shape(model);
    size_t stride = fd_padded(shape.nodes);
    *chain = (fd_chain){.model = model,
                        .nodes = shape.nodes,
                        .stride = stride,
                        .emission_of = fd_take(arena, shape.nodes, sizeof(uint32_t)),
                        .state_of = fd_take(arena, shape.nodes, sizeof(uint32_t)),
                        .moves = shape.moves,
                        .move = fd_take(arena, shape.moves, sizeof(fd_move)),
                        .matrices = shape.matrices,
                        .size = shape.moves ? shape.moves : shape.nodes * stride,
                        .start = fd_doubles(arena, stride),
                        .log_start = fd_doubles(arena, stride),
                        .work = 2 * stride + fd_padded(shape.moves)};
    chain->table = room_for(arena, chain, shape.matrices);
    if (fd_reported_states(arena, model, &chain->reported) < 0)
        return -1;
    lay_out(chain);
    fd_chain_set(chain);
    return 0;
}

static void set_square(const fd_chain *chain, size_t index, fd_matrices out)
{
    const fd_model *model = chain->model;
    size_t nodes = chain->nodes, stride = chain->stride;
    const double *matrix = out.log_forward; /* free until the logs are taken */
    if (model->transition->matrix)
        model->transition->matrix(model, index, NULL, out.log_forward);
    else
        matrix = fd_model_transitions(model, index);
    for (size_t from = 0; from < nodes; from++)
        for (size_t to = 0; to < nodes; to++)
            out.forward[from * stride + to] = out.backward[to * stride + from] =
                matrix[from * nodes + to];
    fd_kernels()->log(out.backward, out.log_backward, chain->size);
}

void fd_chain_set(fd_chain *chain)
{
    const fd_model *model = chain->model;
    if (model->transition->start)
        model->transition->start(model, chain->start);
    else
        memcpy(chain->start, model->start, chain->nodes * sizeof *chain->start);
    for (size_t k = 0; k < chain->stride; k++)
        chain->log_start[k] = k < chain->nodes ? log(chain->start[k]) : -INFINITY;
    for (size_t i = 0; i < chain->matrices; i++) {
        fd_matrices matrix = fd_matrix_at(chain, &chain->table, i);
        if (chain->moves)
            model->transition->matrix(model, i, NULL, matrix.forward);
        else
            set_square(chain, i, matrix);
    }
    fd_kernels()->log(chain->table.forward, chain->table.log_forward,
                      chain->matrices * chain->size);
}

int fd_steps_new(fd_arena *arena, const fd_chain *chain, size_t rows, fd_steps *steps)
{
    *steps = (fd_steps){.matrices = chain->matrices ? chain->table : room_for(arena, chain, rows),
                        .contexts =
                            chain->matrices == 1 ? NULL : fd_take(arena, rows, sizeof(uint32_t))};
    return arena->failed ? -1 : 0;
}

void fd_find_steps(const fd_chain *chain, const double *given, size_t at, size_t rows,
                   const fd_steps *steps)
{
    const fd_model *model = chain->model;
    if (chain->matrices > 1 && given)
        model->transition->choose(model, given, rows, steps->contexts + at);
    else if (chain->matrices > 1)
        memset(steps->contexts + at, 0, rows * sizeof *steps->contexts);
    if (chain->matrices)
        return;
    fd_matrices own = fd_matrix_at(chain, &steps->matrices, at);
    for (size_t row = 0; row < rows; row++) {
        steps->contexts[at + row] = (uint32_t)(at + row);
        model->transition->matrix(model, 0, given ? given + row * model->design.trans.count : NULL,
                                  own.forward + row * chain->size);
    }
    fd_kernels()->log(own.forward, own.log_forward, rows * chain->size);
}

/* Steps in logs. */

double fd_chain_absorb(const fd_chain *chain, double *message, const double *logs)
{
    return fd_chain_kernels()->absorb(message, logs, chain->nodes);
}

/*
 * Across a list of moves, each node's terms over the largest of them. Leaves in `work` the logs of
 * those largest terms and then the nodes' sums.
 */
static void spread(const fd_chain *chain, const double *logs, bool forward, const double *message,
                   double *terms, double *work)
{
    double *largest = work, *sums = work + chain->stride;
    for (size_t k = 0; k < chain->stride; k++) {
        largest[k] = -INFINITY;
        sums[k] = 0;
    }
    for (size_t i = 0; i < chain->moves; i++) {
        fd_move move = chain->move[i];
        double *top = &largest[forward ? move.to : move.from];
        terms[i] = message[forward ? move.from : move.to] + logs[i];
        *top = FD_MAX(*top, terms[i]);
    }
    for (size_t i = 0; i < chain->moves; i++)
        if (terms[i] > -INFINITY)
            terms[i] -= largest[forward ? chain->move[i].to : chain->move[i].from];
    fd_kernels()->exp(terms, terms, chain->moves);
    for (size_t i = 0; i < chain->moves; i++)
        sums[forward ? chain->move[i].to : chain->move[i].from] += terms[i];
}

static void carry(const fd_chain *chain, fd_matrices step, bool forward, double *message,
                  double *work)
{
    if (!chain->moves) {
        fd_chain_kernels()->carry(message, forward ? step.forward : step.backward,
                                  forward ? step.log_backward : step.log_forward, chain->nodes,
                                  work);
        return;
    }
    spread(chain, step.log_forward, forward, message, work + 2 * chain->stride, work);
    fd_kernels()->log(work + chain->stride, message, chain->stride);
    for (size_t k = 0; k < chain->nodes; k++)
        message[k] += work[k];
}

void fd_chain_advance(const fd_chain *chain, fd_matrices step, double *message, double *work)
{
    carry(chain, step, true, message, work);
}

void fd_chain_retrace(const fd_chain *chain, fd_matrices step, double *message, double *work)
{
    carry(chain, step, false, message, work);
}

double fd_chain_filter(const fd_chain *chain, fd_matrices step, const double *before,
                       const double *logs, double *predicted, double *filtered, double *work)
{
    memcpy(predicted, before ? before : chain->log_start, chain->stride * sizeof *predicted);
    if (before)
        carry(chain, step, true, predicted, work);
    memcpy(filtered, predicted, chain->stride * sizeof *filtered);
    return fd_chain_absorb(chain, filtered, logs);
}

void fd_listed_origins(const fd_chain *chain, fd_matrices step, const double *before,
                       double *origins, double *work)
{
    const double *sums = work + chain->stride;
    spread(chain, step.log_forward, true, before, origins, work);
    for (size_t i = 0; i < chain->moves; i++)
        origins[i] = origins[i] > 0 ? origins[i] / sums[chain->move[i].to] : 0;
}

/* Steps into rows that have not been seen. */

static const double *matrix_for(const fd_chain *chain, const double *given, double *room)
{
    const fd_model *model = chain->model;
    uint32_t index = 0;
    if (chain->matrices == 0) {
        model->transition->matrix(model, 0, given, room);
        return room;
    }
    if (chain->matrices > 1 && given)
        model->transition->choose(model, given, 1, &index);
    return chain->table.forward + index * chain->size;
}

void fd_chain_predict(const fd_chain *chain, const double *given, const double *from, double *to,
                      double *work)
{
    const double *matrix = matrix_for(chain, given, work + chain->stride);
    double *next = memset(work, 0, chain->nodes * sizeof *next), total = 0;
    for (size_t i = 0; i < chain->moves; i++)
        next[chain->move[i].to] += from[chain->move[i].from] * matrix[i];
    for (size_t i = 0; !chain->moves && i < chain->nodes; i++)
        for (size_t k = 0; k < chain->nodes; k++)
            next[k] += from[i] * matrix[i * chain->stride + k];
    for (size_t k = 0; k < chain->nodes; k++)
        total += next[k];
    for (size_t k = 0; k < chain->nodes; k++)
        to[k] = next[k] / total;
}

size_t fd_chain_draw(const fd_chain *chain, const double *given, size_t from, fd_random *random,
                     double *work)
{
    const double *matrix = matrix_for(chain, given, work + chain->stride);
    if (!chain->moves)
        return fd_random_pick(random, matrix + from * chain->stride, chain->nodes);
    memset(work, 0, chain->nodes * sizeof *work);
    for (size_t i = 0; i < chain->moves; i++)
        work[chain->move[i].to] += chain->move[i].from == from ? matrix[i] : 0;
    return fd_random_pick(random, work, chain->nodes);
}

void fd_add_up(const uint32_t *group_of, size_t count, const double *chances, size_t groups,
               double *out)
{
    memset(out, 0, groups * sizeof *out);
    for (size_t k = 0; k < count; k++)
        out[group_of[k]] = fmin(out[group_of[k]] + chances[k], 1);
}

int fd_fail_impossible(const fd_block *block, size_t row)
{
    return fd_fail_at(block, row,
                      "this row is impossible under the model: no state that the chain can reach "
                      "here allows it; check the zeros in start and trans, and any labels");
}
