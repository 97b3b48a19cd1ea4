/* Where sequences begin, and what their `seq` is called. */
#ifndef FD_STREAM_SEQUENCE_H
#define FD_STREAM_SEQUENCE_H

#include "fd/stream/stream.h"

/* All zeros is the state before the first file. */
typedef struct {
    size_t length; /* of each sequence, or 0 */
    bool has_seq;  /* the present file has a column for it */
    bool first_had_seq;
    uint64_t files, file_number;
    uint64_t lowest_prefix, highest_prefix; /* that the first file's values already carry */
    uint64_t count, before_file, rows; /* sequences; those in earlier files; rows in the last */
    fd_buffer last;                    /* the last value, as the file has it */
    struct fd_recent *recent;
    /* Behind the last block. */
    fd_buffer names;
    uint8_t *begins;
    size_t capacity;
} fd_sequencer;

void fd_sequencer_next_file(fd_sequencer *self, bool has_seq, size_t length);
/*
 * Sets block->begins and the first of each row's `width` labels. On failure the block is cut short
 * before the row at fault.
 */
int fd_mark_sequences(fd_sequencer *self, fd_block *block, fd_label *labels, size_t width);
void fd_sequencer_free(fd_sequencer *self);

#endif
