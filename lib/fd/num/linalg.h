/* Dense linear algebra on row-major n x n matrices whose rows are `stride` apart. */
#ifndef FD_NUM_LINALG_H
#define FD_NUM_LINALG_H

#include <stdbool.h>
#include <stddef.h>

/* Replaces a by L with a = L L', zero above the diagonal. False unless a is positive definite. */
bool fd_cholesky(double *a, size_t n, size_t stride);
/* x = L^-1 x and x = L'^-1 x. */
void fd_solve_lower(const double *lower, size_t n, size_t stride, double *x);
void fd_solve_upper(const double *lower, size_t n, size_t stride, double *x);
/* Replaces L by L^-1. */
void fd_invert_lower(double *lower, size_t n, size_t stride);
/* x = a^-1 x for any a with adjacent rows, which it spoils. False if a is singular. */
bool fd_solve_general(double *a, size_t n, double *x);
/* Replaces symmetric a, read from its lower half, by rows of eigenvectors, by falling value. */
int fd_eigen(double *a, size_t n, size_t stride, double *values);
/*
 * The first `count` of those, for a semidefinite a. Where n runs to thousands and count is small
 * they come from a bounded iteration, which leaves nearly equal eigenvalues' vectors mixed.
 */
int fd_leading_eigen(double *a, size_t n, size_t stride, size_t count, double *values);

double fd_dot(const double *x, const double *y, size_t n);
/* Gram-Schmidt on `count` rows. A row that depends on earlier ones is replaced by noise. */
void fd_orthonormalize(double *rows, size_t count, size_t n, size_t stride);
void fd_transpose(const double *from, size_t rows, size_t columns, size_t from_stride, double *to,
                  size_t to_stride);

#endif
