/*
 * Forward-backward on probabilities.
 *
 * With A the transitions and b the emissions of a row, both directions are one recursion:
 *
 *     forward:   predicted(t) = filtered(t-1) A     filtered(t) = predicted(t) b(t)
 *     backward:  beta(t) = future(t+1) A'           future(t) = beta(t) b(t)
 *
 * and the posterior is predicted(t) future(t) / Z(t), where Z(t) makes it sum to 1. A vector is
 * rescaled, by a power of two, only when it has grown small, so no division waits on the chain.
 *
 * Underflow could silently drop a path that later turns out to be the only good one. So each step
 * adds FD_TRELLIS_FLOOR to every entry, more than underflow can take, which makes every vector an
 * upper bound. The share of the posterior that this invents at row t is at most
 * states x FLOOR / Z(t). If every Z(t) is large the answer is therefore right to far below
 * rounding, and if not the caller is told to work in logs.
 */
#include "fd/num/kernel/vector.h"
#include "hmm/chain/kernels.h"

#include <string.h>

#define RESCALE_BELOW 0x1p-32
#define LEAST_TOTAL 0x1p-250
#define LEAST_POSTERIOR 0x1p-220 /* anything smaller may be the floor's invention */

enum { MAX_VECTORS = 8 };

typedef struct {
    const double *previous, *matrix, *emissions;
    double *before, *after; /* the emissions are multiplied in */
} step;

/* Some vectors of one step, from `column` on. Returns their sum. */
INLINE vector step_panel(step s, size_t states, size_t stride, size_t column, size_t vectors)
{
    /* Few vectors leave the multipliers idle, so then odd and even states are summed apart. */
    bool split = vectors <= MAX_VECTORS / 2;
    vector even[MAX_VECTORS] = {0}, odd[MAX_VECTORS] = {0}, total = splat(0);
    const double *row = s.matrix + column;
    UNROLLED (size_t j = 0; j < vectors; j++)
        even[j] = splat(FD_TRELLIS_FLOOR);
    size_t i = 0;
    for (; split && i + 1 < states; i += 2, row += 2 * stride)
        UNROLLED (size_t j = 0; j < vectors; j++) {
            even[j] += splat(s.previous[i]) * load(row + j * LANES);
            odd[j] += splat(s.previous[i + 1]) * load(row + stride + j * LANES);
        }
    for (; i < states; i++, row += stride)
        UNROLLED (size_t j = 0; j < vectors; j++)
            even[j] += splat(s.previous[i]) * load(row + j * LANES);
    UNROLLED (size_t j = 0; j < vectors; j++, column += LANES) {
        vector before = split ? even[j] + odd[j] : even[j];
        vector after = before * load(s.emissions + column);
        if (s.before)
            store(s.before + column, before);
        store(s.after + column, after);
        total = j ? total + after : after;
    }
    return total;
}

/* Brings a vector's total back near 1. Returns the power of two that it was divided by. */
INLINE int rescale(double *v, size_t states, double total)
{
    if (total >= RESCALE_BELOW)
        return 0;
    if (!(total >= LEAST_TOTAL)) { /* lost: Z will say so */
        memset(v, 0, states * sizeof *v);
        return 0;
    }
    int exponent = (int)(((bits)splat(total))[0] >> 52) - 1022;
    vector factor = (vector)((bits){0} + ((uint64_t)(1023 - exponent) << 52));
    for (size_t k = 0; k < states; k += LANES)
        store(v + k, load(v + k) * factor);
    return exponent;
}

/* `vectors` is what is left of a row after its whole panels. */
INLINE int take_step(step s, size_t states, size_t stride, size_t panels, size_t vectors)
{
    vector total = step_panel(s, states, stride, panels * MAX_VECTORS * LANES, vectors);
    for (size_t panel = 0; panel < panels; panel++)
        total += step_panel(s, states, stride, panel * MAX_VECTORS * LANES, MAX_VECTORS);
    return rescale(s.after, states, across(plus, total)[0]);
}

INLINE int first_step(const double *message, const double *emissions, size_t states, double *before,
                      double *after)
{
    vector total = splat(0);
    for (size_t k = 0; k < states; k += LANES) {
        vector floored = load(message + k) + FD_TRELLIS_FLOOR;
        store(before + k, floored);
        store(after + k, floored * load(emissions + k));
        total += load(after + k);
    }
    return rescale(after, states, across(plus, total)[0]);
}

