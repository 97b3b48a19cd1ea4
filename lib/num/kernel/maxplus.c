/*
 * Viterbi's recursion: score(t, j) = max_i (score(t-1, i) + log A(i, j)) + log b(t, j).
 *
 * The way forward keeps scores and no pointers, so it is only additions and maxima. The way back
 * finds each row's origin again, for one state instead of for all.
 */
#include "num/kernel/vector.h"

/* Scores are brought back to 0 only once they have sunk this far, off the recursion's path. */
#define SUNK (-256.0)

enum { PANEL = 4 };

/* The best ways into `vectors` vectors of states; a lone vector splits the origins instead. */
INLINE void best_ways(const double *previous, const double *matrix, size_t states, size_t vectors,
                      vector *best)
{
    size_t stride = fd_padded(states), split = vectors == 1 ? 2 : 1;
    vector other = splat(-INFINITY);
    UNROLLED (size_t j = 0; j < vectors; j++)
        best[j] = splat(previous[states - 1]) + load(matrix + (states - 1) * stride + j * LANES);
    for (size_t i = 0; i + 1 < states; i += split, matrix += split * stride) {
        UNROLLED (size_t j = 0; j < vectors; j++)
            best[j] = larger(best[j], splat(previous[i]) + load(matrix + j * LANES));
        if (split == 2)
            other = larger(other, splat(previous[i + 1]) + load(matrix + stride));
    }
    if (split == 2)
        best[0] = larger(best[0], other);
}

/* One row, whose states fill `span` lanes. False if no path reaches it. */
INLINE bool score_row(const double *previous, const double *matrix, const double *logs,
                      size_t states, size_t span, double *scores)
{
    vector high = splat(-INFINITY), top = splat(-INFINITY), best[PANEL];
    for (size_t k = 0; k < span; k += LANES)
        high =
            larger(high, choose(first_lanes(states - k), load_first(logs + k, states - k), high));
    high = across(larger, high);
    for (size_t k = 0; k < span;) {
        size_t vectors = previous && k + (PANEL - 1) * (size_t)LANES < span ? PANEL : 1;
        if (!previous)
            best[0] = load(matrix + k);
        else if (vectors == PANEL)
            best_ways(previous, matrix + k, states, PANEL, best);
        else
            best_ways(previous, matrix + k, states, 1, best);
        for (size_t j = 0; j < vectors; j++, k += LANES) {
            vector score = best[j] + (load_first(logs + k, states - k) - high);
            store(scores + k, score);
            top = larger(score, top);
        }
    }
    top = across(larger, top);
    if (top[0] < SUNK)
        for (size_t k = 0; k < span; k += LANES)
            store(scores + k, load(scores + k) - top);
    return high[0] > -INFINITY && top[0] > -INFINITY;
}

INLINE size_t score_rows(fd_lattice l, size_t rows, const double *logs, size_t span)
{
    size_t stride = fd_padded(l.states), row = 0;
    if (!l.previous) {
        if (!score_row(NULL, l.start, logs, l.states, span, l.scores))
            return 0;
        l.previous = l.scores;
        row++;
    }
    for (; row < rows; row++) {
        const double *matrix = l.forward + l.contexts[row] * l.states * stride;
        double *scores = l.scores + row * stride;
        if (!score_row(l.previous, matrix, logs + row * l.states, l.states, span, scores))
            break;
        l.previous = scores;
    }
    return row;
}

size_t KERNEL(score_paths)(const fd_lattice *lattice, size_t rows, const double *logs)
{
    return lattice->states <= LANES ? score_rows(*lattice, rows, logs, LANES)
                                    : score_rows(*lattice, rows, logs, lattice->states);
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
