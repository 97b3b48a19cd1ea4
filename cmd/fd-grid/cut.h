/*
 * A shape sorts a table's rows into curves, each a series of samples. The rest is the same for
 * all: put the samples in order, merge repeats, lay them on the grid, write a row.
 */
#ifndef FD_GRID_CUT_H
#define FD_GRID_CUT_H

#include "clock.h"
#include "fd/stream/report.h"
#include "period.h"
#include "resample.h"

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
    fd_resampler resampler;
    fd_series curve;   /* the one that is being written */
    fd_report rows;    /* it has no labels until it is open */
    size_t seq_length; /* unless 0, number the sequences anew, and end each after so many rows */
    size_t sequences, in_sequence;
    uint64_t samples, averaged;
} fd_cutter;

/* Rows of the table's block that follow each other, and agree in all but their times and values. */
typedef struct {
    size_t first, count;
    bool begins; /* a sequence */
    int day, zone;
    double period;
    /* In a period, the position; in a long table, hours or numbers; otherwise fd_instant. */
    const double *times;
} fd_span;

/* Reads the table to its end, and gives `add` the rows that have a time, where rows have times. */
typedef int fd_span_adder(void *shape, const fd_span *span);
int fd_cut_read(fd_cutter *cutter, fd_span_adder *add, void *shape);

/* Begins the output, once the axis is known. Its labels: seq, these, --keep's and --calendar's. */
int fd_cut_open(fd_cutter *cutter, const char *const *names, size_t count);
bool fd_times_rise(const fd_cutter *cutter);
/* Orders cutter->curve and merges its repeats. `source` names the file in messages. */
int fd_merge_repeats(fd_cutter *cutter, const fd_block *source);
/*
 * Adds a row to the output, and returns room for its values. `labels` has room for those of
 * --calendar, which come from `day`; that is NaN where there is none.
 */
double *fd_cut_add_row(fd_cutter *cutter, fd_label *labels, double day, bool begins);
/* The same, with the values from cutter->curve. */
int fd_cut_write(fd_cutter *cutter, fd_label *labels, double day, bool begins);

/* The shapes. */

int fd_cut_wide(fd_cutter *cutter);
int fd_cut_groups(fd_cutter *cutter);  /* --long and --period: each row belongs to one curve */
int fd_cut_windows(fd_cutter *cutter); /* --window and --events: curves may overlap */

#endif
