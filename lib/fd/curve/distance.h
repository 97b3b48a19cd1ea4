/* Weighted squared distances from many rows to a few targets: the one distance kernel. */
#ifndef FD_CURVE_DISTANCE_H
#define FD_CURVE_DISTANCE_H

#include "fd/num/base.h"

typedef struct fd_targets fd_targets;

/* weights may be NULL for all ones. */
fd_targets *fd_targets_new(fd_arena *arena, size_t count, size_t width, const double *weights);
/* Optional, before fd_targets_set: a usual squared distance, which may spare centring. */
void fd_targets_expect(fd_targets *targets, double usual);
/* points is count x width, and may have gaps. It is copied. */
void fd_targets_set(fd_targets *targets, const double *points);
/* Doubles of aligned scratch that fd_distances needs. */
size_t fd_distances_work(const fd_targets *targets);
/*
 * squares is rows x fd_padded(count). With gaps, the sum over the points that both sides have is
 * scaled by total weight / their weight; with no such point it is NaN.
 */
void fd_distances(const fd_targets *targets, const double *values, size_t rows, double *squares,
                  double *work);
/* The same, and each row's least. True if any row has a gap. */
bool fd_nearest(const fd_targets *targets, const double *values, size_t rows, double *squares,
                double *least, double *work);
/* The same to the bit, but quicker, given the rows' norms; those depend on the weights alone. */
bool fd_nearest_by_norms(const fd_targets *targets, const double *values, const double *norms,
                         size_t rows, double *squares, double *least, double *work);
void fd_row_norms(const fd_targets *targets, const double *values, size_t rows, double *norms);

#endif
