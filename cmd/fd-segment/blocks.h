/* A stream summarised as a bounded number of blocks of rows. */
#ifndef FD_SEGMENT_BLOCKS_H
#define FD_SEGMENT_BLOCKS_H

#include "fd/stream/replay.h"

typedef struct {
    size_t count, width;
    size_t *firsts; /* each block's first row */
    double *scores; /* count x width: whitened means, whose covariance is below the identity */
    const double *variances; /* of the scores, before they were whitened */
} fd_blocks;

/* Wholly missing rows count for nothing. The width is 0 if no two blocks differ. */
int fd_blocks_of(fd_arena *arena, fd_replay *rows, const fd_columns *columns, fd_blocks *blocks);

#endif
