/* A table that is being read, and its label columns. */
#ifndef FD_GRID_INPUT_H
#define FD_GRID_INPUT_H

#include "fd/stream/stream.h"

/* Some of a table's label columns. */
typedef struct {
    size_t count;
    size_t *column;
} fd_picks;

/* Where a table comes from, so that regular files can be read ahead. */
typedef struct {
    const char *const *paths;
    size_t count;
    fd_read_options options;
    fd_reader *reader;
    const fd_columns *columns;
} fd_input;

int fd_input_open(fd_input *table);
/* True if no part of the table is a pipe or a terminal. */
bool fd_input_is_stored(const fd_input *table);
/* names is a list with commas, or NULL for none. */
int fd_input_pick(const fd_input *table, fd_arena *arena, const char *names, fd_picks *picks);

static inline fd_label fd_cell(const fd_input *table, const fd_block *block, size_t row,
                               size_t column)
{
    return block->labels[row * table->columns->labels + column];
}

#endif
