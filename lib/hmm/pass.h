/* One forward-backward pass over all the data, on all threads. */
#ifndef FD_HMM_PASS_H
#define FD_HMM_PASS_H

#include "hmm/data.h"

/* What an update needs. Totals of two sets of sequences add up to those of their union. */
typedef struct {
    size_t size;
    double *sums;       /* all that follow, end to end */
    double *statistics; /* the emission's */
    double *start;      /* expected first states */
    double *moves;      /* expected transitions, shaped like the model's */
    size_t rows, sequences;
    double loglik, entropy;
} fd_totals;

int fd_totals_new(fd_arena *arena, const fd_model *model, fd_totals *totals);
void fd_totals_add(fd_totals *to, const fd_totals *from);
/* The expected number of rows in each state; 0 for one that is as good as empty. */
void fd_occupancy(const fd_model *model, const fd_totals *totals, double *occupancy);

typedef struct {
    bool skip_last;     /* leave each sequence's last row out of the emission's statistics */
    bool wants_entropy; /* of the rows' posteriors */
} fd_pass_options;

typedef struct fd_pass fd_pass;

/* Each run takes the model's parameters as they are then. */
fd_pass *fd_pass_new(fd_data *data, const fd_model *model);
int fd_pass_totals(fd_pass *pass, fd_pass_options options, fd_totals *totals);
/* Gives `take` the posteriors (rows x states) of all rows, in order. */
typedef int fd_posterior_taker(void *context, size_t first, size_t rows, const double *posterior);
int fd_pass_posteriors(fd_pass *pass, fd_posterior_taker *take, void *context, double *loglik);
void fd_pass_free(fd_pass *pass);

/* Sequences with more rows than this are cut, and their results then depend on their company. */
size_t fd_longest_uncut(const fd_model *model);

#endif
