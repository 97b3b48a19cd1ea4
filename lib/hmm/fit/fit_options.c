/* A fit's options: their defaults, which go together, and what they ask of a model. */
#include "hmm/fit/fit.h"

#include "hmm/transition/transition.h"

#include <string.h>

fd_fit_options fd_fit_defaults(void)
{
    return (fd_fit_options){.max_iterations = 1000, .tolerance = 0.01, .seed = 1};
}

static int refuse_option(const fd_emission *emission, const char *option)
{
    return fd_misuse(FD_SETTING("%.*s") " does not apply to the %s emission; drop it, or choose "
                                        "another with " FD_SETTING("emission"),
                     (int)strcspn(option, "="), option, emission->name);
}

static int check_options(const fd_emission *emission, const fd_fit_options *options)
{
    const char *fields[] = {options->metric ? "metric" : NULL, options->covariance ? "cov" : NULL,
                            options->df != 0 ? "df" : NULL, options->margins ? "margins" : NULL,
                            options->skip_last ? "skip-last" : NULL};
    for (size_t i = 0; i < FD_COUNT(fields); i++)
        if (fields[i] && !fd_takes(emission, fields[i]))
            return refuse_option(emission, fields[i]);
    for (const char *const *setting = options->settings; setting && *setting; setting++) {
        if (!strchr(*setting, '='))
            return fd_misuse("the setting \"%s\" is not of the form name=value", *setting);
        if (!fd_takes(emission, *setting) && !fd_transitions_take(*setting))
            return refuse_option(emission, *setting);
    }
    if ((options->fixed & FD_FIX_COV) && !emission->is_density)
        return refuse_option(emission, "fix cov");
    if (options->most_states > options->states && !emission->is_density)
        return fd_misuse("the %s emission has no likelihood to choose a number of states by; "
                         "give one number, or use " FD_SETTING("emission") " student",
                         emission->name);
    return 0;
}

const fd_emission *fd_chosen_emission(const fd_fit_options *options)
{
    const char *telling = options->margins                        ? "margins"
                          : options->metric || options->skip_last ? "metric"
                                                                  : NULL;
    const fd_emission *emission =
        options->emission ? fd_find_emission(options->emission) : fd_usual_emission(telling);
    return emission && check_options(emission, options) == 0 ? emission : NULL;
}

bool fd_uses_prior(const fd_model *model, const fd_fit_options *options)
{
    return !options->no_prior && !(model->emission && model->emission->no_prior);
}

fd_model *fd_model_for(const fd_data *data, size_t states)
{
    fd_model *model = fd_model_new(states, &data->columns);
    fd_design design = data->design;
    design.trans.count = 0; /* until fd_adapt_model chooses a transition for them */
    if (model && fd_copy_design(&model->arena, &design, &model->design) == 0)
        return model;
    fd_model_free(model);
    return NULL;
}

int fd_check_refit(const fd_model *model, const fd_fit_options *options)
{
    static const fd_emission bare = {.name = "bare chain's", .is_density = true};
    const fd_emission *emission = model->emission ? model->emission : &bare;
    if (options->emission && !model->emission)
        return fd_misuse(
            "the model has only a chain, to which a fit adds no emission; drop " FD_SETTING(
                "emission") " or " FD_SETTING("model"));
    if (options->emission && strcmp(options->emission, emission->name) != 0)
        return fd_misuse("the model's emission is %s, not %s; drop " FD_SETTING(
                             "emission") " or " FD_SETTING("model"),
                         model->emission->name, options->emission);
    size_t states = fd_model_states(model);
    if (options->states && (options->states != states || options->most_states > states))
        return fd_misuse(
            "the model has %zu state%s, and " FD_SETTING(
                "model") " fits no other number; drop " FD_SETTING("states") " or " FD_SETTING("mod"
                                                                                               "e"
                                                                                               "l"),
            states, fd_plural(states));
    if (options->restarts)
        return fd_misuse("a model from " FD_SETTING("model") " is the only start; drop " FD_SETTING(
            "restarts") " or " FD_SETTING("model"));
    return check_options(emission, options);
}

static void forbid_moving_back(fd_model *model)
{
    size_t states = model->states;
    for (size_t row = 0; row < model->matrices * states; row++) {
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

static int record_reading(fd_model *model, fd_reading_record record)
{
    if (record.seq)
        record.seq = fd_copy_text(&model->arena, record.seq, strlen(record.seq));
    if (record.missing)
        record.missing = fd_copy_text(&model->arena, record.missing, strlen(record.missing));
    model->reading = record;
    return model->arena.failed ? -1 : 0;
}

int fd_adapt_model(fd_model *model, const fd_data *data, const fd_fit_options *options)
{
    if (model->emission ? !same_columns(&model->columns, &data->columns)
                        : data->columns.values != model->states)
        return fd_misuse("the data must be read with the model's columns as `wanted`");
    if (!fd_same_variables(&model->design.values, &data->design.values, true) ||
        !fd_same_variables(&model->design.given, &data->design.given, true) ||
        !fd_same_lags(&model->design, &data->design))
        return fd_misuse("the model has covariates, lags or words, so the data must be loaded "
                         "with it as `model`");
    if (record_reading(model, data->reading) < 0)
        return -1;
    model->uses_prior = fd_uses_prior(model, options);
    if (model->emission && model->parameters && model->emission->conform(model, options) < 0)
        return -1;
    if (options->left_right)
        forbid_moving_back(model);
    if (fd_adapt_transition(model, &data->design.trans, options) < 0)
        return -1;
    if (model->transition->scale)
        model->transition->scale(model, fd_data_trans_given(data, 0), data->rows);
    return 0;
}
