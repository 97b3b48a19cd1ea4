#include "hmm/chain.h"

#include "num/kernels.h"

#include <math.h>

int fd_chain_new(fd_arena *arena, const fd_model *model, fd_chain *chain)
{
    size_t stride = fd_padded(model->states), matrices = 1 + model->contexts.count;
    size_t size = matrices * model->states * stride;
    *chain = (fd_chain){.states = model->states,
                        .stride = stride,
                        .matrices = matrices,
                        .log_start = fd_doubles(arena, stride),
                        .forward = fd_doubles(arena, size),
                        .backward = fd_doubles(arena, size),
                        .log_forward = fd_doubles(arena, size),
                        .log_backward = fd_doubles(arena, size)};
    if (arena->failed)
        return -1;
    fd_chain_set(chain, model);
    return 0;
}

void fd_chain_set(fd_chain *chain, const fd_model *model)
{
    size_t states = chain->states, stride = chain->stride, size = states * stride;
    for (size_t k = 0; k < stride; k++)
        chain->log_start[k] = k < states ? log(model->start[k]) : -INFINITY;
    for (size_t context = 0; context < chain->matrices; context++) {
        const double *matrix = fd_model_transitions(model, context);
        for (size_t from = 0; from < states; from++)
            for (size_t to = 0; to < states; to++)
                chain->forward[context * size + from * stride + to] =
                    chain->backward[context * size + to * stride + from] =
                        matrix[from * states + to];
    }
    fd_kernels()->log(chain->forward, chain->log_forward, chain->matrices * size);
    fd_kernels()->log(chain->backward, chain->log_backward, chain->matrices * size);
}

double fd_chain_absorb(const fd_chain *chain, double *message, const double *logs)
{
    return fd_kernels()->absorb(message, logs, chain->states);
}

void fd_chain_advance(const fd_chain *chain, size_t context, double *message, double *work)
{
    size_t at = context * chain->states * chain->stride;
    fd_kernels()->carry(message, chain->forward + at, chain->log_backward + at, chain->states,
                        work);
}

void fd_chain_retrace(const fd_chain *chain, size_t context, double *message, double *work)
{
    size_t at = context * chain->states * chain->stride;
    fd_kernels()->carry(message, chain->backward + at, chain->log_forward + at, chain->states,
                        work);
}

int fd_fail_impossible(const fd_block *block, size_t row)
{
    return fd_fail_at(block, row,
                      "this row is impossible under the model: no state that the chain can reach "
                      "here allows it; check the zeros in start and trans, and any labels");
}
