/* A model's parts as streams. */
#include "fd/stream/table.h"
#include "hmm/forecast/mixture.h"
#include "hmm/overview.h"
#include "hmm/transition/transition.h"
#include "show.h"

#include <math.h>

static int start_table(fd_arena *arena, const fd_model *model, fd_table *table)
{
    static const char *const names[] = {"start", "stationary", "stay"};
    const double *shares = fd_long_run_shares(arena, model);
    double *values = fd_doubles(arena, model->states * FD_COUNT(names));
    if (!shares || !values)
        return -1;
    *table = (fd_table){model->states, FD_COUNT(names), values, names, {"state"}, {model->names}};
    for (size_t k = 0; k < model->states; k++) {
        *values++ = model->start[k];
        *values++ = shares[k];
        *values++ = fd_mean_stay(model, k);
    }
    return 0;
}

static int trans_table(fd_arena *arena, const fd_model *model, fd_table *table)
{
    const char *by = model->transition == &fd_by ? fd_by_names(arena, model) : NULL;
    size_t states = model->states, rows = model->matrices * states;
    const char **from = fd_take(arena, rows, sizeof *from);
    const char **contexts = fd_take(arena, rows, sizeof *contexts);
    const char **names = fd_numbered_names(arena, "to", states);
    if (arena->failed)
        return -1;
    for (size_t row = 0; row < rows; row++) {
        from[row] = model->names[row % states];
        contexts[row] = row < states   ? "NA"
                        : row % states ? contexts[row - 1]
                                       : fd_by_values(arena, model, row / states);
    }
    *table = (fd_table){rows, states, model->transitions, names, {"state", by}, {from, contexts}};
    return arena->failed ? -1 : 0;
}

static int stay_table(fd_arena *arena, const fd_model *model, fd_table *table)
{
    size_t lengths = fd_stay_lengths(model);
    if (lengths == 0)
        return fd_fail("the model's stays are geometric; fit it with --stays to learn them");
    const char **names = fd_numbered_names(arena, "stay", lengths);
    double *chances = fd_doubles(arena, model->states * lengths);
    if (arena->failed)
        return -1;
    for (size_t k = 0; k < model->states; k++)
        fd_stay_chances(model, k, lengths, chances + k * lengths);
    *table = (fd_table){model->states, lengths, chances, names, {"state"}, {model->names}};
    return 0;
}

static int mean_table(fd_arena *arena, const fd_model *model, fd_table *table)
{
    if (!model->emission)
        return fd_fail("the model has only a chain, so it has no means");
    size_t width = model->columns.values;
    const fd_marginal *marginals = fd_state_marginals(arena, model);
    double *means = fd_doubles(arena, model->states * width);
    if (!marginals || !means)
        return -1;
    for (size_t i = 0; i < model->states * width; i++)
        means[i] = marginals[i].mean;
    *table = (fd_table){model->states, width,         means, model->columns.value_names,
                        {"state"},     {model->names}};
    return 0;
}

static int fit_table(fd_arena *arena, const fd_model *model, fd_table *table)
{
    static const char *const answers[] = {"no", "yes", "NA"};
    static const char *const names[] = {"states",     "iterations", "observations", "loglik",
                                        "parameters", "aic",        "bic"};
    enum { FITTED = 1, FINISHED = 4, WIDTH = FD_COUNT(names) }; /* where those columns begin */
    const fd_fit_record *fit = &model->fit;
    const double all[] = {(double)fd_model_states(model),
                          (double)fit->iterations,
                          (double)fit->observations,
                          fit->loglik,
                          (double)fit->parameters,
                          fit->aic,
                          fit->bic};
    size_t known = !fit->present ? FITTED : fit->unfinished ? FINISHED : WIDTH;
    double *values = fd_doubles(arena, WIDTH);
    if (!values)
        return -1;
    for (size_t j = 0; j < WIDTH; j++)
        values[j] = j < known ? all[j] : NAN;
    const char *const *unknown = &answers[2];
    *table = (fd_table){1,
                        WIDTH,
                        values,
                        names,
                        {"emission", "converged"},
                        {model->emission ? &model->emission->name : unknown,
                         fit->present ? &answers[fit->converged] : unknown}};
    return 0;
}

static uint64_t header_hash(const fd_table *table)
{
    const char *second = table->label_names[1] ? table->label_names[1] : "";
    uint64_t hash = fd_hash(0, second, strlen(second));
    for (size_t j = 0; j < table->width; j++)
        hash = fd_hash(hash, table->value_names[j], strlen(table->value_names[j]));
    return hash;
}

int fd_tabulate_models(const char *const *paths, size_t count, fd_model_table which,
                       const fd_sink *sink)
{
    static int (*const makers[])(fd_arena *, const fd_model *, fd_table *) = {
        start_table, trans_table, mean_table, fit_table, stay_table};
    uint64_t header = 0;
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        fd_arena arena = {0};
        fd_table table;
        fd_model *model = fd_model_read(paths[i]);
        if (!model)
            return -1;
        status = makers[which](&arena, model, &table);
        if (status == 0 && i == 0)
            header = header_hash(&table);
        if (status == 0)
            status = header == header_hash(&table)
                         ? fd_write_table(sink, &table, i + 1)
                         : fd_fail("%s: its table has other columns than that of %s; show them one "
                                   "at a time",
                                   paths[i], paths[0]);
        fd_model_free(model);
        fd_arena_free(&arena);
    }
    return status;
}
