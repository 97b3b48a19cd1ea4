/* Rows measured against a model's states, as fd-dist(1) gives them. */
#ifndef FD_DIST_MEASURE_H
#define FD_DIST_MEASURE_H

#include "fdhmm.h"

/* Writes dist:1..K, where the emission has distances, and logb:1..K. */
int fd_measure_states(const fd_model *model, const char *const *paths, size_t count,
                      const fd_read_options *reading, const fd_sink *sink);

#endif
