/* The means that forecasts give, where they are not the fitted locations. */
#ifndef FD_HMM_FORECAST_MEANS_H
#define FD_HMM_FORECAST_MEANS_H

#include "hmm/model.h"

/* After a fit to this data. It does nothing unless the emission is a t or has a transform. */
int fd_measure_means(fd_model *model, fd_data *data, const fd_fit_options *options);

/* The same in two halves, for shards: sums of residuals add, and the means are made of them. */
size_t fd_residual_sums_size(const fd_model *model);
int fd_add_residuals(const fd_model *model, fd_data *data, const fd_fit_options *options,
                     double *sums);
int fd_keep_means(fd_model *model, double *sums);

#endif
