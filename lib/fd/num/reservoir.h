/* A seeded uniform sample of rows that come one at a time. */
#ifndef FD_NUM_RESERVOIR_H
#define FD_NUM_RESERVOIR_H

#include "fd/num/random.h"

/* Set width and most, and the rest to zeros. Release with free(values). */
typedef struct {
    size_t width, most;
    size_t rows, seen; /* until more than `most` are seen, all are held in order */
    double *values;
    size_t capacity;
    fd_random random;
} fd_reservoir;

int fd_reservoir_add(fd_reservoir *sample, const double *values, size_t rows);
/* Empties it but keeps its memory. */
void fd_reservoir_clear(fd_reservoir *sample);

#endif
