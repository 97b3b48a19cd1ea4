#include "fd/num/reservoir.h"

#include "fd/num/base.h"

#include <string.h>

int fd_reservoir_add(fd_reservoir *sample, const double *values, size_t rows)
{
    size_t width = sample->width, held = FD_MIN(sample->rows + rows, sample->most);
    if (fd_reserve(&sample->values, &sample->capacity, held * width, sizeof *values))
        return -1;
    if (sample->seen == 0)
        sample->random = fd_random_new(1, 0);
    for (size_t row = 0; row < rows; row++) {
        size_t place = sample->seen++;
        if (place >= sample->most)
            place = fd_random_below(&sample->random, sample->seen);
        if (place < sample->most)
            memcpy(sample->values + place * width, values + row * width, width * sizeof *values);
    }
    sample->rows = held;
    return 0;
}

void fd_reservoir_clear(fd_reservoir *sample)
{
    sample->rows = sample->seen = 0;
}
