/* What the rest of the library needs of streams, beyond fdio.h. */
#ifndef FD_STREAM_STREAM_H
#define FD_STREAM_STREAM_H

#include "fd/stream/label.h"

/* Limits on any stream. */
enum {
    FD_MAX_COLUMNS = 1 << 22,
    FD_MAX_LABEL = 1 << 20, /* bytes in a label or a column's name */
    FD_MAX_LINE = 1 << 26,  /* bytes in a row of text, or in a header */
};

/* The last line of text from a writer that failed. */
#define FD_ERROR_LINE "#fdhmm-error"

/* Columns. */

/* True for `[component:]number`; gives the length of the component's name and the number. */
bool fd_split_name(const char *name, size_t *component_size, double *position);
/* Is the item the column's name or its component's, in any letter case? */
bool fd_names_column(fd_label item, const char *name);
/* "prefix:1" .. "prefix:count". */
const char **fd_numbered_names(fd_arena *arena, const char *prefix, size_t count);
int fd_copy_columns(fd_arena *arena, const fd_columns *from, fd_columns *to);
/* Prefers the exact spelling, then takes any letter case. */
bool fd_find_name(const char *const *names, size_t count, const char *name, size_t *index);
/* For messages: the first few names and the last. Returns out. */
enum { FD_LIST_SIZE = 320 };
const char *fd_list_names(const char *const *names, size_t count, char out[FD_LIST_SIZE]);
/* The index of a label column, in any letter case; the error lists the labels that there are. */
int fd_find_label(const fd_columns *columns, const char *name, size_t *index);
/* Fails unless value is finite, or is the log of zero in a logb: column. */
int fd_check_finite(const char *name, double value);

/* Blocks. */

static inline uint64_t fd_line_of(const fd_block *block, size_t row)
{
    return block->lines ? block->lines[row] : block->first_line + row;
}

/* Puts "file:line: " before the thread's error, and returns -1. */
int fd_locate_error(const fd_block *block, size_t row);
#define fd_fail_at(block, row, ...) (fd_set_error(false, __VA_ARGS__), fd_locate_error(block, row))
/* Rows first .. first + rows of a block, sharing its memory. */
fd_block fd_block_slice(const fd_block *block, const fd_columns *columns, size_t first,
                        size_t rows);

/* The next row after `row` that begins a sequence, or else the number of rows. */
static inline size_t fd_next_begin(const fd_block *block, size_t row)
{
    const uint8_t *found = memchr(block->begins + row + 1, 1, block->rows - row - 1);
    return found ? (size_t)(found - block->begins) : block->rows;
}

/* Readers. */

bool fd_reader_used_fallback(const fd_reader *reader);
const fd_read_options *fd_reader_options(const fd_reader *reader);
/* Does a column of the first file name the sequences? */
bool fd_reader_has_seq(const fd_reader *reader);
/* The label from which `seq` is copied, or 0. */
size_t fd_reader_seq_label(const fd_reader *reader);
/* As fd_find_label, but a whole number counts the file's columns from 1, as it does for -c. */
int fd_reader_find_label(const fd_reader *reader, const char *name, size_t *index);
/* Could a later fd_read have to wait, as on a pipe? */
bool fd_reader_may_pause(const fd_reader *reader);
/*
 * What the caller does with binary values that are used in place. Unless they are to be checked,
 * the reader does not touch them, and the caller must notice infinities. Kept ones stay in memory.
 */
typedef enum { FD_CHECKED, FD_UNCHECKED, FD_KEPT } fd_use;
void fd_reader_set_use(fd_reader *reader, fd_use use);
/* Lets all pages of mapped files leave memory. They can still be read. */
void fd_reader_release(const fd_reader *reader);
/* Is this label a spelling of "missing", the reader's own included? reader may be NULL. */
bool fd_label_is_missing(const fd_reader *reader, fd_label label);
/* A label of the last block read as a number, in its file's dialect; NaN if missing. */
int fd_label_number(const fd_reader *reader, const fd_block *block, size_t row, size_t column,
                    double *value);

/* Files. */

int fd_write_all(int descriptor, const char *name, const void *bytes, size_t size);
/* For a process that is about to end: waits for the writes in progress, and blocks all others. */
void fd_stop_writing(void);
/* A descriptor for a new file in $TMPDIR that has no name, or -1. */
int fd_temporary_file(void);

#endif
