/* Forward-backward on a block of evidence: on chances where that is safe, and else in logs. */
#ifndef FD_HMM_CHAIN_SWEEP_H
#define FD_HMM_CHAIN_SWEEP_H

#include "hmm/chain/weigh.h"

/* Where a long sequence is cut: normalised log messages about the row before the cut. */
typedef struct {
    double *forward, *backward;             /* what the segments on either side were given */
    double *found_forward, *found_backward; /* and what they found for one another */
} fd_cut;

/* The rows of one sequence within a block. */
typedef struct {
    size_t at, rows;
    fd_cut *before, *after; /* NULL where the sequence begins or ends */
} fd_segment;

/* Arrays have a padded row of nodes for each row of the block. */
typedef struct {
    const fd_chain *chain;
    const fd_evidence_block *evidence;
    double *posterior;
    size_t impossible; /* after a failure: the row that no path reaches */
    /* Private. `filtered` also has a row -1. */
    double *filtered, *future, *flat, *flows, *entering, *leaving, *work;
} fd_sweep;

int fd_sweep_new(fd_arena *arena, const fd_evidence_block *evidence, size_t rows, fd_sweep *sweep);

/*
 * A block is begun, each of its segments is swept in one of the two ways, and then its moves are
 * counted. `moves` is as in fd_move_counts, or NULL.
 */
void fd_sweep_begin(const fd_sweep *sweep);
/* From scaled evidence. Gives the log-likelihood; if that is not finite, only logs are safe. */
double fd_sweep_scaled(const fd_sweep *sweep, fd_segment part);
int fd_sweep_in_logs(fd_sweep *sweep, fd_segment part, double *moves, double *loglik);
void fd_sweep_count(const fd_sweep *sweep, double *moves);

/* The message out of one end of a scaled block, were nothing known beyond it. False if unsafe. */
bool fd_sweep_guess(const fd_sweep *sweep, bool forward, double *message);
/* Carries the message at one of a segment's cuts to the other, in logs. */
int fd_sweep_carry(fd_sweep *sweep, fd_segment part, bool forward);

#endif
