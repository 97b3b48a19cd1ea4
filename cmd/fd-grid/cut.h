/*
 * The inside of fd_grid. A shape sorts a table's rows into curves, each a run of samples; the rest
 * is the same for all: put the samples in order, merge repeats, lay them on the grid, write a row.
 */
#ifndef FD_GRID_CUT_H
#define FD_GRID_CUT_H

#include "axis.h"
#include "clock.h"
#include "grid.h"
#include "outbox.h"
#include "period.h"

typedef struct {
    const fd_grid_options *options;
    fd_arena arena;
    fd_input table;
    const char *subject;     /* the column of --seq, where the shape reads it and not the reader */
    fd_picks naming;         /* for groups: the column of the sequence, then those of --id */
    const fd_period *period; /* for --period */
    fd_picks keep;
    fd_clock clock;
    fd_axis axis; /* no points until it is known */
    fd_bridging bridging;
    fd_spacing spacing;
    fd_samples curve; /* the one that is being written */
    fd_outbox rows;
    uint64_t samples, placed, averaged;
} fd_cutter;

/* Begins the output, once the axis is known. Its labels are seq, these, and those of --keep. */
int fd_cut_open(fd_cutter *cutter, const char *const *names, size_t count);
/* Orders cutter->curve and merges its repeats. `source` names the file in messages. */
int fd_cut_settle(fd_cutter *cutter, const fd_block *source);
/* `labels` has room for those of --calendar, which come from `day`; that is NaN where there is
 * none. */
int fd_cut_write(fd_cutter *cutter, fd_label *labels, double day, bool begins);

/* When a row was, and where that falls if the series is cut into periods. */
typedef struct {
    fd_moment moment;
    double period, position;
} fd_place;

/*
 * Reads the table to its end, and gives `add` the rows that have a time, where rows have times.
 * Those of one call follow each other, and have the same sequence, names and period.
 */
typedef int fd_cut_adder(void *shape, const fd_block *block, size_t first, size_t count,
                         const fd_place *places);
int fd_cut_read(fd_cutter *cutter, fd_cut_adder *add, void *shape);

/* The shapes. */

int fd_cut_wide(fd_cutter *cutter);
int fd_cut_groups(fd_cutter *cutter);  /* --long and --period: each row belongs to one curve */
int fd_cut_windows(fd_cutter *cutter); /* --window and --events: curves may overlap */

#endif
