/*
 * Banded systems A = L D L', one in each lane. A row of the factors holds 1 / D and then L. The
 * band of Z = A^-1, which is all that a trace needs, follows from L'Z = D^-1 L^-1 from the last row
 * up (Hutchinson and de Hoog 1985).
 */
#include "num/kernel/vector.h"

#define INSIDE(d, limit) ((d) < band && (d) <= (limit))

enum { CUBIC = 4, RING = 16 };

INLINE void factor_row(const fd_penalised *p, size_t band, size_t i, vector lambda,
                       const double *gram, double *row)
{
    size_t stride = fd_padded(p->count);
    const double *penalty = p->penalty + i * band;
    /* Far into a gap only the penalty holds c, and rounding must not make that indefinite. */
    vector pivot = gram[0] + lambda * penalty[0] * (gram[0] > 0 ? 1 : 1 + 0x1p-47);
    vector scaled[FD_MAX_BAND];
    UNROLLED (size_t d = band - 1; d > 0; d--) {
        if (d > i)
            continue;
        const double *above = row - d * band * stride;
        scaled[d] = gram[d] + lambda * penalty[d];
        UNROLLED (size_t e = d + 1; INSIDE(e, i); e++)
            scaled[d] -= scaled[e] * load(above + (e - d) * stride);
        vector entry = scaled[d] * load(above);
        store(row + d * stride, entry);
        pivot -= scaled[d] * entry;
    }
    store(row, choose((mask)(pivot > splat(0)), 1 / pivot, splat(NAN)));
}

INLINE vector trace(const fd_penalised *p, size_t band, const double *gram, const double *factors)
{
    size_t stride = fd_padded(p->count);
    vector inverse[RING][FD_MAX_BAND], sum = splat(0); /* entry (i, i + d), for the latest i */
    for (size_t i = p->size; i--;) {
        size_t below = p->size - 1 - i;
        const double *column = factors + i * band * stride; /* L(i + e, i) is e diagonal steps on */
        vector diagonal = load(column), off = splat(0);
        UNROLLED (size_t d = 1; INSIDE(d, below); d++) {
            vector z = splat(0);
            UNROLLED (size_t e = 1; INSIDE(e, below); e++)
                z -= load(column + e * (band + 1) * stride) *
                     (e < d ? inverse[(i + e) % RING][d - e] : inverse[(i + d) % RING][e - d]);
            inverse[i % RING][d] = z;
            diagonal -= load(column + d * (band + 1) * stride) * z;
            off += z * gram[(i + d) * band + d];
        }
        inverse[i % RING][0] = diagonal;
        sum += diagonal * gram[i * band] + off + off;
    }
    return sum;
}

INLINE void factor(const fd_penalised *p, size_t band, const double *gram, double *factors,
                   double *freedom)
{
    size_t stride = fd_padded(p->count);
    for (size_t i = 0; i < p->size; i++)
        for (size_t k = 0; k < p->count; k += LANES)
            factor_row(p, band, i, load(p->lambdas + k), gram + i * band,
                       factors + i * band * stride + k);
    for (size_t k = 0; k < p->count; k += LANES)
        store(freedom + k, trace(p, band, gram, factors + k));
}

void KERNEL(factor_bands)(const fd_penalised *p, const double *gram, double *factors,
                          double *freedom)
{
    unsigned mode = flush_subnormals();
    if (p->band == CUBIC)
        factor(p, CUBIC, gram, factors, freedom);
    else
        factor(p, p->band, gram, factors, freedom);
    restore_subnormals(mode);
}

/* c = L^-1 B'y. B'y is gathered in c's first lane, just ahead of the substitution. */
INLINE void forward(fd_penalised p, size_t band, const double *factors, const double *y, double *c)
{
    size_t stride = fd_padded(p.count);
    for (size_t i = 0; i < p.size; i++)
        c[i * stride] = 0;
    for (size_t j = 0; j < p.points; j++) {
        double value = isnan(y[j]) ? 0 : y[j];
        UNROLLED (size_t d = 0; d < band; d++)
            c[(p.firsts[j] + d) * stride] += p.design[j * band + d] * value;
    }
    for (size_t i = 0; i < p.size; i++, c += stride, factors += band * stride) {
        vector right = splat(c[0]);
        for (size_t k = 0; k < p.count; k += LANES) {
            vector x = right;
            UNROLLED (size_t d = band - 1; d > 0; d--)
                if (d <= i)
                    x -= load(factors + d * stride + k) * load(c - d * stride + k);
            store(c + k, x);
        }
    }
}

INLINE void backward(fd_penalised p, size_t band, const double *factors, double *c)
{
    size_t stride = fd_padded(p.count);
    for (size_t i = p.size; i--;)
        for (size_t k = 0; k < p.count; k += LANES) {
            const double *column = factors + i * band * stride + k;
            vector x = load(c + i * stride + k) * load(column);
            UNROLLED (size_t d = band - 1; d > 0; d--)
                if (i + d < p.size)
                    x -= load(column + d * (band + 1) * stride) * load(c + (i + d) * stride + k);
            store(c + i * stride + k, x);
        }
}

INLINE void solve(fd_penalised p, size_t band, const double *factors, const double *y, double *c,
                  double *squares)
{
    size_t stride = fd_padded(p.count);
    forward(p, band, factors, y, c);
    backward(p, band, factors, c);
    for (size_t k = 0; k < p.count; k += LANES) {
        vector sum = splat(0);
        for (size_t j = 0; j < p.points; j++) {
            if (isnan(y[j]))
                continue;
            vector residual = splat(y[j]);
            UNROLLED (size_t d = 0; d < band; d++)
                residual -= p.design[j * band + d] * load(c + (p.firsts[j] + d) * stride + k);
            sum += residual * residual;
        }
        store(squares + k, sum);
    }
}

void KERNEL(solve_bands)(const fd_penalised *p, const double *factors, const double *y,
                         double *coefficients, double *squares)
{
    unsigned mode = flush_subnormals();
    if (p->band == CUBIC)
        solve(*p, CUBIC, factors, y, coefficients, squares);
    else
        solve(*p, p->band, factors, y, coefficients, squares);
    restore_subnormals(mode);
}
