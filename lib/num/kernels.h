/*
 * Vector kernels. Each file in num/kernel/ is compiled once for each instruction set, and
 * fd_kernels() picks a set at run time. No result depends on an item's place within a call.
 */
#ifndef FD_NUM_KERNELS_H
#define FD_NUM_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Rows that kernels load as vectors are padded to this many doubles, the widest vector. */
enum { FD_PAD = 8 };

static inline size_t fd_padded(size_t count)
{
    return (count + FD_PAD - 1) / FD_PAD * FD_PAD;
}

/*
 * Memory that this thread will read soon. Its products fetch it a little at each step, so that
 * waiting for memory overlaps with arithmetic. The pace comes from how many steps the last took.
 */
typedef struct {
    uintptr_t next, end;
    size_t pace, steps;
} fd_lookahead;

extern _Thread_local fd_lookahead fd_ahead;
void fd_look_ahead(const void *bytes, size_t size);

/* c = a b, or c += a b. Entry (i, k) of a is a[i * a_row + k * a_inner], so a may be transposed. */
typedef struct {
    size_t rows, inner, columns; /* c's rows must have room for fd_padded(columns) */
    const double *a;
    size_t a_row, a_inner;
    const double *b;
    size_t b_row; /* if that is fd_padded(columns), the last row must be padded too */
    double *c;
    size_t c_row;
    bool add;
} fd_product;

/*
 * out = in - centre, with missing entries and padding set to 0, for `rows` rows of `width` values.
 * centre, weights and the rows of out are padded. norms gets each row's weighted sum of squares.
 * If out is NULL only that is done, and it is NaN for a row with a gap.
 */
typedef struct {
    size_t rows, width;
    const double *in, *centre, *weights;
    double *out, *norms;
    bool *gappy;      /* for each row: does it have a missing entry? */
    double *observed; /* optional: the weight that each gappy row has left */
    double *present;  /* optional, shaped like out and set if any row is gappy: 1, or 0 in gaps */
} fd_centring;

/* A plane rotation of rows `row` and `row + 1`: (x, y) becomes (c x + s y, c y - s x). */
typedef struct {
    size_t row;
    double cosine, sine;
} fd_rotation;

enum { FD_MAX_BAND = 12, FD_MAX_LAMBDAS = 32 };

/*
 * Least squares on a banded design B, (B'B + lambda P) c = B'y, for several lambdas at once. A
 * symmetric band holds entry (i, i - d) at i * band + d.
 */
typedef struct {
    size_t points, size, band, count; /* B is points x size; count is of lambdas */
    const size_t *firsts;             /* where each row of B begins */
    const double *design, *penalty, *lambdas;
} fd_penalised;

/* Each lambda's factors, or its c, are `length` entries that lie FD_PAD apart from here on. */
static inline size_t fd_lane_at(size_t length, size_t lambda)
{
    return lambda / FD_PAD * FD_PAD * length + lambda % FD_PAD;
}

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
 * Up to FD_PAD problems side by side: entry j of problem r is at j * FD_PAD + r. Each finds the w
 * that, with z = point + directions' w, makes |upper' (z - centre)|^2 + moved / noise least, where
 * moved = |w|^2 + |point|^2 - |z|^2. Directions that pick columns have only the first term.
 */
typedef struct {
    size_t rows, dims;
    double counts[FD_PAD]; /* of directions, at most dims */
    double *given;         /* padded rows: the point, the directions, and zeros up to the most */
    size_t *picks;         /* the column that each direction picks, or NULL */
    const double *centre, *upper;
    double noise;
    bool doubts;
    bool repeats; /* the last call had the same `given` and `work` */
    /* Out. The quadratic's matrix is M / noise, and |M| is the product of the pivots. */
    double *pivots;
    double *solved; /* with `doubts`: z, and rows j with sum j j' / pivot = directions' M^-1
                       directions */
    double squares[FD_PAD], moved[FD_PAD];
    double slack[FD_PAD]; /* with `doubts`: the trace of M^-1 (I - directions directions') - I */
    double *work;         /* 4 (1 + dims) (1 + padded dims) entries */
} fd_unknowns;

