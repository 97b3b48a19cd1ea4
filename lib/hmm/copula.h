/* What the files of the copula emission share. */
#ifndef FD_HMM_COPULA_H
#define FD_HMM_COPULA_H

#include "hmm/emission.h"
#include "hmm/margins.h"

/* The parameters as the model file has them, one row a state. */
typedef struct {
    double *marginals;    /* each column's parameters in turn */
    double *correlations; /* the upper triangle, by rows */
} fd_copula_values;

/* What follows from one state's values. Matrices are columns x columns. */
typedef struct {
    fd_law *laws;
    double *lower, *whitener, *precision; /* L, its inverse, and the inverse of R = L L' */
    double log_root;                      /* of R's determinant */
} fd_copula_state;

typedef struct {
    size_t columns, marginal_count, pair_count;
    fd_family *families;
    double *floors; /* the least width of each column's laws */
    fd_copula_values values, previous;
    size_t retreats; /* that the step from `previous` has left */
    fd_copula_state *states;
} fd_copula_model;

/*
 * A state's statistics are weighted sums over the rows that are not wholly missing. First comes the
 * matrix of products of the scores and their derivatives: the first FD_MOMENT_PLANES planes, with
 * padded rows. Then come each column's sums of its slope's derivatives, and last the weight.
 */
enum { FD_MOMENT_PLANES = FD_SLOPE_BY_STRETCH };

typedef struct {
    double sums[2], products[2][2];
} fd_slope_sums;

typedef struct {
    size_t stride, slopes, weight, size;
} fd_copula_places;

static inline fd_copula_places fd_copula_places_of(size_t columns)
{
    size_t stride = fd_padded(FD_MOMENT_PLANES * columns);
    size_t slopes = FD_MOMENT_PLANES * columns * stride;
    size_t weight = slopes + columns * sizeof(fd_slope_sums) / sizeof(double);
    return (fd_copula_places){stride, slopes, weight, fd_padded(weight + 1)};
}

/* In the log likelihood of a row. Searches stop here, well before rounding could steer them. */
#define FD_NEGLIGIBLE_GAIN 1e-13

/* Correlation matrices, n x n. */

void fd_unpack_correlations(const double *triangle, size_t n, double *matrix);
/* Replaces a by the inverse of its Cholesky factor. False unless a is positive definite. */
bool fd_whiten(double *a, size_t n, double *log_root);
/* The inverse of the matrix that had this whitener. */
void fd_precision_of(const double *whitener, size_t n, double *precision);
/*
 * Moves r to the correlations that best explain the second moments s, and returns their log
 * likelihood a row; if `fixed`, only returns it. work holds 4 n^2 + n doubles.
 */
double fd_fit_correlations(const double *s, size_t n, bool fixed, double *r, double *precision,
                           double *work);
/* The Cholesky factor of r's entries squared, which turns errors in variances into their cost. */
bool fd_factor_squares(const double *r, size_t n, double *lower);

/* The emission's table. */

fd_sizes fd_copula_sizes(const fd_model *model);
int fd_copula_derive(const fd_model *model, fd_tile *tile, double *derived);
int fd_copula_evaluate(const fd_model *model, fd_tile *tile, double *logs, double *distances);
void fd_copula_accumulate(const fd_model *model, fd_tile *tile, const double *posterior,
                          double *statistics);
int fd_copula_predict(const fd_model *model, size_t state, const double *row, fd_marginal *columns,
                      double *work);
const void *fd_copula_survey(fd_arena *arena, const fd_model *blank, const fd_sample *sample,
                             const fd_fit_options *options);
int fd_copula_start(fd_model *model, const void *form, fd_start *start);

/* Gives the model parameters with these families, and room for their values. */
fd_copula_model *fd_copula_new(fd_model *model, const fd_family *families);
/* The least width for a column whose u usually varies by `spread`. */
double fd_copula_floor(fd_family family, double spread);
/* Makes a state follow from its values. The error says which of them is out of range. */
int fd_copula_prepare(const fd_model *model, size_t state);
/* Replaces a state's values by those that are best according to its statistics. */
int fd_copula_improve(const fd_copula_model *self, size_t state, const double *statistics,
                      unsigned fixed);

#endif
