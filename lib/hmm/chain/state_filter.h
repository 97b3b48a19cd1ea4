/* Filtering for a caller who has one row at a time. */
#ifndef FD_HMM_CHAIN_STATE_FILTER_H
#define FD_HMM_CHAIN_STATE_FILTER_H

#include "hmm/chain/forward.h"
#include "hmm/lags.h"

struct fd_state_filter {
    fd_arena arena;
    fd_chain chain;
    fd_weigher weigher;
    fd_forward forward;
    fd_lagged lagged;
    double *given;
    uint64_t rows; /* of this sequence */
};

#endif
