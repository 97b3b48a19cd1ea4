/* What is learnt about the columns, and about rows that need no frame. */
#include "hmm/emission/gauss/preprocess.h"

#include "fd/num/linalg.h"
#include "fd/num/robust.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_PLAIN = 32,  /* columns that are modelled without a frame */
    MOST_ASKED = 512, /* the same, for plain vectors under --cov */
    CLIP_SCALES =
        300, /* a column that is nearly constant has ordinary values far past its quartiles */
};

/* A point of a curve that does not vary borrows the variance of the nearest that does. */
static void borrow_along(const fd_component *part, double *variances)
{
    const size_t *columns = part->columns;
    for (size_t first = 0, end; first < part->points; first = end + 1) {
        for (end = first; end < part->points && !(variances[columns[end]] > 0);)
            end++;
        for (size_t i = first; i < end && (first > 0 || end < part->points); i++) {
            bool before = end == part->points || (first > 0 && i - first < end - i);
            variances[columns[i]] = variances[columns[before ? first - 1 : end]];
        }
    }
}

/* Each column's variance. Any other constant borrows the largest, or else its own size. */
static int measure_columns(fd_gauss_columns *s)
{
    size_t width = s->width;
    double *first = fd_doubles(s->arena, width), *sums = fd_doubles(s->arena, width);
    double *seen = s->seen = fd_doubles(s->arena, width), *farthest = fd_doubles(s->arena, width);
    s->variances = fd_doubles(s->arena, width);
    s->only_values = fd_doubles(s->arena, width);
    s->suspect = fd_take(s->arena, width, sizeof *s->suspect);
    if (s->arena->failed)
        return -1;
    s->present = s->gappy = s->constants = 0;
    for (size_t row = 0; row < s->rows; row++) {
        const double *x = s->values + row * width;
        size_t missing = fd_count_missing(x, width);
        s->present += missing < width;
        s->gappy += missing > 0 && missing < width;
        for (size_t j = 0; j < width; j++) {
            if (isnan(x[j]))
                continue;
            first[j] = seen[j]++ == 0 ? x[j] : first[j];
            sums[j] += x[j] - first[j];
            farthest[j] = FD_MAX(farthest[j], fabs(x[j] - first[j]));
            s->variances[j] += (x[j] - first[j]) * (x[j] - first[j]);
        }
    }
    double largest = 0;
    for (size_t j = 0; j < width; j++) {
        double drift = seen[j] ? sums[j] / seen[j] : 0;
        s->variances[j] = seen[j] ? s->variances[j] / seen[j] - drift * drift : 0;
        if (!(s->variances[j] < 1e290) || (s->variances[j] < 1e-280 && drift != 0))
            return fd_fail("the values are too large or too small to take their variance; check "
                           "their units, or give a code for \"missing\" to " FD_SETTING("na"));
        s->suspect[j] = farthest[j] * farthest[j] > fmin(100, seen[j] / 4) * s->variances[j];
        s->constants += seen[j] > 0 && farthest[j] == 0;
        s->only_values[j] = seen[j] > 0 && farthest[j] == 0 ? first[j] : NAN;
        largest = fmax(largest, s->variances[j]);
    }
    for (size_t c = 0; c < s->layout->components; c++)
        borrow_along(&s->layout->component[c], s->variances);
    for (size_t j = 0; j < width; j++) {
        double size = fmin(first[j] * first[j], 1e290);
        double borrowed = largest > 0 ? largest : size > 1e-280 ? size : 1;
        /* Rounding the values must not look like a spread above the floor. */
        s->variances[j] = fmax(s->variances[j] > 0 ? s->variances[j] : borrowed, 1e-18 * size);
    }
    return 0;
}

/* The sample's values, copied so that they may be changed. */
static double *own_values(fd_gauss_columns *s)
{
    size_t count = s->rows * s->width;
    if (!s->copy && (s->copy = fd_doubles(s->arena, count)))
        s->values = memcpy(s->copy, s->values, count * sizeof *s->copy);
    return s->copy;
}

