/* Vector kernels that turn squared distances into emissions. */
#ifndef FD_HMM_EMISSION_INVERSE_KERNELS_H
#define FD_HMM_EMISSION_INVERSE_KERNELS_H

#include "fd/num/kernels.h"

#define FD_INVERSE_KERNELS(X, isa)                                                                 \
    /* Turns padded rows of squares into -log square, none below the floor; NaN into 0. */         \
    X(isa, void, log_inverses, (double *squares, size_t rows, size_t count, double floor))         \
    /* The same, as scale_logs would leave them, given each row's least square. */                 \
    X(isa, void, scale_inverses,                                                                   \
      (double *squares, size_t rows, size_t count, double floor, const double *least,              \
       double *offsets))

FD_KERNEL_TABLE(fd_inverse_kernels, FD_INVERSE_KERNELS);

#endif
