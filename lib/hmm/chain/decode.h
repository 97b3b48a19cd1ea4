/* A state for each row. */
#ifndef FD_HMM_CHAIN_DECODE_H
#define FD_HMM_CHAIN_DECODE_H

#include "hmm/chain/backlog.h"
#include "hmm/chain/evidence.h"

/* All zeros is the exact Viterbi path. */
typedef struct {
    bool lagged;
    size_t lag;        /* if lagged: a row is answered once this many more have come */
    bool posterior;    /* each row's likeliest state */
    size_t memory;     /* for smoothing; 0 is a safe share */
    bool segments;     /* one row for each stay */
    bool keeps_values; /* the blocks of fd_find_path still have their values */
} fd_decode_options;

/* Viterbi. The taker's answers are uint32_t states, counted from 0. */
int fd_find_path(fd_evidence *evidence, const fd_decode_options *options, fd_taker *take,
                 void *context);
/* The sink gets the input's labels and `state`; for segments also `start`, `end` and `length`. */
int fd_decode(fd_evidence *evidence, const fd_decode_options *options, const fd_sink *sink);

#endif
