/* The normal quantile of a vector, by Wichura's (1988) three rational approximations. */
#ifndef FD_NUM_KERNEL_QUANTILE_H
#define FD_NUM_KERNEL_QUANTILE_H

#include "fd/num/kernel/elementary.h"

INLINE vector square_root(vector x)
{
#if LANES == 8
    return _mm512_sqrt_pd(x);
#elif LANES == 4
    return _mm256_sqrt_pd(x);
#else
    return (vector){sqrt(x[0]), sqrt(x[1])};
#endif
}

INLINE vector rational(const double terms[2][8], vector x)
{
    return polynomial(terms[0], 8, x) / polynomial(terms[1], 8, x);
}

/* Past the approximations' range, iterate on the tail's asymptotic series: 3 digits a round. */
INLINE vector remote_quantile(vector log_p)
{
    static const double mills[] = {1, -1, 3, -15, 105, -945};
    vector half_square = -log_p;
    for (int round = 0; round < 5; round++)
        half_square = vector_log(polynomial(mills, 6, 0.5 / half_square) * (M_2_SQRTPI / 4) /
                                 square_root(half_square)) -
                      log_p;
    return choose((mask)(log_p == -INFINITY), log_p, -M_SQRT2 * square_root(half_square));
}

/* 1 - p for p above 0.9, by the series of 1 - exp(log_p). */
INLINE vector small_complement(vector log_p)
{
    static const double inverse_factorials[] = {
        1,         1.0 / 2,    1.0 / 6,     1.0 / 24,     1.0 / 120,
        1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800};
    return -log_p * polynomial(inverse_factorials, 10, log_p);
}

INLINE vector vector_quantile(vector log_p)
{
    static const double central[2][8] = {
        {3.3871328727963666080, 1.3314166789178437745e2, 1.9715909503065514427e3,
         1.3731693765509461125e4, 4.5921953931549871457e4, 6.7265770927008700853e4,
         3.3430575583588128105e4, 2.5090809287301226727e3},
        {1, 4.2313330701600911252e1, 6.8718700749205790830e2, 5.3941960214247511077e3,
         2.1213794301586595867e4, 3.9307895800092710610e4, 2.8729085735721942674e4,
         5.2264952788528545610e3}};
    static const double near[2][8] = {
        {1.42343711074968357734, 4.63033784615654529590, 5.76949722146069140550,
         3.64784832476320460504, 1.27045825245236838258, 2.41780725177450611770e-1,
         2.27238449892691845833e-2, 7.74545014278341407640e-4},
        {1, 2.05319162663775882187, 1.67638483018380384940, 6.89767334985100004550e-1,
         1.48103976427480074590e-1, 1.51986665636164571966e-2, 5.47593808499534494600e-4,
         1.05075007164441684324e-9}};
    static const double far[2][8] = {
        {6.65790464350110377720, 5.46378491116411436990, 1.78482653991729133580,
         2.96560571828504891230e-1, 2.65321895265761230930e-2, 1.24266094738807843860e-3,
         2.71155556874348757815e-5, 2.01033439929228813265e-7},
        {1, 5.99832206555887937690e-1, 1.36929880922735805310e-1, 1.48753612908506148525e-2,
         7.86869131145613259100e-4, 1.84631831751005468180e-5, 1.42151175831644588870e-7,
         2.04426310338993978564e-15}};
    mask upper = (mask)(log_p > -0.08);
    vector p = choose(upper, small_complement(log_p), vector_exp(log_p));
    if (any_lane(upper))
        log_p = choose(upper, vector_log(p), log_p);
    vector q = p - 0.5, root = square_root(-log_p);
    vector z = choose((mask)(q >= -0.425), q * rational(central, 0.180625 - q * q),
                      -rational(near, root - 1.6));
    if (any_lane((mask)(root > 5)))
        z = choose((mask)(root > 5), -rational(far, root - 5), z);
    if (any_lane((mask)(root > 26)))
        z = choose((mask)(root > 26), remote_quantile(log_p), z);
    return choose(upper, -z, z);
}

#endif
