/* Words: a chance for each level. A value is its level's number, from 0. */
#include "hmm/emission/copula/discrete.h"

#include <math.h>

static double log_base(double x)
{
    return x >= 0 && x == floor(x) ? 0 : NAN;
}

static void add_logs(const double *p, size_t count, const double *x, size_t stride, size_t rows,
                     double *sums)
{
    for (size_t row = 0; row < rows; row++)
        sums[row] += isnan(x[row * stride]) ? 0 : log(p[(size_t)x[row * stride]]);
    (void)count;
}

static void add_statistics(double x, double weight, double *sums)
{
    sums[(size_t)x] += weight;
}

static bool valid(const double *p, size_t count)
{
    const double tolerance = 1e-6; /* as for the rows of a transition matrix */
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += p[i] >= 0 ? p[i] : NAN;
    return fabs(total - 1) <= tolerance;
}

static double mean(const double *p, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)i * p[i];
    return sum;
}

static double log_cdf(const double *p, size_t count, double x)
{
    double sum = 0;
    for (size_t i = 0; i < count && (double)i <= x; i++)
        sum += p[i];
    return x + 1 >= (double)count ? 0 : log(fmin(sum, 1));
}

static double draw(const double *p, size_t count, fd_random *random)
{
    return (double)fd_random_pick(random, p, count);
}

const fd_discrete_family fd_categorical = {.of_words = true,
                                           .support = "the number of a level",
                                           .range = "the chances must sum to 1",
                                           .log_base = log_base,
                                           .add_logs = add_logs,
                                           .add_statistics = add_statistics,
                                           .valid = valid,
                                           .mean = mean,
                                           .log_cdf = log_cdf,
                                           .draw = draw};
