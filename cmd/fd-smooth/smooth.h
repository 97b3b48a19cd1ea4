/* Smoothing, differentiating and normalising each curve of a stream, as fd-smooth(1) does. */
#ifndef FD_SMOOTH_SMOOTH_H
#define FD_SMOOTH_SMOOTH_H

#include "spline.h"

/* The steps, in the order in which they are taken. */
typedef struct {
    bool log;
    double lambda; /* negative to choose it for each curve */
    size_t derivative;
    bool center, scale;
} fd_smooth_options;

int fd_smooth_curves(fd_reader *reader, const fd_smooth_options *options, const fd_sink *sink);

#endif
