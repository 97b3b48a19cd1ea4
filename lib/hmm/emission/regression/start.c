/*
 * Starts. The Gaussian's are made on the pooled residuals, which show states that differ in spread
 * or come and go quickly. But where states last, the lags take up the differences between their
 * means; and states can differ in their slopes alone. So some starts take their groups from the
 * values themselves, or from products of residuals and regressors, and fit the slopes to those.
 */
#include "hmm/emission/regression/regression.h"
#include "hmm/emission/regression/ridge.h"
#include "hmm/fit/data.h"
#include "hmm/fit/partition.h"

#include <math.h>
#include <string.h>

/* Bands then forget in about ten curves. Rates from 0.1 to 0.4 score about the same. */
#define BAND_RATE 0.4

enum { PRODUCT_SCORES = 2, PRODUCT_REGRESSORS = 4, PRODUCT_REACH = 4 };

typedef enum { BY_RESIDUALS, BY_VALUES, BY_PRODUCTS } view;

typedef struct {
    fd_regression regression;
    const void *residual_form;
    const void *value_form; /* NULL if there are no regressors */
    fd_subsample residuals, values;
    double *derived; /* of the sample */
    size_t product_count;
    double *products;
} findings;

static int transform_sample(fd_arena *arena, const fd_features *features,
                            const fd_subsample *sample, fd_subsample *out)
{
    size_t width = features->scoring.width;
    *out = *sample;
    if (!features->transform.kind)
        return 0;
    double *values = fd_doubles(arena, sample->rows * width);
    double *given = fd_doubles(arena, sample->rows * features->given_width);
    if (arena->failed)
        return -1;
    for (size_t row = 0; row < sample->rows; row++)
        fd_transform_row(&features->transform, sample->values + row * width, values + row * width);
    out->values = values;
    out->given = fd_transform_given(features, sample->given, sample->rows, given);
    return 0;
}

static fd_tile tile_at(const fd_subsample *sample, const fd_features *features, size_t first,
                       double *work)
{
    return (fd_tile){.rows = FD_MIN(sample->rows - first, (size_t)FD_TILE),
                     .values = sample->values + first * features->scoring.width,
                     .given = sample->given ? sample->given + first * features->given_width : NULL,
                     .work = work};
}

/* The sign of each product, averaged over nearby rows: a running slope that no wild row rules. */
static void add_products(const findings *found, size_t row, const double *regressors,
                         const double *scores, size_t score_count)
{
    size_t count = found->product_count;
    size_t end = FD_MIN(row + PRODUCT_REACH + 1, found->values.rows);
    for (size_t i = 0; i < count; i++) {
        double product = regressors[i / score_count] * scores[i % score_count];
        for (size_t near = row - FD_MIN(row, (size_t)PRODUCT_REACH); !isnan(product) && near < end;
             near++)
            found->products[near * count + i] += product > 0 ? 1 : -1;
    }
}

static int find_residuals(fd_arena *arena, const fd_model *blank, const fd_subsample *sample,
                          findings *found)
{
    const fd_regression *self = &found->regression;
    fd_scoring scoring = self->features.scoring;
    size_t width = scoring.width, size = FD_REGRESSORS + self->regressors + width;
    size_t score_count = FD_MIN(scoring.rank, (size_t)PRODUCT_SCORES);
    found->product_count = score_count * FD_MIN(self->regressors, (size_t)PRODUCT_REGRESSORS);
    found->products = fd_doubles(arena, sample->rows * found->product_count);
    double *residuals = fd_doubles(arena, sample->rows * width),
           *terms = fd_doubles(arena, FD_TILE * size);
    double *work = fd_doubles(arena, fd_regression_terms_work(self)), scores[FD_PAD];
    if (arena->failed)
        return -1;
    found->residuals = *sample;
    found->residuals.values = residuals;
    for (size_t first = 0; first < sample->rows; first += FD_TILE) {
        fd_tile tile = tile_at(sample, &self->features, first, work);
        if (fd_regression_terms(self, &blank->columns, &tile, terms, size,
                                residuals + first * width) < 0)
            return fd_data_locate_error(sample->data, first + tile.bad_row);
        for (size_t row = 0; row < tile.rows; row++) {
            bool known;
            fd_centre_rows(&scoring, residuals + (first + row) * width, 0, 1, work, &known);
            fd_score_rows(&scoring, work, 1, score_count, scores, 0);
            if (known)
                add_products(found, first + row, terms + row * size + FD_REGRESSORS, scores,
                             score_count);
        }
    }
    return 0;
}

