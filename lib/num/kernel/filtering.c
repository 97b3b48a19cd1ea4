/*
 * Filtering on probabilities. A row is taken only if every state's predicted chance is at least
 * TRUSTED. Its total is then that large too, so underflow takes under 2^-1022 / TRUSTED from each
 * filtered chance, which is nothing beside the next row's predictions if they are trusted in turn.
 */
#include "num/kernel/vector.h"

#define TRUSTED 0x1p-400

/* One row, whose states fill `span` lanes. Returns its total, or 0 if it needs logs. */
INLINE double filter_row(const double *matrix, const double *emissions, size_t states, size_t span,
                         double *predicted, double *filtered)
{
    size_t stride = fd_padded(states);
    const double *previous = filtered - stride;
    vector total = splat(0), least = splat(1);
    for (size_t k = 0; k < span; k += LANES) {
        vector sums[2] = {0};
        size_t i = 0;
        for (; i + 1 < states; i += 2)
            UNROLLED (size_t half = 0; half < 2; half++)
                sums[half] += splat(previous[i + half]) * load(matrix + (i + half) * stride + k);
        if (i < states)
            sums[0] += splat(previous[i]) * load(matrix + i * stride + k);
        vector sum = sums[0] + sums[1];
        store(predicted + k, sum);
        least = smaller(least, choose(first_lanes(states - k), sum, splat(1)));
        total += sum * load(emissions + k);
    }
    total = across(plus, total);
    if (!(across(smaller, least)[0] >= TRUSTED && total[0] > 0))
        return 0;
    for (size_t k = 0; k < span; k += LANES)
        store(filtered + k, smaller(load(predicted + k) * load(emissions + k) / total, splat(1)));
    return total[0];
}

INLINE size_t filter_rows(fd_filtering f, size_t span)
{
    size_t stride = fd_padded(f.states), row = 0;
    for (size_t at = 0; row < f.rows; row++, at += stride) {
        const double *matrix = f.forward + (f.contexts ? f.contexts[row] : 0) * f.states * stride;
        f.totals[row] =
            filter_row(matrix, f.emissions + at, f.states, span, f.predicted + at, f.filtered + at);
        if (f.totals[row] == 0)
            break;
    }
    return row;
}

size_t KERNEL(filter)(const fd_filtering *f)
{
    unsigned mode = flush_subnormals();
    size_t done = f->states <= LANES ? filter_rows(*f, LANES) : filter_rows(*f, f->states);
    restore_subnormals(mode);
    return done;
}
