/* Reading one file in an encoding that stores its values as numbers. */
#ifndef FD_STREAM_STORED_STORED_H
#define FD_STREAM_STORED_STORED_H

#include "fd/stream/decoder.h"
#include "fd/stream/select.h"
#include "fd/stream/text/dialect.h"

typedef struct {
    const fd_decoder *decoder;
    void *state;
    fd_source *source;
    fd_columns columns; /* as stored; the heading has the labels and then the values */
    fd_dialect dialect;
    fd_block unread;
    uint64_t rows; /* so far */
} fd_stored;

int fd_stored_open(fd_stored *self, fd_arena *arena, const fd_decoder *decoder, fd_source *source,
                   const fd_read_options *options, fd_heading *heading);
/*
 * As a decoder's `read`, with the labels in rows->labels and those that the file lacks left unset.
 * On failure the block holds the rows before the one at fault.
 */
int fd_stored_read(fd_stored *self, fd_use use, const fd_selection *selection, fd_row_arrays *rows,
                   fd_block *block);
void fd_stored_close(fd_stored *self);

#endif
