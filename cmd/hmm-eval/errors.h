/* How far forecasts were from what happened. */
#ifndef FD_HMM_EVAL_ERRORS_H
#define FD_HMM_EVAL_ERRORS_H

#include "hmm/forecast/backtest.h"

/* Reads to the end, and appends the report that hmm-eval(1) describes. */
int fd_report_errors(fd_backtest *test, fd_buffer *out);

#endif
