#include "hmm/chain/chain.h"

#include "hmm/chain/kernels.h"

#include <math.h>

#define SAME_LOG 1e-12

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
    return fd_chain_kernels()->absorb(message, logs, chain->states);
}

void fd_chain_advance(const fd_chain *chain, size_t context, double *message, double *work)
{
    size_t at = context * chain->states * chain->stride;
    fd_chain_kernels()->carry(message, chain->forward + at, chain->log_backward + at, chain->states,
                              work);
}

void fd_chain_retrace(const fd_chain *chain, size_t context, double *message, double *work)
{
    size_t at = context * chain->states * chain->stride;
    fd_chain_kernels()->carry(message, chain->backward + at, chain->log_forward + at, chain->states,
                              work);
}

static bool same_message(const fd_chain *chain, const double *a, const double *b)
{
    for (size_t k = 0; k < chain->states; k++)
        if (a[k] != b[k] && !(fabs(a[k] - b[k]) <= SAME_LOG))
            return false;
    return true;
}

bool fd_chain_forgets(const fd_chain *chain, const double *logs, const uint32_t *contexts,
                      size_t rows, double *work)
{
    size_t states = chain->states, stride = chain->stride;
    double *messages = work + 2 * stride;
    for (size_t from = 0; from < states; from++)
        for (size_t k = 0; k < stride; k++)
            messages[from * stride + k] = k == from ? 0 : -INFINITY;
    bool same = false;
    for (size_t row = 1; !same && row < rows; row++, logs += states) {
        same = true;
        for (double *message = messages; message < messages + states * stride; message += stride) {
            if (fd_chain_absorb(chain, message, logs) == -INFINITY)
                return false;
            fd_chain_advance(chain, contexts ? contexts[row] : 0, message, work);
            same = same && same_message(chain, message, messages);
        }
    }
    return same;
}

int fd_fail_impossible(const fd_block *block, size_t row)
{
    return fd_fail_at(block, row,
                      "this row is impossible under the model: no state that the chain can reach "
                      "here allows it; check the zeros in start and trans, and any labels");
}
