/* The assignment problem. */
#ifndef FD_HMM_EVAL_MATCHING_H
#define FD_HMM_EVAL_MATCHING_H

#include "fd/num/base.h"

/*
 * The assignment of rows to distinct columns with the largest total gain, for rows <= columns.
 * gains is rows x columns, and partners gets each row's column.
 */
int fd_best_matching(const double *gains, size_t rows, size_t columns, size_t *partners);

#endif
