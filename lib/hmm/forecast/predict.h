/* Forecasts, and gaps filled. */
#ifndef FD_HMM_FORECAST_PREDICT_H
#define FD_HMM_FORECAST_PREDICT_H

#include "hmm/chain/evidence.h"

typedef struct {
    enum { FD_AHEAD, FD_ROLLING, FD_FILL } task;
    size_t ahead;         /* FD_AHEAD: rows after each sequence */
    const char *contexts; /* FD_AHEAD: their `by` values, comma separated; NULL pools */
    size_t lag;           /* FD_FILL: the later rows to use; SIZE_MAX is all */
    size_t memory;        /* FD_FILL without a lag: bytes; 0 is a safe share */
    double level;         /* of the bands; 0 for none */
} fd_predict_options;

/* The sink gets the columns that hmm-predict(1) describes. FD_FILL needs the model's columns. */
int fd_predict(fd_evidence *evidence, const fd_predict_options *options, const fd_sink *sink);

#endif
