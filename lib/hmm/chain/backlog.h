/* Rows that have been read and not yet answered. */
#ifndef FD_HMM_CHAIN_BACKLOG_H
#define FD_HMM_CHAIN_BACKLOG_H

#include "fd/stream/stream.h"

enum { FD_NOTES = 4 };

/* Receives rows in their order, with an answer for each. */
typedef int fd_taker(void *context, const fd_block *block, const void *answers);

/*
 * Beside the rows run some arrays of notes, of which the first holds the answers. Set `columns` and
 * `note_sizes` and leave the rest 0. Values are held only if columns.values is not 0.
 */
typedef struct {
    fd_columns columns;
    size_t note_sizes[FD_NOTES]; /* bytes a row */
    size_t rows;
    char *notes[FD_NOTES];
    size_t first, capacity; /* of the notes */
    struct fd_held *oldest, *newest;
    fd_block borrowed;
} fd_backlog;

/* Makes room for the block's notes. The block must last until fd_backlog_release. */
int fd_backlog_add(fd_backlog *backlog, const fd_block *block);
/* Hands over the oldest rows. Only those that are left of the last block are copied. */
int fd_backlog_release(fd_backlog *backlog, size_t rows, fd_taker *take, void *context);
void fd_backlog_free(fd_backlog *backlog);

/* Rows count from the oldest. Each array starts aligned for any vector. */
static inline void *fd_backlog_note(const fd_backlog *backlog, size_t which, size_t row)
{
    return backlog->notes[which] + (backlog->first + row) * backlog->note_sizes[which];
}

#endif
