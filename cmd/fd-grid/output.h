/* Curves, gathered into blocks so that all threads can write them. */
#ifndef FD_GRID_OUTPUT_H
#define FD_GRID_OUTPUT_H

#include "fd/stream/stream.h"

typedef struct {
    const fd_sink *sink;
    fd_columns columns;
    size_t seq_length; /* unless 0, number the sequences anew, and end each after so many rows */
    size_t sequences, in_sequence;
    size_t count, capacity;
    double *values;
    uint8_t *begins;
    fd_label *labels;
    fd_buffer text;
} fd_grid_output;

int fd_grid_output_open(fd_grid_output *rows, fd_arena *arena);
/* Copies the labels, and returns room for the row's values. */
double *fd_grid_output_add(fd_grid_output *rows, const fd_label *labels, bool begins);
int fd_grid_output_flush(fd_grid_output *rows);

#endif
