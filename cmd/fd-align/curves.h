/* The curves of one row, as they are compared: one after another, with positions in samples. */
#ifndef FD_ALIGN_CURVES_H
#define FD_ALIGN_CURVES_H

#include "fd/num/base.h"

typedef struct {
    size_t curves, points;
    const double *grid; /* 0 to points - 1 */
} fd_shape;

/* Centres each curve, and scales all to a sum of squares of 1. False if they are constant. */
bool fd_normalise(const fd_shape *shape, double *values);
/* Each curve at `count` rising places. Beyond its ends it keeps their values. */
void fd_sample_at(const fd_shape *shape, const double *values, const double *places, size_t count,
                  double *out);

#endif
