/* One column's distribution while the state is uncertain. */
#ifndef FD_HMM_FORECAST_MIXTURE_H
#define FD_HMM_FORECAST_MIXTURE_H

#include "hmm/emission/emission.h"

typedef struct {
    const fd_model *model;
    const double *weights;        /* of each state; they sum to 1 */
    const fd_marginal *marginals; /* states x the model's columns */
} fd_mixture;

/* A lighter state is left out, and its marginals are never read. */
#define FD_NEGLIGIBLE_WEIGHT 1e-17

/* states x columns, with nothing observed. The model must have an emission. */
fd_marginal *fd_state_marginals(fd_arena *arena, const fd_model *model);
void fd_mixture_means(const fd_mixture *mixture, double *means);
/* The value that the column stays below with this chance. The search starts from its mean. */
double fd_mixture_quantile(const fd_mixture *mixture, size_t column, double mean, double chance);

#endif
