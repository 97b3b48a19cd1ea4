/* The list of emissions, and what is done alike for all of them. */
#include "hmm/emission/emission.h"

#include "fd/num/kernels.h"

#include <math.h>
#include <string.h>

/* The default is the first that takes the options given. */
static const fd_emission *const emissions[] = {&fd_student, &fd_gauss, &fd_inverse, &fd_copula};

const fd_emission *fd_find_emission(const char *name)
{
    for (size_t i = 0; i < FD_COUNT(emissions); i++)
        if (strcmp(emissions[i]->name, name) == 0)
            return emissions[i];
    fd_set_error(true, "there is no emission \"%s\"; choose from", name);
    for (size_t i = 0; i < FD_COUNT(emissions); i++)
        fd_set_error(true, "%s%s %s", fd_error(), i ? "," : "", emissions[i]->name);
    return NULL;
}

bool fd_takes(const fd_emission *emission, const char *option)
{
    return fd_lists_option(emission->options, option);
}

const fd_emission *fd_usual_emission(const char *option)
{
    for (size_t i = 0; option && i < FD_COUNT(emissions); i++)
        if (fd_takes(emissions[i], option))
            return emissions[i];
    return emissions[0];
}

fd_sizes fd_sizes_of(const fd_model *model)
{
    return model->emission ? model->emission->sizes(model) : (fd_sizes){.reads_values = true};
}

void fd_state_keys(fd_keys *keys, const fd_model *model, const char *key, double **matrix,
                   size_t width)
{
    fd_keys_rows(keys, key, matrix, model->states, width, model->order);
}

void fd_hold(const fd_model *model, double *logs, size_t held)
{
    for (size_t k = 0; k < model->states; k++)
        if (k != held && !(model->substates && strcmp(model->names[k], model->names[held]) == 0))
            logs[k] = -INFINITY;
}

int fd_refuse_infinity(const fd_columns *columns, fd_tile *tile)
{
    for (size_t i = 0; i < tile->rows * columns->values; i++) {
        if (!isinf(tile->values[i]))
            continue;
        tile->bad_row = i / columns->values;
        return fd_fail("column %s: the value is infinite; write NA for a missing one",
                       columns->value_names[i % columns->values]);
    }
    return 0;
}

int fd_evaluate_tile(const fd_model *model, fd_tile *tile, double *logs, double *distances)
{
    size_t states = model->states, stride = fd_padded(states);
    if (model->emission->evaluate(model, tile, logs, distances) < 0) {
        fd_refuse_infinity(&model->columns, tile);
        return -1;
    }
    if (isfinite(fd_kernels()->sum(logs, tile->rows, states)))
        return 0;
    size_t bad_row = tile->rows;
    for (size_t row = tile->rows; row-- > 0;) {
        double sum = 0;
        for (size_t k = 0; k < states; k++)
            sum += logs[row * stride + k];
        bad_row = sum < INFINITY ? bad_row : row;
    }
    if (fd_refuse_infinity(&model->columns, tile) < 0)
        return -1;
    if (bad_row == tile->rows)
        return 0;
    tile->bad_row = bad_row;
    return fd_fail("the values are too far from the model's to compute with; check their units, or "
                   "give a code for \"missing\" to " FD_SETTING("missing"));
}
