/* The likeliest path. */
#ifndef FD_HMM_CHAIN_VITERBI_H
#define FD_HMM_CHAIN_VITERBI_H

#include "hmm/chain/backlog.h"
#include "hmm/chain/evidence.h"

/* All zeros is the exact path. */
typedef struct {
    bool lagged;
    size_t lag;        /* if lagged: a row is answered once this many more have come */
    bool keeps_values; /* the taker needs the rows' values and covariates */
} fd_path_options;

/* The taker's answers are the model's states, as uint32_t counted from 0. */
int fd_find_path(fd_evidence *evidence, const fd_path_options *options, fd_taker *take,
                 void *context);

#endif
