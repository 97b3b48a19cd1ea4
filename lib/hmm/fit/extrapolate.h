/* Fewer passes to the same fixed point: an update from totals that are extrapolated. */
#ifndef FD_HMM_FIT_EXTRAPOLATE_H
#define FD_HMM_FIT_EXTRAPOLATE_H

#include "hmm/fit/fit.h"

/* The totals of up to three plain iterations in a row, the oldest first. */
typedef struct {
    fd_arena arena;
    double *sums[3];
    double *spare; /* the true totals, during a trial */
    size_t count;
    double longest;  /* step that may be taken */
    int failures;    /* of scoring steps, each of which halves the later ones */
    fd_buffer saved; /* the model before a trial */
} fd_history;

/*
 * `totals` are of the model's present parameters. If those and the last two point further on, it
 * tries to go there, in one update and one pass. Returns 1 if the model and the totals have moved;
 * 0 if they are as they were, and the caller must make a plain update.
 */
int fd_extrapolate(fd_history *self, fd_model *model, fd_pass *pass, fd_totals *totals,
                   const fd_fit_options *options);
/* The same for the emission's scoring step, if that promises more than the last update gained. */
int fd_try_scoring(fd_history *self, fd_model *model, fd_pass *pass, fd_totals *totals,
                   const fd_fit_options *options);
void fd_history_free(fd_history *self);

#endif
