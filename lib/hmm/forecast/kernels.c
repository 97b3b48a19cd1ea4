#include "hmm/forecast/kernels.h"

FD_DEFINE_KERNEL_TABLE(fd_forecast_kernels, FD_FORECAST_KERNELS)
