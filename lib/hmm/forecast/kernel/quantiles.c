/*
 * One column in each lane. The mixture's quantile lies between the least and the greatest of its
 * components' own. Halley's method on log F finds it, with bisection where a step would leave that
 * bracket. An upper quantile is a lower one of the mirrored mixture, so that F is never close to 1.
 */
#include "fd/num/kernel/quantile.h"
#include "hmm/forecast/kernels.h"

#include <float.h>

#define LAST_STEP 1e-3 /* in scales; the error that it leaves is about its cube */

enum { HALLEY_STEPS = 30, MOST_STEPS = 2200 /* enough to bisect across every exponent */ };

typedef struct {
    vector below, density, slope; /* F, F' and F'' */
} distribution;

INLINE vector magnitude(vector x)
{
    return (vector)((bits)x & ~(bits)splat(-0.0));
}

INLINE distribution evaluate(const fd_quantile_problem *p, size_t column, double sign, vector x)
{
    const fd_tail_table *table = p->table;
    double inverse_df = 1 / table->df, power = -(table->df + 1) / 2;
    distribution sum = {splat(0), splat(0), splat(0)};
    for (size_t k = 0; k < p->count; k++) {
        vector precision = 1 / load(p->scales[k] + column);
        vector t = (x - sign * load(p->locations[k] + column)) * precision;
        vector size = smaller(magnitude(t), splat(1e100));
        vector ratio = size * size * inverse_df, grown = 1 + ratio, shifted = table->knee + size;
        vector both = 1 / (grown * shifted), shrunk = both * shifted,
               u = table->knee * both * grown;
        /* The second term restores what rounding took from 1 + ratio. */
        vector log_grown = vector_log(grown) + (ratio - (grown - 1)) * shrunk;
        vector density = p->weights[k] * table->constant * vector_exp(power * log_grown);
        vector tail = density * grown * u * polynomial(table->terms, FD_TAIL_TERMS, 2 * u - 1);
        sum.below += choose((mask)(t > 0), p->weights[k] - tail, tail);
        density *= precision;
        sum.density += density;
        sum.slope += density * precision * t * shrunk * (2 * power * inverse_df);
    }
    return sum;
}

static vector solve(const fd_quantile_problem *p, size_t column, double sign)
{
    double inverse_chance = 1 / (sign > 0 ? p->chance : 1 - p->chance);
    vector low = splat(INFINITY), high = -low, narrowest = low, x = splat(0);
    for (size_t k = 0; k < p->count; k++) {
        vector scale = load(p->scales[k] + column);
        vector own = sign * (load(p->locations[k] + column) + p->standard * scale);
        low = smaller(low, own);
        high = larger(high, own);
        narrowest = smaller(narrowest, scale);
        x += p->weights[k] * own;
    }
    x = smaller(larger(x, low), high);
    mask open = (mask)(low < high);
    for (int i = 0; i < MOST_STEPS && any_lane(open); i++) {
        distribution f = evaluate(p, column, sign, x);
        vector miss = vector_log(f.below * inverse_chance), inverse = 1 / f.density;
        low = choose((mask)(miss < 0), x, low);
        high = choose((mask)(miss < 0), high, x);
        vector newton = miss * f.below * inverse;
        vector bend = 1 - (newton * f.slope * inverse - miss) / 2;
        vector step = newton / larger(bend, splat(0.5)), next = x - step;
        mask inside = (mask)(next >= low) & (mask)(next <= high);
        mask close = inside & (mask)(magnitude(newton) <= LAST_STEP * narrowest);
        next = choose(i < HALLEY_STEPS ? inside : close, next, low / 2 + high / 2);
        x = choose(open, next, x);
        open &= ~close & (mask)(high - low > 4 * DBL_EPSILON * magnitude(x));
    }
    return sign * x;
}

void KERNEL(mixture_quantiles)(const fd_quantile_problem *problem, double *quantiles)
{
    unsigned mode = flush_subnormals();
    for (size_t j = 0; j < problem->width; j += LANES)
        store_first(quantiles + j, problem->width - j,
                    solve(problem, j, problem->chance > 0.5 ? -1 : 1));
    restore_subnormals(mode);
}
