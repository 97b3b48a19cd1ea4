/* The families' mathematics: parameters, normal scores, quantiles and means. */
#include "fd/num/special.h"
#include "hmm/emission/copula/margins.h"

#include <float.h>
#include <math.h>

#define EULER 0.57721566490153286

/* Where a mean's integrand is taken, in standard deviations. */
#define FIRST_NODE (-6.0)
#define NODE_STEP 0.5
enum { NODES = 29 };

bool fd_law_of(fd_family family, const double *parameters, fd_law *law)
{
    const double *p = parameters;
    switch (family) {
    case FD_EXP:
        *law = (fd_law){FD_LOG_EXPONENTIAL, .location = -log(p[0]), .width = 1};
        break;
    case FD_WEIBULL:
        *law = (fd_law){FD_LOG_EXPONENTIAL, .location = log(p[1]), .width = 1 / p[0]};
        break;
    case FD_GAMMA:
        if (!(p[0] >= 1e-6 && p[0] <= 1e9))
            return false;
        *law = (fd_law){FD_LOG_GAMMA, .location = log(p[0]) - log(p[1]), .width = 1 / sqrt(p[0]),
                        .front = fd_gamma_log_front(p[0], p[0]),
                        .front_by_shape = log(p[0]) - fd_digamma(p[0])};
        break;
    default:
        *law = (fd_law){FD_NORMAL, .location = p[0], .width = p[1]};
    }
    law->logged = family != FD_GAUSSIAN;
    law->log_width = log(law->width);
    return isfinite(law->location) && law->width >= DBL_MIN && law->width <= DBL_MAX;
}

void fd_law_parameters(fd_family family, double location, double width, double *parameters)
{
    double *p = parameters;
    switch (family) {
    case FD_EXP:
        p[0] = exp(-location);
        break;
    case FD_WEIBULL:
        p[0] = 1 / width;
        p[1] = exp(location);
        break;
    case FD_GAMMA:
        p[0] = 1 / (width * width);
        p[1] = p[0] * exp(-location);
        break;
    default:
        p[0] = location;
        p[1] = width;
    }
}

void fd_match_moments(fd_family family, double mean, double deviation, double *parameters)
{
    double width = deviation;
    if (family == FD_GAMMA) { /* the variance is trigamma(shape), near 1 / shape + 1 / shape^2 */
        double variance = deviation * deviation;
        double shape = (1 + sqrt(1 + 4 * variance)) / (2 * variance);
        width = 1 / sqrt(shape);
        mean += log(shape) - fd_digamma(shape);
    } else if (family == FD_EXP || family == FD_WEIBULL) {
        width = family == FD_EXP ? 1 : deviation * sqrt(6) / M_PI;
        mean += EULER * width;
    }
    fd_law_parameters(family, mean, width, parameters);
}

double fd_law_score(const fd_law *law, double x)
{
    if (law->logged && x <= 0)
        return -INFINITY;
    double u = law->logged ? log(x) : x, planes[FD_PLANES];
    fd_copula_kernels()->normal_scores(law, &u, 1, planes, 1, &(double){0});
    return planes[FD_SCORE];
}

/* Wilson and Hilferty's cube, or the lower tail's power. */
static double guess_log_gamma(const fd_law *law, double z)
{
    double width = law->width, shape = 1 / (width * width), root = 1 + width / 3 * (z - width / 3);
    if (root > 0.3)
        return law->location + 3 * log(root);
    return law->location + (fd_normal_log_cdf(z) - law->front + log(shape)) / shape - 1;
}

/* Halley's method on a convex score, for all the z at once. */
static void find_log_gammas(const fd_law *law, const double *z, size_t count, double *u)
{
    double planes[FD_PLANES * NODES], logs[NODES] = {0};
    for (size_t i = 0; i < count; i++)
        u[i] = guess_log_gamma(law, z[i]);
    bool close = false;
    for (int round = 0; !close && round < 100; round++) {
        fd_copula_kernels()->normal_scores(law, u, count, planes, count, logs);
        close = true;
        for (size_t i = 0; i < count; i++) {
            double miss = planes[FD_SCORE * count + i] - z[i],
                   slope = planes[FD_BY_SHIFT * count + i];
            double bent = slope - miss * planes[FD_SLOPE_BY_SHIFT * count + i] / 2;
            u[i] -= miss * law->width / fmax(slope / 2, bent);
            close = close && fabs(miss) < 1e-5 * (1 + fabs(z[i]));
        }
    }
}

/* The values that have these scores, of which there are at most NODES. */
static void find_values(const fd_law *law, const double *z, size_t count, double *values)
{
    if (law->form == FD_LOG_GAMMA)
        find_log_gammas(law, z, count, values);
    for (size_t i = 0; i < count; i++) {
        double y = z[i];
        if (law->form == FD_LOG_EXPONENTIAL)
            y = y < -9 ? fd_normal_log_cdf(y) : log(-fd_normal_log_cdf(-y));
        double u = law->form == FD_LOG_GAMMA ? values[i] : law->location + law->width * y;
        values[i] = law->logged ? fmin(fmax(exp(u), DBL_MIN), DBL_MAX) : u;
    }
}

double fd_law_value(const fd_law *law, double z)
{
    double value;
    find_values(law, &z, 1, &value);
    return value;
}

double fd_law_mean(const fd_law *law, double location, double scale)
{
    if (law->form == FD_NORMAL) {
        double mean = law->location + law->width * location, spread = law->width * scale;
        return law->logged ? exp(mean + spread * spread / 2) : mean;
    }
    if (location == 0 && scale == 1)
        return exp(law->location + (law->form == FD_LOG_GAMMA ? 0 : fd_log_gamma(1 + law->width)));
    /* Under a normal weight, the trapezoid rule's error falls exponentially with its step. */
    double z[NODES], values[NODES], sum = 0, total = 0;
    for (int i = 0; i < NODES; i++)
        z[i] = location + scale * (FIRST_NODE + NODE_STEP * i);
    find_values(law, z, NODES, values);
    for (int i = 0; i < NODES; i++) {
        double node = FIRST_NODE + NODE_STEP * i, weight = exp(-node * node / 2);
        sum += weight * values[i];
        total += weight;
    }
    return sum / total;
}
