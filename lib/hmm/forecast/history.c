#include "hmm/forecast/history.h"

#include <math.h>

int fd_history_new(fd_arena *arena, const fd_model *model, fd_history *history)
{
    const fd_design *design = &model->design;
    size_t width = model->columns.values,
           slots = design->lag_count ? design->lags[design->lag_count - 1] : 0;
    *history = (fd_history){.design = design,
                            .width = width,
                            .slots = slots,
                            .ring = fd_doubles(arena, slots * (width + design->given.count)),
                            .given = fd_doubles(arena, fd_given_width(design, width))};
    return arena->failed ? -1 : 0;
}

static double *copy(double *to, const double *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from ? from[i] : NAN;
    return to + count;
}

static double *slot_of(const fd_history *history, size_t row)
{
    return history->ring + row % history->slots * (history->width + history->design->given.count);
}

void fd_history_add(fd_history *history, const double *values, const double *covariates)
{
    if (history->slots)
        copy(copy(slot_of(history, history->rows), values, history->width), covariates,
             history->design->given.count);
    history->rows++;
}

const double *fd_history_given(fd_history *history, const double *covariates)
{
    const fd_design *design = history->design;
    double *to = copy(history->given, covariates, design->given.count);
    for (size_t i = 0; i < design->lag_count; i++) {
        size_t lag = design->lags[i];
        to = copy(to, lag <= history->rows ? slot_of(history, history->rows - lag) : NULL,
                  history->width + design->given.count);
    }
    return history->given;
}
