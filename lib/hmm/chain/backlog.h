/* Rows that have been read and not yet answered. */
#ifndef FD_HMM_CHAIN_BACKLOG_H
#define FD_HMM_CHAIN_BACKLOG_H

#include "fd/stream/store.h"
#include "hmm/input.h"

enum { FD_NOTES = 4 };

/* Receives rows in their order, with an answer for each. */
typedef int fd_taker(void *context, const fd_observations *rows, const void *answers);

typedef struct {
    fd_observations rows;
    const double *scores;
} fd_waiting;

/*
 * Beside the rows run some arrays of notes, of which the first holds the answers. Notes can be
 * changed, and stay in memory. Rows and their scores cannot, and go to disk past the budget.
 */
typedef struct {
    fd_widths widths;
    size_t scores;               /* doubles a row */
    size_t note_sizes[FD_NOTES]; /* bytes a row */
    fd_budget *budget;           /* or NULL for no limit */
    size_t rows;
    fd_waiting front; /* what is left of the oldest block; it begins with the rows being taken */
    /* Private. */
    char *notes[FD_NOTES];
    size_t first, capacity; /* of the notes */
    fd_waiting borrowed;
    struct fd_held *current, *oldest, *newest;
    fd_buffer packed;
    fd_label *labels;
    size_t label_capacity;
    int descriptor;
    bool has_file;
    size_t on_disk, file_size;
} fd_backlog;

/* Rows wait with their labels, and only if `keeps_values` with their values and covariates. */
fd_backlog fd_backlog_new(const fd_widths *widths, bool keeps_values);
/* Makes room for the rows' notes. The rows and scores must last until fd_backlog_release. */
int fd_backlog_add(fd_backlog *backlog, const fd_observations *rows, const double *scores);
/* Hands over the oldest rows. Only those that are left of the last block are copied. */
int fd_backlog_release(fd_backlog *backlog, size_t rows, fd_taker *take, void *context);
void fd_backlog_free(fd_backlog *backlog);

/* Rows count from the oldest. Each array starts aligned for any vector. */
static inline void *fd_backlog_note(const fd_backlog *backlog, size_t which, size_t row)
{
    return backlog->notes[which] + (backlog->first + row) * backlog->note_sizes[which];
}

#endif
