/* A chain alone, fitted to log emissions that another program has computed. */
#include "hmm/fit/fit.h"

#include <stdio.h>

static size_t count_log_emissions(const fd_columns *columns)
{
    size_t count = 0;
    for (size_t j = 0; j < columns->values; j++)
        count += fd_names_column(fd_label_of("logb"), columns->value_names[j]);
    return count;
}

bool fd_is_bare(const fd_data *data, const fd_fit_options *options)
{
    return !options->emission && count_log_emissions(&data->columns) > 0;
}

static int check_columns(const fd_columns *columns, const fd_fit_options *options)
{
    for (size_t k = 0; k < columns->values; k++) {
        char name[sizeof "logb:" + FD_COUNT_SIZE];
        snprintf(name, sizeof name, "logb:%zu", k + 1);
        if (!fd_spells(fd_label_of(columns->value_names[k]), name))
            return fd_fail(
                "the input has log emissions, but value column %zu is %s, not %s; "
                "give " FD_SETTING("columns") " logb to fit a chain to them, "
                                              "or " FD_SETTING("emission") " to model the columns",
                k + 1, columns->value_names[k], name);
    }
    if (columns->values > FD_MAX_STATES)
        return fd_fail("a model may have at most %d states", FD_MAX_STATES);
    if (options->states != columns->values || options->most_states > options->states)
        return fd_misuse(
            "the input has log emissions for %zu state%s; give " FD_SETTING("states") " %zu",
            columns->values, fd_plural(columns->values), columns->values);
    return 0;
}

/* The emissions already tell the states apart, so one start from even chances is enough. */
fd_model *fd_fit_bare(fd_data *data, const fd_fit_options *options, bool unfitted)
{
    if (check_columns(&data->columns, options) < 0)
        return NULL;
    fd_model *model = fd_model_new(data->columns.values, NULL);
    if (model &&
        (unfitted ? fd_adapt_model(model, data, options) : fd_refit(model, data, options)) == 0)
        return model;
    fd_model_free(model);
    return NULL;
}
