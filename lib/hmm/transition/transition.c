/* The list of transitions, and the choice among them. */
#include "hmm/transition/transition.h"

/* The first that is asked for is taken. */
static const fd_transition *const transitions[] = {&fd_by};

const fd_transition *fd_transition_in(const fd_keys *keys)
{
    for (size_t i = 0; i < FD_COUNT(transitions); i++)
        if (fd_keys_has(keys, transitions[i]->key, false))
            return transitions[i];
    return &fd_plain;
}

bool fd_transitions_take(const char *option)
{
    for (size_t i = 0; i < FD_COUNT(transitions); i++)
        if (fd_lists_option(transitions[i]->options, option))
            return true;
    return fd_lists_option(fd_plain.options, option);
}

static const fd_transition *asked_for(const fd_model *model, const fd_variables *covariates,
                                      const fd_fit_options *options)
{
    for (size_t i = 0; i < FD_COUNT(transitions); i++)
        if (transitions[i]->is_asked(covariates, options))
            return transitions[i];
    return model->transition;
}

int fd_adapt_transition(fd_model *model, const fd_variables *covariates,
                        const fd_fit_options *options)
{
    const fd_transition *own = model->transition, *asked = asked_for(model, covariates, options);
    if (model->design.trans.count && !covariates->count)
        return fd_misuse("the model's transitions depend on %s, so the data must be loaded by it",
                         model->design.trans.each[0].name);
    if (own != asked && own != &fd_plain)
        return fd_misuse("the model was fitted with " FD_SETTING(
                             "%s") ", which does not go with " FD_SETTING("%s"),
                         own->name, asked->name);
    for (const char *const *setting = options->settings; setting && *setting; setting++)
        if (fd_transitions_take(*setting) && !fd_lists_option(asked->options, *setting))
            return fd_misuse(FD_SETTING("%.*s") " does not go with " FD_SETTING("%s"),
                             (int)strcspn(*setting, "="), *setting, asked->name);
    if (asked->adapt && asked->adapt(model, covariates, options) < 0)
        return -1;
    model->transition = asked;
    return 0;
}

size_t fd_move_statistics(fd_chain_shape shape)
{
    size_t entries = shape.moves ? shape.moves : shape.nodes * shape.nodes;
    return shape.matrices ? shape.matrices * entries : shape.statistics;
}
