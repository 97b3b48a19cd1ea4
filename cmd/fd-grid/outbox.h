/* Output rows, gathered into blocks. */
#ifndef FD_GRID_OUTBOX_H
#define FD_GRID_OUTBOX_H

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
} fd_outbox;

int fd_outbox_open(fd_outbox *rows, fd_arena *arena);
/* Copies the labels, and returns room for the row's values. */
double *fd_outbox_add(fd_outbox *rows, const fd_label *labels, bool begins);
int fd_outbox_flush(fd_outbox *rows);

#endif