#define FD_TRELLIS_FLOOR 0x1p-500

/* Forward-backward on consecutive rows of one sequence. Arrays have padded rows. */
typedef struct {
    size_t rows, states;
    const double *forward, *backward; /* each transition matrix, and its transpose */
    const uint32_t *contexts;         /* the matrix that leads into each row, or NULL */
    const double *emissions;          /* at most 1, and 0 in the padding */
    const double *entering;           /* the first row's state, given what came before */
    const double *leaving;            /* the chance of what comes after the last row (beta) */
    /* Out. A move from i into row t's j has chance filtered(t-1, i) A(i, j) future(t, j). */
    double *posterior, *filtered, *future;
} fd_trellis;

/* Viterbi on consecutive rows of one sequence. All is in logs, and padded with -inf. */
typedef struct {
    size_t states;
    const double *start, *forward, *backward;
    const uint32_t *contexts; /* the matrix that leads into each row */
    const double *previous;   /* the scores before row 0, or NULL if it begins the sequence */
    double *scores;           /* of the best path into each state of each row */
} fd_lattice;

/* The forward recursion alone, inside one sequence. Arrays have padded rows. */
typedef struct {
    size_t rows, states;
    const double *forward;
    const uint32_t *contexts; /* or NULL */
    const double *emissions;  /* each row's largest is 1 */
    /* Out. A row's filtered probabilities stand before row 0; totals are what each was divided by.
     */
    double *predicted, *filtered, *totals;
} fd_filtering;

/*
 * The law of u, which is x or log x, as that of y = (u - location) / width. A step (stretch, shift)
 * turns y into (1 + stretch) y + shift. A gamma variable's shape is 1 / width^2, and its location
 * the log of its mean.
 */
typedef struct {
    enum { FD_NORMAL, FD_LOG_EXPONENTIAL, FD_LOG_GAMMA } form;
    bool logged;
    double location, width, log_width;
    double front, front_by_shape; /* gamma only: fd_gamma_log_front at the mean; its derivative */
} fd_law;

/* A normal score z, its derivatives in a step, and those of the log of its slope dz/dx. */
enum { FD_SCORE, FD_BY_STRETCH, FD_BY_SHIFT, FD_SLOPE_BY_STRETCH, FD_SLOPE_BY_SHIFT, FD_PLANES };

