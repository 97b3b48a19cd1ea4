/* One stretch of the data, from its rows to its totals while they sit in cache. */
#ifndef FD_HMM_FIT_STRETCH_H
#define FD_HMM_FIT_STRETCH_H

#include "hmm/chain/sweep.h"
#include "hmm/fit/pass.h"

/* Whole sequences, or a part of one. */
typedef struct {
    size_t first, rows;
    fd_cut *before, *after; /* NULL where a sequence begins or ends */
    double loglik, entropy;
    bool needs_exact_cuts;
} fd_stretch;

/* What every stretch of a pass reads. */
typedef struct {
    fd_data *data;
    const fd_model *model;
    fd_chain chain;
    fd_sizes sizes;
    size_t most_rows; /* in a stretch */
    size_t margin;    /* rows that a guess at a cut looks at; 0 if cuts are exact */
    uint32_t *held;   /* for each code of the labels, as in fd_placed_tile; or NULL */
    fd_pass_options options;
} fd_job;

/* One thread's memory. */
typedef struct fd_workspace fd_workspace;

fd_workspace *fd_workspace_new(const fd_job *job);
void fd_workspace_free(fd_workspace *space);

/* Guesses the messages at the stretch's cuts from the margin beyond each. */
void fd_stretch_guess(fd_workspace *w, fd_stretch *stretch);
/* Carries the message at one cut to the other, in logs. */
int fd_stretch_carry(fd_workspace *w, const fd_stretch *stretch, bool forward);
/* Adds to totals and fills posterior, whose rows are not padded, unless they are NULL. */
int fd_stretch_run(fd_workspace *w, fd_stretch *stretch, fd_totals *totals, double *posterior);

#endif
