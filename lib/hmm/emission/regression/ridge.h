/* Ridge regression of several columns, with penalties that the data chooses. */
#ifndef FD_HMM_EMISSION_REGRESSION_RIDGE_H
#define FD_HMM_EMISSION_REGRESSION_RIDGE_H

#include "fd/num/base.h"

/* The sums are about the weighted means, and their rows are padded. */
typedef struct {
    size_t count, width;  /* of regressors and of columns */
    const double *gram;   /* count x count */
    const double *cross;  /* count x width */
    double *coefficients; /* out: count x width */
    double *shares;       /* out: of each regressor, how much of it the data determines */
} fd_ridge;

/* Doubles of scratch. */
size_t fd_ridge_work(size_t count, size_t width);
/* With a penalty on each regressor's squared coefficients. False if that leaves it singular. */
bool fd_solve_ridge(const fd_ridge *ridge, const double *penalties, double *work);
/* Sets the error for a regression that could not be solved, and returns -1. */
int fd_ridge_failure(void);
/*
 * One step of MacKay's iteration for the penalty that makes the data likeliest, with the
 * coefficients integrated out. `shares` and `squares` are sums over the regressors that have it,
 * the latter of coefficients squared over their columns' residual variances, averaged over the
 * columns. It is kept within reach of `scale`, a regressor's sum of squares.
 */
double fd_next_penalty(double shares, double squares, double scale);

#endif
