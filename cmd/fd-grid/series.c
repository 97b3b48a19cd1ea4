#include "series.h"

#include <stdlib.h>
#include <string.h>

int fd_series_reserve(fd_series *series, size_t more)
{
    size_t count = series->count + more, times = series->capacity, values = series->capacity;
    if (count <= series->capacity)
        return 0;
    if (fd_reserve(&series->times, &times, count, sizeof(double)) ||
        fd_reserve(&series->values, &values, times, series->width * sizeof(double)))
        return -1;
    return fd_reserve(&series->origins, &series->capacity, count, sizeof(fd_origin));
}

static void move(fd_series *to, size_t at, const fd_series *from, size_t first, size_t count)
{
    size_t width = to->width;
    if (!count)
        return;
    memmove(to->times + at, from->times + first, count * sizeof(double));
    memmove(to->values + at * width, from->values + first * width, count * width * sizeof(double));
    memmove(to->origins + at, from->origins + first, count * sizeof(fd_origin));
}

int fd_series_insert(fd_series *to, size_t at, const fd_series *from, size_t first, size_t count,
                     double shift)
{
    if (fd_series_reserve(to, count))
        return -1;
    move(to, at + count, to, at, to->count - at);
    move(to, at, from, first, count);
    for (size_t i = at; i < at + count; i++)
        to->times[i] += shift;
    to->count += count;
    return 0;
}

void fd_series_drop(fd_series *series, size_t count)
{
    series->count -= count;
    move(series, 0, series, count, series->count);
}

size_t fd_series_search(const fd_series *series, double time, bool inclusive)
{
    size_t low = 0, high = series->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (inclusive ? series->times[middle] < time : series->times[middle] <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void fd_series_free(fd_series *series)
{
    free(series->times);
    free(series->values);
    free(series->origins);
}
