/*
 * --long and --period. groups.c collects rows into a batch of curves, and release.c writes the
 * batch out in order. The whole input is one batch where the grid must be learnt; otherwise a
 * file's batches are a few megabytes, and a pipe's are one curve.
 */
#ifndef FD_GRID_GROUPS_H
#define FD_GRID_GROUPS_H

#include "batch.h"
#include "cut.h"
#include "history.h"

typedef struct {
    bool found, backward; /* curves run past midnight; their rows come latest first */
    double morning;       /* the latest time of day at which one ends */
} fd_nights;

typedef struct {
    fd_cutter *cutter;
    bool periodic;
    fd_period period;
    bool dated; /* every id so far is a date */
    bool counts_rows;
    fd_batch batch;

    /* Collecting. */
    size_t budget, files;
    fd_held *current;
    fd_clock id_clock;
    fd_buffer key;
    fd_history ids;

    /* Writing. */
    fd_nights nights;
    fd_label *labels;
    fd_history sequences;
    fd_buffer sequence, piece; /* the last curve's sequence, and its name after --split-gap */
    size_t pieces;
    double rank;     /* the last curve's */
    fd_samples edge; /* its last sample */
    double present, absent, longest_gap, gap_end;
} fd_groups;

/* Writes the first `count` curves of the batch. One more may follow them, just begun. */
int fd_groups_release(fd_groups *groups, size_t count);
/* Adds 24 to the times of day that these curves have after midnight. */
int fd_groups_pass_midnight(fd_groups *groups, size_t count);
/* Fails with the curve's place in the input, and the remedy. */
int fd_groups_disorder(const fd_groups *groups, const fd_held *curve, const char *what,
                       fd_label name, const char *wrong);

#endif
