#include "fd/num/random.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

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

/*
 * A ziggurat (Marsaglia and Tsang 2000): layers of equal area cover the density, and a point in one
 * is nearly always under the layer above. The lowest is widened to stand for the tail.
 */
enum { LAYERS = 128 };
#define TAIL_START 3.442619855896652
#define LAYER_AREA 9.912563035336461e-3

static double edges[LAYERS + 1], heights[LAYERS + 1];
static atomic_bool has_layers;

static void stack_layers(void)
{
    heights[1] = exp(-TAIL_START * TAIL_START / 2);
    edges[0] = LAYER_AREA / heights[1];
    for (size_t layer = 1; layer < LAYERS; layer++) {
        edges[layer] = sqrt(-2 * log(heights[layer]));
        heights[layer + 1] = heights[layer] + LAYER_AREA / edges[layer];
    }
    has_layers = true;
}

static double normal_tail(fd_random *random)
{
    for (;;) {
        double beyond = -log(fd_random_uniform(random)) / TAIL_START;
        if (-2 * log(fd_random_uniform(random)) > beyond * beyond)
            return TAIL_START + beyond;
    }
}

double fd_random_normal(fd_random *random)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!has_layers)
        pthread_once(&once, stack_layers);
    for (;;) {
        uint64_t bits = fd_random_bits(random);
        size_t layer = bits % LAYERS;
        double x = ((double)(int64_t)(bits >> 11) * 0x1p-52 - 1) * edges[layer];
        if (fabs(x) < edges[layer + 1])
            return x;
        if (layer == 0)
            return copysign(normal_tail(random), x);
        double rise = (heights[layer + 1] - heights[layer]) * fd_random_uniform(random);
        if (heights[layer] + rise < exp(-x * x / 2))
            return x;
    }
}

/* Marsaglia and Tsang (2000), "A simple method for generating gamma variables". */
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
