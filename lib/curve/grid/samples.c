#include "curve/grid/samples.h"

#include "stream/stream.h"

static int make_room(fd_samples *samples, size_t more)
{
    size_t count = samples->count + more;
    return count <= samples->capacity
               ? 0
               : fd_reserve(&samples->bytes, &samples->capacity, count, fd_sample_size(samples));
}

fd_sample *fd_samples_add(fd_samples *samples, const fd_block *block, size_t row, size_t values)
{
    if (make_room(samples, 1))
        return NULL;
    fd_sample *sample = fd_sample_at(samples, samples->count++);
    *sample = (fd_sample){.line = fd_line_of(block, row), .zone = FD_NO_ZONE};
    for (size_t i = 0; i < values; i++)
        sample->values[i] = block->values[row * values + i];
    return sample;
}

int fd_samples_copy(fd_samples *to, const fd_samples *from, size_t first, size_t count)
{
    if (make_room(to, count))
        return -1;
    if (count)
        memcpy(fd_sample_at(to, to->count), fd_sample_at(from, first),
               count * fd_sample_size(from));
    to->count += count;
    return 0;
}
