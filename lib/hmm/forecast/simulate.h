/* Drawing rows from a model. */
#ifndef FD_HMM_FORECAST_SIMULATE_H
#define FD_HMM_FORECAST_SIMULATE_H

#include "hmm/model.h"

typedef struct {
    size_t rows;
    size_t seq_length;    /* 0 makes one sequence */
    double noise;         /* for an emission that has no spread of its own; NaN is the default */
    const char *contexts; /* as for fd_schedule_new; NULL is every value that the model knows */
    uint64_t seed;
} fd_simulate_options;

/* The sink gets the labels seq, truth and the model's `by`, then the model's columns. */
int fd_simulate(const fd_model *model, const fd_simulate_options *options, const fd_sink *sink);

#endif
