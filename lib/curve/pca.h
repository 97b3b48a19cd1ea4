/* Principal components under given weights. */
#ifndef FD_CURVE_PCA_H
#define FD_CURVE_PCA_H

#include "curve/layout.h"

typedef struct {
    size_t width, count;
    double *mean;      /* width */
    double *variances; /* count eigenvalues, falling and positive; the divisor is rows - 1 */
    double *functions; /* count x width, orthonormal under the weights */
    double total;      /* the sum of all eigenvalues, kept or not */
} fd_basis;

/*
 * Up to `most` components of rows x width values, fewer where the rank is lower. Gaps are bridged
 * and wholly missing rows ignored. weights replaces the layout's unless it is NULL.
 */
int fd_principal_components(fd_arena *arena, const fd_layout *layout, const double *weights,
                            const double *values, size_t rows, size_t most, fd_basis *basis);

#endif
