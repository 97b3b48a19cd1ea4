/*
 * Where a long sequence can be smoothed in two parts. Both parts take in the seam. If the chain
 * forgets within each half of it, the first part is right up to the middle and the second from
 * there.
 */
#ifndef FD_HMM_CHAIN_SEAM_H
#define FD_HMM_CHAIN_SEAM_H

#include "hmm/chain/chain.h"
#include "hmm/chain/evidence.h"

enum { FD_HALF_SEAM = 512, FD_SEAM = 2 * FD_HALF_SEAM }; /* rows */

typedef struct {
    size_t left; /* rows to come before the seam is whole */
    double *logs;
    uint32_t *contexts; /* or NULL */
    /* Private. */
    const fd_model *model;
    size_t usual_part, part;
    fd_chain chain;
    double *work;
    fd_arena arena;
} fd_seam;

/* `longest` is as fd_longest_uncut gives it. */
fd_seam fd_seam_new(const fd_model *model, size_t longest);
void fd_seam_free(fd_seam *seam);
void fd_seam_begin_sequence(fd_seam *seam);
/* Sees the next rows, at most `left`. 1 if they complete a seam that holds, else 0 or -1. */
int fd_seam_follow(fd_seam *seam, const fd_evidence_block *in, size_t first, size_t rows);

#endif
