/* Distances between curves, as fd-dist(1) gives them. */
#ifndef FD_DIST_COMPARE_H
#define FD_DIST_COMPARE_H

#include "fdio.h"

/*
 * Writes each input row's distance to every row of `others`, which has the same value columns, or
 * of the input itself if that is NULL. A metric that learns does so from the one with more rows.
 */
int fd_compare_curves(fd_reader *input, fd_reader *others, const char *metric, const fd_sink *sink);

#endif
