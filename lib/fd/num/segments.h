/* Least-squares splits of rows into contiguous segments, and groups of segments that are alike. */
#ifndef FD_NUM_SEGMENTS_H
#define FD_NUM_SEGMENTS_H

#include "fd/num/base.h"

typedef struct {
    size_t rows, width;
    const double *features;   /* a missing value counts as its column's mean */
    const double *weights;    /* of the columns' squares, or NULL */
    size_t blocks;            /* even runs of rows, within which there is no cut */
    size_t shortest, longest; /* segments, in blocks */
} fd_split_problem;

typedef struct fd_splitter fd_splitter;

fd_splitter *fd_splitter_new(fd_arena *arena, const fd_split_problem *problem);
/*
 * The split into the fewest segments, not under `wanted`, that is the best for some penalty on each
 * segment. Returns their number, which is lower only where no further cut gains anything.
 */
size_t fd_split(fd_splitter *s, size_t wanted);
/* Joins the last split's segments. Gives each row its group, numbered from 0 as they first appear.
 */
int fd_join_segments(const fd_splitter *s, size_t wanted, int32_t *groups);

#endif
