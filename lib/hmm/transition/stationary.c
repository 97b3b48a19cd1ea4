/*
 * One matrix A, whose stationary distribution p is also the start. With f the expected first
 * states and n the expected moves, an update raises
 *
 *     Q = sum n_ij log A_ij + sum f_k log p_k.
 *
 * The second sum's derivative in A_ij is p_i h_j, where (I - A + 1 p') h = f / p. So at the top,
 * A_ij is proportional to n_ij + A_ij p_i h_j, which is iterated. A constant added to h changes no
 * fixed point, and keeps the counts positive.
 */
#include "fd/num/linalg.h"
#include "hmm/overview.h"
#include "hmm/transition/chances.h"
#include "hmm/transition/transition.h"

#include <math.h>

enum { MAX_ROUNDS = 100, MAX_HALVINGS = 30 };

static bool is_asked(const fd_variables *covariates, const fd_fit_options *options)
{
    (void)covariates;
    const char *start = fd_setting(options, "start");
    return start && strcmp(start, "stationary") == 0;
}

static int follow_matrix(fd_model *model)
{
    fd_arena arena = {0};
    const double *shares = fd_long_run_shares(&arena, model);
    if (shares)
        memcpy(model->start, shares, model->states * sizeof *shares);
    fd_arena_free(&arena);
    return shares ? 0 : -1;
}

static int adapt(fd_model *model, const fd_variables *covariates, const fd_fit_options *options)
{
    (void)covariates;
    if (options->fixed & FD_FIX_START && !(options->fixed & FD_FIX_TRANS))
        return fd_misuse("a stationary start follows the transitions, so fix both or neither");
    if (follow_matrix(model) < 0)
        return -1;
    for (size_t k = 0; k < model->states; k++)
        if (model->start[k] == 0)
            return fd_misuse("a stationary start needs a chain that can return to every state, "
                             "but state %s is left for good",
                             model->names[k]);
    return 0;
}

static int keys(fd_model *model, fd_keys *file)
{
    bool stationary = true;
    fd_keys_flag(file, "stationary", &stationary, true);
    if (!stationary)
        model->transition = &fd_plain;
    return stationary && fd_keys_reading(file) && !fd_keys_failed(file) ? follow_matrix(model) : 0;
}

static double log_prior(const fd_model *model)
{
    return fd_chances_log_prior(model->transitions, model->states, model->states);
}

static double expected_loglik(const fd_model *model, const fd_move_counts *counts)
{
    double sum = model->uses_prior ? log_prior(model) : 0;
    for (size_t k = 0; k < model->states; k++)
        sum += counts->first[k] > 0 ? counts->first[k] * log(model->start[k]) : 0;
    for (size_t i = 0; i < model->states * model->states; i++)
        sum += counts->moves[i] > 0 ? counts->moves[i] * log(model->transitions[i]) : 0;
    return sum;
}

/* Replaces the matrix by its next iterate. work holds states x (states + 2) doubles. */
static void iterate(fd_model *model, const fd_move_counts *counts, double *work)
{
    size_t n = model->states;
    const double *p = model->start;
    double *system = work, *h = system + n * n, *row = h + n, least = INFINITY;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++)
            system[i * n + j] = (i == j) - model->transitions[i * n + j] + p[j];
        h[i] = counts->first[i] > 0 ? counts->first[i] / p[i] : 0;
    }
    if (!fd_solve_general(system, n, h))
        memset(h, 0, n * sizeof *h); /* several closed classes: the counts alone decide */
    for (size_t j = 0; j < n; j++)
        least = fmin(least, h[j]);
    for (size_t i = 0; i < n; i++) {
        double *chances = model->transitions + i * n;
        for (size_t j = 0; j < n; j++)
            row[j] = counts->moves[i * n + j] + chances[j] * p[i] * (h[j] - least);
        fd_estimate_chances(model, chances, row, n);
    }
}

/* Halves the step from `before` until it gains; gives the gain, 0 if it never does, or -1. */
static double keep_gain(fd_model *model, const fd_move_counts *counts, const double *before,
                        double value)
{
    size_t size = model->states * model->states;
    for (int halvings = 0; halvings < MAX_HALVINGS; halvings++) {
        if (follow_matrix(model) < 0)
            return -1;
        double gain = expected_loglik(model, counts) - value;
        if (gain >= 0)
            return gain;
        for (size_t i = 0; i < size; i++)
            model->transitions[i] = (model->transitions[i] + before[i]) / 2;
    }
    memcpy(model->transitions, before, size * sizeof *before);
    return follow_matrix(model);
}

static int update(fd_model *model, const fd_move_counts *counts, const fd_fit_options *options)
{
    const double negligible = 1e-9;
    if (options->fixed & FD_FIX_TRANS)
        return 0;
    size_t n = model->states;
    fd_arena arena = {0};
    double *before = fd_doubles(&arena, n * n), *work = fd_doubles(&arena, n * (n + 2));
    double gain = arena.failed ? -1 : 1;
    for (int round = 0; round < MAX_ROUNDS && gain > negligible; round++) {
        double value = expected_loglik(model, counts);
        memcpy(before, model->transitions, n * n * sizeof *before);
        iterate(model, counts, work);
        gain = keep_gain(model, counts, before, value);
    }
    fd_arena_free(&arena);
    return gain < 0 ? -1 : 0;
}

static size_t free_parameters(const fd_model *model, size_t sequences, unsigned fixed)
{
    return fd_plain.free_parameters(model, sequences, fixed | FD_FIX_START);
}

static fd_chain_shape shape(const fd_model *model)
{
    return fd_plain.shape(model);
}

const fd_transition fd_stationary = {.name = "start stationary",
                                     .key = "stationary",
                                     .options = "start",
                                     .is_asked = is_asked,
                                     .adapt = adapt,
                                     .keys = keys,
                                     .shape = shape,
                                     .update = update,
                                     .log_prior = log_prior,
                                     .free_parameters = free_parameters};
