/* Forecasts of consecutive rows that have not been observed. */
#ifndef FD_HMM_FORECAST_HORIZON_H
#define FD_HMM_FORECAST_HORIZON_H

#include "hmm/chain/chain.h"

/* For one thread. */
typedef struct fd_horizon fd_horizon;

/* It keeps the chain, and the chances at which quantiles are wanted. */
fd_horizon *fd_horizon_new(fd_arena *arena, const fd_chain *chain, const double *chances,
                           size_t levels);
/*
 * The numbers in a forecast: each reported state's chance, each column's mean, and a row of
 * quantiles for each level. A column of words has the number of its likeliest level for a mean.
 */
size_t fd_forecast_size(const fd_chain *chain, size_t levels);

/*
 * From the nodes' chances in the first row ahead; or, if `before`, in the row before that. A
 * regression's scales are multiplied by `widening`, which leaves its means as they are.
 */
void fd_horizon_begin(fd_horizon *self, const double *chances, bool before, double widening);
/*
 * Moves on to the next row, which has these covariates and earlier rows, and writes its forecast
 * unless `out` is NULL. Unless it `goes_on`, fd_horizon_begin must come next.
 */
void fd_horizon_step(fd_horizon *self, const double *given, const double *trans_given, bool goes_on,
                     double *out);
/*
 * The forecast of a row's missing values, from its observed ones and the chances of the model's
 * states given those. Observed values stay as they are. It does not disturb the rows ahead.
 */
int fd_horizon_fill(fd_horizon *self, const double *chances, const double *given, const double *row,
                    double *out);

/* Misuse if the model has no quantiles to give, or a chance is not between 0 and 1. */
int fd_check_quantiles(const fd_model *model, const double *chances, size_t levels);
/* Fails if lags have made any of these numbers grow past all bounds. */
int fd_check_forecast(const fd_model *model, const double *numbers, size_t count);

#endif
