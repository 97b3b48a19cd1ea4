/* The vector kernel for quantiles of a mixture of t distributions. */
#ifndef FD_HMM_FORECAST_KERNELS_H
#define FD_HMM_FORECAST_KERNELS_H

#include "fd/num/kernels.h"

enum { FD_TAIL_TERMS = 28 };

/*
 * The standard t with df degrees of freedom. With r = t^2 / df and u = knee / (knee + |t|), its
 * density is constant (1 + r)^(-(df + 1) / 2). The tail beyond |t| is that times (1 + r) u g(2u -
 * 1), where g is smooth enough on the whole line for one polynomial to give ten digits.
 */
typedef struct {
    double df, constant, knee;
    double terms[FD_TAIL_TERMS]; /* of g, from the constant up */
} fd_tail_table;

/* In each column, the x at which the sum of weight T((x - location) / scale) is a given chance. */
typedef struct {
    size_t count, width;
    const double *weights;                          /* they sum to 1 */
    const double *const *locations, *const *scales; /* a padded row for each component */
    const fd_tail_table *table;
    double chance;
    double standard; /* the standard t's quantile there */
} fd_quantile_problem;

#define FD_FORECAST_KERNELS(X, isa)                                                                \
    X(isa, void, mixture_quantiles, (const fd_quantile_problem *problem, double *quantiles))

FD_KERNEL_TABLE(fd_forecast_kernels, FD_FORECAST_KERNELS);

#endif
