/* Runs of samples: a time and a row's values. */
#ifndef FD_GRID_SAMPLES_H
#define FD_GRID_SAMPLES_H

#include "calendar.h"
#include "fd/stream/stream.h"

enum { FD_ZONE_CHANGING = FD_NO_ZONE + 1 }; /* none is given, but the hour may come twice */

typedef struct {
    double time;
    uint64_t line : 48;
    int64_t zone : 16;
    double values[];
} fd_sample;

/* All zeros, but for the width, is empty. */
typedef struct {
    size_t width; /* values in each */
    size_t count, capacity;
    char *bytes;
} fd_samples;

static inline size_t fd_sample_size(const fd_samples *samples)
{
    return sizeof(fd_sample) + samples->width * sizeof(double);
}

static inline fd_sample *fd_sample_at(const fd_samples *samples, size_t index)
{
    return (fd_sample *)(void *)(samples->bytes + index * fd_sample_size(samples));
}

static inline int fd_samples_reserve(fd_samples *samples, size_t more)
{
    size_t count = samples->count + more;
    return count <= samples->capacity
               ? 0
               : fd_reserve(&samples->bytes, &samples->capacity, count, fd_sample_size(samples));
}

/* Appends a row of a block, whose rows have `values` values; NULL where memory runs out. */
static inline fd_sample *fd_samples_add(fd_samples *samples, const fd_block *block, size_t row,
                                        size_t values, double time, int zone)
{
    if (fd_samples_reserve(samples, 1))
        return NULL;
    fd_sample *sample = fd_sample_at(samples, samples->count++);
    *sample = (fd_sample){time, fd_line_of(block, row), zone};
    for (size_t i = 0; i < values; i++)
        sample->values[i] = block->values[row * values + i];
    return sample;
}

int fd_samples_copy(fd_samples *to, const fd_samples *from, size_t first, size_t count);

#endif
