#include "hmm/chain/overlap.h"

#include "fd/num/kernels.h"

#include <math.h>

#define SAME_LOG 1e-11
#define NEGLIGIBLE_LOG (-305) /* far below any that a sound trellis can depend on */

enum { STRETCHES_A_PART = 16, CHEAP_NODES = 16 };

static bool same_logs(const fd_chain *chain, const double *a, const double *b, double negligible)
{
    for (size_t k = 0; k < chain->nodes; k++)
        if (!(fabs(a[k] - b[k]) <= SAME_LOG) && !(a[k] <= negligible && b[k] <= negligible))
            return false;
    return true;
}

bool fd_same_message(const fd_chain *chain, const double *a, const double *b)
{
    return same_logs(chain, a, b, NEGLIGIBLE_LOG);
}

/* Trying an overlap costs a recursion from each node, so with many nodes the parts are longer. */
fd_overlap fd_overlap_new(const fd_chain *chain, size_t longest)
{
    return (fd_overlap){.chain = chain,
                        .usual_part =
                            STRETCHES_A_PART * longest * (1 + chain->nodes / CHEAP_NODES)};
}

void fd_overlap_free(fd_overlap *overlap)
{
    fd_arena_free(&overlap->arena);
}

void fd_overlap_begin_sequence(fd_overlap *overlap)
{
    overlap->left = overlap->part = overlap->usual_part;
}

/* Most inputs never reach an overlap. */
static int prepare(fd_overlap *self)
{
    const fd_chain *chain = self->chain;
    const fd_model *model = chain->model;
    size_t covariates = model->design.trans.count;
    self->logs = fd_doubles(&self->arena, FD_OVERLAP * model->states);
    self->trans_given = covariates ? fd_doubles(&self->arena, FD_OVERLAP * covariates) : NULL;
    self->messages = fd_doubles(&self->arena, chain->nodes * chain->stride);
    self->work = fd_doubles(&self->arena, chain->work);
    self->weigher.block = (fd_evidence_block){.model = model, .chain = chain, .given_logs = true};
    return fd_weigher_new(&self->arena, 1, false, &self->weigher);
}

/*
 * Do the rows of one half lead to the same message from every node? No row beyond has been seen,
 * so no chance is too small to matter.
 */
static bool forgets_from(fd_overlap *self, size_t first)
{
    const fd_chain *chain = self->chain;
    const fd_model *model = chain->model;
    const fd_evidence_block *evidence = &self->weigher.block;
    size_t stride = chain->stride;
    double *messages = self->messages, *end = messages + chain->nodes * stride;
    for (size_t from = 0; from < chain->nodes; from++)
        for (size_t k = 0; k < stride; k++)
            messages[from * stride + k] = k == from ? 0 : -INFINITY;
    bool same = false;
    for (size_t row = first + 1; !same && row < first + FD_HALF_OVERLAP; row++) {
        fd_observations one = {.block = {.rows = 1, .values = self->logs + row * model->states}};
        if (self->trans_given)
            one.trans_given = self->trans_given + row * model->design.trans.count;
        if (fd_weigh(&self->weigher, &one, NULL) < 0)
            return false;
        same = true;
        for (double *message = messages; message < end; message += stride) {
            fd_chain_advance(chain, fd_step_into(chain, &evidence->steps, 0), message, self->work);
            if (fd_chain_absorb(chain, message, evidence->logs) == -INFINITY)
                return false;
            same = same && same_logs(chain, message, messages, -INFINITY);
        }
    }
    return same;
}

int fd_overlap_follow(fd_overlap *self, const fd_evidence_block *in, size_t first, size_t rows)
{
    size_t states = in->model->states, covariates = in->model->design.trans.count;
    self->left -= rows;
    if (self->left >= FD_OVERLAP)
        return 0;
    if (!self->logs && prepare(self) < 0)
        return -1;
    size_t end = FD_OVERLAP - self->left, count = FD_MIN(rows, end), from = first + rows - count;
    fd_unpad(self->logs + (end - count) * states, in->state_logs + from * fd_padded(states), count,
             states);
    if (covariates)
        memcpy(self->trans_given + (end - count) * covariates,
               in->seen.trans_given + from * covariates, count * covariates * sizeof(double));
    if (self->left)
        return 0;
    /* A chain that never forgets, such as a left-right one, is asked ever more seldom. */
    bool holds = forgets_from(self, 0) && forgets_from(self, FD_HALF_OVERLAP);
    self->left = holds ? self->usual_part - FD_OVERLAP : self->part;
    self->part = holds ? self->usual_part : 2 * self->part;
    return holds;
}
