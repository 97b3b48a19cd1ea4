#include "hmm/emission/gauss/kernels.h"

FD_DEFINE_KERNEL_TABLE(fd_gauss_kernels, FD_GAUSS_KERNELS)
