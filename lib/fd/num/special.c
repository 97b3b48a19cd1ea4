#include "fd/num/special.h"

#include "fd/num/base.h"
#include "fd/num/kernels.h"

#include <float.h>
#include <math.h>

/* From here up, the asymptotic series below are exact to rounding. */
#define LARGE 16.0
/* A continued fraction takes about the square root of its shapes in terms. */
enum { MOST_TERMS = 1 << 22 };

/* The tail of Stirling's series for log gamma or its derivative, up to a sign and a power of x. */
static double bernoulli_series(double x, bool derivative)
{
    static const double bernoulli[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                       5.0 / 66, -691.0 / 2730, 7.0 / 6};
    double sum = 0, step = 1 / (x * x);
    for (int n = 7; n > 0; n--) {
        int divisor = 2 * n * (derivative ? 1 : 2 * n - 1);
        sum = (sum + bernoulli[n - 1] / divisor) * step;
    }
    return sum;
}

double fd_log_gamma(double x)
{
#ifdef _GNU_SOURCE
    int sign; /* lgamma would have every thread write it to one variable */
    return lgamma_r(x, &sign);
#else
    return lgamma(x);
#endif
}

double fd_digamma(double x)
{
    double below = 0;
    while (x > 0 && x < LARGE)
        below += 1 / x++;
    return log(x) - 0.5 / x - bernoulli_series(x, true) - below;
}

/* log(1 - p) */
static double log_complement(double log_p)
{
    return log_p > -M_LN2 ? log(-expm1(log_p)) : log1p(-exp(log_p));
}

double fd_normal_log_cdf(double z)
{
    if (z > 0)
        return log1p(-erfc(z * M_SQRT1_2) / 2);
    if (z > -30)
        return log(erfc(-z * M_SQRT1_2) / 2);
    double mills = 1;
    for (int odd = 15; odd > 0; odd -= 2)
        mills = 1 - odd * mills / (z * z);
    return -z / 2 * z - FD_LOG_ROOT_TWO_PI + log(mills / -z);
}

/* With Stirling's series, the large terms cancel on paper and not in floating point. */
double fd_gamma_log_front(double shape, double x)
{
    if (shape < LARGE)
        return shape * log(x) - x - fd_log_gamma(shape);
    double excess = (x - shape) / shape;
    double log_ratio = excess > -0.5 ? log1p(excess) : log(x) - log(shape);
    return shape * (log_ratio - excess) + log(shape) / 2 - FD_LOG_ROOT_TWO_PI -
           shape * bernoulli_series(shape, false);
}

void fd_gamma_log_tails(double shape, double x, double *lower, double *upper)
{
    double *direct = x < shape + 1 ? lower : upper, *other = x < shape + 1 ? upper : lower;
    if (x <= 0 || x == INFINITY)
        *direct = -INFINITY;
    else
        *direct = fd_gamma_log_front(shape, x) + log(fd_kernels()->gamma_ratio(shape, x));
    *direct = FD_MIN(0, *direct);
    *other = log_complement(*direct);
}

/*
 * The continued fraction of DiDonato and Morris (1992), by Lentz's method, for x up to about the
 * mean. y is 1 - x.
 */
static double beta_log_lower(double a, double b, double x, double y)
{
    if (x <= 0)
        return -INFINITY;
    double n = a + b, gap = a * y - b * x + 1;
    double fraction = a / (a + 1) * gap, above = fraction, below = 0, change = 0;
    for (int m = 1; m < MOST_TERMS && fabs(change - 1) > DBL_EPSILON; m++) {
        double span = a + (2 * m - 1), shared = m * (b - m) * x / span;
        double numerator = (a + (m - 1)) / span * (n + (m - 1)) * x * shared;
        double denominator = m + shared + (a + m) / (span + 2) * (gap + m * (1 + y));
        above = denominator + numerator / above;
        below = 1 / (denominator + numerator * below);
        change = above * below;
        fraction *= change;
    }
    return fd_gamma_log_front(a, n * x) + fd_gamma_log_front(b, n * y) - fd_gamma_log_front(n, n) -
           log(fraction);
}

static double beta_log_cdf(double a, double b, double x, double y)
{
    if (x * (b + 1) > y * (a + 1))
        return log_complement(fmin(0, beta_log_lower(b, a, y, x)));
    return beta_log_lower(a, b, x, y);
}

double fd_beta_log_cdf(double a, double b, double x)
{
    return beta_log_cdf(a, b, x, 1 - x);
}

double fd_student_cdf(double t, double df)
{
    if (df > 1e18) /* no double tells it from the normal */
        return erfc(-t * M_SQRT1_2) / 2;
    double ratio = t * t / df;
    double tail = exp(beta_log_cdf(df / 2, 0.5, 1 / (1 + ratio), 1 / (1 + 1 / ratio))) / 2;
    return t > 0 ? 1 - tail : tail;
}
