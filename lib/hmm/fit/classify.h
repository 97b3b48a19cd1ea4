/* Fits whose states are classes that labels name, and states that have several forms. */
#ifndef FD_HMM_FIT_CLASSIFY_H
#define FD_HMM_FIT_CLASSIFY_H

#include "hmm/fit/search.h"

/* As fd_search_states, for one number of states, but making use of labels and of substates. */
fd_model *fd_classify(fd_search *search, size_t states, bool unfitted, fd_outcome *outcome);

#endif
