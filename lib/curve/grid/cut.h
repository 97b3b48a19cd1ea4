/*
 * The inside of fd_grid. A shape sorts a table's rows into curves, each a run of samples; the rest
 * is the same for all: put the samples in order, merge repeats, lay them on the grid, write a row.
 */
#ifndef FD_CURVE_CUT_H
#define FD_CURVE_CUT_H

#include "curve/grid.h"
#include "curve/grid/clock.h"
#include "stream/stream.h"

/* Samples. */

enum { FD_ZONE_CHANGING = FD_NO_ZONE + 1 }; /* none is given, but the hour may come twice */

typedef struct {
    double time;
    uint64_t line : 48;
    int64_t zone : 16;
    double values[];
} fd_sample;

/* All zeros, but for the width, is empty. */
typedef struct {
    size_t width; /* values in each */
    size_t count, capacity;
    char *bytes;
} fd_samples;

static inline size_t fd_sample_size(const fd_samples *samples)
{
    return sizeof(fd_sample) + samples->width * sizeof(double);
}

static inline fd_sample *fd_sample_at(const fd_samples *samples, size_t index)
{
    return (fd_sample *)(void *)(samples->bytes + index * fd_sample_size(samples));
}

/* Appends a row of a block, whose rows have `values` values; NULL where memory runs out. */
fd_sample *fd_samples_add(fd_samples *samples, const fd_block *block, size_t row, size_t values);
int fd_samples_copy(fd_samples *to, const fd_samples *from, size_t first, size_t count);

/* Grids. */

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

/* Lays one of the values of ordered samples on an axis. Returns how many points got a value. */
size_t fd_resample(const fd_samples *samples, size_t value, const fd_axis *axis,
                   const fd_bridging *bridging, double *out);

/* Output rows, gathered into blocks. */

typedef struct {
    const fd_sink *sink;
    fd_columns columns;
    size_t seq_length; /* unless 0, number the sequences anew, and end each after so many rows */
    size_t sequences, in_sequence;
    size_t count, capacity;
    double *values;
    uint8_t *begins;
    fd_label *labels;
    fd_buffer text;
} fd_outbox;

int fd_outbox_open(fd_outbox *rows, fd_arena *arena);
/* Copies the labels, and returns room for the row's values. */
double *fd_outbox_add(fd_outbox *rows, const fd_label *labels, bool begins);
int fd_outbox_flush(fd_outbox *rows);

/* The work in hand. */

typedef struct {
    const fd_grid_options *options;
    fd_arena arena;
    fd_input table;
    const char *subject; /* the column of --seq, where the shape reads it and not the reader */
    fd_picks keep;
    fd_clock clock;
    fd_axis axis; /* no points until it is known */
    fd_bridging bridging;
    fd_samples curve; /* the one that is being written */
    fd_outbox rows;
    uint64_t samples, placed, averaged;
} fd_cutter;

/* Begins the output, once the axis is known. Its labels are seq, these, and those of --keep. */
int fd_cut_open(fd_cutter *cutter, const char *const *names, size_t count);
/* Orders cutter->curve and merges its repeats. `source` names the file in messages. */
int fd_cut_settle(fd_cutter *cutter, const fd_block *source);
int fd_cut_write(fd_cutter *cutter, const fd_label *labels, bool begins);
/* Reads the table to its end, and gives `add` each row that has a time, where rows have times. */
typedef int fd_cut_adder(void *shape, const fd_block *block, size_t row, const fd_moment *moment);
int fd_cut_read(fd_cutter *cutter, fd_cut_adder *add, void *shape);

/* The shapes. */

int fd_cut_wide(fd_cutter *cutter);
int fd_cut_groups(fd_cutter *cutter);  /* --long and --period: each row belongs to one curve */
int fd_cut_windows(fd_cutter *cutter); /* --window and --events: curves may overlap */

#endif
