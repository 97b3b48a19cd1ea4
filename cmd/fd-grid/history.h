/* Keys that have gone by: the first 65,536 and as many of the latest, so that memory stays flat. */
#ifndef FD_GRID_HISTORY_H
#define FD_GRID_HISTORY_H

#include "fd/stream/label.h"

typedef struct {
    fd_dictionary first, older, newer;
} fd_history;

/* 1 if the key is new, 0 if it has gone by, -1 on failure. */
int fd_history_add(fd_history *history, fd_label key);
void fd_history_free(fd_history *history);

#endif