/* Each kernel's result, name and parameters. */
#define FD_KERNELS(X, isa)                                                                         \
    X(isa, void, multiply, (const fd_product *product))                                            \
    /* Applies the rotations, last first, to a matrix of padded rows. */                           \
    X(isa, void, rotate, (const fd_rotation *turns, size_t count, double *matrix, size_t stride))  \
    /* gram is B'B, and factors a band too. freedom, the hat matrix's trace, is NaN on failure. */ \
    X(isa, void, factor_bands,                                                                     \
      (const fd_penalised *problem, const double *gram, double *factors, double *freedom))         \
    /* Each c, then `size` of scratch, and its sum of squared residuals. gram omits y's gaps. */   \
    X(isa, void, solve_bands,                                                                      \
      (const fd_penalised *problem, const double *factors, const double *y, double *coefficients,  \
       double *squares))                                                                           \
    /* True if any row is gappy. */                                                                \
    X(isa, bool, centre, (const fd_centring *centring))                                            \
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
    X(isa, void, scatter, (const fd_scatter *scatter))                                             \
    X(isa, void, solve_unknowns, (fd_unknowns * unknowns))                                         \
    /* n padded rows [M | B] become [U | U'^-1 B], with U'U = M; NaN unless M is definite. */      \
    X(isa, void, eliminate, (double *rows, size_t n, size_t stride))                               \
    /* Any count, in place if out is in; within 2 ulp. exp gives 0 below the normal range. */      \
    X(isa, void, exp, (const double *in, double *out, size_t count))                               \
    X(isa, void, log, (const double *in, double *out, size_t count))                               \
    /* The normal quantiles of probabilities that are given as logs. In place if out is in. */     \
    X(isa, void, normal_quantiles, (const double *in, double *out, size_t count))                  \
    /* Adds the weighted products of 1 and the variables, to a lower triangle packed by rows. */   \
    X(isa, void, add_moments,                                                                      \
      (const double *values, size_t variables, size_t stride, const double *weights, size_t count, \
       double *sums))                                                                              \
    /* P(shape, x) if x < shape + 1, else Q, over the exponential of fd_gamma_log_front. */        \
    X(isa, double, gamma_ratio, (double shape, double x))                                          \
    /* Fills planes `stride` apart; adds log f(x) + z^2 / 2 to logs. A NaN has y = 0, adds 0. */   \
    X(isa, void, normal_scores,                                                                    \
      (const fd_law *law, const double *u, size_t count, double *planes, size_t stride,            \
       double *logs))                                                                              \
    /* `count` doubles of each row, between arrays whose rows are so far apart. */                 \
    X(isa, void, copy_rows,                                                                        \
      (double *to, size_t to_row, const double *from, size_t from_row, size_t rows, size_t count)) \
    /* Adds both norms to each of the padded rows' products, and finds each row's least. */        \
    X(isa, void, add_norms,                                                                        \
      (double *products, size_t rows, size_t count, const double *row_norms,                       \
       const double *column_norms, double *least))                                                 \
    /* Turns padded rows of squares into -log square, none below the floor; NaN into 0. */         \
    X(isa, void, log_inverses, (double *squares, size_t rows, size_t count, double floor))         \
    /* The same, as scale_logs would leave them, given each row's least square. */                 \
    X(isa, void, scale_inverses,                                                                   \
      (double *squares, size_t rows, size_t count, double floor, const double *least,              \
       double *offsets))                                                                           \
    /* Of the first `count` entries of padded rows. */                                             \
    X(isa, double, sum, (const double *values, size_t rows, size_t count))                         \
    /* Turns padded rows into exp(log - offset). An offset is its row's largest; inf for a NaN. */ \
    X(isa, void, scale_logs, (double *logs, size_t rows, size_t count, double *offsets))           \
    /* The log of the rows' total chance, or NaN where only working in logs is safe. */            \
    X(isa, double, trellis, (const fd_trellis *trellis))                                           \
    /* Fills the scores from unpadded log emissions. Returns how many rows a path reaches. */      \
    X(isa, size_t, score_paths, (const fd_lattice *lattice, size_t rows, const double *logs))      \
    /* Writes the best path into a row's state, back to row 0 or to where path has it already. */  \
    X(isa, void, trace_path,                                                                       \
      (const fd_lattice *lattice, size_t row, size_t state, uint32_t *path))                       \
    /* The first index at which a + b is largest; both are padded with -inf. */                    \
    X(isa, size_t, best_sum, (const double *a, const double *b, size_t count))                     \
    /* Filters rows until one needs logs, and returns how many it did. */                          \
    X(isa, size_t, filter, (const fd_filtering *filtering))                                        \
    /* The products of two padded rows, scaled to sum to 1; false if that needs logs. */           \
    X(isa, bool, reweigh,                                                                          \
      (const double *chances, const double *weights, size_t states, double *out))                  \
    /* See fd_chain_absorb and fd_chain_advance. */                                                \
    X(isa, double, absorb, (double *message, const double *logs, size_t states))                   \
    X(isa, void, carry,                                                                            \
      (double *message, const double *matrix, const double *log_transposed, size_t states,         \
       double *work))

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and declarators. */
#define FD_KERNEL_NAME(isa, name) fd_##isa##_##name
#define FD_DECLARE_KERNEL(isa, result, name, parameters)                                           \
    result FD_KERNEL_NAME(isa, name) parameters;
#define FD_KERNEL_MEMBER(isa, result, name, parameters) result(*name) parameters;
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct {
    const char *name;
    FD_KERNELS(FD_KERNEL_MEMBER, any)
} fd_kernel_set;

const fd_kernel_set *fd_kernels(void);

static inline void fd_unpad(double *to, const double *from, size_t rows, size_t count)
{
    fd_kernels()->copy_rows(to, count, from, fd_padded(count), rows, count);
}

/* Fails if FDHMM_ISA names a set that this build or this CPU lacks. */
int fd_check_kernels(void);

#endif
