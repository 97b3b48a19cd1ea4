/* The factor by which a sequence's bands are widened, for how its latest rows fell in theirs. */
#ifndef FD_HMM_FORECAST_COVERAGE_H
#define FD_HMM_FORECAST_COVERAGE_H

#include "hmm/chain/evidence.h"

typedef struct fd_coverage fd_coverage;

/* The factor stays 1 unless quantiles are `wanted` and the model has a band rate. */
fd_coverage *fd_coverage_new(fd_arena *arena, const fd_chain *chain, bool wanted);
/* A new sequence. */
void fd_coverage_begin(fd_coverage *self);
/* The row has the model's columns. `chances` and `before` are as for fd_horizon_begin. */
void fd_coverage_add(fd_coverage *self, const fd_observations *row, const double *chances,
                     bool before);
double fd_coverage_widening(const fd_coverage *self);

#endif
