/* What the files of the copula emission share. */
#ifndef FD_HMM_EMISSION_COPULA_COPULA_H
#define FD_HMM_EMISSION_COPULA_COPULA_H

#include "hmm/emission/copula/margins.h"
#include "hmm/emission/start.h"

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
    fd_copula_values values;
    fd_copula_state *states;
    /* The last update, kept so that it can be made again with a shorter step. */
    fd_copula_values previous;
    double *statistics;
    size_t fixed, retreats; /* those that are left */
} fd_copula_model;

/*
 * A state's statistics are triangles from add_moments, over the rows that are not wholly missing:
 * one of the scores and their derivatives, and then one for each column of its slope's derivatives.
 */
enum { FD_MOMENT_PLANES = FD_SLOPE_BY_STRETCH, FD_SLOPE_SUMS = 6 };

/* Where a triangle has the product of two variables. */
static inline size_t fd_moment_place(size_t a, size_t b)
{
    size_t row = FD_MAX(a, b) + 1;
    return row * (row + 1) / 2 + FD_MIN(a, b) + 1;
}

/* Where a column's triangle begins; that of column n is the statistics' size. */
static inline size_t fd_slope_place(size_t n, size_t column)
{
    return fd_moment_place(FD_MOMENT_PLANES * n, 0) - 1 + column * FD_SLOPE_SUMS;
}

/* In the log likelihood of a row. Searches stop here, well before rounding could steer them. */
#define FD_NEGLIGIBLE_GAIN 1e-13

/* Correlation matrices, n x n. */

/* So few would make the matrix singular. */
static inline bool fd_too_few_rows(double rows, size_t n)
{
    return rows < (double)n + 0.5;
}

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
const void *fd_copula_survey(fd_arena *arena, const fd_model *blank, const fd_subsample *sample,
                             const fd_fit_options *options);
int fd_copula_start(fd_model *model, const void *form, fd_start *start);

/* Gives the model parameters with these families, and room for their values. */
fd_copula_model *fd_copula_new(fd_model *model, const fd_family *families);
/* The least width for a column whose u usually varies by `spread`. */
double fd_copula_floor(fd_family family, double spread);
/* Makes a state follow from its values. The error says which of them is out of range. */
int fd_copula_prepare(const fd_model *model, size_t state);
/* Moves a state's values up its kept statistics' surrogate, within a share of the best step. */
int fd_copula_improve(const fd_copula_model *self, size_t state, double share);

#endif
