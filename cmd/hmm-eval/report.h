/* The cells of a report, each after a tab. */
#ifndef FD_HMM_EVAL_REPORT_H
#define FD_HMM_EVAL_REPORT_H

#include "fd/num/base.h"

void fd_report_number(fd_buffer *out, double value);
/* Quoted as in a stream, where it would otherwise break the line apart. */
void fd_report_label(fd_buffer *out, fd_label label);

#endif
