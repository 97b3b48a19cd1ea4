/* The log or square root of each value plus its column's shift. */
#ifndef FD_HMM_EMISSION_REGRESSION_TRANSFORM_H
#define FD_HMM_EMISSION_REGRESSION_TRANSFORM_H

#include "hmm/emission/start.h"

typedef enum { FD_NO_TRANSFORM, FD_LOG, FD_SQRT } fd_transform_kind;

typedef struct {
    fd_transform_kind kind;
    size_t width;
    double *shifts; /* 0 unless the data had zeros */
    double *zeros;  /* what stands in for a zero that no shift has moved */
} fd_transform;

/* NULL is no transform. */
int fd_parse_transform(const char *name, fd_transform_kind *kind);
const char *fd_transform_name(fd_transform_kind kind);
int fd_learn_transform(fd_arena *arena, const fd_layout *layout, const fd_subsample *sample,
                       fd_transform *transform);
int fd_transform_keys(fd_keys *keys, fd_transform *transform);

/* Fails, setting bad_row, if the tile has a value that cannot be transformed. */
int fd_check_transform(const fd_transform *transform, const fd_columns *columns, fd_tile *tile);
/* out may be the row. A negative value becomes a missing one. */
void fd_transform_row(const fd_transform *transform, const double *row, double *out);
/* From a transformed row: the log of the transform's slope, summed over the observed values. */
double fd_log_jacobian(const fd_transform *transform, const double *transformed);
/* Never negative. */
double fd_untransform(const fd_transform *transform, size_t column, double x);
/* The mean of that where x has this mean and variance; for the log, x is taken to be normal. */
double fd_untransformed_mean(const fd_transform *transform, size_t column, double mean,
                             double variance);

#endif
