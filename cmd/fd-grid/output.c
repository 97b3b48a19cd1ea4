#include "output.h"

enum { BLOCK_CELLS = 1 << 16, BLOCK_TEXT = 1 << 20 };

int fd_grid_output_open(fd_grid_output *rows, fd_arena *arena)
{
    const fd_columns *columns = &rows->columns;
    rows->capacity = BLOCK_CELLS / (columns->labels + columns->values) + 1;
    rows->values = fd_doubles(arena, rows->capacity * columns->values);
    rows->labels = fd_take(arena, rows->capacity * columns->labels, sizeof(fd_label));
    rows->begins = fd_take(arena, rows->capacity, 1);
    return arena->failed ? -1 : rows->sink->open(rows->sink->context, columns);
}

double *fd_grid_output_add(fd_grid_output *rows, const fd_label *labels, bool begins)
{
    if ((rows->count == rows->capacity || rows->text.size > BLOCK_TEXT) &&
        fd_grid_output_flush(rows))
        return NULL;
    char number[FD_COUNT_SIZE];
    fd_label seq = labels[0];
    if (rows->seq_length) {
        begins |= rows->in_sequence == rows->seq_length;
        rows->sequences += begins;
        rows->in_sequence = begins ? 1 : rows->in_sequence + 1;
        seq = fd_label_of_count(rows->sequences, number);
    }
    for (size_t i = 0; i < rows->columns.labels; i++) {
        fd_label label = i ? labels[i] : seq;
        fd_append(&rows->text, label.bytes, label.size);
        rows->labels[rows->count * rows->columns.labels + i].size = label.size;
    }
    if (rows->text.failed)
        return NULL;
    rows->begins[rows->count] = begins;
    return rows->values + rows->count++ * rows->columns.values;
}

int fd_grid_output_flush(fd_grid_output *rows)
{
    if (!rows->count)
        return 0;
    const char *bytes = rows->text.bytes; /* only now has it stopped moving */
    for (size_t i = 0; i < rows->count * rows->columns.labels; i++) {
        rows->labels[i].bytes = bytes;
        bytes += rows->labels[i].size;
    }
    fd_block block = {.rows = rows->count,
                      .values = rows->values,
                      .labels = rows->labels,
                      .begins = rows->begins,
                      .file = "the output"};
    rows->count = rows->text.size = 0;
    return rows->sink->write(rows->sink->context, &block);
}
