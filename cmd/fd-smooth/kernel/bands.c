/*
 * Banded systems A = L D L', one in each lane. A row of the factors holds 1 / D and then L. The
 * band of Z = A^-1, which is all that a trace needs, follows from L'Z = D^-1 L^-1 from the last row
 * up (Hutchinson and de Hoog 1985). Each recurrence keeps its last few rows in a window.
 */
#include "../kernels.h"
#include "fd/num/kernel/vector.h"

#include <string.h>

/* A ladder of lambdas goes this many vectors at a time, so that one works while the other waits. */
enum { WAYS = 2 };
_Static_assert(FD_MAX_LAMBDAS % (WAYS * LANES) == 0, "a whole ladder leaves no vector over");

/* The common bands are constants, so that the windows stay in registers. */
#define FOR_BAND(function, p, ...)                                                                 \
    ((p)->band == 4   ? function(*(p), 4, __VA_ARGS__)                                             \
     : (p)->band == 6 ? function(*(p), 6, __VA_ARGS__)                                             \
     : (p)->band == 8 ? function(*(p), 8, __VA_ARGS__)                                             \
                      : function(*(p), (p)->band, __VA_ARGS__))

INLINE void factor_row(size_t band, size_t reach, vector lambda, const double *gram,
                       const double *penalty, double *row)
{
    /* Far into a gap only the penalty holds c, and rounding must not make that indefinite. */
    vector pivot = gram[0] + lambda * penalty[0] * (gram[0] > 0 ? 1 : 1 + 0x1p-47);
    vector scaled[FD_MAX_BAND];
    UNROLLED (size_t d = band - 1; d > 0; d--) {
        vector entry = scaled[d] = splat(0);
        if (d <= reach) {
            const double *above = row - d * band * FD_PAD;
            scaled[d] = gram[d] + lambda * penalty[d];
            UNROLLED (size_t e = d + 1; e < band; e++)
                scaled[d] -= scaled[e] * load(above + (e - d) * FD_PAD);
            entry = scaled[d] * load(above);
        }
        store(row + d * FD_PAD, entry);
        pivot -= scaled[d] * entry;
    }
    store(row, choose((mask)(pivot > splat(0)), 1 / pivot, splat(NAN)));
}

/* z[a][b] becomes Z(i + a, i + b), for a <= b. Returns row i's part of the trace of Z gram. */
INLINE vector invert_row(size_t band, size_t reach, const double *gram, const double *row,
                         vector z[FD_MAX_BAND][FD_MAX_BAND])
{
    vector column[FD_MAX_BAND], off = splat(0);
    UNROLLED (size_t a = band - 1; a > 0; a--) {
        column[a] = a <= reach ? load(row + a * (band + 1) * FD_PAD) : splat(0);
        UNROLLED (size_t b = a; b < band; b++)
            z[a][b] = z[a - 1][b - 1];
    }
    z[0][0] = load(row);
    UNROLLED (size_t b = band - 1; b > 0; b--) {
        z[0][b] = splat(0);
        UNROLLED (size_t a = band - 1; a > 0; a--)
            z[0][b] -= column[a] * (a < b ? z[a][b] : z[b][a]);
        z[0][0] -= column[b] * z[0][b];
        off += z[0][b] * (b <= reach ? gram[b * (band + 1)] : 0);
    }
    return z[0][0] * gram[0] + off + off;
}

INLINE void factor(fd_penalised p, size_t band, const double *gram, double *restrict factors,
                   double *freedom)
{
    /* Neighbouring lambdas take turns, which hides each one's wait for its division. */
    for (size_t i = 0; i < p.size; i++)
        for (size_t k = 0; k < p.count; k += LANES)
            factor_row(band, i, load(p.lambdas + k), gram + i * band, p.penalty + i * band,
                       factors + fd_lane_at(p.size * band, k) + i * band * FD_PAD);
    for (size_t k = 0; k < p.count; k += LANES) {
        const double *own = factors + fd_lane_at(p.size * band, k);
        vector z[FD_MAX_BAND][FD_MAX_BAND] = {0}, sum = splat(0);
        for (size_t i = p.size; i--;)
            sum += invert_row(band, p.size - 1 - i, gram + i * band, own + i * band * FD_PAD, z);
        store(freedom + k, sum);
    }
}

