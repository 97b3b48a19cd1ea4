/* Picks the kernels. Built without instruction-set flags, since it runs before the choice. */
#include "num/kernels.h"

#include "num/base.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define ADDRESS(isa, result, name, parameters) FD_KERNEL_NAME(isa, name),
#define DEFINE_SET(isa)                                                                            \
    FD_KERNELS(FD_DECLARE_KERNEL, isa)                                                             \
    static const fd_kernel_set isa##_set = {#isa, FD_KERNELS(ADDRESS, isa)}

DEFINE_SET(portable);
#ifdef FD_HAVE_AVX2
DEFINE_SET(avx2);
#endif
#ifdef FD_HAVE_AVX512
DEFINE_SET(avx512);
#endif

_Thread_local fd_lookahead fd_ahead;

static const fd_kernel_set *usable[3], *chosen;
static size_t usable_count;

static const char *requested(void)
{
    const char *name = getenv("FDHMM_ISA");
    return name && *name ? name : NULL;
}

static void choose_kernels(void)
{
    usable[usable_count++] = &portable_set;
#ifdef FD_HAVE_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        usable[usable_count++] = &avx2_set;
#endif
#ifdef FD_HAVE_AVX512
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
        usable[usable_count++] = &avx512_set;
#endif
    const char *name = requested();
    chosen = usable[usable_count - 1];
    for (size_t i = 0; name && i < usable_count; i++)
        if (strcmp(name, usable[i]->name) == 0)
            chosen = usable[i];
}

const fd_kernel_set *fd_kernels(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_kernels);
    return chosen;
}

int fd_check_kernels(void)
{
    const char *name = requested();
    if (!name || strcmp(name, fd_kernels()->name) == 0)
        return 0;
    fd_set_error(true, "FDHMM_ISA is \"%s\", but this build and processor have only:", name);
    for (size_t i = 0; i < usable_count; i++)
        fd_set_error(true, "%s %s", fd_error(), usable[i]->name);
    return -1;
}

void fd_look_ahead(const void *bytes, size_t size)
{
    const size_t cache_line = 64;
    size_t pace = size / (fd_ahead.steps + 1) + 1;
    fd_ahead =
        (fd_lookahead){(uintptr_t)bytes, (uintptr_t)bytes + size, FD_MIN(pace, cache_line), 0};
}
