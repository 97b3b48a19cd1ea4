/* Groups to start from, for emissions that have principal component scores. */
#ifndef FD_HMM_FIT_PARTITION_H
#define FD_HMM_FIT_PARTITION_H

#include "hmm/emission/start.h"

/* Of each row of the sample. A wholly missing row has NaN. */
typedef struct {
    size_t count;
    const double *whitened;  /* rows x count */
    const double *tamed;     /* rows x (count + 1): the same on a sphere */
    const double *variances; /* that the scores had before they were whitened */
} fd_scores;

/* As fd_start_groups, on a view of the scores that varies with the start. */
int fd_partition(fd_start *start, const fd_scores *scores, int32_t *groups);

#endif
