/* The latest rows of a sequence, as far back as the model's lags reach. */
#ifndef FD_HMM_FORECAST_HISTORY_H
#define FD_HMM_FORECAST_HISTORY_H

#include "hmm/model.h"

typedef struct {
    const fd_design *design;
    size_t width, slots;
    size_t rows;  /* so far; set it to 0 to begin a sequence */
    double *ring; /* slots x (values, then covariates) */
    double *given;
} fd_history;

int fd_history_new(fd_arena *arena, const fd_model *model, fd_history *history);
/* Either may be NULL if it is wholly missing. */
void fd_history_add(fd_history *history, const double *values, const double *covariates);
/* The next row's `given`, as in a tile. It lasts until the next call. */
const double *fd_history_given(fd_history *history, const double *covariates);

#endif
