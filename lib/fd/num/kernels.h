/* The vector kernels of general use. No result depends on an item's place within a call. */
#ifndef FD_NUM_KERNELS_H
#define FD_NUM_KERNELS_H

#include "fd/num/isa.h"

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

/* Each kernel's result, name and parameters. */
#define FD_KERNELS(X, isa)                                                                         \
    X(isa, void, multiply, (const fd_product *product))                                            \
    /* Applies the rotations, last first, to a matrix of padded rows. */                           \
    X(isa, void, rotate, (const fd_rotation *turns, size_t count, double *matrix, size_t stride))  \
    /* True if any row is gappy. */                                                                \
    X(isa, bool, centre, (const fd_centring *centring))                                            \
    /* Any count, in place if out is in; within 2 ulp. exp gives 0 below the normal range. */      \
    X(isa, void, exp, (const double *in, double *out, size_t count))                               \
    X(isa, void, log, (const double *in, double *out, size_t count))                               \
    /* The normal quantiles of probabilities that are given as logs. In place if out is in. */     \
    X(isa, void, normal_quantiles, (const double *in, double *out, size_t count))                  \
    /* P(shape, x) if x < shape + 1, else Q, over the exponential of fd_gamma_log_front. */        \
    X(isa, double, gamma_ratio, (double shape, double x))                                          \
    /* `count` doubles of each row, between arrays whose rows are so far apart. */                 \
    X(isa, void, copy_rows,                                                                        \
      (double *to, size_t to_row, const double *from, size_t from_row, size_t rows, size_t count)) \
    /* Adds both norms to each of the padded rows' products, and finds each row's least. */        \
    X(isa, void, add_norms,                                                                        \
      (double *products, size_t rows, size_t count, const double *row_norms,                       \
       const double *column_norms, double *least))                                                 \
    /* Of the first `count` entries of padded rows. */                                             \
    X(isa, double, sum, (const double *values, size_t rows, size_t count))                         \
    /* Turns padded rows into exp(log - offset). An offset is its row's largest; inf for a NaN. */ \
    X(isa, void, scale_logs, (double *logs, size_t rows, size_t count, double *offsets))

FD_KERNEL_TABLE(fd_kernels, FD_KERNELS);

static inline void fd_unpad(double *to, const double *from, size_t rows, size_t count)
{
    fd_kernels()->copy_rows(to, count, from, fd_padded(count), rows, count);
}

#endif
