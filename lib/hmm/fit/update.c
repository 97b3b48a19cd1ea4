/* One step of Baum-Welch, through the tables of the transition and the emission. */
#include "hmm/fit/fit.h"
#include "hmm/transition/transition.h"

#include <math.h>

double fd_log_prior(const fd_model *model)
{
    if (!model->uses_prior)
        return 0;
    bool has_own = model->emission && model->emission->log_prior;
    return model->transition->log_prior(model) + (has_own ? model->emission->log_prior(model) : 0);
}

size_t fd_free_parameters(const fd_model *model, const fd_totals *totals, unsigned fixed)
{
    return model->transition->free_parameters(model, totals->sequences, fixed) +
           (model->emission ? model->emission->free_parameters(model, fixed) : 0);
}

/* What the last update added to the penalised likelihood. */
static double gain(const fd_model *model, const fd_totals *totals, double log_prior)
{
    return (totals->loglik - model->fit.loglik) + (log_prior - model->fit.log_prior);
}

bool fd_retreat(fd_model *model, const fd_totals *totals)
{
    double rounding = 1e-13 * (fabs(totals->loglik) + (double)totals->rows);
    return model->fit.unfinished && model->emission && model->emission->retreat &&
           gain(model, totals, fd_log_prior(model)) < -rounding && model->emission->retreat(model);
}

static int update(fd_model *model, const fd_totals *totals, const fd_fit_options *options)
{
    fd_move_counts counts = {
        .first = totals->start, .moves = totals->moves, .sequences = totals->sequences};
    if (model->transition->update(model, &counts, options) < 0)
        return -1;
    if (!model->emission)
        return 0;
    fd_arena arena = {0};
    double *occupancy = fd_doubles(&arena, model->states);
    if (!occupancy)
        return -1;
    fd_occupancy(model, totals, occupancy);
    int status = model->emission->update(model, totals->statistics, occupancy, options->fixed);
    fd_arena_free(&arena);
    return status;
}

int fd_step(fd_model *model, const fd_totals *totals, const fd_fit_options *options)
{
    model->uses_prior = fd_uses_prior(model, options);
    if (fd_retreat(model, totals)) {
        model->fit.converged = false;
        return 0;
    }
    double log_prior = fd_log_prior(model);
    bool converged = model->fit.unfinished && options->tolerance > 0 &&
                     fabs(gain(model, totals, log_prior)) <= options->tolerance;
    if (update(model, totals, options) < 0)
        return -1;
    model->fit = (fd_fit_record){.present = true,
                                 .unfinished = true,
                                 .converged = converged,
                                 .iterations = model->fit.iterations + 1,
                                 .observations = totals->rows,
                                 .parameters = fd_free_parameters(model, totals, options->fixed),
                                 .loglik = totals->loglik,
                                 .log_prior = log_prior};
    return 1;
}
