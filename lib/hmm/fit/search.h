/* The best of several starts, for one number of states. select.c chooses that number. */
#ifndef FD_HMM_FIT_SEARCH_H
#define FD_HMM_FIT_SEARCH_H

#include "hmm/fit/excerpt.h"
#include "hmm/fit/fit.h"

typedef struct fd_search {
    fd_arena arena;
    fd_data *data;
    const fd_fit_options *options;
    const fd_emission *emission;
    fd_excerpt excerpt;
    fd_data *completed; /* the excerpt with its gaps guessed, or NULL */
    fd_model *blank;
    const void *form;
    bool sample_is_derived;
    int32_t *parent; /* each sample row's state in the last fit, by falling occupancy; or NULL */
    size_t parent_states;
    struct fd_search *wider;             /* whose sample also has the worst-fitted rows; or NULL */
    const struct fd_search *derived_for; /* this one or that, whose form the data is derived in */
} fd_search;

/* Close it even if this fails. */
int fd_search_open(fd_search *search, fd_data *data, const fd_fit_options *options);
/*
 * A fitted model that needs the search no longer, its states by falling occupancy unless they are
 * left-right; or, if `unfitted`, the starting values that led to it.
 */
fd_model *fd_search_states(fd_search *search, size_t states, bool unfitted, fd_outcome *outcome);
void fd_search_close(fd_search *search);

/* The same in steps. A draft needs the search, and its model must be freed even after a failure. */
typedef struct {
    fd_model *model;
    fd_outcome outcome;
    const fd_search *owner;
    double sample_aic; /* on the owner's sample */
} fd_draft;

int fd_search_begin(fd_search *search, size_t states, fd_draft *draft);
/* Up to `most` more iterations on all the data; at least one call is needed. */
int fd_search_iterate(fd_search *search, fd_draft *draft, size_t most);
fd_model *fd_search_end(const fd_search *search, const fd_draft *draft, fd_outcome *outcome);

#endif