/* The slopes on the covariates that would be found with no lags beside them: padded rows. */
static const double *slopes_without_lags(fd_arena *arena, const fd_regression *self, size_t first)
{
    size_t all = self->features.count, count = all - first, width = self->features.scoring.width;
    double *gram = fd_doubles(arena, count * fd_padded(count)),
           *penalties = fd_doubles(arena, count);
    double *cross = fd_doubles(arena, count * fd_padded(width)),
           *work = fd_doubles(arena, fd_ridge_work(count, width));
    fd_ridge ridge = {count,
                      width,
                      gram,
                      cross,
                      fd_doubles(arena, count * fd_padded(width)),
                      fd_doubles(arena, count)};
    if (arena->failed)
        return NULL;
    for (size_t i = 0; i < count; i++)
        memcpy(gram + i * fd_padded(count), self->covariance + (first + i) * all + first,
               count * sizeof *gram);
    fd_kernels()->multiply(&(fd_product){count, all, width, self->covariance + first * all, all, 1,
                                         self->joined, fd_joined_stride(self), cross,
                                         fd_padded(width), false});
    fd_solve_ridge(&ridge, penalties,
                   work); /* a part of a covariance that has a root has one too */
    return ridge.coefficients;
}

/* Takes what the covariates explain out of the values, so that it does not hide the states. */
static int adjust_values(fd_arena *arena, findings *found)
{
    const fd_regression *self = &found->regression;
    const fd_features *features = &self->features;
    size_t width = features->scoring.width, first = features->lag_count * features->scoring.rank;
    if (first == 0 || first == features->count)
        return 0;
    const double *slopes = slopes_without_lags(arena, self, first);
    double *adjusted = fd_doubles(arena, found->values.rows * width),
           *work = fd_doubles(arena, fd_regress_work(self));
    if (arena->failed)
        return -1;
    for (size_t at = 0; at < found->values.rows; at += FD_TILE) {
        fd_tile tile = tile_at(&found->values, features, at, work);
        fd_fitted fitted = {0};
        fd_regress(self, tile.given, tile.rows, &fitted, &tile.work);
        fd_kernels()->multiply(&(fd_product){
            tile.rows, features->count - first, width, fitted.features + first, features->stride, 1,
            slopes, fd_padded(width), fitted.fitted, fd_padded(width), false});
        for (size_t row = 0; row < tile.rows; row++)
            for (size_t j = 0; j < width; j++)
                adjusted[(at + row) * width + j] =
                    tile.values[row * width + j] - fitted.fitted[row * fd_padded(width) + j];
    }
    found->values.values = adjusted;
    return 0;
}

static int attach(fd_model *model, const fd_regression *regression, const fd_gauss_model *leader)
{
    fd_gauss_model *gauss = model->parameters;
    size_t size = model->states * regression->regressors * fd_padded(gauss->form.dims);
    gauss->regression = fd_take(&model->arena, 1, sizeof *regression);
    gauss->slopes = fd_doubles(&model->arena, size);
    if (model->arena.failed)
        return -1;
    *gauss->regression = leader ? *leader->regression : *regression;
    gauss->regressors = regression->regressors;
    if (leader)
        memcpy(gauss->slopes, leader->slopes, size * sizeof *gauss->slopes);
    return 0;
}

