/* B-splines with knots at a grid's points. */
#ifndef FD_SMOOTH_BSPLINE_H
#define FD_SMOOTH_BSPLINE_H

#include "fd/curve/layout.h"

/* Positions are counted in `unit`s, the mean spacing of the knots, from the first point. */
typedef struct {
    size_t band; /* the degree plus 1: how many B-splines are not zero at a point */
    size_t size; /* how many there are */
    size_t points;
    double unit;
    double *knots;     /* size + band, of which band - 1 lie beyond each end */
    double *positions; /* of the points */
    size_t *firsts;    /* for each point, the first of its B-splines */
} fd_bsplines;

/* Knots are left out where they crowd, and to stay within `most` intervals. */
int fd_bsplines_new(fd_arena *arena, const fd_component *curve, size_t band, size_t most,
                    fd_bsplines *splines);
/* points x band: a derivative of each point's B-splines. */
double *fd_bsplines_design(fd_arena *arena, const fd_bsplines *splines, size_t derivative);
/* The integrals of products of derivatives of order band / 2; (i, i - d) is at i * band + d. */
double *fd_bsplines_penalty(fd_arena *arena, const fd_bsplines *splines);

#endif
