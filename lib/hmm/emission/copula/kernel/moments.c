/* Weighted sums of products, of variables whose values are adjacent in memory. */
#include "fd/num/kernel/vector.h"
#include "hmm/emission/copula/kernels.h"

enum { BLOCK = 64, VECTORS = BLOCK / LANES };

INLINE vector load_columns(const double *values, size_t count, size_t part)
{
    return part * LANES < count ? load_first(values + part * LANES, count - part * LANES)
                                : splat(0);
}

INLINE void add_block(const double *values, size_t variables, size_t stride, const double *weights,
                      size_t count, double *sums)
{
    for (size_t i = 0; i <= variables; i++) {
        vector weighted[VECTORS], total = splat(0);
        UNROLLED (size_t v = 0; v < VECTORS; v++) {
            weighted[v] = load_columns(weights, count, v);
            if (i > 0)
                weighted[v] *= load_columns(values + (i - 1) * stride, count, v);
            total += weighted[v];
        }
        *sums++ += across(plus, total)[0];
        for (size_t j = 0; j < i; j++) {
            total = splat(0);
            UNROLLED (size_t v = 0; v < VECTORS; v++)
                total += weighted[v] * load_columns(values + j * stride, count, v);
            *sums++ += across(plus, total)[0];
        }
    }
}

void KERNEL(add_moments)(const double *values, size_t variables, size_t stride,
                         const double *weights, size_t count, double *sums)
{
    for (; count >= BLOCK; count -= BLOCK, values += BLOCK, weights += BLOCK)
        add_block(values, variables, stride, weights, BLOCK, sums);
    if (count > 0)
        add_block(values, variables, stride, weights, count, sums);
}
