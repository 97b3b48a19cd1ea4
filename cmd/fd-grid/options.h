/* fd-grid(1) explains the options. */
#ifndef FD_GRID_OPTIONS_H
#define FD_GRID_OPTIONS_H

#include "fd/num/base.h"

typedef enum { FD_REPEATS_REFUSE = -1, FD_REPEATS_MEAN, FD_REPEATS_SUM } fd_repeats;
typedef enum { FD_BIN_IF_COARSE = -1, FD_BIN_MEAN, FD_BIN_SUM, FD_BIN_PICK } fd_binning;

typedef struct {
    /* The shape; none of these is a wide table. */
    bool is_long;
    const char *period, *events;
    size_t window;

    const char *id, *time, *event_time, *keep; /* columns, with commas between them */
    const char *date_format, *until;
    size_t step, split_gap, ahead;
    double before, after;
    int repeats; /* an fd_repeats */
    bool sort, calendar;

    const char *grid;
    size_t points;
    int bin; /* an fd_binning */
    bool fill;
    size_t max_gap; /* SIZE_MAX unless it is given */
} fd_grid_options;

#endif
