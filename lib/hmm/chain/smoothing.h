/* Each row's state probabilities given its whole sequence, within a memory budget. */
#ifndef FD_HMM_CHAIN_SMOOTHING_H
#define FD_HMM_CHAIN_SMOOTHING_H

#include "hmm/chain/backlog.h"
#include "hmm/chain/evidence.h"

typedef struct {
    size_t memory; /* 0 is a safe share */
    size_t scores; /* how many to add to each answer: see scores.h */
    uint64_t seed;
    bool nodes;        /* answer for the chain's nodes, and not for the model's states */
    bool keeps_values; /* the taker needs the rows' values and covariates */
} fd_smoothing_options;

/* An answer is a double for each state and then the scores. */
int fd_smooth_evidence(fd_evidence *evidence, const fd_smoothing_options *options, fd_taker *take,
                       void *context);

#endif
