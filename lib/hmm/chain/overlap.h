/*
 * A chain forgets: after enough rows its messages no longer depend on where they began. A long
 * sequence can then be smoothed in parts that overlap. If the chain forgets within each half of the
 * overlap, the first part is right up to the middle and the second from there.
 */
#ifndef FD_HMM_CHAIN_OVERLAP_H
#define FD_HMM_CHAIN_OVERLAP_H

#include "hmm/chain/weigh.h"

/* The one test of forgetting: are two normalised log messages the same, as far as can matter? */
bool fd_same_message(const fd_chain *chain, const double *a, const double *b);

enum { FD_HALF_OVERLAP = 512, FD_OVERLAP = 2 * FD_HALF_OVERLAP }; /* rows */

typedef struct {
    size_t left;                /* rows to come before the overlap is whole */
    double *logs, *trans_given; /* its rows' log emissions, not padded, and covariates */
    /* Private. */
    const fd_chain *chain;
    size_t usual_part, part;
    fd_weigher weigher;
    double *messages, *work;
    fd_arena arena;
} fd_overlap;

/* `longest` is as fd_longest_uncut gives it. */
fd_overlap fd_overlap_new(const fd_chain *chain, size_t longest);
void fd_overlap_free(fd_overlap *overlap);
void fd_overlap_begin_sequence(fd_overlap *overlap);
/* Sees the next rows, at most `left`. 1 if they complete an overlap that holds, else 0 or -1. */
int fd_overlap_follow(fd_overlap *self, const fd_evidence_block *in, size_t first, size_t rows);

#endif