/* Bridged from its neighbours, a constant column would seem to vary. */
static int fill_constants(fd_gauss_columns *s)
{
    for (size_t row = 0; s->constants && s->gappy && row < s->rows; row++) {
        size_t at = row * s->width, missing = fd_count_missing(s->values + at, s->width);
        for (size_t j = 0; missing < s->width && j < s->width; j++) {
            if (!isnan(s->values[at + j]) || isnan(s->only_values[j]))
                continue;
            if (!own_values(s))
                return -1;
            s->copy[at + j] = s->only_values[j];
        }
    }
    return 0;
}

/* Quadrature weights, scaled so that each component has a total variance of 1. */
static int weigh_columns(fd_gauss_columns *s)
{
    if (!(s->weights = fd_doubles(s->arena, fd_padded(s->width))))
        return -1;
    for (size_t c = 0; c < s->layout->components; c++) {
        const fd_component *part = &s->layout->component[c];
        double length = 0, total = 0;
        for (size_t i = 0; i < part->points; i++)
            length += s->layout->weights[part->columns[i]];
        for (size_t i = 0; i < part->points; i++) {
            size_t j = part->columns[i];
            s->weights[j] = s->layout->weights[j] / length / (1 + s->inflation[j]);
            total += s->weights[j] * s->variances[j];
        }
        for (size_t i = 0; i < part->points; i++)
            s->weights[part->columns[i]] /= total;
    }
    return 0;
}

/* With medians, since a straight line would carry the row's wild value into other columns. */
static void close_gaps(const fd_gauss_columns *s, double *row)
{
    for (size_t j = 0; j < s->width; j++)
        if (isnan(row[j]) && s->seen[j] > 0)
            row[j] = fd_robust_column(s->values + j, s->rows, s->width).median;
}

/*
 * One wild value would otherwise decide the frame and the floors, so here it is clipped to
 * CLIP_SCALES from its column's median. The fit sees it as it is.
 *
 * A Gaussian's covariance must stretch to that value, and would lose the other directions to it. So
 * there the value stays, and its column is given larger units instead.
 */
static int clip_outliers(fd_gauss_columns *s, bool has_tails)
{
    size_t rows = s->rows, width = s->width;
    if (!(s->inflation = fd_doubles(s->arena, width)))
        return -1;
    for (size_t j = 0; j < width; j++) {
        if (!s->suspect[j])
            continue;
        fd_robust usual = fd_robust_column(s->values + j, rows, width);
        double reach = CLIP_SCALES * usual.scale, variance = usual.scale * usual.scale;
        double low = usual.median - reach, high = usual.median + reach;
        for (size_t at = j; reach > 0 && at < rows * width; at += width) {
            if (!(s->values[at] < low || s->values[at] > high))
                continue;
            double *copy = own_values(s);
            if (!copy)
                return -1;
            if (has_tails) {
                copy[at] = copy[at] < low ? low : high;
            } else {
                s->inflation[j] = s->variances[j] / variance;
                close_gaps(s, copy + at - j);
            }
        }
    }
    return s->copy ? measure_columns(s) : 0;
}

/*
 * Scaled by their bulk, scores make a rare class stand out. Projected from there onto a sphere, of
 * one dimension more, they no longer let a lone outlier take a group of its own.
 */
static int tame_scores(fd_arena *arena, fd_gauss_findings *found)
{
    size_t features = found->features;
    if (!(found->tamed = fd_doubles(arena, found->rows * (features + 1))))
        return -1;
    fd_robust bulk[FD_SCORES];
    for (size_t i = 0; i < features; i++)
        bulk[i] = fd_robust_column(found->scores + i, found->rows, features);
    for (size_t row = 0; row < found->rows; row++) {
        double *scores = found->scores + row * features,
               *tamed = found->tamed + row * (features + 1);
        for (size_t i = 0; i < features; i++) {
            tamed[i] = (scores[i] - bulk[i].median) / fmax(1.35 * bulk[i].scale, 1e-3);
            scores[i] = fabs(scores[i]) > 4 ? 2 * scores[i] / sqrt(fabs(scores[i])) : scores[i];
        }
        double radius = 1 + fd_dot(tamed, tamed, features) / (double)features;
        for (size_t i = 0; i < features; i++)
            tamed[i] /= sqrt(radius);
        tamed[features] = 1 / sqrt(radius);
    }
    return 0;
}

