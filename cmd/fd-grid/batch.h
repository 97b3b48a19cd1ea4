/* Curves whose rows are being collected, in whatever order these come. */
#ifndef FD_GRID_BATCH_H
#define FD_GRID_BATCH_H

#include "cut.h"

typedef struct {
    size_t index;    /* in order of arrival, as are */
    size_t sequence; /* the sequences */
    double rank;     /* its period, or the date of its id, or NaN */
    size_t count, first_run, last_run;
    const char *file;
    /* In a long table. */
    int day;                       /* the earliest, from whose midnight its times count */
    size_t next_day, next_day_end; /* times of day from one of these samples to the other get 24 */
    double last_time;
    bool fell, past_midnight;
} fd_group;

/* All zeros, but for the first part, is empty. */
typedef struct {
    size_t names, labels; /* of each curve: those that name it; those and the kept ones */
    size_t width;         /* of each sample */
    bool spans_days;      /* times are hours of the span's day */

    size_t count;
    fd_group *curves;
    fd_dictionary sequences, keys; /* keys are those of the first curves, or of all */
    size_t *latest;                /* for each sequence, the curve with the highest period or id */
    struct fd_run *runs;           /* spans, or several that follow each other */
    struct fd_slot *slots;         /* curves x labels */
    double *values, *times;        /* a run that has the times of the one before shares them */
    fd_buffer text, key;
    size_t run_count, value_count, time_count;
    size_t curve_capacity, latest_capacity, run_capacity, slot_capacity, value_capacity,
        time_capacity;
} fd_batch;

/*
 * The curve with this period, or NaN, and these first labels, which are the sequence's cell and the
 * ids. It is made if there is none, and its count is then 0.
 */
fd_group *fd_batch_find(fd_batch *batch, fd_label sequence, double period, const fd_label *names);
/* As strcmp, but shorter ids come first, so that run9 precedes run10. */
int fd_batch_compare_ids(const fd_batch *batch, const fd_group *a, const fd_group *b);
/* Without times in the span, the samples are numbered. */
int fd_batch_add(fd_batch *batch, fd_group *curve, const fd_block *block, const fd_span *span);

/* Of the values that are offered for a label, the earliest stays. With none it is NA. */
bool fd_batch_wants(const fd_batch *batch, const fd_group *curve, size_t label, double time);
int fd_batch_offer(fd_batch *batch, const fd_group *curve, size_t label, double time,
                   fd_label text);
fd_label fd_batch_label(const fd_batch *batch, const fd_group *curve, size_t label);

/* The curve's samples in order of arrival: their times, and then their values if these are wanted.
 */
int fd_batch_times(const fd_batch *batch, const fd_group *curve, fd_series *out);
void fd_batch_values(const fd_batch *batch, const fd_group *curve, double *values);
void fd_batch_origins(const fd_batch *batch, const fd_group *curve, fd_series *out);
/* Do two curves surely have the same times? */
bool fd_batch_shares_times(const fd_batch *batch, const fd_group *a, const fd_group *b);
/* Does it surely have these times, in this order? */
bool fd_batch_has_times(const fd_batch *batch, const fd_group *curve, const double *times,
                        size_t count);
uint64_t fd_batch_line(const fd_batch *batch, const fd_group *curve); /* of its first row */

size_t fd_batch_bytes(const fd_batch *batch);
void fd_batch_clear(fd_batch *batch);
void fd_batch_free(fd_batch *batch);

#endif
