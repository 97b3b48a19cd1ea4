#include "fd/num/kernels.h"

#include "fd/num/base.h"

FD_DEFINE_KERNEL_TABLE(fd_kernels, FD_KERNELS)

_Thread_local fd_lookahead fd_ahead;

void fd_look_ahead(const void *bytes, size_t size)
{
    const size_t cache_line = 64;
    size_t pace = size / (fd_ahead.steps + 1) + 1;
    fd_ahead =
        (fd_lookahead){(uintptr_t)bytes, (uintptr_t)bytes + size, FD_MIN(pace, cache_line), 0};
}
