/* Where sequences begin, and what their `seq` is called. */
#ifndef FD_STREAM_SEQUENCE_H
#define FD_STREAM_SEQUENCE_H

#include "fd/stream/stream.h"

/* All zeros is the state before the first file. */
typedef struct {
    size_t length; /* of each sequence, or 0 */
    bool has_seq;  /* the present file has a column for it */
    bool first_had_seq;
    bool unasked; /* that column was found by its name, in a table that no filter wrote */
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

void fd_sequencer_next_file(fd_sequencer *self, bool has_seq, bool unasked, size_t length);
/*
 * Sets block->begins and the first of each row's `width` labels. On failure the block is cut short
 * before the row at fault.
 */
int fd_mark_sequences(fd_sequencer *self, fd_block *block, fd_label *labels, size_t width);
void fd_sequencer_free(fd_sequencer *self);

/* What one file's dates have shown of its order. All zeros is the state before its first row. */
enum { FD_DATE_ORDERS = 3 };

typedef struct {
    bool settled, is_year; /* settled: it is not newest first */
    size_t column, falls;
    double last[FD_DATE_ORDERS];
    bool ruled_out[FD_DATE_ORDERS];
} fd_date_order;

/* Refuses dates that keep falling within sequences. On failure the block is cut short. */
int fd_check_order(fd_date_order *self, const fd_columns *columns, fd_block *block);
/* The same, at the end of the file. */
int fd_refuse_backwards(const fd_date_order *self, const fd_columns *columns);

#endif
