/* Each state's most typical rows. */
#ifndef HMM_DECODE_EXAMPLES_H
#define HMM_DECODE_EXAMPLES_H

#include "hmm/chain/evidence.h"

/* The sink gets the input's labels, `state` and `row`, for at most `count` rows of each state. */
int fd_find_examples(fd_evidence *evidence, size_t count, const fd_sink *sink);

#endif
