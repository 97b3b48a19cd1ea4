/* The points of a grid. */
#ifndef FD_GRID_AXIS_H
#define FD_GRID_AXIS_H

#include "fd/num/base.h"

enum { FD_MAX_POINTS = 1 << 22 };

typedef struct {
    size_t points;
    double *at;       /* rising */
    double step;      /* where the points are even */
    double tolerance; /* a time this close to a point is on it */
    bool resamples;   /* the points are the user's, and not the samples' own */
} fd_axis;

int fd_axis_even(fd_arena *arena, double from, double step, double points, fd_axis *axis);
/* `points` points from one end to the other, to resample on. */
int fd_axis_between(fd_arena *arena, double from, double to, size_t points, fd_axis *axis);
int fd_axis_parse(fd_arena *arena, const char *text, fd_axis *axis); /* FROM:STEP:TO */
/* Fills names with "component:position" for each point. */
int fd_axis_names(fd_arena *arena, const fd_axis *axis, const char *component, const char **names);

/* The different times that curves have. All zeros is empty; release with free(times). */
typedef struct {
    double *times;
    size_t count, sorted, capacity;
    size_t curves, samples; /* for the caller to count */
} fd_time_set;

int fd_time_set_add(fd_time_set *set, const double *times, size_t count);
/* Makes them an axis, unless the curves share hardly any. */
int fd_axis_learn(fd_arena *arena, fd_time_set *set, fd_axis *axis);

#endif
