/* Elastic registration of normalised curves to a template. */
#ifndef FD_ALIGN_WARP_H
#define FD_ALIGN_WARP_H

#include "curves.h"

typedef struct {
    fd_shape shape;
    double band; /* in samples */
    double penalty;
} fd_warping;

/* Doubles of scratch that fd_warp needs. */
size_t fd_warp_work(const fd_warping *w);
/*
 * For each point of the template, the place in the curves that matches it. Both ends are moved by
 * `shift`. Returns the correlation there, less half of the penalty.
 */
double fd_warp(const fd_warping *w, const double *values, const double *template, double shift,
               double *places, double *work);

#endif
