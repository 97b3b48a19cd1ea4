/* From a stream of observations, or of `logb:` columns, to blocks of evidence. */
#ifndef FD_HMM_CHAIN_EVIDENCE_H
#define FD_HMM_CHAIN_EVIDENCE_H

#include "hmm/chain/weigh.h"

typedef struct {
    const char *labels;   /* the column that holds rows in named states */
    bool needs_columns;   /* `logb:` columns will not do */
    bool wants_distances; /* where the emission has them */
    bool ignores_chain;   /* so the transitions' covariates need not be there */
} fd_evidence_options;

typedef struct fd_evidence fd_evidence;

fd_evidence *fd_evidence_open(const fd_model *model, const char *const *paths, size_t count,
                              const fd_read_options *reading, const fd_evidence_options *options);
fd_reader *fd_evidence_reader(const fd_evidence *evidence);
/* Are the values `logb:` columns? */
bool fd_evidence_is_given(const fd_evidence *evidence);
const fd_model *fd_evidence_model(const fd_evidence *evidence);
const fd_chain *fd_evidence_chain(const fd_evidence *evidence);
const fd_widths *fd_evidence_widths(const fd_evidence *evidence);
/* The input's labels, and the values of each block. */
const fd_columns *fd_evidence_columns(const fd_evidence *evidence);
/* As fd_read. The block has logs, and is not scaled. */
int fd_evidence_read(fd_evidence *self, fd_evidence_block *out);
void fd_evidence_close(fd_evidence *self);

#endif
