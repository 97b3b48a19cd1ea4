/* Linear interpolation. */
#ifndef FD_CURVE_INTERPOLATE_H
#define FD_CURVE_INTERPOLATE_H

#include "fd/num/base.h"

typedef struct {
    size_t count;
    const double *at;      /* never falling */
    const size_t *columns; /* where each point's value stands, or NULL if they follow each other */
} fd_points;

/* All zeros joins neighbouring values only, and leaves the ends missing. */
typedef struct {
    double tolerance; /* a point this close to a value takes it unchanged */
    bool hold_ends;   /* points beyond the first or last value take it, if none is missing there */
    /* The longest line that may pass over missing values. INFINITY fills every gap and end. */
    double longest_over_missing;
    /* Unless 0, lines must be shorter, pass over fewer missing values, and give fewer points. */
    double too_long;
    size_t too_many_missing, too_many_points;
} fd_interpolation;

/*
 * Gives each point of `to` the value on the line between its neighbours in `from`, or NaN. Returns
 * how many got a value. `out` may be `values` if the points are the same.
 */
size_t fd_interpolate(fd_points from, const double *values, fd_points to, double *out,
                      const fd_interpolation *rules);

/* Halved, so that the difference of two finite values stays finite. */
static inline double fd_between(double left, double right, double share)
{
    return 2 * (left / 2 + share * (right / 2 - left / 2));
}

#endif