/* Rows 1.. forward and rows ..rows-2 backward. Returns the forward exponents' sum. */
INLINE int64_t sweep(fd_trellis t, bool forward, bool backward, size_t panels, size_t vectors)
{
    size_t stride = fd_padded(t.states), size = t.states * stride;
    int64_t exponent = 0;
    for (size_t row = 1, mirror = t.rows - 1; row < t.rows; row++, mirror--) {
        size_t at = row * stride, back = (mirror - 1) * stride;
        step ahead = {t.filtered + at - stride,
                      t.forward + (t.contexts ? t.contexts[row] : 0) * size, t.emissions + at,
                      t.posterior + at, t.filtered + at};
        step behind = {t.future + back + stride,
                       t.backward + (t.contexts ? t.contexts[mirror] : 0) * size,
                       t.emissions + back, NULL, t.future + back};
        if (forward)
            exponent += take_step(ahead, t.states, stride, panels, vectors);
        if (backward)
            take_step(behind, t.states, stride, panels, vectors);
    }
    return exponent;
}

/* One step across a list of moves. `sums` may be `after`. */
INLINE int listed_step(const fd_trellis *t, bool forward, size_t row, size_t into, double *sums,
                       double *after)
{
    size_t stride = fd_padded(t->states);
    const double *chances = t->forward + (t->contexts ? t->contexts[into] : 0) * t->moves;
    const double *previous = forward ? after - stride : after + stride;
    for (size_t k = 0; k < t->states; k += LANES)
        store(sums + k, splat(0));
    for (size_t i = 0; i < t->moves; i++) {
        fd_move move = t->move[i];
        sums[forward ? move.to : move.from] += previous[forward ? move.from : move.to] * chances[i];
    }
    return first_step(sums, t->emissions + row * stride, t->states, sums, after);
}

static int64_t sweep_listed(const fd_trellis *t)
{
    size_t stride = fd_padded(t->states);
    int64_t exponent = 0;
    for (size_t row = 1; row < t->rows; row++) {
        size_t mirror = t->rows - 1 - row;
        double *future = t->future + mirror * stride;
        exponent +=
            listed_step(t, true, row, row, t->posterior + row * stride, t->filtered + row * stride);
        listed_step(t, false, mirror, mirror + 1, future, future);
    }
    return exponent;
}

static int64_t sweep_both_ways(const fd_trellis *t)
{
    if (t->moves)
        return sweep_listed(t);
    size_t vectors = (t->states + LANES - 1) / LANES, panels = (vectors - 1) / MAX_VECTORS;
    /* A short step is all latency, which the other direction can fill; a long one needs the cache.
     */
    UNROLLED (size_t n = 1; n <= 2; n++)
        if (n == vectors)
            return sweep(*t, true, true, 0, n);
    int64_t exponent = 0;
    UNROLLED (size_t n = 1; n <= MAX_VECTORS; n++)
        if (panels * MAX_VECTORS + n == vectors) {
            exponent = sweep(*t, true, false, panels, n);
            sweep(*t, false, true, panels, n);
        }
    return exponent;
}

INLINE bool combine(fd_trellis t, size_t states)
{
    for (size_t row = 0; row < t.rows; row++) {
        double *posterior = t.posterior + row * fd_padded(states);
        double *future = t.future + row * fd_padded(states);
        vector total = splat(0);
        for (size_t k = 0; k < states; k += LANES)
            total += load(posterior + k) * load(future + k);
        total = across(plus, total);
        if (!(total[0] >= LEAST_TOTAL))
            return false;
        for (size_t k = 0; k < states; k += LANES) {
            vector share = load(future + k) * splat(1 / total[0]), p = load(posterior + k) * share;
            store(future + k, share);
            store(posterior + k,
                  choose((mask)(p < LEAST_POSTERIOR), splat(0), smaller(p, splat(1))));
        }
    }
    return true;
}

double KERNEL(trellis)(const fd_trellis *t)
{
    size_t last = (t->rows - 1) * fd_padded(t->states);
    unsigned mode = flush_subnormals();
    first_step(t->leaving, t->emissions + last, t->states, t->posterior + last, t->future + last);
    int64_t exponent = first_step(t->entering, t->emissions, t->states, t->posterior, t->filtered);
    exponent += sweep_both_ways(t);
    bool sound = FOR_SPAN(t->states, combine, *t);
    restore_subnormals(mode);
    double total = 0;
    for (size_t k = 0; k < t->states; k++)
        total += t->filtered[last + k];
    return sound ? log(total) + (double)exponent * M_LN2 : NAN;
}
