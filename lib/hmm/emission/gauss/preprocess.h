/* What is learnt from the data before any state exists: the frame, floors and views for starts. */
#ifndef FD_HMM_EMISSION_GAUSS_PREPROCESS_H
#define FD_HMM_EMISSION_GAUSS_PREPROCESS_H

#include "fd/curve/pca.h"
#include "hmm/emission/gauss/gauss.h"

#define FD_START_DF 4.0

enum { FD_SCORES = 24 }; /* in which states differ */

typedef struct {
    fd_arena *arena;
    const fd_layout *layout;
    size_t rows;
    const fd_gauss_form *like;    /* whose numbers of axes and scores are to be kept, or NULL */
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

/* The least variance of a direction, under the columns' weights. */
static inline double fd_gauss_least_variance(const fd_gauss_columns *s)
{
    return FD_GAUSS_FLOOR * (double)s->layout->components / (double)s->width;
}

/*
 * Do the rows say nothing of the column's spread? Under the prior that goes for a constant too,
 * which may be a dead sensor. Such a column keeps the variance that it borrowed.
 */
bool fd_gauss_is_unknown(const fd_gauss_columns *s, const fd_gauss_findings *found, size_t column);
/* How many directions hold nothing above the floor, as far as the basis shows. */
size_t fd_gauss_count_flat(const fd_gauss_columns *s, size_t asked);
/* The features that starts cluster on: whitened scores of the points, or of a frame's values. */
int fd_gauss_find_features(const fd_gauss_columns *s, const fd_basis *basis, const double *weights,
                           fd_gauss_findings *found);
/* Given the columns' weights, learns the frame and scores the sample in it. */
int fd_gauss_learn_frame(fd_gauss_columns *s, fd_gauss_findings *found);

/* axes.c */

/* The product, on all threads. */
void fd_gauss_multiply(fd_product product);

/*
 * Up to `most` principal components of the rows, in time linear in rows and in columns. Gaps are
 * bridged. Unless it is NULL, `residuals` gets the weighted variance that they leave in each
 * column.
 */
int fd_gauss_find_axes(fd_arena *arena, const fd_gauss_columns *s, const double *values,
                       size_t rows, size_t most, fd_basis *basis, double *residuals);

#endif
