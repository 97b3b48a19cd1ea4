/* From a stream of observations, or of `logb:` columns, to blocks of log emissions. */
#ifndef FD_HMM_CHAIN_EVIDENCE_H
#define FD_HMM_CHAIN_EVIDENCE_H

#include "hmm/input.h"

/* Log emissions, and distances unless NULL, of any number of rows: each rows x states. */
int fd_evaluate(const fd_model *model, const fd_block *block, double *logs, double *distances);

typedef struct {
    const char *labels;    /* the column that holds rows in named states */
    bool needs_columns;    /* `logb:` columns will not do */
    bool wants_distances;  /* where the emission has them */
    bool ignores_contexts; /* the chain is not used, so the `by` label need not be there */
} fd_evidence_options;

/* Lasts until the next read. */
typedef struct {
    fd_block block;           /* as it was read */
    const double *logs;       /* rows x states; -inf is impossible; never NaN or +inf */
    const double *distances;  /* rows x states, or NULL */
    const uint32_t *contexts; /* the transition matrix that leads into each row; NULL if all 0 */
} fd_evidence_block;

typedef struct fd_evidence fd_evidence;

fd_evidence *fd_evidence_open(const fd_model *model, const char *const *paths, size_t count,
                              const fd_read_options *reading, const fd_evidence_options *options);
fd_reader *fd_evidence_reader(const fd_evidence *evidence);
/* The input's labels, and the values of each block. */
const fd_columns *fd_evidence_columns(const fd_evidence *evidence);
const fd_model *fd_evidence_model(const fd_evidence *evidence);
int fd_evidence_read(fd_evidence *self, fd_evidence_block *out); /* as fd_read */
void fd_evidence_close(fd_evidence *self);

#endif
