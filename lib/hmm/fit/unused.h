/* Labels that hold numbers and play no part in a fit: the user may have meant them as values. */
#ifndef FD_HMM_FIT_UNUSED_H
#define FD_HMM_FIT_UNUSED_H

#include "hmm/fit/data.h"

typedef enum { FD_ALL_MISSING, FD_NUMERIC, FD_NOT_NUMERIC } fd_label_kind;

/* Updates each label's kind from the block just read, which is not yet in the data. */
void fd_judge_labels(const fd_data *data, const fd_block *block, fd_label_kind *kinds);
int fd_report_unused(fd_data *data, const fd_label_kind *kinds);

#endif
