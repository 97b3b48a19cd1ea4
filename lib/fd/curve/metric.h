/* A metric is a linear map, after which the distance is a weighted sum of squares. */
#ifndef FD_CURVE_METRIC_H
#define FD_CURVE_METRIC_H

#include "fd/curve/pca.h"
#include "fd/stream/keys.h"

typedef struct {
    const char *name;      /* as --metric spells it */
    size_t width;          /* after the map */
    const double *weights; /* after the map */
    bool is_identity;
    const struct fd_metric_map *map;
} fd_metric;

/* Misuse unless this names a metric. learns, unless NULL, gets whether that needs rows. */
int fd_check_metric(const char *name, bool *learns);
/* name may be NULL for l2. The rows are needed only by metrics that learn from data. */
int fd_metric_new(fd_arena *arena, const char *name, const fd_layout *layout, const fd_rows *rows,
                  fd_metric *metric);
/* Reads or writes the `metric` key, and whatever the metric learnt. */
int fd_metric_keys(fd_keys *keys, const fd_layout *layout, fd_metric *metric);
/* Doubles of aligned scratch that fd_metric_map needs. */
size_t fd_metric_work(const fd_metric *metric);
/* out is rows x metric->width. A wholly missing row stays so. */
void fd_metric_map(const fd_metric *metric, const double *values, size_t rows, double *out,
                   double *work);

#endif
