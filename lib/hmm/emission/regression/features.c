#include "hmm/emission/regression/features.h"

#include "fd/curve/pca.h"
#include "hmm/emission/gauss/frame.h"

#include <math.h>
#include <string.h>

/* A word with more levels is a calendar or a subject, and its earlier values add nothing. */
enum { MOST_LAGGED_LEVELS = 6 };

static int add_covariate(fd_arena *arena, const fd_variables *given, const size_t *columns,
                         size_t width, fd_features *features)
{
    const char **names = fd_take(arena, width, sizeof *names);
    fd_layout *layout = fd_take(arena, 1, sizeof *layout);
    if (arena->failed)
        return -1;
    for (size_t i = 0; i < width; i++)
        names[i] = given->each[columns[i]].name;
    const fd_variable *first = &given->each[columns[0]];
    features->covariates[features->covariate_count++] =
        (fd_covariate){.columns = columns,
                       .levels = first->level_count,
                       .smooth = first->smooth && !first->level_count,
                       .scoring = {.layout = layout, .width = width, .rank = width},
                       .splines = 1};
    return fd_layout_of(arena, &(fd_columns){.values = width, .value_names = names}, layout);
}

static bool is_one_curve(const fd_variables *given, const fd_component *component)
{
    for (size_t i = 0; i < component->points; i++) {
        const fd_variable *point = &given->each[component->columns[i]];
        if (point->level_count || point->smooth != given->each[component->columns[0]].smooth)
            return false;
    }
    return true;
}

int fd_features_begin(fd_arena *arena, const fd_model *model, fd_features *features)
{
    const fd_variables *given = &model->design.given;
    size_t width = model->columns.values;
    const char **names = fd_take(arena, given->count, sizeof *names);
    *features = (fd_features){.transform.width = width,
                              .scoring = {.layout = &model->layout, .width = width, .rank = width},
                              .lag_count = model->design.lag_count,
                              .given_count = given->count,
                              .given_width = fd_given_width(&model->design, width),
                              .own_lags = fd_doubles(arena, model->design.lag_count),
                              .covariates = fd_take(arena, given->count, sizeof(fd_covariate))};
    if (arena->failed)
        return -1;
    for (size_t i = 0; i < given->count; i++)
        names[i] = given->each[i].name;
    fd_layout layout = {0};
    if (given->count &&
        fd_layout_of(arena, &(fd_columns){.values = given->count, .value_names = names}, &layout) <
            0)
        return -1;
    for (size_t c = 0; c < layout.components; c++) {
        const fd_component *component = &layout.component[c];
        size_t points = is_one_curve(given, component) ? component->points : 1;
        for (size_t i = 0; i < component->points; i += points)
            if (add_covariate(arena, given, component->columns + i, points, features) < 0)
                return -1;
    }
    return 0;
}

static int prepare_scoring(fd_arena *arena, fd_scoring *scoring)
{
    size_t width = scoring->width, stride = fd_padded(scoring->rank);
    if (!scoring->projects || scoring->loadings)
        return 0;
    if (!(scoring->loadings = fd_doubles(arena, width * stride)))
        return -1;
    for (size_t j = 0; j < width; j++)
        for (size_t i = 0; i < scoring->rank; i++)
            scoring->loadings[j * stride + i] =
                scoring->curves[i * width + j] / scoring->units[j] / scoring->units[j];
    return 0;
}

static void add_group(fd_features *features, fd_feature_group group)
{
    group.first = features->count;
    features->groups[features->group_count++] = group;
    features->count += group.count;
}

static void add_covariate_groups(fd_features *features, size_t lag)
{
    for (size_t c = 0; c < features->covariate_count; c++) {
        const fd_covariate *covariate = &features->covariates[c];
        size_t rank = covariate->levels ? covariate->levels : covariate->scoring.rank;
        for (size_t s = 0;
             s < covariate->splines && !(lag && covariate->levels > MOST_LAGGED_LEVELS); s++) {
            size_t count = s ? FD_MIN(rank, (size_t)FD_SPLINE_SCORES) : rank;
            add_group(features,
                      (fd_feature_group){
                          .count = count, .lag = lag, .covariate = covariate, .spline = s});
        }
    }
}

