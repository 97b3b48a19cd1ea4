/* Stretches of the data that a model fits far worse than the rest. */
#ifndef FD_HMM_FIT_MISFIT_H
#define FD_HMM_FIT_MISFIT_H

#include "hmm/fit/data.h"

enum { FD_MOST_MISFITS = 12 };

typedef struct {
    size_t count;
    size_t first[FD_MOST_MISFITS]; /* rows; each begins FD_TILE of them, or as many as are left */
} fd_misfits;

/* What is derived in the data, if anything, must be of the model's form. */
int fd_find_misfits(fd_data *data, const fd_model *model, fd_misfits *misfits);

#endif
