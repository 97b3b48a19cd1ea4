/*
 * The features that a row's mean is linear in: first the scores of each earlier row, and then what
 * each covariate gives. A word gives an indicator of each level, a number itself and a curve its
 * scores; a smooth covariate gives the scores of a few splines of it as well.
 */
#ifndef FD_HMM_EMISSION_REGRESSION_FEATURES_H
#define FD_HMM_EMISSION_REGRESSION_FEATURES_H

#include "fd/num/kernels.h"
#include "hmm/emission/regression/transform.h"

enum {
    FD_MAX_SPLINES = 5,
    FD_SPLINE_SCORES = 8, /* of each spline of a curve */
    FD_MAX_FEATURES = 2500
};

/* Score i of x is the sum of curve_i (x - centre) / unit^2. The curves are orthonormal so. */
typedef struct {
    const fd_layout *layout;
    size_t width, rank;
    bool projects; /* if not, the scores are (x - centre) / unit, and there are no loadings */
    double *centre, *units;
    double *curves;   /* rank x width */
    double *loadings; /* width x padded rank */
} fd_scoring;

/* A column of words or of numbers, or the columns of one curve. */
typedef struct {
    const size_t *columns; /* among the covariates */
    size_t levels;         /* 0 for numbers */
    bool smooth;
    fd_scoring scoring;
    /* The natural cubic splines with these knots, mixed to be orthonormal over the data. */
    size_t splines; /* the first is the straight line; there is one more knot */
    double *knots;
    double *mixing; /* splines x splines */
} fd_covariate;

/* Consecutive features that share a prior variance. */
typedef struct {
    size_t first, count;
    size_t lag;                    /* 0 for the row itself, or 1 + the place among the lags */
    const fd_covariate *covariate; /* NULL for an earlier row's own values */
    size_t spline;
} fd_feature_group;

typedef struct {
    fd_transform transform;
    fd_scoring scoring; /* of the transformed values */
    size_t lag_count, given_count, given_width;
    double *own_lags; /* each earlier row's weight in the mean, outside its scores */
    size_t covariate_count;
    fd_covariate *covariates;
    bool lags_covariates; /* those of the nearest and the farthest earlier row count too */
    size_t group_count, count, stride;
    fd_feature_group *groups;
} fd_features;

/* Finds the covariates in the model's design. Their scorings and splines are left to be set. */
int fd_features_begin(fd_arena *arena, const fd_model *model, fd_features *features);
/* Once they are set. */
int fd_features_end(fd_arena *arena, fd_features *features);

/* Where an earlier row's values stand in a row of `given`. Its covariates follow them. */
static inline size_t fd_lag_at(const fd_features *features, size_t index)
{
    return features->given_count + index * (features->scoring.width + features->given_count);
}

/* Copies rows of `given` with the earlier values transformed, as the next function takes them. */
const double *fd_transform_given(const fd_features *features, const double *given, size_t rows,
                                 double *out);
/* Doubles of scratch for FD_TILE rows. */
size_t fd_features_work(const fd_features *features);
/*
 * Writes rows of `stride` features, NaN where they are unknown, and padded rows of the part of the
 * mean that own_lags gives.
 */
void fd_find_features(const fd_features *features, const double *given, size_t rows, double *out,
                      double *own, double *work);
/* Padded rows of x - centre, with gaps bridged; of 0, and not `known`, where most is missing. */
void fd_centre_rows(const fd_scoring *scoring, const double *x, size_t x_stride, size_t rows,
                    double *centred, bool *known);
/* The scores of padded rows that are centred. Rows of out need room for the padded rank. */
void fd_score_rows(const fd_scoring *scoring, const double *centred, size_t rows, size_t rank,
                   double *out, size_t out_stride);
/* Each spline at x, before they are mixed. */
void fd_natural_splines(const fd_covariate *covariate, double x, double *out);

/* learn_features.c: from a sample whose values and earlier rows are transformed. */
int fd_learn_features(fd_arena *arena, const fd_subsample *sample, bool reduces,
                      fd_features *features);

#endif
