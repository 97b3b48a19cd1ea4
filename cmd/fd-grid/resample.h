/* Lays samples on a grid: by the line between two neighbours, or by the cells of its points. */
#ifndef FD_GRID_RESAMPLE_H
#define FD_GRID_RESAMPLE_H

#include "axis.h"
#include "fd/curve/interpolate.h"
#include "options.h"
#include "series.h"

/* A cell's samples. Those before own_first, and from own_end on, lie on its edges. */
typedef struct {
    size_t first, own_first, own_end, end;
} fd_grid_cell;

/* How one component of one curve is resampled. */
typedef struct {
    const fd_axis *axis;
    fd_interpolation lines;
    fd_binning bin;  /* FD_BIN_IF_COARSE takes means, and draws lines through empty cells */
    bool leading;    /* cells begin at their points; otherwise they are centred on them */
    double from, to; /* samples outside these times belong to no cell */
    const fd_grid_cell *cells; /* optional, where all curves have the same points */
} fd_resampling;

void fd_find_grid_cells(const fd_resampling *how, fd_points points, fd_grid_cell *cells);

/* What the options say for samples whose median step is `spacing`. */
fd_resampling fd_resampling_of(const fd_grid_options *options, const fd_axis *axis, double spacing);
/* `work` has room for the axis's points. Adds the number that got a value to *placed. */
int fd_resample(const fd_resampling *how, fd_points points, const double *values, double *out,
                double *work, uint64_t *placed);

/* A curve with fewer steps than this is judged with the latest ones of its sequence. */
enum { FD_RECENT_STEPS = 16 };

typedef struct {
    size_t count;
    double steps[FD_RECENT_STEPS];
} fd_recent_steps;

/* For series, whose samples have times of their own. All zeros, but for the first part, is new. */
typedef struct {
    const fd_grid_options *options;
    const fd_axis *axis;
    double from, to; /* a curve's own times; samples outside them are its neighbours' */
    bool periodic;

    uint64_t placed;         /* points with a value, for --grid and --events */
    uint64_t outages;        /* components left with one */
    fd_recent_steps *recent; /* for each component */
    double *work;
    size_t work_capacity;
} fd_resampler;

/* Writes each component in turn. The times must rise. `begins` is true for a sequence's first. */
int fd_resample_series(fd_resampler *self, const fd_series *curve, bool begins, double *out);
void fd_resampler_free(fd_resampler *self);

#endif
