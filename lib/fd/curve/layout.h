/* The geometry that value columns' names imply. */
#ifndef FD_CURVE_LAYOUT_H
#define FD_CURVE_LAYOUT_H

#include "fd/num/base.h"

/* A curve, or one plain vector entry. Its columns need be neither adjacent nor in order. */
typedef struct {
    const char *name;
    bool is_curve; /* false for plain entries, one-point components and `pc` scores */
    size_t points;
    const size_t *columns;   /* by rising position */
    const double *positions; /* rising */
} fd_component;

typedef struct {
    size_t width; /* value columns */
    size_t components;
    const fd_component *component;
    const double *weights; /* trapezoid rule, or 1 outside curves; padded with zeros */
} fd_layout;

int fd_layout_of(fd_arena *arena, const fd_columns *columns, fd_layout *layout);
/* The distance between a curve's points. Fails unless they are even, but for rounding. */
int fd_even_step(const fd_component *curve, double *step);
/*
 * Fills a row's gaps from its own curves: linearly inside, with the nearest value at the ends.
 * Where a component has no value at all, or is no curve, `otherwise` gives it.
 */
void fd_bridge_gaps(const fd_layout *layout, const double *otherwise, double *row);

#endif
