/* Forecasts with their bands, drawn against what happened. */
#ifndef FD_HMM_PLOT_FORECAST_H
#define FD_HMM_PLOT_FORECAST_H

#include "hmm/forecast/backtest.h"

/* Reads to the end, and appends an SVG document of the last rows. title may be NULL. */
int fd_plot_forecast(fd_backtest *test, const char *title, fd_buffer *out);

#endif
