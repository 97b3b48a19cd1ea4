/* The missing values of rows that have few, one row in each lane. See fd_few_gaps. */
#include "fd/num/kernel/vector.h"
#include "hmm/emission/gauss/kernels.h"

#define AT(i, j) fd_gap_entry(i, j)

#define EVERY_OTHER(lane, first) (2 * (lane) + (first))
#if defined(__clang__)
#define ALTERNATE(a, b, first) __builtin_shufflevector(a, b, EACH_LANE(EVERY_OTHER, first))
#else
#define ALTERNATE(a, b, first) __builtin_shuffle(a, b, (mask){EACH_LANE(EVERY_OTHER, first)})
#endif

/* For each lane, the product of one padded row of x and one of y. */
INLINE vector dots(const double *x, const size_t *x_at, const double *y, const size_t *y_at,
                   size_t stride)
{
    vector sums[LANES] = {0};
    UNROLLED (size_t j = 0; j < stride; j += LANES)
        UNROLLED (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += load(x + x_at[lane] + j) * load(y + y_at[lane] + j);
    /* Each round adds neighbouring lanes, and packs two vectors into one. */
    UNROLLED (size_t count = LANES / 2; count > 0; count /= 2)
        UNROLLED (size_t i = 0; i < count; i++)
            sums[i] = ALTERNATE(sums[2 * i], sums[2 * i + 1], 0) +
                      ALTERNATE(sums[2 * i], sums[2 * i + 1], 1);
    return sums[0];
}

/* Lanes with fewer gaps than the most get rows of the identity. */
INLINE vector unless_spare(const fd_few_gaps *g, size_t at, size_t i, vector entry, double spare)
{
    return choose((mask)(load(g->counts + at) > (double)i), entry, splat(spare));
}

INLINE void gather(fd_few_gaps *g, size_t stride)
{
    size_t most = g->most, wide = fd_padded(g->width);
    for (size_t i = 0; i < most; i++)
        UNROLLED (size_t lane = 0; lane < FD_PAD; lane++)
            g->offsets[i][lane] = g->columns[lane][i] * stride;
    for (size_t lane = 0; lane < FD_PAD; lane++) {
        g->offsets[most][lane] = lane * stride;
        UNROLLED (size_t j = 0; j < stride; j += LANES)
            store(g->points + lane * stride + j,
                  j < g->dims ? load_first(g->given[lane] + j, g->dims - j) : splat(0));
        g->outer[AT(most, most) + lane] = g->given[lane][g->dims];
    }
    for (size_t at = 0; at < g->rows; at += LANES)
        for (size_t i = 0; i < most; i++) {
            vector pull =
                dots(g->loadings, g->offsets[i] + at, g->points, g->offsets[most] + at, stride);
            store(g->outer + AT(most, i) + at, unless_spare(g, at, i, -pull, 0));
#define ENTRY(lane, j) g->precision[g->columns[at + (lane)][i] * wide + g->columns[at + (lane)][j]]
            for (size_t j = 0; j <= i; j++)
                store(g->outer + AT(i, j) + at,
                      unless_spare(g, at, i, (vector){EACH_LANE(ENTRY, j)}, i == j));
        }
}

/* The matrix is L pivots L', and `inverse` gets L^-1 if it is wanted. */
INLINE void factor(fd_few_gaps *g, size_t at, bool inverts)
{
    double *matrix = g->matrix + at, *inverse = g->inverse + at;
    for (size_t p = 0; p < g->most; p++) {
        vector pivot = load(matrix + AT(p, p));
        pivot = choose((mask)(pivot > 0), pivot, splat(NAN));
        store(g->pivots + p * FD_PAD + at, pivot);
        vector reciprocal = -1 / pivot;
        for (size_t i = g->same_matrix ? g->most : p + 1; i <= g->most; i++) {
            vector amount = load(matrix + AT(i, p)) * reciprocal;
            for (size_t j = p + 1; j <= i; j++)
                store(matrix + AT(i, j),
                      multiply_add(amount, load(matrix + AT(j, p)), load(matrix + AT(i, j))));
            for (size_t j = 0; inverts && j < p; j++)
                store(inverse + AT(i, j),
                      multiply_add(amount, load(inverse + AT(p, j)), load(inverse + AT(i, j))));
            store(inverse + AT(i, p), amount);
        }
    }
    store(g->changes + at, load(matrix + AT(g->most, g->most)));
}

/* r' outer r, for row i of the inverse. */
INLINE vector outer_square(const fd_few_gaps *g, size_t at, size_t i)
{
    const double *outer = g->outer + at, *r = g->inverse + at;
    vector square = load(outer + AT(i, i));
    for (size_t j = 0; j < i; j++) {
        vector sum = load(outer + AT(i, j));
        for (size_t k = 0; k < j; k++)
            sum += load(r + AT(i, k)) * load(outer + AT(j, k));
        square += load(r + AT(i, j)) * (sum + sum + load(r + AT(i, j)) * load(outer + AT(j, j)));
    }
    return square;
}

/* out = scale (first + the first `count` loadings, times row i of the inverse). */
INLINE void combine(const fd_few_gaps *g, size_t lane, size_t i, size_t count, const double *first,
                    double scale, double *out, size_t stride)
{
    for (size_t j = 0; j < stride; j += 3 * (size_t)LANES) {
        vector sums[3];
        size_t at[3]; /* past the end of the row, the first is done again */
        UNROLLED (size_t b = 0; b < 3; b++) {
            at[b] = j + b * LANES < stride ? j + b * LANES : j;
            sums[b] = load(first + at[b]);
        }
        for (size_t k = 0; k < count; k++)
            UNROLLED (size_t b = 0; b < 3; b++)
                sums[b] +=
                    g->inverse[AT(i, k) + lane] * load(g->loadings + g->offsets[k][lane] + at[b]);
        UNROLLED (size_t b = 0; b < 3; b++)
            store(out + at[b], scale * sums[b]);
    }
}

INLINE void complete(fd_few_gaps *g, size_t stride)
{
    for (size_t at = 0; at < g->rows; at += LANES) {
        vector trace = splat(0);
        for (size_t i = 0; i < g->most; i++) {
            vector variance = g->noise / load(g->pivots + i * FD_PAD + at);
            trace += unless_spare(g, at, i, variance * outer_square(g, at, i), 0);
            store(g->pivots + i * FD_PAD + at, variance * load(g->weights + at));
        }
        store(g->outside + at, larger(splat(0), outer_square(g, at, g->most)));
        store(g->spread + at, trace);
    }
    for (size_t lane = 0; lane < g->rows; lane++) {
        size_t count = (size_t)(int)g->counts[lane];
        combine(g, lane, g->most, count, g->points + lane * stride, 1, g->completed + lane * stride,
                stride);
        for (size_t i = 0; i < count; i++)
            combine(g, lane, i, i, g->loadings + g->offsets[i][lane],
                    sqrt(g->pivots[i * FD_PAD + lane]), g->factors + g->factor_rows++ * stride,
                    stride);
    }
}

INLINE void solve(fd_few_gaps *g, size_t stride)
{
    size_t most = g->most;
    for (size_t lane = 0; lane < FD_PAD; lane++)
        UNROLLED (size_t j = 0; j < stride; j += LANES)
            store(g->deviations + lane * stride + j,
                  load(g->points + lane * stride + j) -
                      load(g->centres + lane * g->centre_stride + j));
    for (size_t at = 0; at < g->rows; at += LANES) {
        for (size_t i = g->same_matrix ? most : 0; i <= most; i++)
            for (size_t j = 0; j <= i && j < most; j++) {
                vector inner =
                    dots(g->weighted, g->offsets[j] + at, i < most ? g->loadings : g->deviations,
                         g->offsets[i] + at, stride);
                store(g->matrix + AT(i, j) + at,
                      multiply_add(unless_spare(g, at, i < most ? i : j, inner, 0), splat(g->noise),
                                   load(g->outer + AT(i, j) + at)));
            }
        store(g->matrix + AT(most, most) + at, splat(0));
        factor(g, at, g->completed);
    }
    if (g->completed)
        complete(g, stride);
}

/* Most frames have 24 scores, which is worth loops of a constant length. */
#define FOR_STRIDE(function, g)                                                                    \
    (fd_padded((g)->dims) == 24 ? function(g, 24) : function(g, fd_padded((g)->dims)))

void KERNEL(gather_gaps)(fd_few_gaps *g)
{
    FOR_STRIDE(gather, g);
}

void KERNEL(solve_gaps)(fd_few_gaps *g)
{
    FOR_STRIDE(solve, g);
}
