/* How well each row fits, given the rows before it. */
#ifndef FD_HMM_CHAIN_SCORES_H
#define FD_HMM_CHAIN_SCORES_H

#include "hmm/chain/forward.h"

/* A row's scores, of which a caller asks for so many. There is a residual for each column. */
enum { FD_LOGP, FD_TAIL, FD_RMS, FD_WORST /* the column's index, or NaN */, FD_RESIDUALS };

/* The seed's stream for draws about observed rows: not one that hmm-sim uses. */
#define FD_INFERENCE_STREAM UINT64_MAX

typedef struct {
    size_t count;
    double *work; /* for each thread */
    size_t work_size;
} fd_scorer;

int fd_scorer_new(fd_arena *arena, const fd_model *model, size_t count, fd_scorer *scorer);
/* Begins the scores of row `i` of the filter's last tile. */
void fd_score_row(const fd_scorer *scorer, const fd_forward *filter, size_t i, fd_random *random,
                  double *scores);
/* Completes those of the block's first rows, which lie `stride` apart, on all threads. */
int fd_finish_scores(const fd_scorer *scorer, const fd_evidence_block *in, size_t rows,
                     double *scores, size_t stride);

#endif
