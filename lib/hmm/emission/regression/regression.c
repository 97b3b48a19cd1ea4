/* The regression's table of functions: the Gaussian's, with those that see covariates replaced. */
#include "hmm/emission/regression/regression.h"

#include "hmm/emission/regression/outlook.h"

#include <math.h>
#include <string.h>

const fd_regression *fd_regression_of(const fd_model *model)
{
    bool regressed = model->emission && model->emission->keys == fd_regression_keys;
    return regressed ? ((const fd_gauss_model *)model->parameters)->regression : NULL;
}

bool fd_has_regressors(const fd_model *model)
{
    return model->design.lag_count || model->design.given.count;
}

size_t fd_regression_terms_work(const fd_regression *self)
{
    return FD_TILE * self->features.given_width + fd_regress_work(self);
}

int fd_regression_terms(const fd_regression *self, const fd_columns *columns, fd_tile *tile,
                        double *terms, size_t stride, double *residuals)
{
    const fd_features *features = &self->features;
    size_t width = columns->values, joined = fd_joined_stride(self);
    double *work = tile->work, *given = fd_carve(&work, tile->rows * features->given_width);
    fd_fitted fitted = {0};
    if (fd_check_transform(&features->transform, columns, tile) < 0)
        return -1;
    fd_regress(self, fd_transform_given(features, tile->given, tile->rows, given), tile->rows,
               &fitted, &work);
    for (size_t row = 0; row < tile->rows; row++, terms += stride, residuals += width) {
        const double *expected = fitted.fitted + row * joined;
        if (!isfinite(expected[0])) {
            tile->bad_row = row;
            return fd_fail("a covariate or an earlier row is infinite, or too large to compute "
                           "with; write NA for a missing value");
        }
        fd_transform_row(&features->transform, tile->values + row * width, residuals);
        terms[FD_WIDENING] = fitted.widenings[row];
        terms[FD_LOG_JACOBIAN] = fd_log_jacobian(&features->transform, residuals);
        terms[FD_CONSTANT] = 1;
        memcpy(terms + FD_REGRESSORS, expected + fd_padded(width),
               self->regressors * sizeof *terms);
        for (size_t j = 0; j < width; j++)
            residuals[j] -= expected[j];
        memcpy(terms + FD_REGRESSORS + self->regressors, residuals, width * sizeof *terms);
    }
    return 0;
}

static fd_sizes sizes(const fd_model *model)
{
    fd_sizes own = fd_gauss_sizes(model);
    own.work = (FD_TILE + 2) * fd_padded(model->columns.values) +
               FD_MAX(own.work, fd_regression_terms_work(fd_regression_of(model)));
    return own;
}

static int derive(const fd_model *model, fd_tile *tile, double *derived)
{
    const fd_gauss_model *gauss = model->parameters;
    fd_tile inner = *tile;
    double *residuals = fd_carve(&inner.work, tile->rows * model->columns.values);
    if (fd_regression_terms(gauss->regression, &model->columns, &inner,
                            derived + fd_gauss_terms_at(&gauss->form),
                            fd_gauss_sizes(model).derived, residuals) < 0) {
        tile->bad_row = inner.bad_row;
        return -1;
    }
    inner.values = residuals;
    return fd_gauss_derive(model, &inner, derived);
}

static int conform(fd_model *model, const fd_fit_options *options)
{
    fd_transform_kind own = fd_regression_of(model)->features.transform.kind, asked;
    const char *name = fd_setting(options, "transform");
    if (fd_parse_transform(name, &asked) < 0)
        return -1;
    if (name && asked != own)
        return fd_misuse("the model's transform is %s, not %s; drop " FD_SETTING(
                             "transform") " or " FD_SETTING("model"),
                         fd_transform_name(own), name);
    return fd_gauss_conform(model, options);
}

/* Where the slopes are free in every feature and column, the pooled part adds nothing to them. */
static size_t free_parameters(const fd_model *model, unsigned fixed)
{
    const fd_regression *self = fd_regression_of(model);
    const fd_gauss_model *gauss = model->parameters;
    double repeated = model->uses_prior ? 0 : (double)(self->regressors * gauss->form.dims);
    double count = fmax(self->pooled_parameters - repeated, 0) + self->slope_parameters;
    return fd_gauss_free_parameters(model, fixed) +
           (fixed & FD_FIX_MEAN ? 0 : (size_t)(count + 0.5));
}

/* A state also needs a row for each regressor, unless the prior holds its slopes at 0. */
static bool collapsed(const fd_model *model, const double *statistics, const double *occupancy)
{
    const fd_gauss_model *gauss = model->parameters;
    double slopes =
        gauss->regression->slope_parameters / (double)(model->states * gauss->form.dims);
    for (size_t k = 0; k < model->states; k++)
        if (statistics[k * fd_gauss_statistics(&gauss->form) + FD_WEIGHT] < slopes + 1.5)
            return true;
    return fd_gauss_collapsed(model, statistics, occupancy);
}

static void untransform(const fd_model *model, double *row)
{
    const fd_transform *transform = &fd_regression_of(model)->features.transform;
    for (size_t j = 0; transform->kind && j < transform->width; j++)
        row[j] = fd_untransform(transform, j, row[j]);
}

/* The table's own draws and predictions are of a row whose features are average. */
static void sample(const fd_model *model, size_t state, double noise, fd_random *random,
                   double *row, double *work)
{
    fd_gauss_sample(model, state, noise, random, row, work);
    untransform(model, row);
}

static int predict(const fd_model *model, size_t state, const double *row, fd_marginal *columns,
                   double *work)
{
    double *transformed = fd_carve(&work, model->columns.values);
    if (row)
        fd_transform_row(&fd_regression_of(model)->features.transform, row, transformed);
    if (fd_gauss_predict(model, state, row ? transformed : NULL, columns, work) < 0)
        return -1;
    fd_finish_marginals(model, state, row != NULL, columns);
    return 0;
}

const fd_emission *fd_with_regression(fd_arena *arena, const fd_model *model,
                                      const fd_emission *emission)
{
    fd_emission *table = fd_take(arena, 1, sizeof *table);
    fd_starter *starter = fd_take(arena, 1, sizeof *starter);
    if (arena->failed)
        return NULL;
    *starter = fd_regression_starter(model);
    *table = *emission;
    table->starter = starter;
    table->conform = conform;
    table->keys = fd_regression_keys;
    table->free_parameters = free_parameters;
    table->sizes = sizes;
    table->derive = derive;
    table->move_origin = fd_regression_move_origin;
    table->update = fd_regression_update;
    table->collapsed = collapsed;
    table->sample = sample;
    table->predict = predict;
    table->rms = fd_has_regressors(model) ? fd_regression_rms : NULL;
    table->residuals = fd_regression_residuals;
    table->untransform = untransform;
    table->summarize = fd_regression_summarize;
    return table;
}
