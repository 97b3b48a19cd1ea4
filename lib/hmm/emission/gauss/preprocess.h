/* What is learnt from the data before any state exists: the frame, floors and views for starts. */
#ifndef FD_HMM_EMISSION_GAUSS_PREPROCESS_H
#define FD_HMM_EMISSION_GAUSS_PREPROCESS_H

#include "hmm/emission/gauss/gauss.h"

#define FD_START_DF 4.0

enum { FD_SCORES = 24 }; /* in which states differ */

typedef struct {
    fd_arena *arena;
    const fd_layout *layout;
    const fd_subsample *sample;
    const double *values;         /* the sample's, or `copy` */
    double *copy;                 /* with outliers drawn in, and no gaps in constant columns */
    bool *suspect;                /* for each column: does it have a value far from the rest? */
    size_t width, present, gappy; /* columns; rows with a value; those of them with a gap */
    size_t constants;
    double *seen, *only_values; /* for each column: how many values; NaN unless all are one */
    double *variances, *weights;
    double *inflation; /* for each column: by what factor, less 1, a spike raises its variance */
    fd_basis basis;
} fd_gauss_columns;

/* How many directions hold nothing above the floor, as far as the basis shows. */
size_t fd_gauss_count_flat(const fd_gauss_columns *s, size_t asked);
/* Given the columns' weights, learns the frame and scores the sample in it. */
int fd_gauss_learn_frame(fd_gauss_columns *s, fd_gauss_findings *found);

#endif