size_t fd_gauss_count_flat(const fd_gauss_columns *s, size_t asked)
{
    const fd_basis *basis = &s->basis;
    double floor = FD_GAUSS_FLOOR * basis->total / (double)s->width;
    size_t live = 0;
    while (live < basis->count && basis->variances[live] > floor)
        live++;
    return live < asked ? s->width - live : 0;
}

int fd_gauss_find_features(const fd_gauss_columns *s, const fd_basis *basis, const double *weights,
                           fd_gauss_findings *found)
{
    size_t width = s->width, dims = found->form.dims, live = 0;
    double floor = FD_GAUSS_FLOOR * basis->total / (double)width;
    while (live < FD_MIN(basis->count, (size_t)FD_SCORES) && basis->variances[live] > floor)
        live++;
    size_t features = found->features = FD_MAX(live, (size_t)1);
    found->spreads = live ? basis->variances : weights;
    if (s->like)
        return 0;
    double *weighted = fd_doubles(s->arena, width);
    if (!(found->scores = fd_doubles(s->arena, s->rows * features)) || !weighted)
        return -1;
    for (size_t row = 0; row < s->rows; row++) {
        const double *point = found->points + row * (dims + 1);
        const double *values = found->form.frame.count ? found->values + row * width : point;
        double *scores = found->scores + row * features;
        for (size_t j = 0; j < width; j++)
            weighted[j] = (values[j] - basis->mean[j]) * weights[j];
        for (size_t i = 0; i < live; i++)
            scores[i] =
                fd_dot(weighted, basis->functions + i * width, width) / sqrt(basis->variances[i]);
        for (size_t i = 0; isnan(point[dims]) && i < features; i++)
            scores[i] = NAN;
    }
    return 0;
}

bool fd_gauss_is_unknown(const fd_gauss_columns *s, const fd_gauss_findings *found, size_t column)
{
    return s->seen[column] == 0 || (found->uses_prior && !isnan(s->only_values[column]) &&
                                    found->form.structure != FD_SPHERICAL);
}

static int score_plain_rows(fd_gauss_columns *s, fd_gauss_findings *found)
{
    size_t width = found->form.dims = s->width;
    size_t axes = fd_gauss_is_diagonal(&found->form) ? FD_MIN(width, (size_t)MOST_PLAIN) : width;
    if (fd_principal_components(s->arena, s->layout, s->weights,
                                &(fd_rows){.values = s->values, .count = found->rows}, axes,
                                &s->basis) < 0)
        return -1;
    found->form.flat = found->form.structure == FD_SPHERICAL  ? 0
                       : found->form.structure == FD_DIAGONAL ? s->constants
                                                              : fd_gauss_count_flat(s, axes);
    found->widths = s->variances;
    found->values = s->values;
    found->form.floors = fd_doubles(s->arena, width);
    found->points = fd_doubles(s->arena, found->rows * (width + 1));
    if (s->arena->failed)
        return -1;
    for (size_t j = 0; j < width; j++) {
        double step = fd_robust_column(s->values + j, s->rows, width).step;
        found->form.floors[j] =
            fmax((fd_gauss_is_unknown(s, found, j) ? 1 : FD_GAUSS_FLOOR) * s->variances[j],
                 step * step / (2 * M_PI));
    }
    for (size_t row = 0; row < found->rows; row++) {
        double *point = found->points + row * (width + 1);
        memcpy(point, s->values + row * width, width * sizeof *point);
        size_t missing = fd_count_missing(point, width);
        if (missing)
            fd_bridge_gaps(s->layout, s->basis.mean, point);
        point[width] = missing == width ? NAN : 0;
    }
    return fd_gauss_find_features(s, &s->basis, s->weights, found);
}

