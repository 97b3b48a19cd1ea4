#include "hmm/fit/calibrate.h"

#include "hmm/fit/excerpt.h"
#include "hmm/fit/pass.h"

typedef struct {
    size_t states;
    fd_random random;
    int32_t *groups;
} drawing;

/* The likeliest states would cut the tails off those that overlap. */
static int draw_states(void *context, size_t first, size_t rows, const double *posterior)
{
    drawing *d = context;
    for (size_t row = 0; row < rows; row++)
        d->groups[first + row] =
            (int32_t)fd_random_pick(&d->random, posterior + row * d->states, d->states);
    return 0;
}

static int calibrate_on(fd_model *model, fd_excerpt *excerpt, uint64_t seed)
{
    drawing d = {.states = model->states,
                 .random = fd_random_new(seed, 0),
                 .groups = fd_take(&excerpt->arena, excerpt->sample.rows, sizeof *d.groups)};
    /* A sample's stretches begin anywhere. */
    fd_model anywhere = *model;
    double *even = fd_doubles(&excerpt->arena, model->states);
    for (size_t k = 0; even && k < model->states; k++)
        even[k] = 1 / (double)model->states;
    anywhere.start = excerpt->is_whole ? model->start : even;
    fd_pass *pass = excerpt->arena.failed ? NULL : fd_pass_new(excerpt->data, &anywhere);
    int status = pass ? fd_pass_posteriors(pass, draw_states, &d, &(double){0}) : -1;
    fd_pass_free(pass);
    return status < 0 ? -1 : model->emission->starter->calibrate(model, &excerpt->sample, d.groups);
}

int fd_calibrate(fd_model *model, fd_data *data, const fd_fit_options *options)
{
    if (!model->emission || !model->emission->starter || !model->emission->starter->calibrate)
        return 0;
    fd_store_clear(&data->derived, &data->budget);
    model->uses_prior = !options->no_prior;
    fd_excerpt excerpt;
    int status = fd_excerpt_open(&excerpt, data, options, NULL) < 0
                     ? -1
                     : calibrate_on(model, &excerpt, options->seed);
    fd_excerpt_close(&excerpt);
    return status;
}
