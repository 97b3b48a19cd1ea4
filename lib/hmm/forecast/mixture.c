#include "hmm/forecast/mixture.h"

#include "fd/num/special.h"

#include <math.h>
#include <string.h>

fd_marginal *fd_state_marginals(fd_arena *arena, const fd_model *model)
{
    size_t width = model->columns.values;
    fd_marginal *marginals = fd_take(arena, model->states * width, sizeof *marginals);
    double *work = fd_doubles(arena, model->emission->sizes(model).work);
    for (size_t k = 0; k < model->states; k++)
        if (arena->failed || model->emission->predict(model, k, NULL, marginals + k * width, work))
            return NULL;
    return marginals;
}

void fd_mixture_means(const fd_mixture *mixture, double *means)
{
    size_t width = mixture->model->columns.values;
    memset(means, 0, width * sizeof *means);
    for (size_t k = 0; k < mixture->model->states; k++)
        if (mixture->weights[k] > FD_NEGLIGIBLE_WEIGHT)
            for (size_t j = 0; j < width; j++)
                means[j] += mixture->weights[k] * mixture->marginals[k * width + j].mean;
}

/* The log odds of being below x, which is close to a straight line in x. */
static double log_odds(const fd_mixture *mixture, size_t column, double x)
{
    const fd_model *model = mixture->model;
    double below = 0, above = 0;
    for (size_t k = 0; k < model->states; k++) {
        const fd_marginal *m = mixture->marginals + k * model->columns.values + column;
        double weight = mixture->weights[k];
        if (weight <= FD_NEGLIGIBLE_WEIGHT)
            continue;
        double warped = model->emission->warp ? model->emission->warp(model, k, column, x) : x;
        double t = (warped - m->location) / m->scale;
        double tail = isfinite(t) ? fd_student_cdf(-fabs(t), m->df) : 0;
        below += weight * (t > 0 ? 1 - tail : tail);
        above += weight * (t > 0 ? tail : 1 - tail);
    }
    return log(below / above);
}

/* Any positive guess will do; a good one saves steps. */
static double guess_spread(const fd_mixture *mixture, size_t column, double mean)
{
    const fd_model *model = mixture->model;
    double spread = 0;
    for (size_t k = 0; k < model->states; k++) {
        const fd_marginal *m = mixture->marginals + k * model->columns.values + column;
        if (mixture->weights[k] > FD_NEGLIGIBLE_WEIGHT)
            spread += mixture->weights[k] * (m->scale + fabs(m->mean - mean));
    }
    return spread;
}

/* The secant method. It keeps inside a bracket, and halves or widens that where it would not. */
double fd_mixture_quantile(const fd_mixture *mixture, size_t column, double mean, double chance)
{
    enum { SECANT_STEPS = 20, MOST_STEPS = 4400 }; /* enough to cross every exponent twice */
    const double goal = log(chance / (1 - chance)), tolerance = 1e-10;
    double step = guess_spread(mixture, column, mean), low = -INFINITY, high = INFINITY;
    double x = mean + step * goal / 1.8, last = mean, last_miss = -goal;
    for (int i = 0; i < MOST_STEPS; i++) {
        double miss = log_odds(mixture, column, x) - goal;
        if (fabs(miss) < tolerance)
            break;
        *(miss < 0 ? &low : &high) = x;
        double next = x - miss * ((x - last) / (miss - last_miss));
        bool bracketed = isfinite(low) && isfinite(high);
        if (i >= SECANT_STEPS || !(next > low && next < high) ||
            (!bracketed && fabs(next - x) > step))
            next = bracketed ? low / 2 + high / 2 : x - copysign(step, miss);
        if (bracketed && (next == low || next == high))
            break;
        step *= 2;
        last = x;
        last_miss = miss;
        x = next;
    }
    return x;
}
