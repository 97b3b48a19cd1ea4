/*
 * Vector kernels. Each file in num/kernel/ is compiled once for each instruction set, and
 * fd_kernels() picks a set at run time. No result depends on an item's place within a call.
 */
#ifndef FD_NUM_KERNELS_H
#define FD_NUM_KERNELS_H

#include <stdbool.h>
#include <stddef.h>

/* Rows that kernels load as vectors are padded to this many doubles, the widest vector. */
enum { FD_PAD = 8 };

static inline size_t fd_padded(size_t count)
{
    return (count + FD_PAD - 1) / FD_PAD * FD_PAD;
}

/* c = a b, or c += a b. Entry (i, k) of a is a[i * a_row + k * a_inner], so a may be transposed. */
typedef struct {
    size_t rows, inner, columns; /* columns is padded: that much of b is read and of c written */
    const double *a;
    size_t a_row, a_inner;
    const double *b;
    size_t b_row;
    double *c;
    size_t c_row;
    bool add;
} fd_product;

/*
 * out = in - centre, with missing entries and padding set to 0, for `rows` rows of `width` values.
 * centre, weights and the rows of out are padded. norms gets each row's weighted sum of squares.
 */
typedef struct {
    size_t rows, width;
    const double *in, *centre, *weights;
    double *out, *norms;
    bool *gappy; /* for each row: does it have a missing entry? */
} fd_centring;

typedef struct {
    const char *name;
    void (*multiply)(const fd_product *product);
    bool (*centre)(const fd_centring *centring); /* true if any row is gappy */
    /* Any count, in place if out is in; within 2 ulp. exp gives 0 below the normal range. */
    void (*exp)(const double *in, double *out, size_t count);
    void (*log)(const double *in, double *out, size_t count);
} fd_kernel_set;

const fd_kernel_set *fd_kernels(void);
/* Fails if FDHMM_ISA names a set that this build or this CPU lacks. */
int fd_check_kernels(void);

#endif
