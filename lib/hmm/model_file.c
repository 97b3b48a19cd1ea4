/* The model file, as fdhmm-model(5) describes it. Each function here both reads and writes. */
#include "hmm/emission/emission.h"
#include "hmm/emission/regression/regression.h"
#include "hmm/transition/chances.h"
#include "hmm/transition/transition.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char KIND[] = "fdhmm-model";

static int shape_keys(fd_keys *keys, fd_model *model)
{
    fd_columns columns = model->columns;
    if ((model->emission || fd_keys_has(keys, "columns", false)) &&
        fd_distinct_keys(keys, "columns", &columns.value_names, &columns.values) < 0)
        return -1;
    if (model->emission && columns.values == 0)
        return fd_keys_reject(keys, "columns", 0, "name at least one column");
    if (fd_keys_reading(keys) &&
        fd_model_shape(model, model->states, model->emission ? &columns : NULL) < 0)
        return fd_keys_reject(keys, "columns", 0, "%s", fd_error());
    return model->emission ? fd_design_keys(keys, &model->columns, &model->design) : 0;
}

static int name_keys(fd_keys *keys, fd_model *model)
{
    size_t count = model->states;
    fd_keys_flag(keys, "substates", &model->substates, model->substates);
    model->named = fd_keys_has(keys, "names", model->named || model->substates);
    if (model->named && model->substates)
        fd_keys_words(keys, "names", &model->names, &count);
    else if (model->named && fd_distinct_keys(keys, "names", &model->names, &count) < 0)
        return -1;
    if (count != model->states)
        return fd_keys_reject(keys, "names", 0, "%zu names for %zu states", count, model->states);
    return fd_keys_failed(keys) ? -1 : 0;
}

static int chain_keys(fd_keys *keys, fd_model *model)
{
    fd_keys_flag(keys, "left-right", &model->left_right, model->left_right);
    fd_keys_flag(keys, "free-start", &model->free_start, model->free_start);
    fd_chance_keys(keys, "start", &model->start, model->states);
    fd_chance_matrix_keys(keys, "trans", &model->transitions, model->states, model->states);
    if (fd_keys_failed(keys))
        return -1;
    if (fd_keys_reading(keys))
        model->transition = fd_transition_in(keys);
    return model->transition->keys ? model->transition->keys(model, keys) : 0;
}

static void reading_keys(fd_keys *keys, fd_reading_record *reading)
{
    if (fd_keys_has(keys, "seq", reading->seq != NULL))
        fd_keys_word(keys, "seq", &reading->seq);
    if (fd_keys_has(keys, "seq-length", reading->seq_length > 0))
        fd_keys_count(keys, "seq-length", &reading->seq_length, 1, SIZE_MAX / 2);
    if (reading->seq && reading->seq_length)
        fd_keys_reject(keys, "seq-length", 0, "the model has seq too; delete one of them");
    if (fd_keys_has(keys, "na", reading->missing != NULL))
        fd_keys_word(keys, "na", &reading->missing);
}

static void criterion_key(fd_keys *keys, const char *key, double *criterion, bool finished)
{
    if (fd_keys_has(keys, key, finished && !isnan(*criterion)))
        fd_keys_number(keys, key, criterion);
    else
        *criterion = NAN;
}

/* Each key is optional, so that a person may delete some or copy one from elsewhere. */
static void record_keys(fd_keys *keys, fd_fit_record *fit)
{
    bool finished = fd_keys_has(keys, "loglik", fit->present && !fit->unfinished);
    fit->unfinished = fd_keys_has(keys, "previous-loglik", fit->unfinished);
    fit->present = finished || fit->unfinished;
    if (fit->unfinished)
        fd_keys_number(keys, "previous-loglik", &fit->loglik);
    if (fd_keys_has(keys, "previous-prior", fit->unfinished && fit->log_prior != 0))
        fd_keys_number(keys, "previous-prior", &fit->log_prior);
    if (finished)
        fd_keys_number(keys, "loglik", &fit->loglik);
    if (fd_keys_has(keys, "iterations", fit->present))
        fd_keys_count(keys, "iterations", &fit->iterations, 0, SIZE_MAX / 2);
    fd_keys_flag(keys, "converged", &fit->converged, fit->present);
    if (fd_keys_has(keys, "observations", fit->present))
        fd_keys_count(keys, "observations", &fit->observations, 0, SIZE_MAX / 2);
    if (fd_keys_has(keys, "parameters", fit->present))
        fd_keys_count(keys, "parameters", &fit->parameters, 0, SIZE_MAX / 2);
    criterion_key(keys, "aic", &fit->aic, finished);
    criterion_key(keys, "bic", &fit->bic, finished);
}

