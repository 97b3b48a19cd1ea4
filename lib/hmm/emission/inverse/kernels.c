#include "hmm/emission/inverse/kernels.h"

FD_DEFINE_KERNEL_TABLE(fd_inverse_kernels, FD_INVERSE_KERNELS)
