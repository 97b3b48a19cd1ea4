/* The regression's keys. All but the slopes have defaults, so that a model can be typed. */
#include "hmm/emission/regression/regression.h"

#include <stdio.h>
#include <string.h>

enum { KEY_SIZE = 64 };

/* If absent, it has `diagonal` on its diagonal, or all along its one row. The end is padded. */
static void optional_matrix(fd_keys *keys, const char *key, double **matrix, size_t rows,
                            size_t width, double diagonal)
{
    bool present = fd_keys_has(keys, key, rows * width > 0);
    double *numbers = *matrix;
    if (present && rows == 1)
        fd_keys_vector(keys, key, &numbers, width);
    else if (present)
        fd_keys_matrix(keys, key, &numbers, rows, width);
    if (!fd_keys_reading(keys) || fd_keys_failed(keys))
        return;
    if (!(*matrix = fd_doubles(fd_keys_arena(keys), rows * width + FD_PAD))) {
        fd_keys_reject(keys, key, 0, "%s", fd_error());
        return;
    }
    for (size_t i = 0; i < rows * width; i++)
        (*matrix)[i] = present ? numbers[i] : rows == 1 || i / width == i % width ? diagonal : 0;
}

static const char *key_of(char key[KEY_SIZE], const char *stem, size_t number, const char *part)
{
    if (number)
        snprintf(key, KEY_SIZE, "%s-%zu-%s", stem, number, part);
    else
        snprintf(key, KEY_SIZE, "%s-%s", stem, part);
    return key;
}

static int scoring_keys(fd_keys *keys, const char *stem, size_t number, fd_scoring *scoring)
{
    char key[KEY_SIZE];
    size_t width = scoring->width;
    optional_matrix(keys, key_of(key, stem, number, "centre"), &scoring->centre, 1, width, 0);
    optional_matrix(keys, key_of(key, stem, number, "units"), &scoring->units, 1, width, 1);
    for (size_t j = 0; !fd_keys_failed(keys) && j < width; j++)
        if (!(scoring->units[j] > 0))
            return fd_keys_reject(keys, key, 0, "units must be positive");
    scoring->projects = fd_keys_has(keys, key_of(key, stem, number, "scores"), scoring->projects);
    if (scoring->projects)
        fd_keys_count(keys, key, &scoring->rank, 1, width);
    if (scoring->projects && !fd_keys_failed(keys))
        optional_matrix(keys, key_of(key, stem, number, "curve"), &scoring->curves, scoring->rank,
                        width, 1);
    return fd_keys_failed(keys) ? -1 : 0;
}

static int covariate_keys(fd_keys *keys, fd_covariate *covariate)
{
    char key[KEY_SIZE];
    size_t number = covariate->columns[0] + 1;
    if (scoring_keys(keys, "given", number, &covariate->scoring) < 0)
        return -1;
    if (!fd_keys_has(keys, key_of(key, "given", number, "splines"), covariate->splines > 1))
        return 0;
    fd_keys_count(keys, key, &covariate->splines, 2, FD_MAX_SPLINES);
    if (fd_keys_failed(keys))
        return -1;
    size_t count = covariate->splines;
    fd_keys_vector(keys, key_of(key, "given", number, "knots"), &covariate->knots, count + 1);
    for (size_t i = 0; !fd_keys_failed(keys) && i < count; i++)
        if (!(covariate->knots[i] < covariate->knots[i + 1]))
            return fd_keys_reject(keys, key, 0, "the knots must rise");
    optional_matrix(keys, key_of(key, "given", number, "mixing"), &covariate->mixing, count, count,
                    1);
    return fd_keys_failed(keys) ? -1 : 0;
}

static int feature_keys(fd_keys *keys, const fd_model *model, fd_features *features)
{
    bool reading = fd_keys_reading(keys);
    if ((reading && fd_features_begin(fd_keys_arena(keys), model, features) < 0) ||
        fd_transform_keys(keys, &features->transform) < 0 ||
        scoring_keys(keys, "row", 0, &features->scoring) < 0)
        return -1;
    if (features->scoring.projects)
        optional_matrix(keys, "own-lags", &features->own_lags, 1, features->lag_count, 0);
    fd_keys_flag(keys, "lagged-given", &features->lags_covariates, features->lags_covariates);
    for (size_t c = 0; c < features->covariate_count; c++)
        if (!features->covariates[c].levels && covariate_keys(keys, &features->covariates[c]) < 0)
            return -1;
    if (fd_keys_failed(keys))
        return -1;
    return reading ? fd_features_end(fd_keys_arena(keys), features) : 0;
}