static int find_regression(fd_keys *keys, fd_model *model)
{
    if (!fd_has_regressors(model) && !fd_keys_has(keys, "transform", false))
        return 0;
    if (!fd_takes(model->emission, "lags"))
        return fd_keys_reject(keys, "emission", 0, "%s takes no lags, covariates or transform",
                              model->emission->name);
    return (model->emission = fd_with_regression(&model->arena, model, model->emission)) ? 0 : -1;
}

static int model_keys(fd_keys *keys, void *object)
{
    fd_model *model = object;
    if (fd_keys_has(keys, "emission", model->emission != NULL)) {
        const char *name = model->emission ? model->emission->name : "";
        fd_keys_word(keys, "emission", &name);
        if (fd_keys_reading(keys) && !fd_keys_failed(keys) &&
            !(model->emission = fd_find_emission(name)))
            return fd_keys_reject(keys, "emission", 0, "%s", fd_error());
    }
    fd_keys_count(keys, "states", &model->states, 1, FD_MAX_STATES);
    if (fd_keys_failed(keys) || shape_keys(keys, model) < 0 || name_keys(keys, model) < 0)
        return -1;
    if (fd_keys_reading(keys) && model->emission && find_regression(keys, model) < 0)
        return -1;
    /* An emission may save more while a fit is unfinished, so it must know before it reads. */
    model->fit.unfinished = fd_keys_has(keys, "previous-loglik", model->fit.unfinished);
    if (chain_keys(keys, model) < 0 || fd_keys_failed(keys) ||
        (model->emission && model->emission->keys(model, keys) < 0))
        return -1;
    reading_keys(keys, &model->reading);
    record_keys(keys, &model->fit);
    return fd_keys_failed(keys) ? -1 : 0;
}

static fd_model *unless_failed(fd_model *model, int status)
{
    if (status == 0)
        return model;
    fd_model_free(model);
    return NULL;
}

fd_model *fd_model_parse(const char *name, fd_label text)
{
    fd_model *model = fd_model_new(0, NULL);
    return model ? unless_failed(model,
                                 fd_keys_parse(KIND, name, text, &model->arena, model_keys, model))
                 : NULL;
}

fd_model *fd_model_read(const char *path)
{
    fd_model *model = fd_model_new(0, NULL);
    return model ? unless_failed(model, fd_keys_read(KIND, path, &model->arena, model_keys, model))
                 : NULL;
}

static int renumber_chain(fd_model *view, const fd_model *model, const size_t *order)
{
    size_t states = model->states, rows = model->matrices * states;
    const char **names = fd_take(&view->arena, states, sizeof *names);
    view->names = names;
    view->start = fd_doubles(&view->arena, states);
    view->transitions = fd_doubles(&view->arena, rows * states);
    view->order = order;
    if (view->arena.failed)
        return -1;
    for (size_t k = 0; k < states; k++) {
        names[k] = model->names[order[k]];
        view->start[k] = model->start[order[k]];
    }
    for (size_t row = 0; row < rows; row++) {
        const double *from =
            fd_model_transitions(model, row / states) + order[row % states] * states;
        for (size_t k = 0; k < states; k++)
            view->transitions[row * states + k] = from[order[k]];
    }
    return 0;
}

static int print_in_order(const fd_model *model, const size_t *order, fd_buffer *out)
{
    fd_model view = *model;
    view.arena = (fd_arena){0};
    view.order = NULL;
    int status = order ? renumber_chain(&view, model, order) : 0;
    if (status == 0)
        status = fd_keys_print(KIND, out, model_keys, &view);
    fd_arena_free(&view.arena);
    return status;
}

int fd_model_print(const fd_model *model, fd_buffer *out)
{
    return print_in_order(model, model->order, out);
}

int fd_model_write(const fd_model *model, int descriptor, const char *name)
{
    fd_buffer text = {0};
    int status = fd_model_print(model, &text);
    if (status == 0)
        status = fd_write_all(descriptor, name, text.bytes, text.size);
    free(text.bytes);
    return status;
}

/* Going through text spares each emission a copy of its own, and proves that the model reads. */
fd_model *fd_model_copy(const fd_model *model, const size_t *order)
{
    fd_buffer text = {0};
    fd_model *copy = print_in_order(model, order, &text) == 0
                         ? fd_model_parse("the fitted model", (fd_label){text.bytes, text.size})
                         : NULL;
    free(text.bytes);
    return copy;
}
