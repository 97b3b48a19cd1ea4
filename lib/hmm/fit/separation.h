/* How far apart groups of rows lie, and which of them to join. */
#ifndef FD_HMM_FIT_SEPARATION_H
#define FD_HMM_FIT_SEPARATION_H

#include "fd/num/base.h"

/* Which two groups are joined once none overlap. */
typedef enum { FD_JOIN_NONE, FD_JOIN_NEAREST, FD_JOIN_SMALLEST } fd_join_rule;

/* Joins `count` groups, in which row i is labels[i] or none, until `wanted` remain. */
int fd_join_groups(const double *scores, size_t rows, size_t dims, fd_join_rule rule, size_t count,
                   size_t wanted, int32_t *labels);

typedef struct {
    size_t count, dims;
    const double *occupancy;
    const double *means;       /* in padded rows */
    const double *covariances; /* count x dims x dims */
} fd_states_apart;

/* What the rows lose as the states are joined into one, the nearest first. Only gaps count. */
int fd_separation(const fd_states_apart *states, double *credit);

#endif
