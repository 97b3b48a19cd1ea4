#include "hmm/forecast/draw.h"

#include "hmm/forecast/mixture.h"

#include <math.h>

/* A quarter of the means' standard deviation between states, so that units do not matter. */
static int choose_noise(fd_arena *arena, fd_drawer *drawer)
{
    const fd_model *model = drawer->model;
    size_t width = model->columns.values;
    const fd_marginal *marginals = fd_state_marginals(arena, model);
    double *centre = fd_doubles(arena, width), spread = 0;
    if (!marginals || !centre)
        return -1;
    for (size_t k = 0; k < model->states; k++, marginals += width) {
        for (size_t j = 0; j < width; j++) {
            double step = marginals[j].mean - centre[j];
            centre[j] += step / (double)(k + 1);
            spread = hypot(spread, step * sqrt((double)k / (double)(k + 1)));
        }
    }
    drawer->noise = spread / sqrt((double)(model->states * width)) / 4;
    return 0;
}

int fd_drawer_new(fd_arena *arena, const fd_model *model, double noise, fd_drawer *drawer)
{
    bool takes_noise = model->emission && !model->emission->is_density;
    *drawer = (fd_drawer){.model = model, .noise = noise};
    if (!takes_noise && !isnan(noise))
        return fd_misuse(FD_SETTING("noise") " does not apply: %s",
                         model->emission ? "the model has a spread of its own"
                                         : "the model has no emission");
    if (fd_regression_of(model))
        return (drawer->outlook = fd_outlook_new(arena, model, 0, NULL)) ? 0 : -1;
    if (model->emission && !(drawer->work = fd_doubles(arena, model->emission->sizes(model).work)))
        return -1;
    return takes_noise && isnan(noise) ? choose_noise(arena, drawer) : 0;
}

int fd_draw(const fd_drawer *drawer, const double *given, size_t state, fd_random *random,
            double *row)
{
    const fd_model *model = drawer->model;
    if (!drawer->outlook) {
        model->emission->sample(model, state, drawer->noise, random, row, drawer->work);
        return 0;
    }
    fd_outlook_draw(drawer->outlook, given, state, random, row);
    for (size_t j = 0; j < model->columns.values; j++)
        if (!isfinite(row[j]))
            return fd_fail("the regression is not stable, and its rows have grown past any number; "
                           "draw fewer");
    return 0;
}
