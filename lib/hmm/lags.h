/* The earlier rows that an emission is given. */
#ifndef FD_HMM_LAGS_H
#define FD_HMM_LAGS_H

#include "hmm/design.h"

/* A ring of a sequence's latest rows, each its values and then its covariates. */
typedef struct {
    const fd_design *design;
    size_t width; /* values in a row */
    double *ring;
    size_t ring_rows;
    size_t position; /* of the next row; set it to 0 to begin a sequence */
    double *given;
} fd_lagged;

int fd_lagged_new(fd_arena *arena, const fd_design *design, size_t width, fd_lagged *lagged);
void fd_lagged_copy(fd_lagged *to, const fd_lagged *from);
/* Completes each row of `given`, which begins with its covariates: see fd_given_width. */
void fd_add_earlier_rows(fd_lagged *self, const fd_block *block, double *given);

/* The same in two steps, for a row whose values are to come. NULL is wholly missing. */
const double *fd_lagged_given(fd_lagged *self, const double *covariates);
void fd_lagged_add(fd_lagged *self, const double *values, const double *covariates);

#endif
