/* A row's distribution while its state is uncertain. */
#ifndef FD_HMM_FORECAST_MIXTURE_H
#define FD_HMM_FORECAST_MIXTURE_H

#include "hmm/emission/emission.h"

/* A lighter component is left out, and need not be set. */
#define FD_NEGLIGIBLE_WEIGHT 1e-17

typedef struct fd_mixture fd_mixture;

/* states x columns, with nothing observed. The model must have an emission. */
fd_marginal *fd_state_marginals(fd_arena *arena, const fd_model *model);

/*
 * For one thread, with `count` components and the quantiles at `levels` chances, which it keeps.
 * Where the emission has a warp, the components are the states.
 */
fd_mixture *fd_mixture_new(fd_arena *arena, const fd_model *model, size_t count,
                           const double *chances, size_t levels);
/* The components of one mixture have the same df. */
void fd_mixture_set(fd_mixture *mixture, size_t component, const fd_marginal *columns);
/* Writes a row of means, and then one for each chance. The weights sum to 1. */
void fd_mixture_describe(fd_mixture *mixture, const double *weights, double *out);

#endif
