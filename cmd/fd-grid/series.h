/* Samples: a time and a row's values each. */
#ifndef FD_GRID_SERIES_H
#define FD_GRID_SERIES_H

#include "calendar.h"

/* What is needed to judge a repeated time, and to report it. */
typedef struct {
    uint64_t line : 48;
    int64_t zone : 16;
} fd_origin;

/* All zeros, but for the width, is empty. */
typedef struct {
    size_t width; /* values in each sample */
    size_t count, capacity;
    double *times, *values;
    fd_origin *origins;
} fd_series;

/* Makes room for so many more samples. */
int fd_series_reserve(fd_series *series, size_t more);
/* Puts `count` samples of another series before sample `at`, with `shift` added to their times. */
int fd_series_insert(fd_series *to, size_t at, const fd_series *from, size_t first, size_t count,
                     double shift);
void fd_series_drop(fd_series *series, size_t count); /* the first ones */
/* The first sample after the time or, if `inclusive`, at it. */
size_t fd_series_search(const fd_series *series, double time, bool inclusive);
void fd_series_free(fd_series *series);

#endif
