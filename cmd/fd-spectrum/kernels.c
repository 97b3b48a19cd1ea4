#include "kernels.h"

FD_DEFINE_KERNEL_TABLE(fd_signal_kernels, FD_SIGNAL_KERNELS)
