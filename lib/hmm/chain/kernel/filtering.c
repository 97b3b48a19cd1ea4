/*
 * Filtering on probabilities. A row is taken only if every state's predicted chance is at least
 * TRUSTED. Its total is then that large too, so underflow takes under 2^-1022 / TRUSTED from each
 * filtered chance, which is nothing beside the next row's predictions if they are trusted in turn.
 */
#include "fd/num/kernel/vector.h"
#include "hmm/chain/kernels.h"

#define TRUSTED 0x1p-400

enum { PANEL = 8 };

/* Some vectors of a row's predicted chances. */
INLINE void predict_panel(const double *previous, const double *matrix, size_t states,
                          size_t vectors, double *predicted)
{
    vector sums[PANEL];
    UNROLLED (size_t j = 0; j < vectors; j++)
        sums[j] = splat(previous[0]) * load(matrix + j * LANES);
    for (size_t i = 1; i < states; i++)
        UNROLLED (size_t j = 0; j < vectors; j++)
            sums[j] += splat(previous[i]) * load(matrix + i * fd_padded(states) + j * LANES);
    UNROLLED (size_t j = 0; j < vectors; j++)
        store(predicted + j * LANES, sums[j]);
}

/* One row, whose states fill `span` lanes. Returns its total, or 0 if it needs logs. */
INLINE double filter_row(const double *matrix, const double *emissions, size_t states, size_t span,
                         double *predicted, double *filtered)
{
    size_t done = 0;
    UNROLLED (size_t vectors = PANEL; vectors > 0; vectors /= 2)
        for (; done + (vectors - 1) * LANES < span; done += vectors * LANES)
            predict_panel(filtered - fd_padded(states), matrix + done, states, vectors,
                          predicted + done);
    vector total = splat(0), least = splat(1);
    for (size_t k = 0; k < span; k += LANES) {
        least = smaller(least, choose(first_lanes(states - k), load(predicted + k), splat(1)));
        total += load(predicted + k) * load(emissions + k);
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

bool KERNEL(reweigh)(const double *chances, const double *weights, size_t states, double *out)
{
    vector total = splat(0);
    for (size_t k = 0; k < states; k += LANES)
        total += load(chances + k) * load(weights + k);
    total = across(plus, total);
    if (total[0] < TRUSTED)
        return false;
    vector factor = splat(1 / total[0]);
    for (size_t k = 0; k < states; k += LANES)
        store(out + k, load(chances + k) * load(weights + k) * factor);
    return true;
}
