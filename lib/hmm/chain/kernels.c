#include "hmm/chain/kernels.h"

FD_DEFINE_KERNEL_TABLE(fd_chain_kernels, FD_CHAIN_KERNELS)
