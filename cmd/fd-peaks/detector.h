/* Finds peaks in a signal that comes a sample at a time. fd-peaks(1) has the formulas. */
#ifndef FD_PEAKS_DETECTOR_H
#define FD_PEAKS_DETECTOR_H

#include "fd/num/base.h"

/* Fourth powers of differences, and their sums, stay finite below this. */
#define FD_MAX_SAMPLE 1e70

enum { FD_EITHER_SIGN, FD_POSITIVE, FD_NEGATIVE };

typedef struct {
    size_t width, apart; /* in samples */
    int sign;
    double threshold;
} fd_peak_options;

typedef struct {
    uint64_t sample;
    double height, interval;
} fd_peak;

typedef struct fd_detector fd_detector;

fd_detector *fd_detector_new(fd_arena *arena, const fd_peak_options *options);
/* Takes a sample, or NaN. True if an earlier sample is now known to be a peak. */
bool fd_detect(fd_detector *d, double sample, fd_peak *peak);
/* After the last sample: gives the remaining peaks one by one, then is ready for a new signal. */
bool fd_detector_drain(fd_detector *d, fd_peak *peak);

#endif
