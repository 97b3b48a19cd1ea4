/* Filters that keep each row's labels and replace its values, whatever the other rows are. */
#ifndef FD_STREAM_FILTER_H
#define FD_STREAM_FILTER_H

#include "fd/stream/replay.h"

typedef struct {
    size_t width; /* values in a row of output */
    const char *const *names;
    /* Bytes of aligned scratch for each thread: zeros at first, then as the last call left them. */
    size_t work;
    int (*map)(const void *context, const fd_block *rows, double *out, void *work);
    const void *context;
} fd_mapping;

/* Maps the reader's rows on all threads, as they come; or from `replay`, unless that is NULL. */
int fd_filter(fd_reader *reader, fd_replay *replay, const fd_mapping *mapping, const fd_sink *sink);
/* The most rows that `map` is given at once, where the input has `width` values. */
size_t fd_filter_rows(const fd_mapping *mapping, size_t width);

#endif
