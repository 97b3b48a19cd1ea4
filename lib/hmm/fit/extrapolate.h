/* Fewer passes to the same fixed point: an update from totals that are extrapolated. */
#ifndef FD_HMM_FIT_EXTRAPOLATE_H
#define FD_HMM_FIT_EXTRAPOLATE_H

#include "hmm/fit/fit.h"

enum { FD_SECANTS = 5 };

/* A change in the counts that went into an update, and the change in the totals that came out. */
typedef struct {
    double *in, *out;
} fd_secant;

/* What the last few iterations have shown. It begins as zeros. */
typedef struct {
    fd_arena arena;
    size_t size, counts;           /* the totals, and the chain's counts with which they end */
    size_t seen;                   /* iterations */
    fd_secant secants[FD_SECANTS]; /* the newest first; their `in` are orthonormal */
    size_t rank;                   /* how many of them are in use */
    fd_secant last;                /* the last iteration itself */
    double *next;                  /* the totals that go into the next update */
    double *step;                  /* by which the counts are then expected to move */
    double pace;                   /* the length of the last such step */
    size_t horizon;                /* the plain updates that one may stand for */
    int failures;                  /* of scoring steps, each of which halves the later ones */
    double *kept;                  /* the totals before a trial */
    fd_buffer saved;               /* the model before a trial */
} fd_history;

/*
 * `totals` are of the model's present parameters. If the iterations so far show where plain updates
 * lead, it tries to go there, in one update and one pass. Returns 1 if the model and the totals
 * have moved; 0 if they are as they were, and the caller must make a plain update.
 */
int fd_extrapolate(fd_history *self, fd_model *model, fd_pass *pass, fd_totals *totals,
                   const fd_fit_options *options);
/* The same for the emission's scoring step, if that promises more than the last update gained. */
int fd_try_scoring(fd_history *self, fd_model *model, fd_pass *pass, fd_totals *totals,
                   const fd_fit_options *options);
void fd_history_free(fd_history *self);

#endif
