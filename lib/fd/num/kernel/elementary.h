/* exp and log of a vector. */
#ifndef FD_NUM_KERNEL_ELEMENTARY_H
#define FD_NUM_KERNEL_ELEMENTARY_H

#include "fd/num/kernel/vector.h"

/* log 2 in two parts; the first has so few bits that its product with an exponent is exact. */
#define LOG2_HIGH 0x1.62e42feep-1
#define LOG2_LOW 0x1.a39ef35793c76p-33

/* An even number of coefficients, as two interleaved Horner chains to halve the latency. */
INLINE vector polynomial(const double *coefficients, int count, vector x)
{
    vector square = x * x;
    vector even = splat(coefficients[count - 2]), odd = splat(coefficients[count - 1]);
    UNROLLED (int i = count - 4; i >= 0; i -= 2) {
        even = even * square + coefficients[i];
        odd = odd * square + coefficients[i + 1];
    }
    return odd * x + even;
}

/* exp x = 2^n exp r with |r| <= log(2) / 2, and exp r by its Taylor series. */
INLINE vector vector_exp(vector x)
{
    static const double inverse_factorials[] = {1.0 / 2,        1.0 / 6,         1.0 / 24,
                                                1.0 / 120,      1.0 / 720,       1.0 / 5040,
                                                1.0 / 40320,    1.0 / 362880,    1.0 / 3628800,
                                                1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800};
    const double rounder = 0x1.8p52; /* adding it leaves a whole number in the low bits */
    mask vanishes = (mask)(x < -708.39), overflows = (mask)(x > 709.782712893384);
    x = choose(vanishes, splat(0), x);
    vector shifted = x * M_LOG2E + rounder, n = shifted - rounder;
    vector r = x - n * LOG2_HIGH - n * LOG2_LOW;
    vector series = r * r * polynomial(inverse_factorials, 12, r) + r + 1;
    vector result = (vector)((bits)series + ((bits)shifted << 52));
    result = choose((mask)(x <= INFINITY), result, x);
    return choose(vanishes, splat(0), choose(overflows, splat(INFINITY), result));
}

/* x = 2^n (1 + f) with 1 + f within a factor of sqrt 2 of 1; log(1 + f) = 2 atanh(f / (2 + f)). */
INLINE vector vector_log(vector x)
{
    static const double atanh_terms[] = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11,
                                         2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21};
    mask subnormal = (mask)(x < 0x1p-1022);
    bits raw = (bits)choose(subnormal, x * 0x1p54, x), one = (bits)splat(1);
    bits exponent = (raw + (one - (bits)splat(M_SQRT1_2))) >> 52;
    vector f = (vector)(raw - (exponent << 52) + one) - 1;
    vector n = (vector)(exponent | (bits)splat(0x1p52)) -
               choose(subnormal, splat(0x1p52 + 1023 + 54), splat(0x1p52 + 1023));
    vector s = f / (f + 2), square = s * s;
    vector correction = s * (f - square * polynomial(atanh_terms, 10, square));
    vector result = n * LOG2_HIGH + (f - (correction - n * LOG2_LOW));
    result = choose((mask)(x < INFINITY), result, x);
    return choose((mask)(x == 0), splat(-INFINITY), choose((mask)(x < 0), splat(NAN), result));
}

#endif