/* Derived rows depend on the form alone, so any model serves to make them. */
static int derive_sample(fd_arena *arena, const fd_model *blank, const fd_subsample *sample,
                         findings *found)
{
    const int32_t *zeros = fd_take(arena, sample->rows, sizeof *zeros);
    fd_model *model = zeros ? fd_model_new(1, &blank->columns) : NULL;
    fd_start start = {.sample = &found->residuals, .states = 1, .groups = zeros};
    if (!model)
        return -1;
    model->emission = blank->emission;
    model->uses_prior = blank->uses_prior;
    int status = fd_gauss_starter.start(model, found->residual_form, &start) < 0
                     ? -1
                     : attach(model, &found->regression, NULL);
    fd_sizes sizes = status == 0 ? model->emission->sizes(model) : (fd_sizes){0};
    double *work = fd_doubles(arena, sizes.work);
    found->derived = fd_doubles(arena, sample->rows * sizes.derived);
    status = arena->failed ? -1 : status;
    for (size_t first = 0; status == 0 && first < sample->rows; first += FD_TILE) {
        fd_tile tile = tile_at(sample, &found->regression.features, first, work);
        status = model->emission->derive(model, &tile, found->derived + first * sizes.derived);
    }
    fd_model_free(model);
    return status;
}

static int learn(fd_arena *arena, const fd_model *blank, const fd_subsample *sample,
                 const fd_fit_options *options, findings *found)
{
    fd_features *features = &found->regression.features;
    fd_tile all = {.rows = sample->rows, .values = sample->values};
    if (fd_features_begin(arena, blank, features) < 0 ||
        fd_parse_transform(fd_setting(options, "transform"), &features->transform.kind) < 0)
        return -1;
    if (fd_check_transform(&features->transform, &blank->columns, &all) < 0)
        return fd_data_locate_error(sample->data, all.bad_row);
    for (size_t i = 0; i < sample->rows * features->given_width; i++) {
        if (isinf(sample->given[i])) {
            fd_set_error(false, "a covariate is infinite; write NA for a missing value");
            return fd_data_locate_error(sample->data, i / features->given_width);
        }
    }
    found->regression.band_factor = found->regression.band_stretch = 1;
    found->regression.band_rate = blank->uses_prior ? BAND_RATE : 0;
    if (fd_learn_transform(arena, &blank->layout, sample, &features->transform) < 0 ||
        transform_sample(arena, features, sample, &found->values) < 0 ||
        fd_learn_features(arena, &found->values, blank->uses_prior, features) < 0)
        return -1;
    return fd_learn_pooled(arena, &found->values, blank->uses_prior,
                           fd_takes(blank->emission, "df"), &found->regression);
}

static const void *preprocess(fd_arena *arena, const fd_model *blank, const fd_subsample *sample,
                              const fd_fit_options *options)
{
    findings *found = fd_take(arena, 1, sizeof *found);
    if (!found || learn(arena, blank, sample, options, found) < 0 ||
        find_residuals(arena, blank, sample, found) < 0 ||
        !(found->residual_form =
              fd_gauss_starter.preprocess(arena, blank, &found->residuals, options)))
        return NULL;
    if (!found->regression.regressors)
        return found;
    if (adjust_values(arena, found) < 0)
        return NULL;
    found->value_form = fd_gauss_starter.preprocess(arena, blank, &found->values, options);
    return found->value_form && derive_sample(arena, blank, sample, found) == 0 ? found : NULL;
}

