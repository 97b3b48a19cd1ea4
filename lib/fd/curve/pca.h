/* Principal components under given weights. */
#ifndef FD_CURVE_PCA_H
#define FD_CURVE_PCA_H

#include "fd/curve/layout.h"
#include "fd/stream/keys.h"
#include "fd/stream/replay.h"

/* An eigenvalue below this share of the largest is rounding error. */
#define FD_RANK_FLOOR 1e-14

typedef struct {
    size_t width, count;
    double *mean;      /* width */
    double *variances; /* count eigenvalues, falling and positive; the divisor is rows - 1 */
    double *functions; /* count x width, orthonormal under the weights */
    double total;      /* the sum of all eigenvalues, kept or not */
} fd_basis;

/*
 * Up to `most` components of the rows, fewer where the rank is lower. Gaps are bridged
 * and wholly missing rows ignored. weights replaces the layout's unless it is NULL.
 */
int fd_principal_components(fd_arena *arena, const fd_layout *layout, const double *weights,
                            const fd_rows *rows, size_t most, fd_basis *basis);

/* Reads or writes a basis of at least one function. */
int fd_basis_keys(fd_keys *keys, size_t width, fd_basis *basis);

/* Scores: s_k = <x - mean, function_k> under the layout's weights. */
typedef struct fd_projector fd_projector;

/* With `residual`, a row's scores are followed by the `width` values that they leave out. */
fd_projector *fd_projector_new(fd_arena *arena, const fd_layout *layout, const fd_basis *basis,
                               bool residual);
/* Doubles of aligned scratch that fd_project needs. */
size_t fd_project_work(const fd_projector *projector);
/* Gaps are bridged. A wholly missing row stays so. */
void fd_project(const fd_projector *projector, const double *values, size_t rows, double *out,
                double *work);

/* out, which is padded, gets row - centre with its gaps bridged. False if it is wholly missing. */
bool fd_centre_row(const fd_layout *layout, const double *centre, const double *row, double *out);

#endif