static void tell_of_unseen(const fd_gauss_columns *s, const fd_columns *columns)
{
    size_t count = 0, first = 0;
    for (size_t j = s->width; j-- > 0;)
        if (s->seen[j] == 0) {
            count++;
            first = j;
        }
    if (count)
        fd_tell(FD_NOTICE,
                "found no value in %zu column%s, beginning with %s, so the model only guesses "
                "there; " FD_SETTING("columns") " picks columns",
                count, fd_plural(count), columns->value_names[first]);
}

static bool needs_frame(const fd_gauss_columns *s, const fd_gauss_findings *found)
{
    bool has_curve = false;
    for (size_t c = 0; c < s->layout->components; c++)
        has_curve |= s->layout->component[c].is_curve;
    if (s->like)
        return s->like->frame.count > 0;
    if (found->chooses)
        return s->width > MOST_PLAIN || (s->width > 4 && s->present < 3 * s->width);
    return !fd_gauss_is_diagonal(&found->form) && s->width > (has_curve ? MOST_PLAIN : MOST_ASKED);
}

static int examine(fd_gauss_columns *s, bool has_df, fd_gauss_findings *found)
{
    if (measure_columns(s) < 0 || fill_constants(s) < 0 || clip_outliers(s, has_df) < 0 ||
        weigh_columns(s) < 0 ||
        (needs_frame(s, found) ? fd_gauss_learn_frame : score_plain_rows)(s, found) < 0)
        return -1;
    found->centre = s->basis.mean;
    found->form.rank = FD_MIN(found->form.rank, found->form.dims);
    return 0;
}

const fd_gauss_findings *fd_gauss_preprocess_like(fd_arena *arena, const fd_model *model,
                                                  const double *values, size_t rows)
{
    const fd_gauss_model *self = model->parameters;
    fd_gauss_columns s = {.arena = arena,
                          .layout = &model->layout,
                          .rows = rows,
                          .like = &self->form,
                          .values = values,
                          .width = model->columns.values};
    fd_gauss_findings *found = fd_take(arena, 1, sizeof *found);
    if (!found)
        return NULL;
    *found = (fd_gauss_findings){.form.structure = self->form.structure,
                                 .form.rank = self->form.rank,
                                 .df = self->df,
                                 .uses_prior = model->uses_prior,
                                 .rows = rows};
    return examine(&s, isfinite(self->df), found) < 0 ? NULL : found;
}

const void *fd_gauss_preprocess(fd_arena *arena, const fd_model *blank, const fd_subsample *sample,
                                const fd_fit_options *options)
{
    fd_gauss_columns s = {.arena = arena,
                          .layout = &blank->layout,
                          .rows = sample->rows,
                          .values = sample->values,
                          .width = blank->columns.values};
    fd_gauss_findings *found = fd_take(arena, 1, sizeof *found);
    if (!found)
        return NULL;
    *found = (fd_gauss_findings){.form.structure = FD_FULL,
                                 .chooses = !options->covariance,
                                 .uses_prior = !options->no_prior,
                                 .rows = sample->rows};
    bool has_df = fd_takes(blank->emission, "df");
    if ((options->covariance && fd_gauss_parse_structure(options->covariance, &found->form) < 0) ||
        examine(&s, has_df, found) < 0 || tame_scores(arena, found) < 0)
        return NULL;
    tell_of_unseen(&s, &blank->columns);
    found->form.learns_df = has_df && options->df == 0;
    found->df = !has_df            ? INFINITY
                : options->df != 0 ? options->df
                                   : fmax(FD_START_DF, fd_gauss_least_df(&found->form));
    return found;
}

const double *fd_gauss_completed(const void *form)
{
    return ((const fd_gauss_findings *)form)->completed;
}
