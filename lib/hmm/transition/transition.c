/* The list of transitions, and the choice among them. */
#include "hmm/transition/transition.h"

static const fd_transition *const transitions[] = {&fd_by, &fd_logit, &fd_stays, &fd_stationary};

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

/* NULL, as misuse, if two kinds are asked for. */
static const fd_transition *asked_for(const fd_transition *own, const fd_variables *covariates,
                                      const fd_fit_options *options)
{
    const fd_transition *asked = NULL;
    for (size_t i = 0; i < FD_COUNT(transitions); i++) {
        if (!transitions[i]->is_asked(covariates, options))
            continue;
        if (asked) {
            fd_set_error(true,
                         FD_SETTING("%s") " does not go with " FD_SETTING("%s") "; choose one",
                         transitions[i]->name, asked->name);
            return NULL;
        }
        asked = transitions[i];
    }
    return asked ? asked : own;
}

/* Any kind may have a free start; a stationary one is a kind of its own. */
static int choose_start(fd_model *model, const fd_fit_options *options)
{
    const char *start = fd_setting(options, "start");
    if (!start)
        return 0;
    model->free_start = strcmp(start, "free") == 0;
    if (!model->free_start && strcmp(start, "stationary") != 0)
        return fd_misuse(FD_SETTING("start") " %s: give stationary or free", start);
    if (model->free_start && model->transition == &fd_stationary)
        model->transition = &fd_plain;
    return 0;
}

int fd_adapt_transition(fd_model *model, const fd_variables *covariates,
                        const fd_fit_options *options)
{
    if (choose_start(model, options) < 0)
        return -1;
    const fd_transition *own = model->transition, *asked = asked_for(own, covariates, options);
    if (!asked)
        return -1;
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
