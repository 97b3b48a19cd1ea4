/* What is learnt from the data before any state exists: the frame, floors and views for starts. */
#ifndef FD_HMM_EMISSION_GAUSS_SURVEY_H
#define FD_HMM_EMISSION_GAUSS_SURVEY_H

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
    double *swelling; /* for each column: by what factor, less 1, a spike raises its variance */
    fd_basis basis;
} fd_survey;

/* How many directions hold nothing above the floor, as far as the basis shows. */
size_t fd_survey_flat(const fd_survey *s, size_t asked);
/* Given the columns' weights, learns the frame and scores the sample in it. */
int fd_survey_in_frame(fd_survey *s, fd_gauss_findings *found);

#endif
