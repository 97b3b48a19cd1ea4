/* Forecasts, as hmm-predict writes them, beside the rows that they were for. */
#ifndef FD_HMM_FORECAST_BACKTEST_H
#define FD_HMM_FORECAST_BACKTEST_H

#include "fd/curve/layout.h"
#include "fd/stream/stream.h"

/* The column for a band's edge or a quantile: load:0 and lower make load_lower:0. */
const char *fd_edge_name(fd_arena *arena, const char *name, const char *edge);

typedef struct fd_backtest fd_backtest;

/* One row. Each array has a value for each of the layout's columns, or NaN. */
typedef struct {
    const fd_label *labels; /* those of the forecast */
    const double *forecast, *lower, *upper;
    const double *actual;
    const double *last; /* the latest actual value that the forecast could have seen */
} fd_backtest_row;

/*
 * Holds the rows of the file `actual` in memory. Of the options, `columns` is for the forecasts and
 * the rest are for that file.
 */
fd_backtest *fd_backtest_open(const char *const *forecasts, size_t count, const char *actual,
                              const fd_read_options *options);
const fd_columns *fd_backtest_labels(const fd_backtest *test);
const fd_layout *fd_backtest_layout(const fd_backtest *test);
/* As fd_read. A forecast that has no row of its own in the file comes with NULL for `actual`. */
int fd_backtest_next(fd_backtest *t, fd_backtest_row *result);
void fd_backtest_close(fd_backtest *test);

#endif
