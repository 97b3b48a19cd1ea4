/* Small tables that a command makes up itself, each one sequence of a stream. */
#ifndef FD_STREAM_TABLE_H
#define FD_STREAM_TABLE_H

#include "fd/stream/stream.h"

typedef struct {
    size_t rows, width;
    const double *values;
    const char *const *value_names;
    const char *label_names[2]; /* after seq; NULL where there are fewer */
    const char *const *labels[2];
} fd_table;

/* Sequence 1 opens the sink. Later ones must have the same columns. */
int fd_write_table(const fd_sink *sink, const fd_table *table, size_t sequence);

#endif
