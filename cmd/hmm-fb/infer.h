/* What forward-backward says of a stream. */
#ifndef HMM_FB_INFER_H
#define HMM_FB_INFER_H

#include "hmm/chain/evidence.h"

/* All zeros is smoothing. */
typedef struct {
    bool lagged;
    size_t lag;     /* if lagged: the later rows that an answer uses; 0 is filtering */
    bool score;     /* adds logp, and tail and worst where the emission has them */
    bool residuals; /* adds them to the scores, or else writes them alone */
    bool loglik;    /* instead, one row for each sequence */
    size_t samples; /* instead, this many paths from the posterior */
    size_t memory;  /* for smoothing; 0 is a safe share */
    uint64_t seed;
} fd_infer_options;

/* The sink gets the columns that hmm-fb(1) describes. */
int fd_infer(fd_evidence *evidence, const fd_infer_options *options, const fd_sink *sink);

#endif
