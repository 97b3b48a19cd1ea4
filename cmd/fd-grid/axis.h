/* The points of a grid, and laying samples on them. */
#ifndef FD_GRID_AXIS_H
#define FD_GRID_AXIS_H

#include "samples.h"

enum { FD_MAX_POINTS = 1 << 22 };

typedef struct {
    size_t points;
    double *at;       /* rising */
    double tolerance; /* a time this close to a point is on it */
    bool resamples;   /* interpolate between neighbouring samples */
} fd_axis;

int fd_axis_even(fd_arena *arena, double from, double step, double points, fd_axis *axis);
/* `points` points from one end to the other, to resample on. */
int fd_axis_between(fd_arena *arena, double from, double to, size_t points, fd_axis *axis);
int fd_axis_parse(fd_arena *arena, const char *text, fd_axis *axis); /* FROM:STEP:TO */
/* The times that the samples of so many curves have; refused if these hardly share any. */
int fd_axis_learn(fd_arena *arena, const fd_samples *samples, size_t curves, fd_axis *axis);
/* Fills names with "component:position" for each point. */
int fd_axis_names(fd_arena *arena, const fd_axis *axis, const char *component, const char **names);

/* How gaps are bridged. */
typedef struct {
    bool fill;          /* missing values too, not only the space between samples */
    size_t max_gap;     /* in points of the axis, */
    bool counts_missed; /* or in missing samples */
} fd_bridging;

/* By the power of two of their length: the steps between samples, and the points put in them. */
enum { FD_OCTAVES = 128 };
typedef struct {
    uint64_t steps[FD_OCTAVES], bridged[FD_OCTAVES];
} fd_spacing;

/* How many points were resampled in steps several times as long as the median one. */
uint64_t fd_bridged_far(const fd_spacing *spacing);

/* Halved, so that the difference of two finite values stays finite. */
static inline double fd_between(double left, double right, double share)
{
    return 2 * (left / 2 + share * (right / 2 - left / 2));
}

/*
 * Lays one of the values of ordered samples on an axis, and adds to `spacing` unless that is NULL.
 * Returns how many points got a value.
 */
size_t fd_resample(const fd_samples *samples, size_t value, const fd_axis *axis,
                   const fd_bridging *bridging, fd_spacing *spacing, double *out);

#endif
