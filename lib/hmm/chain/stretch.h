/* Forward-backward on one stretch of rows, while they sit in cache. pass.c divides the work. */
#ifndef FD_HMM_CHAIN_STRETCH_H
#define FD_HMM_CHAIN_STRETCH_H

#include "hmm/chain/chain.h"
#include "hmm/fit/pass.h"

/* Where a long sequence is cut: normalised log messages about the row before the cut. */
typedef struct {
    double *forward, *backward;             /* what the stretches on either side were given */
    double *found_forward, *found_backward; /* and what they found for one another */
} fd_cut;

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
    size_t most_rows;     /* in a stretch */
    size_t margin;        /* rows that a guess at a cut looks at; 0 if cuts are exact */
    size_t *states;       /* for each code of the labels */
    uint32_t *matrices;   /* for each code of the contexts; NULL if the codes are the matrices */
    double *start, *flat; /* padded: the model's, and 1 / states */
    fd_pass_options options;
} fd_job;

/* One thread's memory. */
typedef struct fd_bench fd_bench;

fd_bench *fd_bench_new(const fd_job *job);
void fd_bench_free(fd_bench *bench);

/* Guesses the messages at the stretch's cuts from the margin beyond each. */
void fd_stretch_guess(fd_bench *bench, fd_stretch *stretch);
/* Carries the message at one cut to the other, in logs. */
int fd_stretch_carry(fd_bench *bench, const fd_stretch *stretch, bool forward);
/* Adds to totals and fills posterior (rows x states), unless they are NULL. */
int fd_stretch_run(fd_bench *bench, fd_stretch *stretch, fd_totals *totals, double *posterior);

#endif
