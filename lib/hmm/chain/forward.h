/* The forward recursion: on probabilities where that is exact, and in logs where it is not. */
#ifndef FD_HMM_CHAIN_FORWARD_H
#define FD_HMM_CHAIN_FORWARD_H

#include "hmm/chain/weigh.h"

typedef struct {
    const fd_chain *chain;
    bool wants_logs;
    /* Of the last tile, in padded rows. Row -1 of the two filtered arrays is the row before it. */
    double *predicted, *filtered;
    double *log_filtered; /* only if wants_logs */
    double *logp;         /* each row's log density given the rows before it */
    size_t rows;
    double *emissions, *offsets, *totals, *work;
} fd_forward;

int fd_forward_new(fd_arena *arena, const fd_chain *chain, bool wants_logs, fd_forward *filter);
/*
 * Takes at most FD_TILE rows from `first` on, and returns how many of them are possible. Where the
 * tiles are cut changes no result.
 */
size_t fd_forward_tile(fd_forward *filter, const fd_evidence_block *in, size_t first, size_t rows);

/* For square matrices: the chances of the node before a move into `to`, from that row's filtered
 * chances and logs. */
void fd_chain_origins(const fd_chain *chain, size_t context, size_t to, const double *filtered,
                      const double *log_filtered, double *origins);

#endif
