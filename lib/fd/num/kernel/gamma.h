/* The tails of the gamma distribution, for each lane. */
#ifndef FD_NUM_KERNEL_GAMMA_H
#define FD_NUM_KERNEL_GAMMA_H

#include "fd/num/kernel/elementary.h"

/* A gamma tail over x^shape exp(-x) / Gamma(shape), and its log's derivative in the shape. */
typedef struct {
    vector value, by_shape;
} ratio;

/* Each lane stops by itself in these two, so that none depends on its neighbours. */
INLINE ratio lower_series(double shape, vector x)
{
    double harmonic = 1 / shape, n = 0;
    vector term = splat(harmonic), sum = term, derivative = -term * harmonic;
    for (mask going = (mask)(x > 0); any_lane(going); going &= (mask)(term > sum * 0x1p-58)) {
        double inverse = 1 / (shape + ++n);
        harmonic += inverse;
        term *= x * inverse;
        vector added = choose(going, term, splat(0));
        sum += added;
        derivative -= added * harmonic;
    }
    return (ratio){sum, derivative / sum};
}

/* Legendre's continued fraction, by Lentz's method. above and below are successive ratios. */
INLINE ratio upper_fraction(double shape, vector x, mask going)
{
    vector fraction = x - shape + 1, above = 1 / fraction, below = splat(0);
    vector above_by_shape = -above, below_by_shape = splat(0), by_shape = above;
    for (int i = 1; any_lane(going); i++) {
        double n = i, numerator = n * (shape - n);
        vector denominator = x - shape + (2 * n + 1);
        vector rise = denominator + numerator * above, fall = denominator + numerator * below;
        above_by_shape = (above * (n - numerator * above_by_shape) - 1) * (1 / rise);
        below_by_shape = (below * (n - numerator * below_by_shape) - 1) * (1 / fall);
        above = 1 / rise;
        below = 1 / fall;
        vector change = rise * below - 1, turn = above_by_shape - below_by_shape;
        fraction += choose(going, fraction * change, splat(0));
        by_shape -= choose(going, turn, splat(0));
        going &= (mask)(change * change > 0x1p-102) | (mask)(turn * turn > 0x1p-80);
    }
    return (ratio){1 / fraction, by_shape};
}

INLINE ratio gamma_tail(double shape, vector x, mask upper)
{
    ratio low = lower_series(shape, choose(upper, splat(0), x));
    if (!any_lane(upper))
        return low;
    ratio high = upper_fraction(shape, x, upper);
    return (ratio){choose(upper, high.value, low.value),
                   choose(upper, high.by_shape, low.by_shape)};
}

#endif