INLINE void add_rows(fd_penalised p, size_t band, const double *y, double *restrict gram)
{
    memset(gram, 0, p.size * band * sizeof *gram);
    for (size_t j = 0; j < p.points; j++) {
        const double *row = p.design + j * band;
        if (!isnan(y[j]))
            UNROLLED (size_t i = 0; i < band; i++)
                UNROLLED (size_t d = 0; d <= i; d++)
                    gram[(p.firsts[j] + i) * band + d] += row[i] * row[i - d];
    }
}

void KERNEL(factor_bands)(const fd_penalised *p, const double *y, double *gram, double *factors,
                          double *freedom)
{
    unsigned mode = flush_subnormals();
    FOR_BAND(add_rows, p, y, gram);
    FOR_BAND(factor, p, gram, factors, freedom);
    restore_subnormals(mode);
}

/* c = A^-1 right. */
INLINE void substitute(size_t size, size_t band, size_t ways, const double *const *factors,
                       const double *right, double *const *c)
{
    vector before[WAYS][FD_MAX_BAND] = {0}, owed[WAYS][FD_MAX_BAND] = {0};
    for (size_t i = 0; i < size; i++)
        UNROLLED (size_t w = 0; w < ways; w++) {
            const double *row = factors[w] + i * band * FD_PAD;
            vector x = splat(right[i]);
            UNROLLED (size_t d = band - 1; d > 0; d--) {
                before[w][d] = before[w][d - 1];
                x -= load(row + d * FD_PAD) * before[w][d];
            }
            before[w][0] = x;
            store(c[w] + i * FD_PAD, x * load(row));
        }
    for (size_t i = size; i--;)
        UNROLLED (size_t w = 0; w < ways; w++) {
            const double *row = factors[w] + i * band * FD_PAD;
            vector x = load(c[w] + i * FD_PAD) + owed[w][0];
            store(c[w] + i * FD_PAD, x);
            UNROLLED (size_t d = 1; d < band; d++)
                owed[w][d - 1] = owed[w][d] - load(row + d * FD_PAD) * x;
        }
}

INLINE void sum_squares(fd_penalised p, size_t band, size_t ways, const double *y, double *const *c,
                        double *squares)
{
    vector sum[WAYS] = {0};
    for (size_t j = 0; j < p.points; j++) {
        if (isnan(y[j]))
            continue;
        UNROLLED (size_t w = 0; w < ways; w++) {
            const double *near = c[w] + p.firsts[j] * FD_PAD;
            vector residual = splat(y[j]);
            UNROLLED (size_t d = 0; d < band; d++)
                residual -= p.design[j * band + d] * load(near + d * FD_PAD);
            sum[w] += residual * residual;
        }
    }
    UNROLLED (size_t w = 0; w < ways; w++)
        store(squares + w * LANES, sum[w]);
}

INLINE void solve_ladder(fd_penalised p, size_t band, size_t ways, const double *factors,
                         const double *y, const double *right, double *coefficients,
                         double *squares)
{
    for (size_t k = 0; k < p.count; k += ways * LANES) {
        const double *own[WAYS];
        double *c[WAYS];
        UNROLLED (size_t w = 0; w < ways; w++) {
            own[w] = factors + fd_lane_at(p.size * band, k + w * LANES);
            c[w] = coefficients + fd_lane_at(p.size, k + w * LANES);
        }
        substitute(p.size, band, ways, own, right, c);
        sum_squares(p, band, ways, y, c, squares + k);
    }
}

INLINE void solve(fd_penalised p, size_t band, const double *factors, const double *y,
                  double *coefficients, double *squares)
{
    double *right = memset(coefficients + p.size * fd_padded(p.count), 0, p.size * sizeof *right);
    for (size_t j = 0; j < p.points; j++) {
        double value = isnan(y[j]) ? 0 : y[j];
        UNROLLED (size_t d = 0; d < band; d++)
            right[p.firsts[j] + d] += p.design[j * band + d] * value;
    }
    if (p.count == FD_MAX_LAMBDAS)
        solve_ladder(p, band, WAYS, factors, y, right, coefficients, squares);
    else
        solve_ladder(p, band, 1, factors, y, right, coefficients, squares);
}

void KERNEL(solve_bands)(const fd_penalised *p, const double *factors, const double *y,
                         double *coefficients, double *squares)
{
    unsigned mode = flush_subnormals();
    FOR_BAND(solve, p, factors, y, coefficients, squares);
    restore_subnormals(mode);
}
