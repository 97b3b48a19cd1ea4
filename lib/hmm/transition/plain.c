/* One matrix for all rows. */
#include "hmm/transition/chances.h"
#include "hmm/transition/transition.h"

static fd_chain_shape shape(const fd_model *model)
{
    return (fd_chain_shape){.nodes = model->states, .matrices = 1};
}

static int update(fd_model *model, const fd_move_counts *counts, const fd_fit_options *options)
{
    size_t states = model->states;
    if (fd_learns_start(model, counts->sequences, options->fixed))
        fd_estimate_chances(model, model->start, counts->first, states);
    for (size_t from = 0; !(options->fixed & FD_FIX_TRANS) && from < states; from++)
        fd_estimate_chances(model, model->transitions + from * states,
                            counts->moves + from * states, states);
    return 0;
}

static double log_prior(const fd_model *model)
{
    return fd_chances_log_prior(model->start, 1, model->states) +
           fd_chances_log_prior(model->transitions, model->states, model->states);
}

static size_t free_parameters(const fd_model *model, size_t sequences, unsigned fixed)
{
    size_t states = model->states, count = 0;
    if (fd_learns_start(model, sequences, fixed))
        count += fd_free_chances(model->start, 1, states);
    if (!(fixed & FD_FIX_TRANS))
        count += fd_free_chances(model->transitions, states, states);
    return count;
}

const fd_transition fd_plain = {.name = "plain",
                                .options = "start",
                                .shape = shape,
                                .update = update,
                                .log_prior = log_prior,
                                .free_parameters = free_parameters};