static void factor_key(fd_keys *keys, const char *key, double *factor)
{
    if (fd_keys_reading(keys))
        *factor = 1;
    if (fd_keys_has(keys, key, *factor != 1))
        fd_keys_number(keys, key, factor);
    if (!(*factor > 0))
        fd_keys_reject(keys, key, 0, "it must be positive");
}

static int pooled_keys(fd_keys *keys, fd_regression *self)
{
    size_t count = self->features.count, rank = self->features.scoring.rank;
    const char *key;
    optional_matrix(keys, "feature-mean", &self->means, 1, count, 0);
    optional_matrix(keys, "feature-cov", &self->covariance, count, count, 1);
    optional_matrix(keys, "pooled", &self->pooled, count, self->features.scoring.width, 0);
    optional_matrix(keys, "residual-cov", &self->residual, rank, rank, 1);
    if (fd_keys_reading(keys))
        self->regressors = count;
    if (fd_keys_has(keys, "regressors", true))
        fd_keys_count(keys, "regressors", &self->regressors, 0, count);
    if (fd_keys_failed(keys))
        return -1;
    optional_matrix(keys, "direction", &self->directions, self->regressors, count, 1);
    if (fd_keys_has(keys, "wild-size", self->wild > 0))
        fd_keys_number(keys, "wild-size", &self->wild);
    factor_key(keys, "band-factor", &self->band_factor);
    factor_key(keys, "band-stretch", &self->band_stretch);
    if (fd_keys_has(keys, "band-rate", self->band_rate > 0))
        fd_keys_number(keys, "band-rate", &self->band_rate);
    if (!(self->band_rate >= 0))
        fd_keys_reject(keys, "band-rate", 0, "it must not be negative");
    double both[] = {self->pooled_parameters, self->slope_parameters}, *effective = both;
    optional_matrix(keys, "effective-parameters", &effective, 1, 2, 0);
    if (fd_keys_failed(keys) || !fd_keys_reading(keys))
        return fd_keys_failed(keys) ? -1 : 0;
    if (FD_MIN(effective[0], effective[1]) < 0 || effective[0] + effective[1] > 1e15)
        return fd_keys_reject(keys, "effective-parameters", 0, "they are out of range");
    self->pooled_parameters = effective[0];
    self->slope_parameters = effective[1];
    if (fd_regression_prepare(fd_keys_arena(keys), self, &key) < 0)
        return key ? fd_keys_reject(keys, key, 0, "%s", fd_error()) : -1;
    return 0;
}

static int slope_keys(fd_model *model, fd_keys *keys)
{
    fd_gauss_model *gauss = model->parameters;
    size_t dims = gauss->form.dims, count = gauss->regressors, rows = model->states * count;
    fd_arena scratch = {0};
    double *slopes = NULL;
    if (count && !fd_keys_reading(keys)) {
        if (!(slopes = fd_doubles(&scratch, rows * dims)))
            return -1;
        fd_unpad(slopes, gauss->slopes, rows, dims);
    }
    if (count)
        fd_state_keys(keys, model, "slopes", &slopes, count * dims);
    fd_arena_free(&scratch);
    if (fd_keys_failed(keys) || !fd_keys_reading(keys))
        return fd_keys_failed(keys) ? -1 : 0;
    if (!(gauss->slopes = fd_doubles(&model->arena, rows * fd_padded(dims))))
        return -1;
    for (size_t i = 0; slopes && i < rows; i++)
        memcpy(gauss->slopes + i * fd_padded(dims), slopes + i * dims, dims * sizeof *slopes);
    return 0;
}

int fd_regression_keys(fd_model *model, fd_keys *keys)
{
    if (fd_gauss_keys(model, keys) < 0)
        return -1;
    fd_gauss_model *gauss = model->parameters;
    if (fd_keys_reading(keys) &&
        !(gauss->regression = fd_take(&model->arena, 1, sizeof(fd_regression))))
        return -1;
    if (feature_keys(keys, model, &gauss->regression->features) < 0 ||
        pooled_keys(keys, gauss->regression) < 0)
        return -1;
    gauss->regressors = gauss->regression->regressors;
    if (fd_keys_has(keys, "variance", gauss->regression->variances != NULL))
        fd_state_keys(keys, model, "variance", &gauss->regression->variances,
                      model->columns.values);
    return slope_keys(model, keys);
}
