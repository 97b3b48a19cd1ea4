/* The work on a model's discrete columns, whatever their families. */
#include "hmm/emission/copula/copula.h"

#include <math.h>

/* The least that a fit leaves of a rate or a chance, so that no new row becomes impossible. */
#define LEAST_MEAN 1e-10

static const fd_discrete_family *family_of(const fd_margin *margin)
{
    return fd_families[margin->family].discrete;
}

int fd_discrete_derive(const fd_model *model, fd_tile *tile, double *derived)
{
    const fd_copula_model *self = model->parameters;
    size_t width = model->columns.values;
    for (size_t row = 0; row < tile->rows; row++)
        for (size_t j = self->joined; j < width; j++) {
            const fd_margin *margin = &self->margins[j];
            double x = tile->values[row * width + margin->column];
            double *base = derived + row * width + j;
            *base = isnan(x) ? 0 : family_of(margin)->log_base(x);
            if (!isnan(*base) && !(family_of(margin)->of_words && x >= (double)margin->count))
                continue;
            tile->bad_row = row;
            return fd_fail("column %s: %g is not %s, as its %s margin needs; choose another "
                           "margin, or write NA if the value is missing",
                           model->columns.value_names[margin->column], x,
                           family_of(margin)->support, fd_families[margin->family].name);
        }
    return 0;
}

void fd_discrete_add_logs(const fd_model *model, size_t state, const fd_tile *tile, double *sums)
{
    const fd_copula_model *self = model->parameters;
    size_t width = model->columns.values;
    for (size_t j = self->joined; j < width; j++) {
        const fd_margin *margin = &self->margins[j];
        for (size_t row = 0; row < tile->rows; row++)
            sums[row] += tile->derived[row * width + j];
        family_of(margin)->add_logs(fd_margin_parameters(self, state, margin), margin->count,
                                    tile->values + margin->column, width, tile->rows, sums);
    }
}

void fd_discrete_accumulate(const fd_model *model, const fd_tile *tile, const double *weights,
                            double *statistics)
{
    const fd_copula_model *self = model->parameters;
    size_t width = model->columns.values;
    double *sums = statistics + fd_slope_place(self->joined, self->joined);
    for (size_t j = self->joined; j < width; sums += 1 + self->margins[j++].count)
        for (size_t row = 0; row < tile->rows; row++) {
            double x = tile->values[row * width + self->margins[j].column];
            if (isnan(x))
                continue;
            sums[0] += weights[row];
            family_of(&self->margins[j])->add_statistics(x, weights[row], sums + 1);
        }
}

/* A chance of 0 that the user gave stays 0. */
void fd_discrete_update(const fd_model *model, size_t state)
{
    const fd_copula_model *self = model->parameters;
    const double *sums = self->statistics + state * self->statistics_count +
                         fd_slope_place(self->joined, self->joined);
    for (size_t j = self->joined; j < model->columns.values; sums += 1 + self->margins[j++].count) {
        double *p = fd_margin_parameters(self, state, &self->margins[j]);
        for (size_t i = 0; sums[0] > FD_NO_WEIGHT && i < self->margins[j].count; i++)
            p[i] = p[i] > 0 ? fmax(sums[1 + i] / sums[0], LEAST_MEAN) : 0;
    }
}

/* A little of the whole column keeps a group from starting with a chance of 0. */
int fd_discrete_start(fd_model *model, const fd_subsample *sample, const int32_t *groups)
{
    const double shared = 0.1;
    const fd_copula_model *self = model->parameters;
    size_t width = model->columns.values, states = model->states;
    fd_arena scratch = {0};
    for (size_t j = self->joined; j < width; j++) {
        const fd_margin *margin = &self->margins[j];
        size_t size = 1 + margin->count;
        double *sums = fd_doubles(&scratch, (states + 1) * size), *all = sums;
        for (size_t row = 0; sums && row < sample->rows; row++) {
            double x = sample->values[row * width + margin->column];
            if (isnan(x) || isnan(family_of(margin)->log_base(x)))
                continue;
            all[0]++;
            family_of(margin)->add_statistics(x, 1, all + 1);
            if (groups[row] < 0)
                continue;
            double *own = sums + (1 + (size_t)groups[row]) * size;
            own[0]++;
            family_of(margin)->add_statistics(x, 1, own + 1);
        }
        for (size_t k = 0; sums && k < states; k++) {
            const double *own = sums[(1 + k) * size] > 0 ? sums + (1 + k) * size : all;
            for (size_t i = 0; i < margin->count; i++) {
                double mean = (1 - shared) * own[1 + i] / own[0] + shared * all[1 + i] / all[0];
                fd_margin_parameters(self, k, margin)[i] = fmax(mean, LEAST_MEAN);
            }
        }
    }
    int status = scratch.failed ? -1 : 0;
    fd_arena_free(&scratch);
    return status;
}
