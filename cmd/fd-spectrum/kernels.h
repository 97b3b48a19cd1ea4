/* Vector kernels for Fourier transforms and the statistics of differences. */
#ifndef FD_SPECTRUM_KERNELS_H
#define FD_SPECTRUM_KERNELS_H

#include "fd/num/kernels.h"

/* An array of complex numbers. */
typedef struct {
    double *real, *imaginary;
} fd_complex;

typedef struct {
    double signs, magnitudes, squares;
} fd_difference_sums;

/*
 * A transform's size is a power of two, at least 4. Entry h + j of its twiddles is
 * exp(-pi i j / h), for each power of two h below the size and each j below h.
 */
#define FD_SIGNAL_KERNELS(X, isa)                                                                  \
    /* In place, leaving the frequencies in bit-reversed order. */                                 \
    X(isa, void, fourier, (fd_complex data, fd_complex twiddles, size_t size))                     \
    /* Undoes that, but for a factor of the size. */                                               \
    X(isa, void, inverse_fourier, (fd_complex data, fd_complex twiddles, size_t size))             \
    X(isa, void, multiply_complex, (fd_complex data, fd_complex factors, size_t size))             \
    /* out = a - b, which may be b. A difference no larger than `zero` is summed as 0. */          \
    X(isa, fd_difference_sums, subtract,                                                           \
      (const double *a, const double *b, size_t count, double zero, double *out))

FD_KERNEL_TABLE(fd_signal_kernels, FD_SIGNAL_KERNELS);

#endif
