/* Drawing rows from a model. */
#ifndef HMM_SIM_SIMULATE_H
#define HMM_SIM_SIMULATE_H

#include "hmm/chain/evidence.h"

typedef struct {
    size_t rows;          /* in all, or after each sequence of the data; 0 is the default */
    size_t seq_length;    /* without data; 0 makes one sequence */
    double noise;         /* for an emission that has no spread of its own; NaN is the default */
    const char *contexts; /* as for fd_schedule_new; NULL is every value that the model knows */
    uint64_t seed;
} simulate_options;

/* The sink gets the columns that hmm-sim(1) describes. data is NULL, or is carried on from. */
int simulate(const fd_model *model, fd_evidence *data, const simulate_options *options,
             const fd_sink *sink);

#endif
