/* The best of several starts, for one number of states. select.c chooses that number. */
#ifndef FD_HMM_FIT_SEARCH_H
#define FD_HMM_FIT_SEARCH_H

#include "hmm/fit/excerpt.h"
#include "hmm/fit/fit.h"

typedef struct {
    fd_arena arena;
    fd_data *data;
    const fd_fit_options *options;
    const fd_emission *emission;
    fd_excerpt excerpt;
    fd_data *completed; /* the excerpt with its gaps guessed, or NULL */
    fd_model *blank;
    const void *form;
    bool sample_is_derived, data_is_derived;
} fd_search;

/* Close it even if this fails. */
int fd_search_open(fd_search *search, fd_data *data, const fd_fit_options *options);
/*
 * A fitted model that needs the search no longer, its states by falling occupancy unless they are
 * left-right; or, if `unfitted`, the starting values that led to it.
 */
fd_model *fd_search_states(fd_search *search, size_t states, bool unfitted, fd_outcome *outcome);
void fd_search_close(fd_search *search);

#endif
