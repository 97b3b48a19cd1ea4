/* The t distribution, tabulated for the quantile kernel. */
#ifndef FD_HMM_FORECAST_TAIL_H
#define FD_HMM_FORECAST_TAIL_H

#include "hmm/forecast/kernels.h"

/* df may be infinite. */
void fd_tabulate_tail(double df, fd_tail_table *table);
double fd_student_quantile(double chance, double df);

#endif
