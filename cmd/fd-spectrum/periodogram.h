/* Tapered periodograms of any length, in n log n. */
#ifndef FD_SPECTRUM_PERIODOGRAM_H
#define FD_SPECTRUM_PERIODOGRAM_H

#include "fd/num/base.h"

typedef struct fd_periodogram fd_periodogram;

fd_periodogram *fd_periodogram_new(fd_arena *arena, size_t points);
/* Doubles of scratch that fd_periodogram_of needs. */
size_t fd_periodogram_work(const fd_periodogram *plan);
/* power[k] is the one-sided density at k / points cycles a sample, for k up to points / 2. */
void fd_periodogram_of(const fd_periodogram *plan, const double *values, double *power,
                       double *work);

#endif
