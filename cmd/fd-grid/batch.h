/* Curves whose rows are being collected, in whatever order these come. */
#ifndef FD_GRID_BATCH_H
#define FD_GRID_BATCH_H

#include "fd/stream/label.h"
#include "samples.h"

typedef struct {
    size_t index;    /* in order of arrival, as are */
    size_t sequence; /* the sequences */
    double rank;     /* its place in time, or NaN */
    int day;         /* from whose midnight its times count */
    double last;     /* time */
    bool fell, past_midnight;
    size_t count, first_run, last_run;
    const char *file;
    uint64_t line; /* of its first row */
} fd_held;

/* All zeros, but for `labels` and the samples' width, is empty. */
typedef struct {
    size_t labels; /* of each curve */
    fd_dictionary keys, sequences;
    fd_held *curves; /* one for each key */
    fd_samples samples;
    struct fd_run *runs;   /* stretches of samples that belong to one curve */
    struct fd_slot *slots; /* curves x labels */
    fd_buffer text;
    size_t curve_capacity, run_count, run_capacity, slot_capacity;
} fd_batch;

/* The curve with this key, which is made if there is none. Its count is then 0. */
fd_held *fd_batch_curve(fd_batch *batch, fd_label key, fd_label sequence);
/* Gives the curve the next `count` samples that are added to the batch's. */
int fd_batch_assign(fd_batch *batch, fd_held *curve, size_t count);
/* Of the values that are offered for a label, the earliest stays. With none it is NA. */
bool fd_batch_wants(const fd_batch *batch, const fd_held *curve, size_t label, double time);
int fd_batch_offer(fd_batch *batch, const fd_held *curve, size_t label, double time, fd_label text);
fd_label fd_batch_label(const fd_batch *batch, const fd_held *curve, size_t label);

/* Appends the curve's samples, in order of arrival. */
int fd_batch_samples(const fd_batch *batch, const fd_held *curve, fd_samples *out);
/* Puts them back, changed. */
void fd_batch_replace(fd_batch *batch, const fd_held *curve, const fd_samples *from);
const fd_sample *fd_batch_earliest(const fd_batch *batch, const fd_held *curve);
/* Did its rows come latest first? */
bool fd_batch_ran_backward(const fd_batch *batch, const fd_held *curve);

size_t fd_batch_bytes(const fd_batch *batch);
void fd_batch_clear(fd_batch *batch);
void fd_batch_free(fd_batch *batch);

#endif
