/* One attempt at starting values: its method, its chain, and the emission's parameters. */
#ifndef FD_HMM_FIT_ATTEMPT_H
#define FD_HMM_FIT_ATTEMPT_H

#include "hmm/fit/search.h"

/* Sets the index and the segments of the fresh start with this number. */
void fd_choose_method(const fd_search *search, fd_start *start, size_t number);
fd_model *fd_make_start(const fd_search *search, fd_start *start);

#endif
