/* Smoothing splines on one grid. */
#ifndef FD_SMOOTH_SPLINE_H
#define FD_SMOOTH_SPLINE_H

#include "fd/curve/layout.h"

enum { FD_MAX_DERIVATIVE = 4 };

typedef struct fd_spline fd_spline;

/* For the curve's grid. A negative lambda is chosen for each curve by cross-validation (GCV). */
const fd_spline *fd_spline_new(fd_arena *arena, const fd_component *curve, size_t derivative,
                               double lambda);
/* Doubles in a memo, where fd_spline_fit keeps what curves with the same gaps can share. */
size_t fd_spline_memo(const fd_spline *spline);
/* Does the memo, which may be all zeros or another spline's, suit these values? */
bool fd_spline_recalls(const fd_spline *spline, const double *memo, const double *values);
/* Prepares the memo for values with these gaps. */
void fd_spline_prepare(const fd_spline *spline, double *memo, const double *values);
/*
 * Replaces values, by rising position, with the spline or its derivative. Points far outside the
 * observed ones stay missing.
 */
int fd_spline_fit(const fd_spline *spline, double *memo, double *values);

#endif
