#include "hmm/forecast/mixture.h"

#include "fd/num/special.h"
#include "hmm/forecast/tail.h"

#include <math.h>
#include <string.h>

/* Rows with different numbers of gaps differ in df, so several tables are kept. */
enum { TABLES = 64 };

struct fd_mixture {
    const fd_model *model;
    size_t count, width, stride, levels;
    const double *chances;
    double df, *means, *locations, *scales; /* count x stride */
    /* The components that count in the present row. */
    size_t present, *components;
    double *weights;
    const double **present_locations, **present_scales;
    /* Each table's df, and its standard quantile at each chance. */
    double table_dfs[TABLES], *standards;
    fd_tail_table tables[TABLES];
};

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

fd_mixture *fd_mixture_new(fd_arena *arena, const fd_model *model, size_t count,
                           const double *chances, size_t levels)
{
    fd_mixture *self = fd_take(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    self->model = model;
    self->count = count;
    self->width = model->columns.values;
    self->stride = fd_padded(self->width);
    self->chances = chances;
    self->levels = levels;
    self->means = fd_doubles(arena, count * self->stride);
    self->locations = fd_doubles(arena, count * self->stride);
    self->scales = fd_doubles(arena, count * self->stride);
    self->components = fd_take(arena, count, sizeof *self->components);
    self->weights = fd_doubles(arena, count);
    self->present_locations = fd_take(arena, count, sizeof *self->present_locations);
    self->present_scales = fd_take(arena, count, sizeof *self->present_scales);
    self->standards = fd_doubles(arena, TABLES * levels);
    return arena->failed ? NULL : self;
}

void fd_mixture_set(fd_mixture *mixture, size_t component, const fd_marginal *columns)
{
    for (size_t j = 0, at = component * mixture->stride; j < mixture->width; j++, at++) {
        mixture->means[at] = columns[j].mean;
        mixture->locations[at] = columns[j].location;
        mixture->scales[at] = columns[j].scale;
    }
    mixture->df = columns[0].df;
}

/* The log odds of being below x, which is close to a straight line in x. */
static double log_odds(const fd_mixture *mixture, size_t column, double x)
{
    const fd_model *model = mixture->model;
    double below = 0, above = 0;
    for (size_t i = 0; i < mixture->present; i++) {
        double warped = model->emission->warp(model, mixture->components[i], column, x);
        double t =
            (warped - mixture->present_locations[i][column]) / mixture->present_scales[i][column];
        double tail = isfinite(t) ? fd_student_cdf(-fabs(t), mixture->df) : 0;
        below += mixture->weights[i] * (t > 0 ? 1 - tail : tail);
        above += mixture->weights[i] * (t > 0 ? tail : 1 - tail);
    }
    return log(below / above);
}

/* Any positive guess will do; a good one saves steps. It is 0 where the value is known. */
static double guess_spread(const fd_mixture *mixture, size_t column, double mean)
{
    double spread = 0;
    for (size_t i = 0; i < mixture->present; i++) {
        size_t at = mixture->components[i] * mixture->stride + column;
        if (mixture->scales[at] > 0)
            spread += mixture->weights[i] * (mixture->scales[at] + fabs(mixture->means[at] - mean));
    }
    return spread;
}

/* The secant method. It keeps inside a bracket, and halves or widens that where it would not. */
static double warped_quantile(const fd_mixture *mixture, size_t column, double mean, double chance)
{
    enum { SECANT_STEPS = 20, MOST_STEPS = 4400 }; /* enough to cross every exponent twice */
    const double goal = log(chance / (1 - chance)), tolerance = 1e-10;
    double step = guess_spread(mixture, column, mean), low = -INFINITY, high = INFINITY;
    if (step == 0)
        return mean;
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
            return high; /* a count's distribution jumps there */
        step *= 2;
        last = x;
        last_miss = miss;
        x = next;
    }
    return x;
}

/* A word's warp steps up at the number of each level. */
static double likeliest_level(const fd_mixture *mixture, size_t column, size_t count)
{
    double below = 0, greatest = -1, likeliest = 0;
    for (size_t level = 0; level < count; level++) {
        double up_to = 1 / (1 + exp(-log_odds(mixture, column, (double)level)));
        likeliest = up_to - below > greatest ? (double)level : likeliest;
        greatest = fmax(greatest, up_to - below);
        below = up_to;
    }
    return likeliest;
}

static void find_quantiles(fd_mixture *mixture, double *out)
{
    double df = mixture->df;
    size_t slot = df < 1e9 ? (size_t)df % TABLES : 0;
    double *standards = mixture->standards + slot * mixture->levels;
    if (mixture->table_dfs[slot] != df) {
        mixture->table_dfs[slot] = df;
        fd_tabulate_tail(df, &mixture->tables[slot]);
        for (size_t i = 0; i < mixture->levels; i++)
            standards[i] = fd_student_quantile(mixture->chances[i], df);
    }
    fd_quantile_problem problem = {.count = mixture->present,
                                   .width = mixture->width,
                                   .weights = mixture->weights,
                                   .locations = mixture->present_locations,
                                   .scales = mixture->present_scales,
                                   .table = &mixture->tables[slot]};
    for (size_t i = 0; i < mixture->levels; i++, out += mixture->width) {
        problem.chance = mixture->chances[i];
        problem.standard = standards[i];
        fd_forecast_kernels()->mixture_quantiles(&problem, out);
        if (mixture->model->emission->untransform)
            mixture->model->emission->untransform(mixture->model, out);
    }
}

void fd_mixture_describe(fd_mixture *mixture, const double *weights, double *out)
{
    size_t width = mixture->width;
    memset(out, 0, width * sizeof *out);
    mixture->present = 0;
    for (size_t k = 0, at = 0; k < mixture->count; k++, at += mixture->stride) {
        if (weights[k] <= FD_NEGLIGIBLE_WEIGHT)
            continue;
        size_t i = mixture->present++;
        mixture->components[i] = k;
        mixture->weights[i] = weights[k];
        mixture->present_locations[i] = mixture->locations + at;
        mixture->present_scales[i] = mixture->scales + at;
        for (size_t j = 0; j < width; j++)
            out[j] += weights[k] * mixture->means[at + j];
    }
    if (mixture->levels && !mixture->model->emission->warp) {
        find_quantiles(mixture, out + width);
        return;
    }
    for (size_t j = 0; j < width; j++) {
        const fd_variable *words = fd_model_words(mixture->model, j);
        if (words)
            out[j] = likeliest_level(mixture, j, words->level_count);
        for (size_t i = 0; i < mixture->levels; i++)
            out[(1 + i) * width + j] =
                words ? out[j] : warped_quantile(mixture, j, out[j], mixture->chances[i]);
    }
}