int fd_features_end(fd_arena *arena, fd_features *features)
{
    size_t lags = features->lag_count;
    features->groups = fd_take(arena, lags + 3 * (size_t)FD_MAX_SPLINES * features->covariate_count,
                               sizeof *features->groups);
    if (!features->groups || prepare_scoring(arena, &features->scoring) < 0)
        return -1;
    for (size_t c = 0; c < features->covariate_count; c++)
        if (prepare_scoring(arena, &features->covariates[c].scoring) < 0)
            return -1;
    for (size_t lag = 1; lag <= lags; lag++)
        add_group(features, (fd_feature_group){.count = features->scoring.rank, .lag = lag});
    for (size_t lag = 0; lag <= lags; lag++)
        if (lag == 0 || (features->lags_covariates && (lag == 1 || lag == lags)))
            add_covariate_groups(features, lag);
    /* A product writes whole vectors, so the last group needs room beyond its end. */
    features->stride = fd_padded(features->count) + FD_PAD;
    if (features->count > FD_MAX_FEATURES)
        return fd_fail("the lags and covariates make %zu regressors, and at most %d can be fitted; "
                       "give fewer",
                       features->count, FD_MAX_FEATURES);
    return 0;
}

const double *fd_transform_given(const fd_features *features, const double *given, size_t rows,
                                 double *out)
{
    if (!features->transform.kind || !features->lag_count)
        return given;
    memcpy(out, given, rows * features->given_width * sizeof *out);
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < features->lag_count; i++) {
            double *earlier = out + row * features->given_width + fd_lag_at(features, i);
            fd_transform_row(&features->transform, earlier, earlier);
        }
    }
    return out;
}

void fd_centre_rows(const fd_scoring *scoring, const double *x, size_t x_stride, size_t rows,
                    double *centred, bool *known)
{
    size_t width = scoring->width, stride = fd_padded(width);
    for (size_t row = 0; row < rows; row++, x += x_stride, centred += stride) {
        size_t missing = fd_count_missing(x, width);
        known[row] = !scoring->projects || 2 * missing <= width;
        memset(centred + stride - FD_PAD, 0, FD_PAD * sizeof *centred);
        if (!known[row])
            memset(centred, 0, width * sizeof *centred);
        else if (missing && scoring->projects)
            fd_centre_row(scoring->layout, scoring->centre, x, centred);
        else
            for (size_t j = 0; j < width; j++)
                centred[j] = x[j] - scoring->centre[j];
    }
}

void fd_score_rows(const fd_scoring *scoring, const double *centred, size_t rows, size_t rank,
                   double *out, size_t out_stride)
{
    size_t stride = fd_padded(scoring->width);
    if (scoring->projects) {
        fd_kernels()->multiply(&(fd_product){rows, scoring->width, rank, centred, stride, 1,
                                             scoring->loadings, fd_padded(scoring->rank), out,
                                             out_stride, false});
        return;
    }
    for (size_t row = 0; row < rows; row++)
        for (size_t j = 0; j < rank; j++)
            out[row * out_stride + j] = centred[row * stride + j] / scoring->units[j];
}

/* Hastie, Tibshirani and Friedman's basis: each is a straight line beyond the outer knots. */
void fd_natural_splines(const fd_covariate *covariate, double x, double *out)
{
    const double *knots = covariate->knots;
    size_t last = covariate->splines;
    double per_span = 1 / (knots[last] - knots[0]), cubes[FD_MAX_SPLINES];
    double beyond = fmax(x - knots[last], 0) * per_span;
    for (size_t i = 0; i < last; i++) {
        double reach = (knots[last] - knots[i]) * per_span;
        double within = fmax(x - knots[i], 0) * per_span - beyond;
        cubes[i] = within * within * within / reach + 3 * beyond * (reach + beyond);
    }
    out[0] = (x - knots[0]) * per_span;
    for (size_t i = 1; i < last; i++)
        out[i] = isnan(x) ? x : cubes[i - 1] - cubes[last - 1];
}

static size_t widest_covariate(const fd_features *features)
{
    size_t widest = 1;
    for (size_t c = 0; c < features->covariate_count; c++)
        widest = FD_MAX(widest, features->covariates[c].scoring.width);
    return widest;
}

size_t fd_features_work(const fd_features *features)
{
    return FD_TILE * (2 * fd_padded(features->scoring.width) +
                      (1 + FD_MAX_SPLINES) * fd_padded(widest_covariate(features)));
}

