/* Parts of the data: the sample that starts are tried on, and rows held out from a fit. */
#ifndef FD_HMM_FIT_EXCERPT_H
#define FD_HMM_FIT_EXCERPT_H

#include "hmm/emission/start.h"
#include "hmm/fit/misfit.h"

typedef struct {
    fd_arena arena;
    fd_data *data; /* the sample's rows: the whole data itself, if that is small */
    bool is_whole;
    fd_subsample sample;
    const fd_label *names; /* the labels, as sample.held numbers them */
    size_t name_count;
} fd_excerpt;

/* A sample also takes the misfits, unless they are NULL. Close it even if this fails. */
int fd_excerpt_take(fd_excerpt *self, fd_data *data, const fd_fit_options *options,
                    const fd_misfits *misfits);
/* The same, but it fails if every value is missing. */
int fd_excerpt_open(fd_excerpt *self, fd_data *data, const fd_fit_options *options,
                    const fd_misfits *misfits);
void fd_excerpt_close(fd_excerpt *self);

/* A copy of the data with other values. */
fd_data *fd_data_with_values(fd_data *data, const double *values);
/* A copy of a fifth of the rows, in evenly spread blocks; or of all the others. */
fd_data *fd_data_split(fd_data *data, bool held_out);

#endif
