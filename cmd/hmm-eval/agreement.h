/* How well one labelling of rows agrees with another, whatever each calls its classes. */
#ifndef FD_HMM_EVAL_AGREEMENT_H
#define FD_HMM_EVAL_AGREEMENT_H

#include "fd/stream/stream.h"

/* Reads to the end, and reports on the two label columns as hmm-eval(1) describes. state may be
 * NULL. */
int fd_report_agreement(fd_reader *reader, const char *state, const char *truth, fd_buffer *out);

#endif
