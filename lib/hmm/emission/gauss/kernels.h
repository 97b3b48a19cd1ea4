/* Vector kernels for the Gaussian and t densities. */
#ifndef FD_HMM_EMISSION_GAUSS_KERNELS_H
#define FD_HMM_EMISSION_GAUSS_KERNELS_H

#include "fd/num/kernels.h"

enum { FD_PANEL = 64 };

/*
 * With e = point - centre, and 0 in its gaps, adds weight e to sums and weight e e' to the lower
 * half of products, or its diagonal alone. All but the points are padded.
 */
typedef struct {
    size_t rows, width;
    const double *const *points;
    const double *weights, *centre;
    bool diagonal;
    double *sums, *products;
    double *work; /* two padded rows for each point, unless diagonal */
} fd_scatter;

/*
 * With x a 1 and the regressors, and e = point - location - regressors slopes with 0 in its gaps,
 * writes the padded e and x side by side to a row of `joined`, and weight x to one of `weighted`.
 */
typedef struct {
    size_t rows, width, count; /* count is of x */
    const double *const *points, *const *x;
    const double *weights, *location, *slopes;
    double *joined, *weighted;
} fd_deviations;

/*
 * Up to FD_PAD problems side by side: entry j of problem r is at j * FD_PAD + r. Each finds the w
 * that, with z = point + directions' w, makes |upper' (z - centre)|^2 + moved / noise least, where
 * moved = |w|^2 + |point|^2 - |z|^2. Directions that pick columns have only the first term.
 */
typedef struct {
    size_t rows, dims;
    double counts[FD_PAD]; /* of directions, at most dims */
    double *given;         /* padded rows: the point, the directions, and zeros up to the most */
    size_t *picks;         /* the column that each direction picks, or NULL */
    const double *centres; /* one for each problem, laid out as the point */
    const double *upper;
    double noise;
    bool wants_factor;
    bool repeats;    /* the last call had the same `given` and `work` */
    bool same_upper; /* and the same `upper`, as tied states do */
    /* Out. The quadratic's matrix is M / noise, and |M| is the product of the pivots. */
    double *pivots;
    double *solved; /* with wants_factor: z, and rows j with sum j j' / pivot = directions' M^-1
                       directions */
    double squares[FD_PAD], moved[FD_PAD];
    double
        slack[FD_PAD]; /* with wants_factor: the trace of M^-1 (I - directions directions') - I */
    double *work;      /* 4 (1 + dims) (1 + padded dims) entries */
} fd_unknowns;

enum { FD_FEW_GAPS = 16, FD_GAP_ENTRIES = (FD_FEW_GAPS + 1) * (FD_FEW_GAPS + 2) / 2 * FD_PAD };

/* Of a lower triangle, in the first lane. */
static inline size_t fd_gap_entry(size_t i, size_t j)
{
    return (i * (i + 1) / 2 + j) * FD_PAD;
}

/*
 * FD_PAD rows side by side, in the terms of few_gaps.c. With w the moves of a row's missing values,
 * `outer` is its squared distance outside the scores, as a quadratic form in (w, 1). `matrix` is
 * the same for noise times the change in its whole squared distance.
 */
typedef struct {
    size_t dims, width;
    const double *loadings, *precision; /* S and O */
    double noise, *points, *deviations; /* those two are scratch: a padded row for each lane */
    /* For gather_gaps. */
    size_t rows, most;
    const double *given[FD_PAD];          /* the scores, and the squared distance outside them */
    const unsigned char *columns[FD_PAD]; /* 0 past the count */
    double counts[FD_PAD];
    /* For solve_gaps, which gives the least value of `matrix` and the pivots of noise P. */
    const double *weighted, *centres; /* S C^-1 and the state's locations */
    size_t centre_stride;
    bool same_matrix; /* as in the last call, which completed nothing: the states are tied */
    double changes[FD_PAD], pivots[FD_FEW_GAPS * FD_PAD];
    /*
     * Unless `completed` is NULL, it gets the likeliest scores instead, and `factors` gets more
     * rows j, with sum j j' = weight times their covariance. `outside` is of the likeliest values,
     * and `spread` is what their covariance adds to it. `inverse` then has the moves in row `most`,
     * and above that rows r, whose sum of pivot r r' is weight times the covariance of w.
     */
    double *completed, *factors, weights[FD_PAD], outside[FD_PAD], spread[FD_PAD];
    size_t factor_rows;
    size_t offsets[FD_FEW_GAPS + 1][FD_PAD]; /* of each gap's loadings, and then of the point */
    _Alignas(64) double outer[FD_GAP_ENTRIES], matrix[FD_GAP_ENTRIES], inverse[FD_GAP_ENTRIES];
} fd_few_gaps;

#define FD_GAUSS_KERNELS(X, isa)                                                                   \
    /* out = (in - centre) factors in padded rows, with 0 in gaps; norms gets |out|^2. */          \
    X(isa, void, standardise,                                                                      \
      (const double *in, size_t rows, size_t width, const double *centre, const double *factors,   \
       double *out, double *norms, bool *gappy))                                                   \
    /* Each row's weighted squares about the centre; NaN if it has a gap. */                       \
    X(isa, void, diagonal_squares,                                                                 \
      (const double *in, size_t rows, size_t width, const double *centre, const double *weights,   \
       double *squares))                                                                           \
    /* |lower (x - centre)|^2 for the columns x of a width x FD_PANEL panel; work is as large. */  \
    X(isa, void, whitened_squares,                                                                 \
      (const double *panel, size_t width, const double *centre, const double *lower,               \
       double *squares, double *work))                                                             \
    /* Where the row has a value, adds it less the centre to sums, and 1 to counts. */             \
    X(isa, void, add_present,                                                                      \
      (const double *row, size_t width, const double *centre, double *sums, double *counts))       \
    X(isa, void, scatter, (const fd_scatter *scatter))                                             \
    X(isa, void, deviations, (const fd_deviations *deviations))                                    \
    X(isa, void, gather_gaps, (fd_few_gaps * gaps))                                                \
    X(isa, void, solve_gaps, (fd_few_gaps * gaps))                                                 \
    X(isa, void, solve_unknowns, (fd_unknowns * unknowns))                                         \
    /* n padded rows [M | B] become [U | U'^-1 B], with U'U = M; NaN unless M is definite. */      \
    X(isa, void, eliminate, (double *rows, size_t n, size_t stride))

FD_KERNEL_TABLE(fd_gauss_kernels, FD_GAUSS_KERNELS);

#endif
