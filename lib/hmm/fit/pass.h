/* One forward-backward pass over all the data, on all threads. */
#ifndef FD_HMM_FIT_PASS_H
#define FD_HMM_FIT_PASS_H

#include "hmm/fit/data.h"
#include "hmm/fit/totals.h"

typedef struct {
    bool skip_last;     /* leave each sequence's last row out of the emission's statistics */
    bool wants_entropy; /* of the rows' posteriors */
    bool by_node;       /* posteriors are of the nodes, and not of the states */
} fd_pass_options;

typedef struct fd_pass fd_pass;

/* Each run takes the model's parameters as they are then. */
fd_pass *fd_pass_new(fd_data *data, const fd_model *model);
/* After the data has been filled with other rows, which may be more of the same sequence. */
int fd_pass_plan(fd_pass *pass, bool continues);
int fd_pass_totals(fd_pass *pass, fd_pass_options options, fd_totals *totals);
/* Gives `take` the posteriors (rows x states) of all rows, in order. */
typedef int fd_posterior_taker(void *context, size_t first, size_t rows, const double *posterior);
int fd_pass_posteriors(fd_pass *pass, fd_posterior_taker *take, void *context, double *loglik);
/* The same, rows x nodes. */
int fd_pass_nodes(fd_pass *pass, fd_posterior_taker *take, void *context, double *loglik);
void fd_pass_free(fd_pass *pass);

/* Sequences with more rows than this are cut, and their results then depend on their company. */
size_t fd_longest_uncut(const fd_model *model);

#endif
