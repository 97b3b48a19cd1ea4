#include "num/random.h"

#include <math.h>

/* SplitMix64 (Steele, Lea and Flood 2014): a counter passed through a bijective mixer. */
static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

fd_random fd_random_new(uint64_t seed, uint64_t stream)
{
    return (fd_random){mix(mix(seed + 1) + stream)};
}

uint64_t fd_random_bits(fd_random *random)
{
    return mix(random->state += 0x9e3779b97f4a7c15U);
}

double fd_random_uniform(fd_random *random)
{
    return ((double)(fd_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

size_t fd_random_below(fd_random *random, size_t limit)
{
    return (size_t)(fd_random_uniform(random) * (double)limit);
}

/* A ratio of uniforms; two bounds on the log settle most draws without computing it. */
double fd_random_normal(fd_random *random)
{
    const double width = 1.7155277699214135; /* sqrt(8 / e) */
    for (;;) {
        double u = fd_random_uniform(random);
        double x = width * (fd_random_uniform(random) - 0.5) / u;
        if (x * x <= 5 - 5.136101666750966 * u)
            return x;
        if (x * x < 1.036961042583566 / u + 1.4 && x * x <= -4 * log(u))
            return x;
    }
}

/* Marsaglia and Tsang (2000). */
double fd_random_gamma(fd_random *random, double shape)
{
    double boost = shape < 1 ? pow(fd_random_uniform(random), 1 / shape) : 1;
    double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        double z = fd_random_normal(random), root = 1 + c * z, v = root * root * root;
        if (v > 0 && log(fd_random_uniform(random)) < z * z / 2 + d * (1 - v + log(v)))
            return d * v * boost;
    }
}

size_t fd_random_pick(fd_random *random, const double *weights, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    double left = total * fd_random_uniform(random);
    size_t pick = 0;
    for (size_t i = 0; i < count && left >= 0; i++) {
        if (weights[i] > 0)
            pick = i;
        left -= weights[i];
    }
    return pick;
}
