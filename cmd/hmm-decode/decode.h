/* A state for each row. */
#ifndef HMM_DECODE_DECODE_H
#define HMM_DECODE_DECODE_H

#include "hmm/chain/evidence.h"

/* All zeros is the exact Viterbi path. */
typedef struct {
    bool lagged;
    size_t lag;     /* if lagged: a row is answered once this many more have come */
    bool posterior; /* each row's likeliest state */
    size_t memory;  /* for smoothing; 0 is a safe share */
    bool segments;  /* one row for each stay */
} fd_decode_options;

/* The sink gets the input's labels and `state`; for segments also `start`, `end` and `length`. */
int fd_decode(fd_evidence *evidence, const fd_decode_options *options, const fd_sink *sink);

#endif
