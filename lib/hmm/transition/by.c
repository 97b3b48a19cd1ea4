/*
 * A matrix for each value of a label, or each combination of several labels' values, shrunk toward
 * the pooled matrix. That one comes first, and serves rows with a value that is missing or new. In
 * the order of the rest, the last label's value changes fastest.
 */
#include "hmm/transition/chances.h"
#include "hmm/transition/transition.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define POOLED_MOVES 4.0 /* the weight of the pooled row in a value's own */

const fd_variable *fd_model_by(const fd_model *model)
{
    const fd_variables *by = &model->design.trans;
    return model->transition == &fd_by && by->count == 1 ? by->each : NULL;
}

/* The number of levels if it is none of them. */
static size_t find_level(const fd_variable *by, fd_label value)
{
    size_t level = 0;
    while (level < by->level_count && !fd_same_label(fd_label_of(by->levels[level]), value))
        level++;
    return level;
}

size_t fd_model_context(const fd_model *model, fd_label value)
{
    const fd_variable *by = fd_model_by(model);
    size_t level = by ? find_level(by, value) : 0;
    return by && level < by->level_count ? level + 1 : 0;
}

/* One label's value in a matrix other than the pooled one. */
static const char *level_in(const fd_variables *by, size_t context, size_t label)
{
    size_t rest = context - 1;
    for (size_t later = by->count - 1; later > label; later--)
        rest /= by->each[later].level_count;
    return by->each[label].levels[rest % by->each[label].level_count];
}

const char *fd_by_values(fd_arena *arena, const fd_model *model, size_t context)
{
    const fd_variables *by = &model->design.trans;
    fd_buffer text = {0};
    for (size_t i = 0; i < by->count; i++)
        fd_appendf(&text, "%s%s", i ? "," : "",
                   context ? level_in(by, context, i) : by->each[i].name);
    const char *copy =
        text.failed ? NULL : fd_copy_text(arena, text.size ? text.bytes : "", text.size);
    arena->failed |= text.failed;
    free(text.bytes);
    return copy;
}

const char *fd_by_names(fd_arena *arena, const fd_model *model)
{
    return fd_by_values(arena, model, 0);
}

/* It stops counting past the limit. */
static size_t count_combinations(const fd_variables *by)
{
    size_t count = 1;
    for (size_t i = 0; i < by->count; i++)
        count = FD_MIN(count * by->each[i].level_count, (size_t)FD_MAX_LEVELS + 1);
    return count;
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
    for (size_t i = 0; known && i < known->level_count; i++)
        if (find_level(by, fd_label_of(known->levels[i])) == by->level_count)
            levels[count++] = known->levels[i];
    by->levels = levels;
    by->level_count = count;
    return 0;
}

/* The model's matrix for the values that `context` has among the joined levels. */
static size_t known_context(const fd_variables *known, const fd_variables *joined, size_t context)
{
    size_t index = 0;
    for (size_t i = 0; i < known->count; i++) {
        size_t level = find_level(&known->each[i], fd_label_of(level_in(joined, context, i)));
        if (level == known->each[i].level_count)
            return 0;
        index = index * known->each[i].level_count + level;
    }
    return index + 1;
}

/* A new value begins with the pooled matrix. */
static int adapt(fd_model *model, const fd_variables *covariates, const fd_fit_options *options)
{
    (void)options;
    const fd_variables *known = &model->design.trans;
    if (model->transition != &fd_by || !fd_same_variables(known, covariates, false))
        known = NULL;
    fd_variables joined;
    if (fd_copy_variables(&model->arena, covariates, &joined) < 0)
        return -1;
    for (size_t i = 0; i < joined.count; i++)
        if (join_levels(model, known ? &known->each[i] : NULL, &joined.each[i]) < 0)
            return -1;
    size_t size = model->states * model->states, count = 1 + count_combinations(&joined);
    if (count > 1 + FD_MAX_LEVELS)
        return fd_fail("column %s%s has more than %d values, the most that can have their own "
                       "transitions",
                       joined.each->name, joined.count > 1 ? ", combined with the others," : "",
                       FD_MAX_LEVELS);
    double *matrices = fd_doubles(&model->arena, count * size);
    if (!matrices)
        return -1;
    for (size_t i = 0; i < count; i++) {
        size_t old = i && known ? known_context(known, &joined, i) : 0;
        memcpy(matrices + i * size, fd_model_transitions(model, old), size * sizeof *matrices);
    }
    model->design.trans = joined;
    model->transitions = matrices;
    model->matrices = count;
    return 0;
}

static int label_keys(fd_keys *file, fd_variables *by)
{
    fd_arena *arena = fd_keys_arena(file);
    const char **own = fd_take(arena, by->count, sizeof *own);
    const char *const *names = own;
    if (!own)
        return -1;
    for (size_t i = 0; i < by->count; i++)
        own[i] = by->each[i].name;
    if (fd_distinct_keys(file, "by", &names, &by->count) < 0 ||
        (fd_keys_reading(file) && !(by->each = fd_take(arena, by->count, sizeof *by->each))))
        return -1;
    for (size_t i = 0; i < by->count; i++) {
        char key[32] = "by-values";
        fd_variable label = by->each[i];
        if (i > 0)
            snprintf(key, sizeof key, "by-values-%zu", i + 1);
        if (fd_distinct_keys(file, key, &label.levels, &label.level_count) < 0)
            return -1;
        label.name = names[i];
        label.open = true;
        if (fd_keys_reading(file))
            by->each[i] = label;
    }
    if (by->count == 0 || count_combinations(by) > FD_MAX_LEVELS)
        return fd_keys_reject(file, "by", 0, "name columns that have at most %d values together",
                              FD_MAX_LEVELS);
    return 0;
}

static int keys(fd_model *model, fd_keys *file)
{
    if (label_keys(file, &model->design.trans) < 0)
        return -1;
    size_t states = model->states, size = states * states;
    size_t count = count_combinations(&model->design.trans);
    double *own = model->transitions + size;
    fd_chance_matrix_keys(file, "by-trans", &own, count * states, states);
    if (!fd_keys_reading(file) || fd_keys_failed(file))
        return 0;
    model->matrices = 1 + count;
    double *all = fd_doubles(&model->arena, model->matrices * size);
    if (!all)
        return -1;
    memcpy(all, model->transitions, size * sizeof *all);
    if (count)
        memcpy(all + size, own, count * size * sizeof *all);
    model->transitions = all;
    return 0;
}

static fd_chain_shape shape(const fd_model *model)
{
    return (fd_chain_shape){.nodes = model->states, .matrices = model->matrices};
}

static void choose(const fd_model *model, const double *given, size_t rows, uint32_t *indices)
{
    const fd_variables *by = &model->design.trans;
    for (size_t row = 0; row < rows; row++, given += by->count) {
        size_t index = 0, i = 0;
        for (; i < by->count && given[i] < (double)by->each[i].level_count; i++)
            index = index * by->each[i].level_count + (size_t)given[i];
        indices[row] = i == by->count && i > 0 ? (uint32_t)index + 1 : 0;
    }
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
    if (fd_learns_start(model, counts->sequences, options->fixed))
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
                             .options = "start",
                             .is_asked = is_asked,
                             .adapt = adapt,
                             .keys = keys,
                             .shape = shape,
                             .choose = choose,
                             .update = update,
                             .log_prior = log_prior,
                             .free_parameters = free_parameters};
