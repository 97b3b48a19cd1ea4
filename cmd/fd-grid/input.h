/* A table that is being read, and its label columns. */
#ifndef FD_GRID_INPUT_H
#define FD_GRID_INPUT_H

#include "fd/stream/stream.h"

/* Some of a table's label columns. */
typedef struct {
    size_t count;
    size_t *column;
} fd_picks;

/* A copy of several blocks as one. */
typedef struct {
    fd_buffer values, labels, begins, lines;
    fd_arena text;
} fd_joined_blocks;

typedef struct {
    const char *const *paths;
    size_t count;
    fd_read_options options;
    fd_reader *reader;
    const fd_columns *columns;
    fd_block block; /* the rows at hand */
    fd_joined_blocks joined;
} fd_input;

int fd_input_open(fd_input *table);
void fd_input_close(fd_input *table);
/* As fd_read, into table->block. */
int fd_input_read(fd_input *table);
/* The same, but the new rows are added to those at hand, which move. */
int fd_input_extend(fd_input *table);
/* Reverses the order of these rows of an extended block, which are whole sequences. */
void fd_input_reverse(fd_input *table, size_t first, size_t end);
/* True if no part of the table is a pipe or a terminal. */
bool fd_input_is_stored(const fd_input *table);
/* names is a list with commas, or NULL for none. */
int fd_input_pick(const fd_input *table, fd_arena *arena, const char *names, fd_picks *picks);

static inline fd_label fd_cell(const fd_input *table, size_t row, size_t column)
{
    return table->block.labels[row * table->columns->labels + column];
}

/* For every row's short cells, where a call of memcmp would take longer than all the rest. */
static inline bool fd_same_bytes(const char *a, const char *b, size_t size)
{
    if (size < 4)
        return !size || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
    if (size < 8)
        return !memcmp(a, b, 4) && !memcmp(a + size - 4, b + size - 4, 4);
    for (size_t at = 0; at + 8 < size; at += 8)
        if (memcmp(a + at, b + at, 8) != 0)
            return false;
    return !memcmp(a + size - 8, b + size - 8, 8);
}

#endif
