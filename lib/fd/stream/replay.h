/* A whole stream, kept so that it can be read many times in little memory. */
#ifndef FD_STREAM_REPLAY_H
#define FD_STREAM_REPLAY_H

#include "fd/stream/stream.h"

typedef struct fd_replay fd_replay;

/* Reads to the end. Rows past `memory` bytes (0: a safe share) go to a temporary file. */
fd_replay *fd_replay_load(fd_reader *reader, size_t memory);
/* The same in steps: add any number of blocks, then seal it before reading. */
fd_replay *fd_replay_new(const fd_columns *columns, size_t memory);
int fd_replay_add(fd_replay *replay, const fd_block *block);
int fd_replay_seal(fd_replay *replay);
size_t fd_replay_rows(const fd_replay *replay);
/*
 * As fd_read, but after the end it starts again. Where the blocks are cut depends on the rows
 * alone, not on how they arrived.
 */
int fd_replay_read(fd_replay *replay, fd_block *block);
void fd_replay_free(fd_replay *replay);

/* Values that can be gone through many times: a replay's, or else `count` rows in memory. */
typedef struct {
    fd_replay *replay;
    const double *values;
    size_t count;
} fd_rows;

typedef int fd_row_visitor(void *context, const double *values, size_t rows);
int fd_visit_rows(const fd_rows *rows, fd_row_visitor *visit, void *context);

#endif
