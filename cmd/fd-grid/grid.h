/* From tables of any shape to curves on one grid. fd-grid(1) explains the options. */
#ifndef FD_GRID_GRID_H
#define FD_GRID_GRID_H

#include "fd/num/base.h"

typedef enum { FD_REPEATS_REFUSE = -1, FD_REPEATS_MEAN, FD_REPEATS_SUM } fd_repeats;

typedef struct {
    /* The shape; none of these is a wide table. */
    bool is_long;
    const char *period, *events, *until;
    size_t window;

    const char *id, *time, *event_time, *keep; /* columns, with commas between them */
    const char *date_format;
    size_t step, split_gap;
    double before, after;
    int repeats; /* an fd_repeats */
    bool sort, calendar;

    const char *grid;
    size_t points;
    bool fill;
    size_t max_gap; /* SIZE_MAX is no limit */
} fd_grid_options;

int fd_grid(const char *const *paths, size_t count, const fd_read_options *reading,
            const fd_grid_options *options, const fd_sink *sink);

#endif
