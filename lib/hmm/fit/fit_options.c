/* A fit's options: their defaults, which go together, and what they ask of a model. */
#include "hmm/fit/fit.h"

#include "hmm/emission/copula/margins.h"

#include <string.h>

fd_fit_options fd_fit_defaults(void)
{
    return (fd_fit_options){.max_iterations = 1000, .tolerance = 0.01, .seed = 1};
}

static int check_options(const fd_emission *emission, const fd_fit_options *options)
{
    const struct {
        bool foreign;
        const char *name;
    } uses[] = {{options->metric && !(emission->takes & FD_TAKES_METRIC), "--metric"},
                {options->covariance && !(emission->takes & FD_TAKES_COV), "--cov"},
                {options->df != 0 && !(emission->takes & FD_TAKES_DF), "--df"},
                {options->margins && !(emission->takes & FD_TAKES_MARGINS), "--margins"},
                {options->skip_last && emission->is_density, "--skip-last"},
                {(options->fixed & FD_FIX_COV) && !emission->is_density, "--fix cov"}};
    for (size_t i = 0; i < FD_COUNT(uses); i++)
        if (uses[i].foreign)
            return fd_misuse("%s does not apply to the %s emission; drop it, or choose another "
                             "with -e",
                             uses[i].name, emission->name);
    if (options->most_states > options->states && !emission->is_density)
        return fd_misuse("the %s emission has no likelihood to choose a number of states by; "
                         "give one number, or use -e student",
                         emission->name);
    return 0;
}

const fd_emission *fd_chosen_emission(const fd_fit_options *options)
{
    unsigned takes = options->margins                        ? FD_TAKES_MARGINS
                     : options->metric || options->skip_last ? FD_TAKES_METRIC
                                                             : 0;
    const fd_emission *emission =
        options->emission ? fd_find_emission(options->emission) : fd_usual_emission(takes);
    return emission && check_options(emission, options) == 0 ? emission : NULL;
}

const char *fd_implied_columns(fd_arena *arena, const fd_fit_options *options)
{
    return fd_margin_columns(arena, options->margins);
}

int fd_check_refit(const fd_model *model, const fd_fit_options *options)
{
    if (!model->emission)
        return fd_fail("the model has only a chain, and fitting needs one with an emission");
    if (options->emission && strcmp(options->emission, model->emission->name) != 0)
        return fd_misuse("the model's emission is %s, not %s; drop -e or -m", model->emission->name,
                         options->emission);
    if (options->states &&
        (options->states != model->states || options->most_states > model->states))
        return fd_misuse("the model has %zu state%s, and -m fits no other number; drop -k or -m",
                         model->states, fd_plural(model->states));
    if (options->restarts)
        return fd_misuse("a model from -m is the only start; drop --restarts or -m");
    return check_options(model->emission, options);
}

static void forbid_moving_back(fd_model *model)
{
    size_t states = model->states;
    for (size_t row = 0; row < (1 + model->contexts.count) * states; row++) {
        double *chances = model->transitions + row * states, back = 0, on = 0;
        for (size_t k = 0; k < states; k++)
            *(k < row % states ? &back : &on) += chances[k];
        for (size_t k = 0; back > 0 && k < states; k++)
            chances[k] = k < row % states ? 0 : on > 0 ? chances[k] / on : k == row % states;
    }
    model->left_right = true;
}

static bool same_columns(const fd_columns *a, const fd_columns *b)
{
    for (size_t j = 0; a->values == b->values && j < a->values; j++)
        if (strcmp(a->value_names[j], b->value_names[j]) != 0)
            return false;
    return a->values == b->values;
}

int fd_adapt_model(fd_model *model, const fd_data *data, const fd_fit_options *options)
{
    const fd_coded *contexts = &data->contexts;
    if (!same_columns(&model->columns, &data->columns))
        return fd_misuse("the data must be read with the model's columns as `wanted`");
    if (model->by && !contexts->name)
        return fd_misuse("the model's transitions depend on %s, so the data must be loaded by it",
                         model->by);
    if (model->parameters && model->emission->conform(model, options) < 0)
        return -1;
    if (options->left_right)
        forbid_moving_back(model);
    if (!contexts->name)
        return 0;
    if (contexts->values.count + model->contexts.count == 0)
        return fd_fail("column %s is NA in every row, so it cannot choose transitions",
                       contexts->name);
    return fd_model_add_contexts(model, contexts->name, contexts->values.labels,
                                 contexts->values.count);
}