/* One update with each row held in its group's state. */
static int fit_groups(fd_arena *scratch, fd_model *model, const findings *found,
                      const int32_t *groups)
{
    fd_sizes sizes = model->emission->sizes(model);
    size_t stride = fd_padded(model->states), rows = found->values.rows;
    double *statistics = fd_doubles(scratch, sizes.statistics),
           *chances = fd_doubles(scratch, FD_TILE * stride);
    fd_tile tile = {.notes = fd_doubles(scratch, FD_TILE * sizes.notes),
                    .work = fd_doubles(scratch, sizes.work)};
    if (scratch->failed)
        return -1;
    for (size_t first = 0; first < rows; first += FD_TILE) {
        tile.rows = FD_MIN(rows - first, (size_t)FD_TILE);
        tile.derived = found->derived + first * sizes.derived;
        if (model->emission->evaluate(model, &tile, chances, NULL) < 0)
            return -1;
        memset(chances, 0, FD_TILE * stride * sizeof *chances);
        for (size_t row = 0; row < tile.rows; row++)
            if (groups[first + row] >= 0)
                chances[row * stride + (size_t)groups[first + row]] = 1;
        model->emission->accumulate(model, &tile, chances, statistics);
    }
    return fd_regression_update(model, statistics, NULL, 0);
}

static int start_from_groups(fd_arena *scratch, fd_model *model, const findings *found,
                             fd_start *start, bool by_products)
{
    int32_t *groups = fd_take(scratch, found->values.rows, sizeof *groups);
    const fd_gauss_findings *values = found->value_form;
    fd_scores scores = {.count = values->features,
                        .whitened = values->scores,
                        .tamed = values->tamed,
                        .variances = values->spreads};
    if (!groups)
        return -1;
    int status = by_products
                     ? fd_start_groups(start, found->products, found->product_count, NULL, groups)
                     : fd_partition(start, &scores, groups);
    start->groups = status == 0 ? groups : NULL;
    /* A state's own covariance can stand in for its slopes, and then its groups dissolve. */
    fd_gauss_findings residuals = *(const fd_gauss_findings *)found->residual_form;
    if (residuals.chooses && !by_products && residuals.form.dims > 1 && start->index % 2 == 0) {
        residuals.chooses = false;
        residuals.form.structure = FD_SHARED;
        residuals.form.rank = 0;
    }
    if ((status < 0 && status != FD_TOO_FEW_ROWS) ||
        fd_gauss_starter.start(model, &residuals, start) < 0 ||
        attach(model, &found->regression, NULL) < 0)
        return -1;
    return start->groups ? fit_groups(scratch, model, found, groups) : 0;
}

static int start_model(fd_model *model, const void *form, fd_start *start)
{
    const findings *found = form;
    fd_start own = *start;
    own.sample = &found->residuals;
    static const view views[] = {BY_VALUES, BY_RESIDUALS, BY_VALUES, BY_PRODUCTS, BY_RESIDUALS};
    view chosen = views[start->index % FD_COUNT(views)];
    int status;
    if (start->leader || !found->value_form || start->states == 1 || chosen == BY_RESIDUALS) {
        status = fd_gauss_starter.start(model, found->residual_form, &own);
        if (status == 0)
            status =
                attach(model, &found->regression, start->leader ? start->leader->parameters : NULL);
    } else {
        fd_arena scratch = {0};
        status = start_from_groups(&scratch, model, found, &own, chosen == BY_PRODUCTS);
        fd_arena_free(&scratch);
    }
    start->only_refines = own.only_refines;
    return status;
}

static int separation(const fd_model *model, const void *form, const double *occupancy,
                      double *credit)
{
    return fd_gauss_starter.separation(model, ((const findings *)form)->residual_form, occupancy,
                                       credit);
}

static size_t variants(const void *form)
{
    return fd_gauss_starter.variants(((const findings *)form)->residual_form);
}

/* Means at average features need not be near any row, so they do not show how far apart states are.
 */
fd_starter fd_regression_starter(const fd_model *model)
{
    return (fd_starter){.restarts = fd_gauss_starter.restarts,
                        .preprocess = preprocess,
                        .start = start_model,
                        .separation = fd_has_regressors(model) ? NULL : separation,
                        .variants = variants,
                        .calibrate = fd_regression_calibrate};
}
