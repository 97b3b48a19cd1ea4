/* One step of Baum-Welch: the chain's update here, and the emission's through its table. */
#include "hmm/fit/fit.h"

#include <math.h>
#include <string.h>

#define LEAST_CHANCE 1e-300 /* so that only a zero that was given is a zero */
#define LEAST_COUNT 1e-10
#define PRIOR_MOVES 4.0 /* the weight of the pooled row in a context's */

/* chances = counts + weight x prior, normalised. Zeros stay; with nothing counted, all does. */
static void estimate(double *chances, const double *counts, const double *prior, double weight,
                     size_t states)
{
    double total = 0;
    for (size_t k = 0; k < states; k++)
        total += chances[k] > 0 ? counts[k] + weight * prior[k] : 0;
    for (size_t k = 0; total > LEAST_COUNT && k < states; k++)
        if (chances[k] > 0)
            chances[k] = fmax((counts[k] + weight * prior[k]) / total, LEAST_CHANCE);
}

/*
 * The prior on a row of chances is one move, spread evenly over those that are allowed. A move that
 * n others never made then has a chance of about 1 / n, and one that is common is barely touched.
 */
static size_t allowed_moves(const double *chances, size_t states)
{
    size_t allowed = 0;
    for (size_t k = 0; k < states; k++)
        allowed += chances[k] > 0;
    return allowed;
}

static void estimate_row(const fd_model *model, double *chances, double *counts)
{
    double share = 1 / (double)allowed_moves(chances, model->states);
    for (size_t k = 0; model->uses_prior && k < model->states; k++)
        counts[k] += share;
    estimate(chances, counts, counts, 0, model->states);
}

static double row_log_prior(const double *chances, size_t states)
{
    double allowed = (double)allowed_moves(chances, states), sum = 0;
    for (size_t k = 0; k < states; k++)
        sum += chances[k] > 0 ? log(allowed * chances[k]) : 0;
    return sum / allowed;
}

double fd_log_prior(const fd_model *model)
{
    if (!model->uses_prior)
        return 0;
    double sum = row_log_prior(model->start, model->states);
    for (size_t from = 0; !model->by && from < model->states; from++)
        sum += row_log_prior(model->transitions + from * model->states, model->states);
    return sum + (model->emission->log_prior ? model->emission->log_prior(model) : 0);
}

/* One state's row of each matrix. `rows` is scratch for that many rows and one more. */
static void update_moves_from(fd_model *model, const double *moves, size_t from, double *rows)
{
    size_t states = model->states, size = states * states, matrices = 1 + model->contexts.count;
    double *old = model->transitions + from * states, *pooled = rows + matrices * states, gain = 0;
    moves += from * states;
    memset(pooled, 0, states * sizeof *pooled);
    for (size_t context = 0; context < matrices; context++)
        for (size_t k = 0; k < states; k++) {
            rows[context * states + k] = old[context * size + k];
            pooled[k] += moves[context * size + k];
        }
    estimate_row(model, rows, pooled);
    for (size_t context = 1; context < matrices; context++)
        estimate(rows + context * states, moves + context * size, rows, PRIOR_MOVES, states);
    /* Shrinking is no maximum, so a step that would lower the likelihood is not taken. */
    for (size_t context = 0; matrices > 1 && context < matrices; context++)
        for (size_t k = 0, at = context * size; k < states; k++, at++)
            gain += moves[at] > 0 ? moves[at] * log(rows[context * states + k] / old[at]) : 0;
    for (size_t context = 0; gain >= 0 && context < matrices; context++)
        memcpy(old + context * size, rows + context * states, states * sizeof *old);
}

static size_t free_chances(const double *chances, size_t rows, size_t states)
{
    size_t positive = 0;
    for (size_t i = 0; i < rows * states; i++)
        positive += chances[i] > 0;
    return positive - rows;
}

/* One sequence is one draw of the first state, which would force every new one into it. */
static bool learns_start(const fd_totals *totals, unsigned fixed)
{
    return totals->sequences > 1 && !(fixed & FD_FIX_START);
}

size_t fd_free_parameters(const fd_model *model, const fd_totals *totals, unsigned fixed)
{
    size_t states = model->states, contexts = model->contexts.count;
    size_t count = model->emission->free_parameters(model, fixed);
    if (learns_start(totals, fixed))
        count += free_chances(model->start, 1, states);
    if (!(fixed & FD_FIX_TRANS))
        count += free_chances(fd_model_transitions(model, contexts > 0),
                              FD_MAX(contexts, 1) * states, states);
    return count;
}

/* What the last update added to the penalised likelihood. */
static double gain(const fd_model *model, const fd_totals *totals, double log_prior)
{
    return (totals->loglik - model->fit.loglik) + (log_prior - model->fit.log_prior);
}

bool fd_retreat(fd_model *model, const fd_totals *totals)
{
    double rounding = 1e-13 * (fabs(totals->loglik) + (double)totals->rows);
    return model->fit.unfinished && model->emission->retreat &&
           gain(model, totals, fd_log_prior(model)) < -rounding && model->emission->retreat(model);
}

static int update(fd_model *model, const fd_totals *totals, unsigned fixed)
{
    fd_arena arena = {0};
    double *occupancy = fd_doubles(&arena, (3 + model->contexts.count) * model->states);
    if (!occupancy)
        return -1;
    fd_occupancy(model, totals, occupancy);
    double *counts =
        memcpy(occupancy + model->states, totals->start, model->states * sizeof *counts);
    if (learns_start(totals, fixed))
        estimate_row(model, model->start, counts);
    for (size_t from = 0; !(fixed & FD_FIX_TRANS) && from < model->states; from++)
        update_moves_from(model, totals->moves, from, occupancy + model->states);
    int status = model->emission->update(model, totals->statistics, occupancy, fixed);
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
    if (update(model, totals, options->fixed) < 0)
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
