/*
 * A regression round the Gaussian or t emission. With f a row's features less their means, the
 * transformed row in state k has the location
 *
 *     mean_k + own lags + f pooled + (f directions') slopes_k.
 *
 * The pooled part is learnt once, from all states together, before the first start; so each row's
 * residual from it is derived once, and an iteration costs little more than one without covariates.
 * The states' slopes are on a few directions of the features, and the Gaussian's passes carry them.
 */
#ifndef FD_HMM_EMISSION_REGRESSION_REGRESSION_H
#define FD_HMM_EMISSION_REGRESSION_REGRESSION_H

#include "hmm/emission/gauss/gauss.h"
#include "hmm/emission/regression/features.h"

enum { FD_FITTED_DIRECTIONS = 5 }; /* see directions.c */

typedef struct fd_regression {
    fd_features features;
    double *means, *covariance; /* of the features, from which unknown ones are inferred */
    double *pooled;             /* features x columns */
    double *residual;           /* rank x rank: the covariance of the pooled residual's scores */
    double wild; /* a mean square of the features past which a row is doubted, or 0 */
    size_t regressors;
    double *directions;                         /* regressors x features */
    double pooled_parameters, slope_parameters; /* effective numbers */
    double *variances;   /* states x columns, over the squared scales; NULL until measured */
    double band_factor;  /* on the scales of forecasts, for the error in the slopes */
    double band_stretch; /* and on those of whole rows, for residuals that the t does not cover */
    double band_rate;    /* at which those of whole rows follow a sequence's latest misses */
    /* What fd_regression_prepare makes of those. */
    double *precision;  /* of the features */
    double *joined;     /* features x fd_joined_stride: pooled, then the directions transposed */
    double *whitened;   /* features x padded rank: pooled's scores, in units of the residual's */
    double *whitener;   /* rank x padded rank: L'^-1, where residual = L L' */
    double *deviations; /* of the pooled residual in each column, within its scores */
} fd_regression;

static inline size_t fd_joined_stride(const fd_regression *self)
{
    return fd_padded(self->features.scoring.width) + fd_padded(self->regressors);
}

/* NULL if the model has none. */
const fd_regression *fd_regression_of(const fd_model *model);
/* The emission, gauss or student, with a regression on the model's design round it. */
const fd_emission *fd_with_regression(fd_arena *arena, const fd_model *model,
                                      const fd_emission *emission);
bool fd_has_regressors(const fd_model *model);

/* pooled.c */

/* What the pooled regression makes of some rows. */
typedef struct {
    double *features; /* rows x features.stride, less their means, with unknown ones inferred */
    double *fitted;   /* rows x fd_joined_stride: the pooled part, then the regressors */
    double widenings[FD_TILE]; /* of each row's covariance, for its unknown features */
    /* The last row's unknown features. Their covariance is root' root. */
    size_t unknown_count, *unknowns;
    double *root;
    /* Optional: gets that covariance of each row over its widening, features x features. */
    double *unknown_sums;
} fd_fitted;

/* Fails, naming the key, if a covariance is not positive definite. Later calls reuse the memory. */
int fd_regression_prepare(fd_arena *arena, fd_regression *self, const char **key);
size_t fd_regress_work(const fd_regression *self);
/* At most FD_TILE rows of transformed `given`. The results lie in the scratch taken from *work. */
void fd_regress(const fd_regression *self, const double *given, size_t rows, fd_fitted *out,
                double **work);

/* learn_pooled.c: from a transformed sample. Unless `robust`, wild rows keep their weight. */
int fd_learn_pooled(fd_arena *arena, const fd_subsample *sample, bool shrinks, bool robust,
                    fd_regression *self);

/* directions.c: gram is the features' padded sums of products, which have this total weight. */
int fd_learn_directions(fd_arena *arena, const double *gram, double weight, const double *scales,
                        bool reduces, fd_regression *self);

/* slopes.c */
int fd_regression_update(fd_model *model, const double *statistics, const double *occupancy,
                         unsigned fixed);
void fd_regression_move_origin(const fd_model *model, double *statistics, double sign);
/* How one state's location in the columns moves with each regressor: padded rows. */
void fd_slope_curves(const fd_model *model, size_t state, double *curves);
/* The same for each feature, with the pooled part. curves is scratch for the former. */
void fd_state_coefficients(const fd_model *model, size_t state, double *coefficients,
                           double *curves);

/* regression.c */
/* Transforms the tile, and writes each row's terms as gauss.h describes them, `stride` apart. */
int fd_regression_terms(const fd_regression *self, const fd_columns *columns, fd_tile *tile,
                        double *terms, size_t stride, double *residuals);
size_t fd_regression_terms_work(const fd_regression *self);

/* scores.c */
int fd_regression_calibrate(fd_model *model, const fd_subsample *sample, const int32_t *groups);
int fd_regression_residuals(const fd_model *model, size_t state, const double *row,
                            const double *given, double *residuals, double *work);
double fd_regression_rms(const fd_model *model, size_t state, const double *row,
                         const double *given, double *work);

/* start.c, keys.c and summary.c */
fd_starter fd_regression_starter(const fd_model *model);
int fd_regression_keys(fd_model *model, fd_keys *keys);
void fd_regression_summarize(const fd_model *model, size_t state, fd_buffer *out);

#endif
