/* Vector kernels for the copula's margins and moments. */
#ifndef FD_HMM_EMISSION_COPULA_KERNELS_H
#define FD_HMM_EMISSION_COPULA_KERNELS_H

#include "fd/num/kernels.h"

/*
 * The law of u, which is x or log x, as that of y = (u - location) / width. A step (stretch, shift)
 * turns y into (1 + stretch) y + shift. A gamma variable's shape is 1 / width^2, and its location
 * the log of its mean.
 */
typedef struct {
    enum { FD_NORMAL, FD_LOG_EXPONENTIAL, FD_LOG_GAMMA } form;
    bool logged;
    double location, width, log_width;
    double front, front_by_shape; /* gamma only: fd_gamma_log_front at the mean; its derivative */
} fd_law;

/* A normal score z, its derivatives in a step, and those of the log of its slope dz/dx. */
enum { FD_SCORE, FD_BY_STRETCH, FD_BY_SHIFT, FD_SLOPE_BY_STRETCH, FD_SLOPE_BY_SHIFT, FD_PLANES };

#define FD_COPULA_KERNELS(X, isa)                                                                  \
    /* Adds the weighted products of 1 and the variables, to a lower triangle packed by rows. */   \
    X(isa, void, add_moments,                                                                      \
      (const double *values, size_t variables, size_t stride, const double *weights, size_t count, \
       double *sums))                                                                              \
    /* Fills planes `stride` apart; adds log f(x) + z^2 / 2 to logs. A NaN has y = 0, adds 0. */   \
    X(isa, void, normal_scores,                                                                    \
      (const fd_law *law, const double *u, size_t count, double *planes, size_t stride,            \
       double *logs))

FD_KERNEL_TABLE(fd_copula_kernels, FD_COPULA_KERNELS);

#endif
