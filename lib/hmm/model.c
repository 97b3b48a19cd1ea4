/* A model's life, its states' names and its contexts. */
#include "hmm/model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int fd_model_shape(fd_model *model, size_t states, const fd_columns *columns)
{
    model->states = states;
    if (fd_model_name_states(model, NULL, 0, NULL) < 0)
        return -1;
    if (!columns)
        return 0;
    fd_columns values = {.values = columns->values, .value_names = columns->value_names};
    if (fd_copy_columns(&model->arena, &values, &model->columns) < 0)
        return -1;
    return fd_layout_of(&model->arena, &model->columns, &model->layout);
}

fd_model *fd_model_new(size_t states, const fd_columns *columns)
{
    fd_arena arena = {0};
    fd_model *model = fd_take(&arena, 1, sizeof *model);
    if (!model)
        return NULL;
    model->arena = arena;
    model->start = fd_doubles(&model->arena, states);
    model->transitions = fd_doubles(&model->arena, states * states);
    if (model->arena.failed || fd_model_shape(model, states, columns) < 0) {
        fd_model_free(model);
        return NULL;
    }
    for (size_t k = 0; k < states; k++)
        model->start[k] = 1 / (double)states;
    for (size_t i = 0; i < states * states; i++)
        model->transitions[i] = 1 / (double)states;
    return model;
}

void fd_model_free(fd_model *model)
{
    if (!model)
        return;
    fd_dictionary_free(&model->contexts);
    fd_arena_free(&model->arena);
}

const fd_columns *fd_model_columns(const fd_model *model)
{
    return &model->columns;
}

double fd_model_loglik(const fd_model *model)
{
    return model->fit.present && !model->fit.unfinished ? model->fit.loglik : NAN;
}

static size_t index_of(const char *const *names, size_t count, fd_label name)
{
    size_t k = 0;
    while (k < count && !fd_same_label(fd_label_of(names[k]), name))
        k++;
    return k;
}

size_t fd_model_states(const fd_model *model)
{
    size_t count = 0;
    for (size_t k = 0; k < model->states; k++)
        count += !model->substates || index_of(model->names, k, fd_label_of(model->names[k])) == k;
    return count;
}

int fd_reported_states(fd_arena *arena, const fd_model *model, fd_reported *reported)
{
    const char **names = fd_take(arena, model->states, sizeof *names);
    uint32_t *of = fd_take(arena, model->states, sizeof *of);
    if (arena->failed)
        return -1;
    size_t count = 0;
    for (size_t k = 0; k < model->states; k++) {
        size_t at = model->substates ? index_of(names, count, fd_label_of(model->names[k])) : k;
        if (at == count)
            names[count++] = model->names[k];
        of[k] = (uint32_t)at;
    }
    *reported = (fd_reported){.count = count, .names = names, .of = of};
    return 0;
}

int fd_model_name_states(fd_model *model, const fd_label *labels, size_t count, const size_t *order)
{
    const char **names = fd_take(&model->arena, model->states, sizeof *names);
    if (!names)
        return -1;
    for (size_t k = 0; k < count; k++)
        names[k] = fd_copy_text(&model->arena, labels[k].bytes, labels[k].size);
    for (size_t place = 0; !model->arena.failed && place < model->states; place++) {
        size_t k = order ? order[place] : place;
        if (k < count)
            continue;
        char number[48];
        fd_label name = {number, (size_t)snprintf(number, sizeof number, "%zu", place + 1)};
        for (size_t suffix = 2; index_of(names, count, name) < count; suffix++)
            name.size = (size_t)snprintf(number, sizeof number, "%zu_%zu", place + 1, suffix);
        names[k] = fd_copy_text(&model->arena, name.bytes, name.size);
    }
    model->names = names;
    model->named = count > 0;
    return model->arena.failed ? -1 : 0;
}

int fd_model_find_state(const fd_model *model, fd_label name, size_t *state)
{
    *state = index_of(model->names, model->states, name);
    if (*state < model->states)
        return 0;
    char list[FD_LIST_SIZE];
    return fd_fail("label \"%.*s\" names no state; make it NA, or one of the model's: %s",
                   (int)FD_MIN(name.size, 80), name.bytes,
                   fd_list_names(model->names, model->states, list));
}

int fd_model_add_contexts(fd_model *model, const char *by, const fd_label *values, size_t count)
{
    if (model->by && strcasecmp(model->by, by) != 0)
        fd_dictionary_free(&model->contexts); /* they are another label's values */
    size_t size = model->states * model->states, known = model->contexts.count;
    for (size_t i = 0; i < count; i++)
        if (fd_dictionary_add(&model->contexts, values[i], NULL) < 0)
            return -1;
    if (model->contexts.count > FD_MAX_CONTEXTS)
        return fd_fail("column %s has more than %d values, the most that can have their own "
                       "transitions",
                       by, FD_MAX_CONTEXTS);
    double *matrices = fd_doubles(&model->arena, (1 + model->contexts.count) * size);
    model->by = fd_copy_text(&model->arena, by, strlen(by));
    if (model->arena.failed)
        return -1;
    for (size_t context = 0; context <= model->contexts.count; context++)
        memcpy(matrices + context * size,
               fd_model_transitions(model, context <= known ? context : 0), size * sizeof(double));
    model->transitions = matrices;
    return 0;
}

size_t fd_model_context(const fd_model *model, fd_label value)
{
    size_t index;
    return fd_dictionary_find(&model->contexts, value, &index) ? index + 1 : 0;
}
