/* Learning templates from rows of normalised curves. */
#ifndef FD_ALIGN_LEARN_H
#define FD_ALIGN_LEARN_H

#include "match.h"

/* Gives the matcher from 1 to `most` templates. */
int fd_learn_templates(fd_matcher *m, const double *values, size_t rows, size_t most);

#endif
