/* Filters that add a number to each row's labels. */
#ifndef FD_STREAM_ANNOTATE_H
#define FD_STREAM_ANNOTATE_H

#include "fd/stream/filter.h"

/*
 * As fd_filter, but `map` writes one more value after each row's mapping->width, which becomes the
 * label `name`. Later commands carry a label along, where they would model a value.
 */
int fd_filter_and_annotate(fd_reader *reader, fd_replay *replay, const fd_mapping *mapping,
                           const char *name, const fd_sink *sink);

#endif
