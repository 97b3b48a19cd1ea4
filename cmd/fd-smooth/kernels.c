#include "kernels.h"

FD_DEFINE_KERNEL_TABLE(fd_band_kernels, FD_BAND_KERNELS)
