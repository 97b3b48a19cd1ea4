/* Vector kernels for the recursions along a chain. */
#ifndef FD_HMM_CHAIN_KERNELS_H
#define FD_HMM_CHAIN_KERNELS_H

#include "fd/num/kernels.h"
#include "hmm/transition/transition.h"

#define FD_TRELLIS_FLOOR 0x1p-500

/* Forward-backward on consecutive rows of one sequence. Arrays have padded rows. */
typedef struct {
    size_t rows, states;
    const double *forward, *backward; /* each transition matrix, and its transpose */
    size_t moves;                     /* unless 0, a matrix is a list of these moves' chances */
    const fd_move *move;
    const uint32_t *contexts; /* the matrix that leads into each row, or NULL */
    const double *emissions;  /* at most 1, and 0 in the padding */
    const double *entering;   /* the first row's state, given what came before */
    const double *leaving;    /* the chance of what comes after the last row (beta) */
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

#define FD_CHAIN_KERNELS(X, isa)                                                                   \
    /* The log of the rows' total chance, or NaN where only working in logs is safe. */            \
    X(isa, double, trellis, (const fd_trellis *trellis))                                           \
    /* Fills the scores from padded log emissions. Returns how many rows a path reaches. */        \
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

FD_KERNEL_TABLE(fd_chain_kernels, FD_CHAIN_KERNELS);

#endif
