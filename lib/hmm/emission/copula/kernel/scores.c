/* Normal scores z = quantile(F(x)) and their derivatives, always by way of a tail's log. */
#include "fd/num/kernel/gamma.h"
#include "fd/num/kernel/quantile.h"
#include "fd/num/special.h"
#include "hmm/emission/copula/kernels.h"

/* Values are held here, where a log density is near -1e250, so that sums of them stay finite. */
#define MOST_NORMAL 1e125
#define MOST_EXPONENT 550.0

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
