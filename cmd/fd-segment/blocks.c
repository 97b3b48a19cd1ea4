#include "blocks.h"

#include "fd/curve/pca.h"
#include "fd/num/kernels.h"

#include <math.h>

/* The share of the total variance that is added to each component's, so that noise stays small. */
#define RIDGE 0.002

enum { MAX_BLOCKS = 512, MAX_SCORES = 64 };

typedef struct {
    fd_blocks *blocks;
    size_t width, observed; /* the rows that have a value */
    size_t row, used;       /* so far: of all rows, and of those */
    double *means, *counts; /* for each block and column */
} averaging;

static int count_observed(void *context, const double *values, size_t rows)
{
    averaging *a = context;
    for (size_t row = 0; row < rows; row++)
        a->observed += fd_count_missing(values + row * a->width, a->width) < a->width;
    return 0;
}

/* Running means are exact for a constant, and do not overflow. */
static int average_rows(void *context, const double *values, size_t rows)
{
    averaging *a = context;
    for (size_t end = a->row + rows; a->row < end; a->row++, values += a->width) {
        if (fd_count_missing(values, a->width) == a->width)
            continue;
        size_t block = a->used++ * a->blocks->count / a->observed;
        if (block > 0 && a->blocks->firsts[block] == 0)
            a->blocks->firsts[block] = a->row;
        double *means = a->means + block * a->width, *counts = a->counts + block * a->width;
        for (size_t j = 0; j < a->width; j++)
            if (!isnan(values[j])) {
                double share = 1 / ++counts[j];
                means[j] += values[j] * share - means[j] * share;
            }
    }
    return 0;
}

/* To mean 0 and a sum of squares of 1. A constant, and a mean of no values, become 0. */
static void standardise(double *column, const double *counts, size_t rows, size_t stride)
{
    double low = INFINITY, high = -INFINITY, sum = 0, seen = 0, square = 0;
    size_t end = rows * stride;
    for (size_t i = 0; i < end; i += stride)
        if (counts[i] > 0) {
            low = fmin(low, column[i] / 2);
            high = fmax(high, column[i] / 2);
            seen++;
        }
    for (size_t i = 0; i < end; i += stride)
        sum += column[i] = counts[i] > 0 && high > low ? (column[i] / 2 - low) / (high - low) : 0;
    for (size_t i = 0; i < end; i += stride) {
        column[i] -= counts[i] > 0 ? sum / seen : 0;
        square += column[i] * column[i];
    }
    for (size_t i = 0; square > 0 && i < end; i += stride)
        column[i] /= sqrt(square);
}

static int whiten(fd_arena *arena, const fd_columns *columns, const double *means,
                  fd_blocks *blocks)
{
    fd_layout layout;
    fd_basis basis;
    double *ones = fd_doubles(arena, fd_padded(columns->values));
    if (!ones || fd_layout_of(arena, columns, &layout))
        return -1;
    for (size_t j = 0; j < columns->values; j++)
        ones[j] = 1;
    layout.weights = ones;
    fd_rows rows = {.values = means, .count = blocks->count};
    if (fd_principal_components(arena, &layout, NULL, &rows, MAX_SCORES, &basis))
        return -1;
    if ((blocks->width = basis.count) == 0)
        return 0;
    const fd_projector *projector = fd_projector_new(arena, &layout, &basis, false);
    double *work = projector ? fd_doubles(arena, fd_project_work(projector)) : NULL;
    blocks->scores = fd_doubles(arena, blocks->count * basis.count);
    if (arena->failed)
        return -1;
    blocks->variances = basis.variances;
    fd_project(projector, means, blocks->count, blocks->scores, work);
    for (size_t i = 0; i < blocks->count * basis.count; i++)
        blocks->scores[i] /= sqrt(basis.variances[i % basis.count] + RIDGE * basis.total);
    return 0;
}

int fd_blocks_of(fd_arena *arena, fd_replay *rows, const fd_columns *columns, fd_blocks *blocks)
{
    averaging a = {.blocks = blocks, .width = columns->values};
    fd_rows all = {.replay = rows};
    if (fd_visit_rows(&all, count_observed, &a))
        return -1;
    if (a.observed == 0)
        return fd_fail("there is no row with a value");
    *blocks = (fd_blocks){.count = FD_MIN(a.observed, (size_t)MAX_BLOCKS)};
    blocks->firsts = fd_take(arena, blocks->count, sizeof *blocks->firsts);
    a.means = fd_doubles(arena, blocks->count * a.width);
    a.counts = fd_doubles(arena, blocks->count * a.width);
    if (arena->failed || fd_visit_rows(&all, average_rows, &a))
        return -1;
    for (size_t j = 0; j < a.width; j++)
        standardise(a.means + j, a.counts + j, blocks->count, a.width);
    return whiten(arena, columns, a.means, blocks);
}
