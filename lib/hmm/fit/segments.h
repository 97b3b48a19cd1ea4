/* Groups of rows that last: the best split into contiguous segments, which are then grouped. */
#ifndef FD_HMM_FIT_SEGMENTS_H
#define FD_HMM_FIT_SEGMENTS_H

#include "hmm/emission/start.h"

/* As fd_start_groups, from about start->segments segments. It knows no held rows and no order. */
int fd_segment_groups(const fd_start *start, const double *features, size_t width,
                      const double *weights, int32_t *groups);

#endif
