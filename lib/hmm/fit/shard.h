/* One iteration in two halves, so that the first can run on many machines. */
#ifndef FD_HMM_FIT_SHARD_H
#define FD_HMM_FIT_SHARD_H

#include "hmm/fit/fit.h"

/* Prints the data's totals under the model, with a fingerprint of each. */
int fd_shard_totals(const fd_model *model, fd_data *data, bool skip_last, fd_buffer *out);
/* Sums such files, none being standard input, and takes one step. */
int fd_merge_shards(fd_model *model, const char *const *paths, size_t count,
                    const fd_fit_options *options);

#endif
