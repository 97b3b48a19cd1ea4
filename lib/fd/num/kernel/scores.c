/* Normal scores z = quantile(F(x)) and their derivatives, always by way of a tail's log. */
#include "fd/num/kernel/quantile.h"
#include "fd/num/special.h"

/* Values are held here, where a log density is near -1e250, so that sums of them stay finite. */
#define MOST_NORMAL 1e125
#define MOST_EXPONENT 550.0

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

double KERNEL(gamma_ratio)(double shape, double x)
{
    return gamma_tail(shape, splat(x), (mask)(splat(x) >= shape + 1)).value[0];
}

void KERNEL(normal_quantiles)(const double *in, double *out, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        store_first(out + i, count - i, vector_quantile(load_first(in + i, count - i)));
}

typedef struct {
    vector plane[FD_PLANES];
    vector log; /* of y's density, plus z^2 / 2 */
} scores;

INLINE scores normal(vector y)
{
    return (scores){{y, y, splat(1), splat(1), splat(0)}, splat(-FD_LOG_ROOT_TWO_PI)};
}

/* y's log density and its derivatives; and z's derivative in a stretch over that in a shift. */
typedef struct {
    vector log, by_stretch, by_shift, lever;
} density;

/* Far out, large terms cancel and leave only rounding, so their limits stand in. */
INLINE scores from_tail(vector log_tail, mask upper, density f)
{
    vector z = vector_quantile(log_tail) * choose(upper, splat(-1), splat(1));
    vector log = f.log + z * z / 2;
    mask far = (mask)(log_tail < -1e6);
    vector slope = choose(far, -f.by_shift / z, vector_exp(log + FD_LOG_ROOT_TWO_PI));
    return (scores){{z, slope * f.lever, slope,
                     choose(far, splat(1), f.by_stretch + z * slope * f.lever),
                     choose(far, splat(0), f.by_shift + z * slope)},
                    log};
}

/* The upper tail is exp(-t) for t = exp y; where t is tiny, the lower one is t. */
INLINE scores log_exponential(vector y)
{
    y = smaller(y, splat(MOST_EXPONENT));
    vector t = vector_exp(y);
    mask upper = (mask)(y > -40);
    return from_tail(choose(upper, -t, y), upper, (density){y - t, 1 + y * (1 - t), 1 - t, y});
}

/* The series is the cheaper by far, and serves as long as the upper tail is not small. */
INLINE scores log_gamma(const fd_law *law, vector y)
{
    double width = law->width, shape = 1 / (width * width);
    double split = shape + 1 + 3 * fmin(fmin(shape, 1 / width), 10);
    vector log_x = smaller(y * width, splat(MOST_EXPONENT)), x = vector_exp(log_x);
    vector bend = log_x - (x - 1), front = law->front + shape * bend;
    vector front_by_shape = law->front_by_shape + bend;
    mask upper = (mask)(shape * x >= split);
    ratio tail = gamma_tail(shape, shape * x, upper);
    vector signed_tail = choose(upper, -tail.value, tail.value);
    /* A stretch holds the mean, so the tail's argument moves with the shape. */
    vector lever = signed_tail * (front_by_shape + tail.by_shape + x - 1) + 1 / shape;
    return from_tail(smaller(front + vector_log(tail.value), splat(-0x1p-60)), upper,
                     (density){front + law->log_width, 2 * shape * front_by_shape, (1 - x) / width,
                               2 * shape / width * lever});
}

void KERNEL(normal_scores)(const fd_law *law, const double *u, size_t count, double *planes,
                           size_t stride, double *logs)
{
    double inverse = 1 / law->width;
    for (size_t i = 0; i < count; i += LANES) {
        vector value = load_first(u + i, count - i);
        mask seen = (mask)(value <= INFINITY) & first_lanes(count - i);
        vector y = choose(seen, (value - law->location) * inverse, splat(0));
        y = larger(smaller(y, splat(MOST_NORMAL)), splat(-MOST_NORMAL));
        scores s = law->form == FD_NORMAL            ? normal(y)
                   : law->form == FD_LOG_EXPONENTIAL ? log_exponential(y)
                                                     : log_gamma(law, y);
        UNROLLED (size_t p = 0; p < FD_PLANES; p++)
            store_first(planes + p * stride + i, count - i, s.plane[p]);
        vector log = s.log - law->log_width - (law->logged ? value : splat(0));
        store_first(logs + i, count - i,
                    load_first(logs + i, count - i) + choose(seen, log, splat(0)));
    }
}
