/* The centre and spread of values, some of which may be wild. */
#ifndef FD_NUM_ROBUST_H
#define FD_NUM_ROBUST_H

#include <stddef.h>

typedef struct {
    double median; /* NaN if there is no value */
    /*
     * The interquartile range over that of a standard normal. Where ties make it 0, the range of
     * the middle 3/4 serves in the same way, then of the middle 7/8... It is 0 only for a constant.
     */
    double scale;
    double step; /* the least gap between distinct values, if most values repeat; else 0 */
} fd_robust;

/* Passes over values that are not finite, and overwrites the array. */
fd_robust fd_robust_of(double *values, size_t count);
/* The same without the step, in linear time. */
fd_robust fd_median_and_scale(double *values, size_t count);
/* All three from a few hundred evenly spread entries of a column whose rows are `stride` apart. */
fd_robust fd_robust_column(const double *column, size_t rows, size_t stride);

#endif
