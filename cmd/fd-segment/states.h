/* Lasting states from an exact split into segments, as fd-segment(1) finds them. */
#ifndef FD_SEGMENT_STATES_H
#define FD_SEGMENT_STATES_H

#include "fd/num/base.h"

enum { FD_MAX_LASTING_STATES = 32 };

typedef struct {
    size_t fewest, most; /* states */
    double penalty;
    size_t memory;
} fd_segment_options;

int fd_segment(fd_reader *reader, const fd_segment_options *options, const fd_sink *sink);

#endif
