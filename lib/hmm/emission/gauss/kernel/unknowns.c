/* Small least-squares problems, one in each lane. See fd_unknowns. */
#include "fd/num/kernel/vector.h"
#include "hmm/emission/gauss/kernels.h"

/* Entry j of a lane array. */
#define AT(j) ((j) * (size_t)FD_PAD)

typedef struct {
    size_t count, stride; /* the most unknowns in any lane; dims, padded */
    const double *given;
    double *whitened, *lower, *steps, *pivots, *solved;
    double *overlaps, *products; /* of the given rows, and of the whitened ones */
} lanes;

INLINE vector dot(const double *x, const double *y, size_t padded)
{
    vector sums[4] = {0};
    for (size_t j = 0; j < padded; j += 4)
        UNROLLED (size_t i = 0; i < 4; i++)
            sums[i] += load(x + AT(j + i)) * load(y + AT(j + i));
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* out = first + the sum of `count` rows times their amounts. */
INLINE void combine(const double *first, const double *amounts, const double *rows, size_t count,
                    size_t stride, double *out)
{
    for (size_t j = 0; j < stride; j += FD_PAD) {
        vector sums[FD_PAD];
        UNROLLED (size_t i = 0; i < FD_PAD; i++)
            sums[i] = load(first + AT(j + i));
        for (size_t k = 0; k < count; k++)
            UNROLLED (size_t i = 0; i < FD_PAD; i++)
                sums[i] += load(amounts + AT(k)) * load(rows + AT(k * stride + j + i));
        UNROLLED (size_t i = 0; i < FD_PAD; i++)
            store(out + AT(j + i), sums[i]);
    }
}

static void whiten(const double *upper, size_t dims, const double *x, double *out)
{
    size_t stride = fd_padded(dims);
    for (size_t j = 0; j < stride; j += FD_PAD) {
        vector sums[FD_PAD] = {0};
        for (size_t k = 0, end = j + FD_PAD < dims ? j + FD_PAD : dims; k < end; k++)
            UNROLLED (size_t i = 0; i < FD_PAD; i++)
                sums[i] += splat(upper[k * stride + j + i]) * load(x + AT(k));
        UNROLLED (size_t i = 0; i < FD_PAD; i++)
            store(out + AT(j + i), sums[i]);
    }
}

/* A direction that picks a column is whitened by looking it up. */
static void whiten_all(const fd_unknowns *u, const lanes *l, size_t at)
{
    for (size_t j = 0; j < u->dims; j++)
        store(l->solved + AT(j), load(l->given + AT(j)) - load(u->centres + at + AT(j)));
    whiten(u->upper, u->dims, l->solved, l->whitened);
    for (size_t i = 0; !u->same_upper && i < l->count; i++) {
        double *out = l->whitened + AT((1 + i) * l->stride);
        if (!u->picks) {
            whiten(u->upper, u->dims, l->given + AT((1 + i) * l->stride), out);
            continue;
        }
        const double *rows[LANES];
        vector used = load(u->counts + at) - (double)i;
        UNROLLED (size_t lane = 0; lane < LANES; lane++)
            rows[lane] = u->upper + (used[lane] > 0 ? u->picks[AT(i) + at + lane] : 0) * l->stride;
#define PICK(lane, j) rows[lane][j]
        for (size_t j = 0; j < l->stride; j++)
            store(out + AT(j), choose((mask)(used > 0), (vector){EACH_LANE(PICK, j)}, splat(0)));
    }
}

/* The products of rows i >= j go to entry i * count + j. */
static void multiply_rows(const double *rows, size_t count, size_t dims, double *out)
{
    size_t stride = fd_padded(dims);
    for (size_t i = 0; i < count; i += 2)
        for (size_t j = 0; j <= i; j += 4) {
            vector sums[2][4] = {0};
            const double *x[2], *y[4];
            UNROLLED (size_t b = 0; b < 4; b++) {
                x[b % 2] = rows + AT((i + b % 2 < count ? i + b % 2 : 0) * stride);
                y[b] = rows + AT((j + b < count ? j + b : 0) * stride);
            }
            for (size_t k = 0; k < dims; k++)
                UNROLLED (size_t b = 0; b < 8; b++)
                    sums[b / 4][b % 4] += load(x[b / 4] + AT(k)) * load(y[b % 4] + AT(k));
            UNROLLED (size_t b = 0; b < 8; b++)
                if (i + b / 4 < count && j + b % 4 < count)
                    store(out + AT((i + b / 4) * count + j + b % 4), sums[b / 4][b % 4]);
        }
}

/* The product of rows i and j in the quadratic; row 0 is the point. */
INLINE vector entry(const fd_unknowns *u, const lanes *l, size_t i, size_t j)
{
    size_t at = AT(i * (1 + l->count) + j);
    vector product = load(l->products + at);
    return u->picks ? product : u->noise * product - load(l->overlaps + at);
}

/* M = (I - lower) pivots (I - lower)', and the steps. A lane's spare unknowns have pivot 1. */
static void solve(const fd_unknowns *u, const lanes *l, vector counts)
{
    double *scaled = l->solved;
    for (size_t i = 0; i < l->count; i++) {
        double *row = l->lower + AT(i * l->count);
        vector own = u->picks ? choose((mask)(counts > (double)i), splat(0), splat(1)) : splat(1);
        vector pivot = entry(u, l, 1 + i, 1 + i) + own, step = -entry(u, l, 1 + i, 0);
        for (size_t j = 0; j < i; j++) {
            vector sum = entry(u, l, 1 + i, 1 + j);
            for (size_t k = 0; k < j; k++)
                sum += load(scaled + AT(k)) * load(l->lower + AT(j * l->count + k));
            vector factor = -sum / load(l->pivots + AT(j));
            store(scaled + AT(j), sum);
            store(row + AT(j), factor);
            pivot += factor * sum;
            step += factor * load(l->steps + AT(j));
        }
        store(l->pivots + AT(i), choose((mask)(pivot > 0), pivot, splat(NAN)));
        store(l->steps + AT(i), step);
    }
    for (size_t i = l->count; i--;) {
        vector step = load(l->steps + AT(i)) / load(l->pivots + AT(i));
        for (size_t k = i + 1; k < l->count; k++)
            step += load(l->lower + AT(k * l->count + i)) * load(l->steps + AT(k));
        store(l->steps + AT(i), step);
    }
}

/* Solves for the conditional factor, and returns the slack. `lower` becomes the factor's inverse.
 */
static vector spread(const fd_unknowns *u, const lanes *l)
{
    vector slack = splat(0);
    for (size_t i = 0; i < l->count; i++) {
        double *row = l->lower + AT(i * l->count), *factor = l->solved + AT((1 + i) * l->stride);
        combine(l->given + AT((1 + i) * l->stride), row, l->solved + AT(l->stride), i, l->stride,
                factor);
        if (u->picks)
            continue;
        vector length = 1 - dot(factor, factor, l->stride);
        for (size_t j = 0; j < i; j++) {
            vector sum = load(row + AT(j));
            for (size_t k = j + 1; k < i; k++)
                sum += load(row + AT(k)) * load(l->lower + AT(k * l->count + j));
            store(row + AT(j), sum);
            length += sum * sum;
        }
        slack += length / load(l->pivots + AT(i)) - 1;
    }
    return slack;
}

void KERNEL(solve_unknowns)(fd_unknowns *u)
{
    size_t stride = fd_padded(u->dims), part = AT((1 + u->dims) * (1 + stride));
    for (size_t at = 0; at < u->rows; at += LANES) {
        vector counts = load(u->counts + at), moved = splat(0);
        lanes l = {.count = (size_t)across(larger, counts)[0],
                   .stride = stride,
                   .given = u->given + at,
                   .whitened = u->work + at,
                   .overlaps = u->work + at + part,
                   .products = u->work + at + 2 * part,
                   .lower = u->work + at + 3 * part,
                   .steps = u->work + at + 4 * part - AT(stride),
                   .pivots = u->pivots + at,
                   .solved = u->solved + at};
        whiten_all(u, &l, at);
        if (!u->picks && !u->repeats)
            multiply_rows(l.given, 1 + l.count, u->dims, l.overlaps);
        if (!u->same_upper)
            multiply_rows(l.whitened, 1 + l.count, u->dims, l.products);
        for (size_t i = 1; u->same_upper && i <= l.count; i++)
            store(l.products + AT(i * (1 + l.count)),
                  dot(l.whitened + AT(i * stride), l.whitened, stride));
        solve(u, &l, counts);
        combine(l.whitened, l.steps, l.whitened + AT(stride), l.count, stride, l.whitened);
        store(u->squares + at, dot(l.whitened, l.whitened, stride));
        if (u->wants_factor || !u->picks)
            combine(l.given, l.steps, l.given + AT(stride), l.count, stride, l.solved);
        if (u->wants_factor)
            store(u->slack + at, spread(u, &l));
        if (u->picks)
            continue;
        for (size_t i = 0; i < l.count; i++)
            moved += load(l.steps + AT(i)) * load(l.steps + AT(i));
        store(u->moved + at, moved + (load(l.overlaps) - dot(l.solved, l.solved, stride)));
    }
}
