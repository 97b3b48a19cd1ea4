/* Counts: P(x) = rate^x exp(-rate) / x!. */
#include "fd/num/special.h"
#include "hmm/emission/copula/discrete.h"

#include <math.h>

/* Beyond this the terms of the log chance cancel to fewer than five digits. */
#define MOST_COUNT 1e9

static double log_base(double x)
{
    return x >= 0 && x <= MOST_COUNT && x == floor(x) ? -fd_log_gamma(x + 1) : NAN;
}

static void add_logs(const double *rate, size_t count, const double *x, size_t stride, size_t rows,
                     double *sums)
{
    double log_rate = log(*rate);
    for (size_t row = 0; row < rows; row++)
        sums[row] += isnan(x[row * stride]) ? 0 : x[row * stride] * log_rate - *rate;
    (void)count;
}

static void add_statistics(double x, double weight, double *sums)
{
    *sums += weight * x;
}

static bool valid(const double *rate, size_t count)
{
    (void)count;
    return *rate > 0 && *rate <= MOST_COUNT;
}

static double mean(const double *rate, size_t count)
{
    (void)count;
    return *rate;
}

static double log_cdf(const double *rate, size_t count, double x)
{
    (void)count;
    if (x < 0 || x > 2 * MOST_COUNT)
        return x < 0 ? -INFINITY : 0;
    double lower, upper;
    fd_gamma_log_tails(floor(x) + 1, *rate, &lower, &upper);
    return upper;
}

/* Inversion, outward from the mode. */
static double draw(const double *rate, size_t count, fd_random *random)
{
    double x = floor(*rate), chance = exp(x * log(*rate) - *rate + log_base(x));
    double excess = exp(log_cdf(rate, count, x)) - fd_random_uniform(random);
    while (x > 0 && chance > 0 && excess >= chance) {
        excess -= chance;
        chance *= x-- / *rate;
    }
    while (chance > 0 && excess < 0) {
        chance *= *rate / ++x;
        excess += chance;
    }
    return x;
}

const fd_discrete_family fd_poisson = {.support = "a whole number from 0 to 1e9",
                                       .range = "the rate must be above 0 and at most 1e9",
                                       .log_base = log_base,
                                       .add_logs = add_logs,
                                       .add_statistics = add_statistics,
                                       .valid = valid,
                                       .mean = mean,
                                       .log_cdf = log_cdf,
                                       .draw = draw};
