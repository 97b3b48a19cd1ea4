/* Picks the instruction set. Built without flags for any, since it runs before the choice. */
#include "fd/num/isa.h"

#include "fd/num/base.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static bool usable[FD_ISAS] = {[FD_PORTABLE] = true};
static fd_isa chosen;

const char *fd_isa_name(fd_isa isa)
{
    static const char *const names[FD_ISAS] = {"portable", "avx2", "avx512"};
    return names[isa];
}

static const char *requested(void)
{
    const char *name = getenv("FDHMM_ISA");
    return name && *name ? name : NULL;
}

static void choose(void)
{
#ifdef FD_HAVE_AVX2
    usable[FD_AVX2] = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
#ifdef FD_HAVE_AVX512
    usable[FD_AVX512] = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
#endif
    const char *name = requested();
    for (fd_isa isa = FD_PORTABLE; isa < FD_ISAS; isa++) {
        if (!usable[isa])
            continue;
        chosen = isa;
        if (name && strcmp(name, fd_isa_name(isa)) == 0)
            return;
    }
}

fd_isa fd_chosen_isa(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return chosen;
}

int fd_check_kernels(void)
{
    const char *name = requested();
    if (!name || strcmp(name, fd_isa_name(fd_chosen_isa())) == 0)
        return 0;
    fd_set_error(true, "FDHMM_ISA is \"%s\", but this build and processor have only:", name);
    for (fd_isa isa = FD_PORTABLE; isa < FD_ISAS; isa++)
        if (usable[isa])
            fd_set_error(true, "%s %s", fd_error(), fd_isa_name(isa));
    return -1;
}
