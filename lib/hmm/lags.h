/* The earlier rows that an emission is given. */
#ifndef FD_HMM_LAGS_H
#define FD_HMM_LAGS_H

#include "hmm/design.h"

/* A ring of a sequence's latest rows, each its values and then its covariates. */
typedef struct {
    const fd_design *design;
    size_t width; /* values in a row */
    double *ring;
    size_t ring_rows, position;
} fd_lagged;

int fd_lagged_new(fd_arena *arena, const fd_design *design, size_t width, fd_lagged *lagged);
/* Completes each row of `given`, which begins with its covariates: see fd_given_width. */
void fd_add_earlier_rows(fd_lagged *lagged, const fd_block *block, double *given);

#endif
