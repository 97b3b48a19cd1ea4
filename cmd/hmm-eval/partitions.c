/* How alike two partitions of the rows are, beyond chance. */
#include "confusion.h"

#include <math.h>

static double pairs(const double *counts, size_t size)
{
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += counts[i] * (counts[i] - 1) / 2;
    return sum;
}

/* Hubert and Arabie's. It is 0 / 0 only where the two partitions are the same. */
double fd_adjusted_rand_index(const fd_confusion *t)
{
    double both = pairs(t->counts, t->states.count * t->truths.count), rows = (double)t->rows;
    double states = pairs(t->states.totals, t->states.count);
    double truths = pairs(t->truths.totals, t->truths.count);
    if (both == states && both == truths)
        return 1;
    double chance = states * truths / pairs(&rows, 1);
    return (both - chance) / ((states + truths) / 2 - chance);
}

static double entropy(const double *counts, size_t size, double rows)
{
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        if (counts[i] > 0)
            sum -= counts[i] / rows * log(counts[i] / rows);
    return sum;
}

/* By chance, the rows that a class of a and a class of b share are hypergeometric: P(n + 1) / P(n).
 */
static double next_chance(double a, double b, double rows, double n)
{
    return (a - n) * (b - n) / ((n + 1) * (rows - a - b + n + 1));
}

/* The expected information in their cell, summed outward from the mode while the terms matter. */
static double chance_information(double a, double b, double rows)
{
    const double negligible = 1e-18, least = fmax(a + b - rows, 0);
    double n = floor((a + 1) * (b + 1) / (rows + 2)), weight = 1, sum = 0, total = 0;
    while (n > least && weight > negligible)
        weight /= next_chance(a, b, rows, --n);
    const double enough = fmin(weight, negligible);
    while (weight >= enough) {
        total += weight;
        sum += n > 0 ? weight * n / rows * log(n * rows / (a * b)) : 0;
        weight *= next_chance(a, b, rows, n++);
    }
    return sum / total;
}

/* Vinh, Epps and Bailey's, over the arithmetic mean of the two entropies. */
double fd_adjusted_mutual_information(const fd_confusion *t)
{
    size_t cells = t->states.count * t->truths.count, filled = 0;
    for (size_t i = 0; i < cells; i++)
        filled += t->counts[i] > 0;
    if (filled == t->states.count && filled == t->truths.count)
        return 1;
    double rows = (double)t->rows, chance = 0;
    double apart = entropy(t->states.totals, t->states.count, rows) +
                   entropy(t->truths.totals, t->truths.count, rows);
    for (size_t k = 0; k < t->states.count; k++)
        for (size_t c = 0; c < t->truths.count; c++)
            chance += chance_information(t->states.totals[k], t->truths.totals[c], rows);
    return (apart - entropy(t->counts, cells, rows) - chance) / (apart / 2 - chance);
}
