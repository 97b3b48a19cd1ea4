/*
 * A matrix for each value of a label, shrunk toward the pooled matrix. That one comes first, and
 * serves rows whose value is missing or new.
 */
#include "hmm/transition/chances.h"
#include "hmm/transition/transition.h"

#include <math.h>

#define POOLED_MOVES 4.0 /* the weight of the pooled row in a value's own */

const fd_variable *fd_model_by(const fd_model *model)
{
    return model->transition == &fd_by ? model->design.trans.each : NULL;
}

size_t fd_model_context(const fd_model *model, fd_label value)
{
    const fd_variable *by = fd_model_by(model);
    for (size_t level = 0; by && level < by->level_count; level++)
        if (fd_same_label(fd_label_of(by->levels[level]), value))
            return level + 1;
    return 0;
}

static bool is_asked(const fd_variables *covariates, const fd_fit_options *options)
{
    (void)options;
    return covariates->count && covariates->each[0].open;
}

/* The data's levels, and then those that only the model knows. */
static int join_levels(fd_model *model, const fd_variable *known, fd_variable *by)
{
    size_t count = by->level_count, most = count + (known ? known->level_count : 0);
    const char **levels = fd_take(&model->arena, most, sizeof *levels);
    if (!levels)
        return -1;
    memcpy(levels, by->levels, count * sizeof *levels);
    for (size_t i = 0; known && i < known->level_count; i++) {
        size_t at = 0;
        while (at < by->level_count && strcmp(by->levels[at], known->levels[i]) != 0)
            at++;
        if (at == by->level_count)
            levels[count++] = known->levels[i];
    }
    by->levels = levels;
    by->level_count = count;
    if (count > FD_MAX_LEVELS)
        return fd_fail("column %s has more than %d values, the most that can have their own "
                       "transitions",
                       by->name, FD_MAX_LEVELS);
    return 0;
}

/* A new value begins with the pooled matrix. */
static int adapt(fd_model *model, const fd_variables *covariates, const fd_fit_options *options)
{
    (void)options;
    if (covariates->count > 1)
        return fd_misuse(FD_SETTING("by") " takes one column");
    const fd_variable *known = fd_model_by(model);
    if (known && !fd_spells(fd_label_of(known->name), covariates->each->name))
        known = NULL;
    fd_variables joined;
    if (fd_copy_variables(&model->arena, covariates, &joined) < 0 ||
        join_levels(model, known, joined.each) < 0)
        return -1;
    size_t size = model->states * model->states, count = 1 + joined.each->level_count;
    double *matrices = fd_doubles(&model->arena, count * size);
    if (!matrices)
        return -1;
    for (size_t i = 0; i < count; i++) {
        size_t old =
            i && known ? fd_model_context(model, fd_label_of(joined.each->levels[i - 1])) : 0;
        memcpy(matrices + i * size, fd_model_transitions(model, old), size * sizeof *matrices);
    }
    model->design.trans = joined;
    model->transitions = matrices;
    model->matrices = count;
    return 0;
}

static int keys(fd_model *model, fd_keys *file)
{
    fd_variables *trans = &model->design.trans;
    fd_variable by = fd_keys_reading(file) ? (fd_variable){.open = true} : *trans->each;
    size_t states = model->states, size = states * states;
    double *own = model->transitions + size;
    fd_keys_word(file, "by", &by.name);
    if (fd_distinct_keys(file, "by-values", &by.levels, &by.level_count) < 0)
        return -1;
    fd_chance_matrix_keys(file, "by-trans", &own, by.level_count * states, states);
    if (!fd_keys_reading(file) || fd_keys_failed(file))
        return 0;
    model->matrices = 1 + by.level_count;
    double *all = fd_doubles(&model->arena, model->matrices * size);
    if (!all)
        return -1;
    memcpy(all, model->transitions, size * sizeof *all);
    if (by.level_count)
        memcpy(all + size, own, by.level_count * size * sizeof *all);
    model->transitions = all;
    return fd_copy_variables(&model->arena, &(fd_variables){1, &by}, trans);
}

static fd_chain_shape shape(const fd_model *model)
{
    return (fd_chain_shape){.nodes = model->states, .matrices = model->matrices};
}

static void choose(const fd_model *model, const double *given, size_t rows, uint32_t *indices)
{
    double levels = (double)(model->matrices - 1);
    for (size_t row = 0; row < rows; row++)
        indices[row] = given[row] < levels ? (uint32_t)given[row] + 1 : 0;
}

/* One state's row of each matrix. `rows` is scratch for that many rows and one more. */
static void update_from(fd_model *model, const double *moves, size_t from, double weight,
                        double *rows)
{
    size_t states = model->states, size = states * states, matrices = model->matrices;
    double *old = model->transitions + from * states, *pooled = rows + matrices * states, gain = 0;
    moves += from * states;
    memset(pooled, 0, states * sizeof *pooled);
    for (size_t i = 0; i < matrices; i++)
        for (size_t k = 0; k < states; k++) {
            rows[i * states + k] = old[i * size + k];
            pooled[k] += moves[i * size + k];
        }
    fd_estimate_chances(model, rows, pooled, states);
    for (size_t i = 1; i < matrices; i++)
        fd_shrink_chances(rows + i * states, moves + i * size, rows, weight, states);
    /* Shrinking is no maximum, so a step that would lower the likelihood is not taken. */
    for (size_t i = 0; i < matrices; i++)
        for (size_t k = 0, at = i * size; k < states; k++, at++)
            gain += moves[at] > 0 ? moves[at] * log(rows[i * states + k] / old[at]) : 0;
    for (size_t i = 0; gain >= 0 && i < matrices; i++)
        memcpy(old + i * size, rows + i * states, states * sizeof *old);
}

static int update(fd_model *model, const fd_move_counts *counts, const fd_fit_options *options)
{
    fd_arena arena = {0};
    double *rows = fd_doubles(&arena, (model->matrices + 1) * model->states);
    if (!rows)
        return -1;
    if (fd_learns_start(counts->sequences, options->fixed))
        fd_estimate_chances(model, model->start, counts->first, model->states);
    for (size_t from = 0; !(options->fixed & FD_FIX_TRANS) && from < model->states; from++)
        update_from(model, counts->moves, from, options->no_prior ? 0 : POOLED_MOVES, rows);
    fd_arena_free(&arena);
    return 0;
}

static double log_prior(const fd_model *model)
{
    return fd_chances_log_prior(model->start, 1, model->states);
}

static size_t free_parameters(const fd_model *model, size_t sequences, unsigned fixed)
{
    size_t count = fd_plain.free_parameters(model, sequences, fixed | FD_FIX_TRANS);
    if (!(fixed & FD_FIX_TRANS))
        count += fd_free_chances(fd_model_transitions(model, 1),
                                 (model->matrices - 1) * model->states, model->states);
    return count;
}

const fd_transition fd_by = {.name = "by",
                             .key = "by",
                             .is_asked = is_asked,
                             .adapt = adapt,
                             .keys = keys,
                             .shape = shape,
                             .choose = choose,
                             .update = update,
                             .log_prior = log_prior,
                             .free_parameters = free_parameters};
