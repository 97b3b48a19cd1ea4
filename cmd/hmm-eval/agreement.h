/* Pairs decoded states with true classes, and reports how well they agree. */
#ifndef FD_HMM_EVAL_AGREEMENT_H
#define FD_HMM_EVAL_AGREEMENT_H

#include "fd/stream/stream.h"

/* Does a state that spells a class stand for it? By default, unless the states are numbered. */
typedef enum { FD_MATCH_NAME, FD_MATCH_BEST, FD_MATCH_DEFAULT } fd_match;

typedef struct {
    const char *state, *truth; /* the columns; state may be NULL */
    int match;                 /* an fd_match */
    bool many;                 /* several states may share a class */
} fd_agreement_options;

/* Reads to the end, and appends the report that hmm-eval(1) describes. */
int fd_report_agreement(fd_reader *reader, const fd_agreement_options *options, fd_buffer *out);

#endif
