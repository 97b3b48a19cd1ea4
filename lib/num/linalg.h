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
/* Replaces symmetric a by its eigenvectors, one a row, in order of falling eigenvalue. */
int fd_eigen(double *a, size_t n, size_t stride, double *values);

#endif