static void score_group(const fd_scoring *scoring, const fd_feature_group *group,
                        const double *centred, const bool *known, size_t rows, double *out,
                        size_t stride)
{
    fd_score_rows(scoring, centred, rows, group->count, out + group->first, stride);
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; !known[row] && i < group->count; i++)
            out[row * stride + group->first + i] = NAN;
}

static void lag_features(const fd_features *features, const double *given, size_t rows, double *out,
                         double *own, double *work)
{
    const fd_scoring *scoring = &features->scoring;
    size_t stride = fd_padded(scoring->width), rank = scoring->rank;
    double *centred = fd_carve(&work, rows * stride), *within = fd_carve(&work, rows * rank);
    bool known[FD_TILE];
    memset(own, 0, rows * stride * sizeof *own);
    memset(within, 0, rows * rank * sizeof *within);
    for (size_t i = 0; i < features->lag_count; i++) {
        const fd_feature_group *group = &features->groups[i];
        double weight = features->own_lags[i];
        fd_centre_rows(scoring, given + fd_lag_at(features, i), features->given_width, rows,
                       centred, known);
        score_group(scoring, group, centred, known, rows, out, features->stride);
        for (size_t row = 0; scoring->projects && row < rows; row++) {
            for (size_t j = row * stride; j < (row + 1) * stride; j++)
                own[j] += weight * centred[j];
            for (size_t j = 0; known[row] && j < rank; j++)
                within[row * rank + j] -= weight * out[row * features->stride + group->first + j];
        }
    }
    if (scoring->projects && features->lag_count)
        fd_kernels()->multiply(&(fd_product){rows, rank, scoring->width, within, rank, 1,
                                             scoring->curves, scoring->width, own, stride, true});
}

/* Fills planes 1 and up with the mixed splines of the first, which holds centred values. */
static void bend(const fd_covariate *covariate, size_t rows, double *planes)
{
    const fd_scoring *scoring = &covariate->scoring;
    size_t stride = fd_padded(scoring->width), count = covariate->splines;
    for (size_t row = 0; row < rows; row++) {
        for (size_t j = 0, at = row * stride; j < scoring->width; j++, at++) {
            double splines[FD_MAX_SPLINES];
            fd_natural_splines(covariate, planes[at] + scoring->centre[j], splines);
            for (size_t s = 1; s < count; s++) {
                double sum = 0;
                for (size_t i = 0; i <= s; i++)
                    sum += covariate->mixing[s * count + i] * splines[i];
                planes[s * rows * stride + at] = sum * scoring->units[j];
            }
        }
    }
}

/* Writes the group, and those of the covariate's other splines, which follow it. */
static void covariate_features(const fd_features *features, const fd_feature_group *group,
                               const double *given, size_t rows, double *out, double *work)
{
    const fd_covariate *covariate = group->covariate;
    const fd_scoring *scoring = &covariate->scoring;
    size_t width = scoring->width, stride = fd_padded(width);
    double *values = fd_carve(&work, rows * width);
    bool known[FD_TILE];
    given += group->lag ? fd_lag_at(features, group->lag - 1) + features->scoring.width : 0;
    for (size_t row = 0; row < rows; row++)
        for (size_t j = 0; j < width; j++)
            values[row * width + j] = given[row * features->given_width + covariate->columns[j]];
    if (covariate->levels) {
        for (size_t row = 0; row < rows; row++)
            for (size_t i = 0; i < covariate->levels; i++)
                out[row * features->stride + group->first + i] =
                    isnan(values[row]) ? NAN : (double)(values[row] == (double)i);
        return;
    }
    fd_centre_rows(scoring, values, width, rows, work, known);
    if (covariate->splines > 1)
        bend(covariate, rows, work);
    for (size_t s = 0; s < covariate->splines; s++)
        score_group(scoring, group + s, work + s * rows * stride, known, rows, out,
                    features->stride);
}

void fd_find_features(const fd_features *features, const double *given, size_t rows, double *out,
                      double *own, double *work)
{
    lag_features(features, given, rows, out, own, work);
    for (size_t g = features->lag_count; g < features->group_count; g++)
        if (features->groups[g].spline == 0)
            covariate_features(features, &features->groups[g], given, rows, out, work);
}
