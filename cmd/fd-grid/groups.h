/*
 * --long and --period. groups.c collects rows into a batch of curves, and chain.c writes the batch
 * out in order. The whole input is one batch where the grid must be learnt; otherwise a file's
 * batches are a few megabytes, and a pipe's are one curve.
 */
#ifndef FD_GRID_GROUPS_H
#define FD_GRID_GROUPS_H

#include "batch.h"
#include "history.h"

#define FD_SUBJECTS_REMEDY                                                                         \
    "if an id names subjects, give that column to --seq, or for one chain give a large "           \
    "--seq-length"

typedef struct {
    bool found, backward; /* curves run past midnight; their rows come latest first */
    double morning;       /* the latest time of day at which one ends */
} fd_overnight;

/* What has been written. */
typedef struct {
    fd_label *labels;
    fd_history sequences;
    fd_buffer sequence, piece; /* the last curve's sequence, and its name after --split-gap */
    size_t pieces;
    double rank;             /* the last curve's */
    fd_series tail, head;    /* its last samples; the first of the next */
    double steps, day_steps; /* from one dated id to the next; those of exactly a day */
    double present, absent, longest_gap, gap_end;
} fd_chain_state;

typedef struct {
    fd_cutter *cutter;
    bool periodic;
    fd_period period; /* for dated ids, a day */
    fd_clock id_clock;
    bool dated;         /* every id so far is a date */
    bool has_sequences; /* an option or a column says what they are */
    bool counts_rows;
    fd_batch batch;
    size_t budget; /* in bytes, for the batch */
    size_t files;
    fd_group *current;
    fd_label *names; /* scratch, as is */
    fd_buffer text;
    fd_history ids, first_ids; /* whole, and the first of several */
    fd_buffer first_id;        /* the latest */
    fd_overnight overnight;
    fd_chain_state chain;
} fd_groups;

/* Writes the first `count` curves of the batch. One more may follow them, just begun. */
int fd_groups_write(fd_groups *groups, size_t count);
/* Ends the sequence that was last written with the empty periods of --ahead. */
int fd_groups_write_ahead(fd_groups *groups);
/* Marks the times of day that these curves have after midnight. */
int fd_groups_pass_midnight(fd_groups *groups, size_t count);
/* Fails with the curve's place in the input, and the remedy. */
int fd_groups_disorder(const fd_groups *groups, const fd_group *curve, const char *what,
                       fd_label name, const char *wrong);

#endif
