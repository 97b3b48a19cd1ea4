/* What the files of the copula emission share. */
#ifndef FD_HMM_EMISSION_COPULA_COPULA_H
#define FD_HMM_EMISSION_COPULA_COPULA_H

#include "hmm/emission/copula/margins.h"
#include "hmm/emission/start.h"

typedef struct {
    size_t column;
    fd_family family;
    size_t first, count; /* of its parameters, among a state's marginals */
} fd_margin;

/* The parameters as the model file has them, one row a state. */
typedef struct {
    double *marginals;    /* each column's parameters in turn */
    double *correlations; /* the upper triangle, by rows */
} fd_copula_values;

/* What follows from one state's values. Matrices are joined x joined. */
typedef struct {
    fd_law *laws;
    double *lower, *whitener, *precision; /* L, its inverse, and the inverse of R = L L' */
    double log_root;                      /* of R's determinant */
} fd_copula_state;

typedef struct {
    /* The first `joined` margins are continuous, and the copula joins them; the rest are discrete.
     */
    fd_margin *margins;
    size_t *margin_of; /* each column's place among them */
    size_t joined, marginal_count, pair_count;
    size_t statistics_count; /* of one state */
    double *floors;          /* the least width of each joined column's laws */
    fd_copula_values values;
    fd_copula_state *states;
    /* The last update, kept so that it can be made again with a shorter step. */
    fd_copula_values previous;
    double *statistics;
    size_t fixed, retreats; /* those that are left */
} fd_copula_model;

static inline double *fd_margin_parameters(const fd_copula_model *self, size_t state,
                                           const fd_margin *margin)
{
    return self->values.marginals + state * self->marginal_count + margin->first;
}

/* A state with less than this has nothing to learn from. */
#define FD_NO_WEIGHT 1e-100

/*
 * A state's statistics are triangles from add_moments, over the rows that are not wholly missing:
 * one of the scores and their derivatives, and then one for each column of its slope's derivatives.
 * For each discrete column there follow the weight of its values, and their statistics.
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

/* The discrete columns. What is derived of each is its log base, or 0 if it is missing. */

int fd_discrete_derive(const fd_model *model, fd_tile *tile, double *derived);
void fd_discrete_add_logs(const fd_model *model, size_t state, const fd_tile *tile, double *sums);
/* To one state's statistics. */
void fd_discrete_accumulate(const fd_model *model, const fd_tile *tile, const double *weights,
                            double *statistics);
/* From the kept statistics. */
void fd_discrete_update(const fd_model *model, size_t state);
int fd_discrete_start(fd_model *model, const fd_subsample *sample, const int32_t *groups);

/* The emission's table. */

fd_sizes fd_copula_sizes(const fd_model *model);
int fd_copula_derive(const fd_model *model, fd_tile *tile, double *derived);
int fd_copula_evaluate(const fd_model *model, fd_tile *tile, double *logs, double *distances);
void fd_copula_accumulate(const fd_model *model, fd_tile *tile, const double *posterior,
                          double *statistics);
int fd_copula_predict(const fd_model *model, size_t state, const double *row, fd_marginal *columns,
                      double *work);
const void *fd_copula_preprocess(fd_arena *arena, const fd_model *blank, const fd_subsample *sample,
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
