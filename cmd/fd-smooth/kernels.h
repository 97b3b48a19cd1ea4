/* Vector kernels for penalised splines. */
#ifndef FD_SMOOTH_KERNELS_H
#define FD_SMOOTH_KERNELS_H

#include "fd/num/kernels.h"

enum { FD_MAX_BAND = 12, FD_MAX_LAMBDAS = 32 };

/*
 * Least squares on a banded design B, (B'B + lambda P) c = B'y, for several lambdas at once. A
 * symmetric band holds entry (i, i - d) at i * band + d.
 */
typedef struct {
    size_t points, size, band, count; /* B is points x size; count is of lambdas */
    const size_t *firsts;             /* where each row of B begins */
    const double *design, *penalty, *lambdas;
} fd_penalised;

/* Each lambda's factors, or its c, are `length` entries that lie FD_PAD apart from here on. */
static inline size_t fd_lane_at(size_t length, size_t lambda)
{
    return lambda / FD_PAD * FD_PAD * length + lambda % FD_PAD;
}

#define FD_BAND_KERNELS(X, isa)                                                                    \
    /* gram, for B'B, and factors are bands. freedom, the hat matrix's trace, is NaN on failure.   \
     */                                                                                            \
    X(isa, void, factor_bands,                                                                     \
      (const fd_penalised *problem, const double *y, double *gram, double *factors,                \
       double *freedom))                                                                           \
    /* Each c, then `size` of scratch, and its sum of squared residuals. y has the same gaps. */   \
    X(isa, void, solve_bands,                                                                      \
      (const fd_penalised *problem, const double *factors, const double *y, double *coefficients,  \
       double *squares))

FD_KERNEL_TABLE(fd_band_kernels, FD_BAND_KERNELS);

#endif
