#include "hmm/chain/seam.h"

#include <string.h>

enum { STRETCHES_A_PART = 16, CHEAP_STATES = 16 };

/* Trying a seam costs a recursion from each state, so with many states the parts are longer. */
fd_seam fd_seam_new(const fd_model *model, size_t longest)
{
    return (fd_seam){.model = model,
                     .usual_part = STRETCHES_A_PART * longest * (1 + model->states / CHEAP_STATES)};
}

void fd_seam_free(fd_seam *seam)
{
    fd_arena_free(&seam->arena);
}

void fd_seam_begin_sequence(fd_seam *seam)
{
    seam->left = seam->part = seam->usual_part;
}

/* Most inputs never reach a seam. */
static int prepare(fd_seam *seam, bool has_contexts)
{
    fd_arena *arena = &seam->arena;
    size_t states = seam->model->states;
    if (fd_chain_new(arena, seam->model, &seam->chain) < 0)
        return -1;
    seam->logs = fd_doubles(arena, FD_SEAM * states);
    seam->contexts = has_contexts ? fd_take(arena, FD_SEAM, sizeof *seam->contexts) : NULL;
    seam->work = fd_doubles(arena, (states + 2) * seam->chain.stride);
    return arena->failed ? -1 : 0;
}

static bool forgets_from(const fd_seam *seam, size_t row)
{
    return fd_chain_forgets(&seam->chain, seam->logs + row * seam->chain.states,
                            seam->contexts ? seam->contexts + row : NULL, FD_HALF_SEAM, seam->work);
}

int fd_seam_follow(fd_seam *seam, const fd_evidence_block *in, size_t first, size_t rows)
{
    size_t states = seam->model->states;
    seam->left -= rows;
    if (seam->left >= FD_SEAM)
        return 0;
    if (!seam->logs && prepare(seam, in->contexts) < 0)
        return -1;
    size_t end = FD_SEAM - seam->left, count = FD_MIN(rows, end), from = first + rows - count;
    memcpy(seam->logs + (end - count) * states, in->logs + from * states,
           count * states * sizeof(double));
    if (seam->contexts)
        memcpy(seam->contexts + end - count, in->contexts + from, count * sizeof(uint32_t));
    if (seam->left)
        return 0;
    /* A chain that never forgets, such as a left-right one, is asked ever more seldom. */
    bool holds = forgets_from(seam, 0) && forgets_from(seam, FD_HALF_SEAM);
    seam->left = holds ? seam->usual_part - FD_SEAM : seam->part;
    seam->part = holds ? seam->usual_part : 2 * seam->part;
    return holds;
}
