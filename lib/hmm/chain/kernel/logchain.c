/* One step of the chain on log probabilities. */
#include "fd/num/kernel/elementary.h"
#include "hmm/chain/kernels.h"

/* log(sum(exp(a + b))) over `count` entries; a is padded. */
static double log_sum(const double *a, const double *b, size_t count)
{
    vector high = splat(-INFINITY), sum = splat(0);
    for (size_t k = 0; k < count; k += LANES)
        high = larger(high, choose(first_lanes(count - k),
                                   load(a + k) + load_first(b + k, count - k), splat(-INFINITY)));
    high = across(larger, high);
    if (high[0] == -INFINITY)
        return -INFINITY;
    for (size_t k = 0; k < count; k += LANES)
        sum += choose(first_lanes(count - k),
                      vector_exp(load(a + k) + load_first(b + k, count - k) - high), splat(0));
    return high[0] + log(across(plus, sum)[0]);
}

double KERNEL(absorb)(double *message, const double *logs, size_t states)
{
    /* Taking the largest log out first keeps the message's digits when the logs are huge. */
    vector high = splat(-INFINITY);
    for (size_t k = 0; k < states; k += LANES)
        high =
            larger(high, choose(first_lanes(states - k), load_first(logs + k, states - k), high));
    high = across(larger, high);
    if (high[0] == -INFINITY)
        return -INFINITY;
    vector top = splat(-INFINITY), sum = splat(0);
    for (size_t k = 0; k < states; k += LANES) {
        vector x = load(message + k) + (load_first(logs + k, states - k) - high);
        x = choose(first_lanes(states - k), x, splat(-INFINITY));
        store(message + k, x);
        top = larger(top, x);
    }
    top = across(larger, top);
    if (top[0] == -INFINITY)
        return -INFINITY;
    for (size_t k = 0; k < states; k += LANES)
        sum += vector_exp(load(message + k) - top);
    double rest = log(across(plus, sum)[0]);
    for (size_t k = 0; k < states; k += LANES)
        store(message + k, load(message + k) - top - rest);
    return high[0] + top[0] + rest;
}

/* The product is taken on probabilities; only entries that come out tiny are redone in logs. */
void KERNEL(carry)(double *message, const double *matrix, const double *log_transposed,
                   size_t states, double *work)
{
    const double trusted = 0x1p-900;
    size_t stride = fd_padded(states);
    double *shares = work, *logs = work + stride;
    for (size_t k = 0; k < states; k += LANES) {
        store(logs + k, load(message + k));
        store(shares + k, vector_exp(load(message + k)));
    }
    for (size_t k = 0; k < states; k += LANES) {
        vector sums[2] = {0};
        size_t i = 0;
        for (; i + 1 < states; i += 2)
            UNROLLED (size_t half = 0; half < 2; half++)
                sums[half] += splat(shares[i + half]) * load(matrix + (i + half) * stride + k);
        if (i < states)
            sums[0] += splat(shares[i]) * load(matrix + i * stride + k);
        vector sum = sums[0] + sums[1];
        store(message + k, vector_log(sum));
        if (across(smaller, choose(first_lanes(states - k), sum, splat(1)))[0] >= trusted)
            continue;
        for (size_t j = k; j < k + LANES && j < states; j++)
            if (sum[j - k] < trusted)
                message[j] = log_sum(logs, log_transposed + j * stride, states);
    }
}
