#include "samples.h"

int fd_samples_copy(fd_samples *to, const fd_samples *from, size_t first, size_t count)
{
    if (fd_samples_reserve(to, count))
        return -1;
    if (count)
        memcpy(fd_sample_at(to, to->count), fd_sample_at(from, first),
               count * fd_sample_size(from));
    to->count += count;
    return 0;
}
