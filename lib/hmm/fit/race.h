/* The best of several starts on the sample, for one number of states. */
#ifndef FD_HMM_FIT_RACE_H
#define FD_HMM_FIT_RACE_H

#include "hmm/fit/search.h"

enum {
    FD_RACE_ITERATIONS = 96,
    FD_HORIZON = 12 /* iterations, for which a fit is expected to keep its latest pace at most */
};

/* A model on its way. */
typedef struct {
    fd_model *model;
    fd_outcome outcome;
    double trace[FD_RACE_ITERATIONS];
} fd_runner;

/* Up to `most` more iterations, which go into its own trace. */
int fd_advance(fd_runner *runner, fd_data *data, fd_fit_options options, size_t most);
/* What its last iteration changed in the log-likelihood. */
double fd_pace(const fd_outcome *outcome);
/*
 * `initial`, unless NULL, gets the starting values that led to the winner. Free the winner's model
 * even if this fails.
 */
int fd_race(fd_search *search, size_t states, fd_runner *winner, fd_model **initial);

/* Will this number of states mostly grow from the last race's winner? */
bool fd_has_few_starts(const fd_search *search, size_t states);

#endif
