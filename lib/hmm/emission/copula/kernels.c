#include "hmm/emission/copula/kernels.h"

FD_DEFINE_KERNEL_TABLE(fd_copula_kernels, FD_COPULA_KERNELS)
