/* What a model implies, for summaries and pictures. */
#ifndef FD_HMM_OVERVIEW_H
#define FD_HMM_OVERVIEW_H

#include "hmm/model.h"

/* Each state's share of an endless sequence, from the model's start under its pooled matrix. */
double *fd_long_run_shares(fd_arena *arena, const fd_model *model);
/* Of moving to any other state, under the pooled matrix. */
double fd_leaving_chance(const fd_model *model, size_t state);
/* Rows in a visit to the state; infinite if it is never left. */
double fd_mean_stay(const fd_model *model, size_t state);

#endif
