/*
 * Viterbi's recursion: score(t, j) = max_i (score(t-1, i) + log A(i, j)) + log b(t, j).
 *
 * The way forward keeps scores and no pointers, so it is only additions and maxima. The way back
 * finds each row's origin again, for one state instead of for all.
 */
#include "fd/num/kernel/vector.h"
#include "hmm/chain/kernels.h"

/* Scores are brought back to 0 only once they have sunk this far, off the recursion's path. */
#define SUNK (-256.0)

enum { PANEL = 8 };

typedef struct {
    const double *previous; /* or NULL, and then the matrix is the start */
    const double *matrix, *logs;
    double *scores;
    size_t states;
} step;

/* Some vectors of one row's scores, from state `k` on. Returns their largest. */
INLINE vector score_panel(step s, vector high, size_t k, size_t vectors)
{
    size_t stride = fd_padded(s.states);
    const double *ways = s.matrix + k;
    vector best[PANEL], top = splat(-INFINITY);
    UNROLLED (size_t j = 0; j < vectors; j++)
        best[j] = splat(s.previous ? s.previous[0] : 0) + load(ways + j * LANES);
    for (size_t i = 1; s.previous && i < s.states; i++)
        UNROLLED (size_t j = 0; j < vectors; j++)
            best[j] = larger(best[j], splat(s.previous[i]) + load(ways + i * stride + j * LANES));
    UNROLLED (size_t j = 0; j < vectors; j++, k += LANES) {
        vector score = best[j] + (load_first(s.logs + k, s.states - k) - high);
        store(s.scores + k, score);
        top = larger(score, top);
    }
    return top;
}

/* One row, whose states fill `span` lanes. False if no path reaches it. */
INLINE bool score_row(step s, size_t span)
{
    vector high = splat(-INFINITY), top = splat(-INFINITY);
    size_t k = 0;
    for (; k + LANES < span; k += LANES)
        high = larger(high, load(s.logs + k));
    high =
        choose(first_lanes(s.states - k), larger(high, load_first(s.logs + k, s.states - k)), high);
    high = across(larger, high);
    k = 0;
    UNROLLED (size_t vectors = PANEL; vectors > 0; vectors /= 2)
        for (; k + (vectors - 1) * LANES < span; k += vectors * LANES)
            top = larger(top, score_panel(s, high, k, vectors));
    top = across(larger, top);
    if (top[0] < SUNK)
        for (k = 0; k < span; k += LANES)
            store(s.scores + k, load(s.scores + k) - top);
    return high[0] > -INFINITY && top[0] > -INFINITY;
}

INLINE size_t score_rows(fd_lattice l, size_t rows, const double *logs, size_t span)
{
    size_t stride = fd_padded(l.states), row = 0;
    step s = {l.previous, l.start, logs, l.scores, l.states};
    for (; row < rows; row++, s.previous = s.scores, s.scores += stride, s.logs += stride) {
        if (s.previous)
            s.matrix = l.forward + l.contexts[row] * l.states * stride;
        if (!score_row(s, span))
            break;
    }
    return row;
}

size_t KERNEL(score_paths)(const fd_lattice *lattice, size_t rows, const double *logs)
{
    return FOR_SPAN(lattice->states, score_rows, *lattice, rows, logs);
}

INLINE size_t first_largest(const double *a, const double *b, size_t count)
{
    vector top = load(a) + load(b), lanes = {EACH_LANE(PARTNER, 0)}, places = lanes;
    for (size_t k = LANES; k < count; k += LANES) {
        vector sum = load(a + k) + load(b + k);
        lanes += LANES;
        places = choose((mask)(sum > top), lanes, places);
        top = larger(sum, top);
    }
    places = choose((mask)(top == across(larger, top)), places, splat(INFINITY));
    return (size_t)(int64_t)across(smaller, places)[0];
}

size_t KERNEL(best_sum)(const double *a, const double *b, size_t count)
{
    return first_largest(a, b, count);
}

void KERNEL(trace_path)(const fd_lattice *lattice, size_t row, size_t state, uint32_t *path)
{
    fd_lattice l = *lattice;
    size_t stride = fd_padded(l.states), origin = state;
    for (;; state = origin) {
        /* While the state stays, the processor can run ahead without waiting for each origin. */
        const double *ways = l.backward + state * stride;
        do {
            if (path[row] == state)
                return;
            path[row] = (uint32_t)state;
            if (row == 0)
                return;
            const double *weights = ways + l.contexts[row] * l.states * stride;
            origin = first_largest(l.scores + --row * stride, weights, l.states);
        } while (origin == state);
    }
}
