/* A model's life and its states' names. */
#include "hmm/model.h"

#include "hmm/transition/transition.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    model->transition = &fd_plain;
    model->matrices = 1;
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
    if (model)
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

fd_label *fd_state_labels(fd_arena *arena, const fd_model *model)
{
    fd_label *labels = fd_take(arena, model->states, sizeof *labels);
    for (size_t k = 0; labels && k < model->states; k++)
        labels[k] = fd_label_of(model->names[k]);
    return labels;
}

int fd_check_plain_rows(const fd_model *model)
{
    if (!model->emission)
        return fd_fail("the model has no emission, so it cannot weigh observations");
    if (model->design.given.count || model->design.lag_count)
        return fd_misuse("the model has covariates or lags, so its rows must come from a reader");
    return 0;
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

fd_read_options fd_model_reading(const fd_model *model)
{
    return (fd_read_options){.wanted = fd_model_columns(model),
                             .seq = model->reading.seq,
                             .seq_length = model->reading.seq_length,
                             .keep_seq = true,
                             .missing = model->reading.missing};
}
