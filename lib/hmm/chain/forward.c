#include "hmm/chain/forward.h"

#include "hmm/chain/kernels.h"

#include <math.h>
#include <string.h>

int fd_forward_new(fd_arena *arena, const fd_chain *chain, bool wants_logs, fd_forward *filter)
{
    size_t stride = chain->stride, size = (FD_TILE + 1) * stride;
    *filter = (fd_forward){.chain = chain,
                           .wants_logs = wants_logs,
                           .predicted = fd_doubles(arena, size),
                           .filtered = fd_doubles(arena, size),
                           .log_filtered = fd_doubles(arena, size),
                           .logp = fd_doubles(arena, FD_TILE),
                           .emissions = fd_doubles(arena, size),
                           .offsets = fd_doubles(arena, FD_TILE),
                           .totals = fd_doubles(arena, FD_TILE),
                           .work = fd_doubles(arena, chain->work)};
    if (arena->failed)
        return -1;
    filter->filtered += stride;
    filter->log_filtered += stride;
    return 0;
}

/* Not the log of the filtered chances, which may have underflowed. */
static void recover_logs(fd_forward *f, const double *logs, size_t from, size_t to)
{
    size_t states = f->chain->nodes, stride = f->chain->stride;
    fd_kernels()->log(f->predicted + from * stride, f->log_filtered + from * stride,
                      (to - from) * stride);
    for (size_t row = from; row < to; row++)
        for (size_t k = 0; k < states; k++)
            f->log_filtered[row * stride + k] +=
                logs[row * stride + k] - f->offsets[row] - f->totals[row];
}

/* Rows from .. to of the tile, as far as probabilities will do. Returns the row it stopped at. */
static size_t run(fd_forward *f, const double *logs, const uint32_t *contexts, size_t from,
                  size_t to)
{
    size_t at = from * f->chain->stride;
    fd_filtering filtering = {.rows = to - from,
                              .states = f->chain->nodes,
                              .forward = f->chain->table.forward,
                              .contexts = contexts ? contexts + from : NULL,
                              .emissions = f->emissions + at,
                              .predicted = f->predicted + at,
                              .filtered = f->filtered + at,
                              .totals = f->totals + from};
    to = from + fd_chain_kernels()->filter(&filtering);
    if (to == from)
        return to;
    fd_kernels()->log(f->totals + from, f->totals + from, to - from);
    for (size_t row = from; row < to; row++)
        f->logp[row] = f->offsets[row] + f->totals[row];
    recover_logs(f, logs, f->wants_logs ? from : to - 1, to);
    return to;
}

static bool step_in_logs(fd_forward *f, const double *logs, bool begins, fd_matrices step,
                         size_t row)
{
    const fd_chain *chain = f->chain;
    size_t at = row * chain->stride;
    double *message = f->log_filtered + at;
    f->logp[row] = fd_chain_filter(chain, step, begins ? NULL : message - chain->stride, logs + at,
                                   f->predicted + at, message, f->work);
    fd_kernels()->exp(f->predicted + at, f->predicted + at, chain->stride);
    fd_kernels()->exp(message, f->filtered + at, chain->nodes);
    return f->logp[row] > -INFINITY;
}

size_t fd_forward_tile(fd_forward *f, const fd_evidence_block *in, size_t first, size_t rows)
{
    const fd_chain *chain = f->chain;
    size_t stride = chain->stride, bytes = stride * sizeof(double);
    const double *logs = in->logs + first * stride;
    const uint32_t *contexts = in->steps.contexts ? in->steps.contexts + first : NULL;
    fd_block tile = {.rows = rows, .begins = in->seen.block.begins + first};
    memmove(f->filtered - stride, f->filtered - stride + f->rows * stride, bytes);
    memmove(f->log_filtered - stride, f->log_filtered - stride + f->rows * stride, bytes);
    f->rows = rows;
    /* A list leaves some nodes out of reach in most rows, and then only logs are exact. */
    if (!chain->moves) {
        memcpy(f->emissions, logs, rows * bytes);
        fd_kernels()->scale_logs(f->emissions, rows, chain->nodes, f->offsets);
    }
    for (size_t row = 0; row < rows; row++) {
        if (!chain->moves && !tile.begins[row])
            row = run(f, logs, contexts, row, fd_next_begin(&tile, row));
        if (row < rows && !step_in_logs(f, logs, tile.begins[row],
                                        fd_step_into(chain, &in->steps, first + row), row))
            return row;
    }
    return rows;
}

void fd_chain_origins(const fd_chain *chain, size_t context, size_t to, const double *filtered,
                      const double *log_filtered, double *origins)
{
    size_t at = (context * chain->nodes + to) * chain->stride;
    if (fd_chain_kernels()->reweigh(filtered, chain->table.backward + at, chain->nodes, origins))
        return;
    memcpy(origins, chain->table.log_backward + at, chain->stride * sizeof *origins);
    if (fd_chain_absorb(chain, origins, log_filtered) > -INFINITY)
        fd_kernels()->exp(origins, origins, chain->stride);
    else
        memset(origins, 0, chain->stride * sizeof *origins);
}
