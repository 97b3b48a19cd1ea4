/* The centres, units, principal components and knots that features are made with. */
#include "fd/curve/pca.h"
#include "fd/num/linalg.h"
#include "fd/num/robust.h"
#include "hmm/emission/regression/features.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEFT_OUT 1e-3   /* the share of a covariate curve's variance that its scores may miss */
#define FARTHEST 30.0   /* units from the centre; values past it are clipped for their components */
#define OUTER_KNOT 0.02 /* the share of values beyond each outer knot */

enum {
    ROW_SCORES = 24, /* 16 cost day-ahead forecasts of half-hourly load 0.5%, and 24 nothing */
    COVARIATE_SCORES = 64,
    KNOT_VALUES = 4096,
    OWN_LAG_ROWS = 2048
};

/* The points of one curve share a unit, so that its quiet hours are not magnified. */
static int learn_units(fd_arena *arena, const double *values, size_t rows, fd_scoring *scoring)
{
    scoring->centre = fd_doubles(arena, fd_padded(scoring->width));
    scoring->units = fd_doubles(arena, scoring->width);
    for (size_t c = 0; !arena->failed && c < scoring->layout->components; c++) {
        const fd_component *component = &scoring->layout->component[c];
        double unit = 0;
        for (size_t i = 0; i < component->points; i++) {
            size_t j = component->columns[i];
            fd_robust column = fd_robust_column(values + j, rows, scoring->width);
            scoring->centre[j] = isnan(column.median) ? 0 : column.median;
            unit = hypot(unit, column.scale / sqrt((double)component->points));
        }
        for (size_t i = 0; i < component->points; i++)
            scoring->units[component->columns[i]] = unit > 0 ? unit : 1;
    }
    return arena->failed ? -1 : 0;
}

/* At most `most` principal components, and no more than leave out this share of the variance. */
static int learn_curves(fd_arena *arena, const double *values, size_t rows, size_t most,
                        double left_out, fd_scoring *scoring)
{
    size_t width = scoring->width, usable = 0;
    double *weights = fd_doubles(arena, fd_padded(width)),
           *clipped = fd_doubles(arena, rows * width);
    if (arena->failed)
        return -1;
    for (size_t row = 0, at = 0; row < rows; row++) {
        for (size_t j = 0; j < width; j++, at++) {
            double gap = values[at] - scoring->centre[j], most = FARTHEST * scoring->units[j];
            clipped[at] = fabs(gap) > most ? scoring->centre[j] + copysign(most, gap) : values[at];
        }
    }
    for (size_t j = 0; j < width; j++)
        weights[j] = 1 / scoring->units[j] / scoring->units[j];
    for (size_t row = 0; row < rows; row++)
        usable += fd_count_missing(values + row * width, width) < width;
    fd_basis basis = {0};
    fd_rows all = {.values = clipped, .count = rows};
    if (usable > 1 &&
        fd_principal_components(arena, scoring->layout, weights, &all, most, &basis) < 0)
        return -1;
    scoring->projects = true;
    scoring->rank = 0;
    for (double rest = basis.total; scoring->rank < basis.count && rest > left_out * basis.total;)
        rest -= basis.variances[scoring->rank++];
    /* Rows that do not vary get one curve, of zeros. */
    scoring->rank = FD_MAX(scoring->rank, 1);
    if (!(scoring->curves = fd_doubles(arena, scoring->rank * width + FD_PAD)))
        return -1;
    if (basis.count)
        memcpy(scoring->curves, basis.functions, scoring->rank * width * sizeof(double));
    return 0;
}

/* Gram-Schmidt over the sorted values. A spline that adds nothing to the others ends the list. */
static void mix_splines(fd_covariate *covariate, const double *sorted, size_t count)
{
    size_t n = covariate->splines;
    double sums[FD_MAX_SPLINES] = {0}, splines[FD_MAX_SPLINES], *mixing = covariate->mixing;
    for (size_t v = 0; v < count; v++) {
        fd_natural_splines(covariate, sorted[v], splines);
        for (size_t i = 0; i < n; i++) {
            sums[i] += splines[i] / (double)count;
            for (size_t j = 0; j < n; j++)
                mixing[i * n + j] += splines[i] * splines[j] / (double)count;
        }
    }
    for (size_t i = 0; i < n * n; i++)
        mixing[i] += (i % (n + 1) ? 0 : 1e-10 * mixing[i]) - sums[i / n] * sums[i % n];
    if (fd_cholesky(mixing, n, n))
        fd_invert_lower(mixing, n, n);
    else
        covariate->splines = 1;
}

/* At evenly spaced quantiles. Ties leave fewer, and with two the covariate acts linearly. */
static int learn_knots(fd_arena *arena, const double *values, size_t size, fd_covariate *covariate)
{
    double *sorted = fd_doubles(arena, KNOT_VALUES);
    double *knots = covariate->knots = fd_doubles(arena, FD_MAX_SPLINES + 1);
    covariate->mixing = fd_doubles(arena, (size_t)FD_MAX_SPLINES * FD_MAX_SPLINES);
    if (arena->failed)
        return -1;
    size_t count = 0, distinct = 0;
    fd_random random = fd_random_new(1, 0);
    for (size_t i = 0; i < FD_MIN(size, (size_t)KNOT_VALUES); i++) {
        sorted[count] = values[size > KNOT_VALUES ? fd_random_below(&random, size) : i];
        count += isfinite(sorted[count]) != 0;
    }
    qsort(sorted, count, sizeof *sorted, fd_compare_doubles);
    for (size_t i = 0; count && i <= FD_MAX_SPLINES; i++) {
        double share = OUTER_KNOT + (1 - 2 * OUTER_KNOT) * (double)i / FD_MAX_SPLINES;
        knots[distinct] = sorted[(size_t)(share * (double)count)];
        distinct += distinct == 0 || knots[distinct] > knots[distinct - 1];
    }
    covariate->splines = distinct > 2 ? distinct - 1 : 1;
    if (covariate->splines > 1)
        mix_splines(covariate, sorted, count);
    return 0;
}

static int learn_covariate(fd_arena *arena, const fd_features *features, const fd_subsample *sample,
                           bool reduces, fd_covariate *covariate)
{
    fd_scoring *scoring = &covariate->scoring;
    size_t width = scoring->width, rows = sample->rows;
    fd_arena scratch = {0};
    double *values = fd_doubles(&scratch, rows * width);
    for (size_t i = 0; values && i < rows * width; i++)
        values[i] =
            sample->given[i / width * features->given_width + covariate->columns[i % width]];
    bool projects = width > FD_SPLINE_SCORES && (reduces || covariate->smooth);
    bool failed =
        !values || learn_units(arena, values, rows, scoring) < 0 ||
        (projects && learn_curves(arena, values, rows, COVARIATE_SCORES, LEFT_OUT, scoring) < 0) ||
        (covariate->smooth && learn_knots(arena, values, rows * width, covariate) < 0);
    fd_arena_free(&scratch);
    return failed ? -1 : 0;
}

/* One row less its centre and its scores, in its units; 0 if most of it is missing. */
static void find_remainder(const fd_scoring *scoring, const double *row, double *out,
                           double *scores)
{
    bool known;
    fd_centre_rows(scoring, row, 0, 1, out, &known);
    fd_score_rows(scoring, out, 1, scoring->rank, scores, 0);
    for (size_t i = 0; i < scoring->rank; i++)
        scores[i] = -scores[i];
    fd_kernels()->multiply(&(fd_product){1, scoring->rank, scoring->width, scores, 0, 1,
                                         scoring->curves, scoring->width, out, 0, true});
    for (size_t j = 0; j < scoring->width; j++)
        out[j] /= scoring->units[j];
}

/* Least squares among the remainders, with each row scaled to the same size. */
static int learn_own_lags(fd_arena *scratch, const fd_subsample *sample, fd_features *features)
{
    const fd_scoring *scoring = &features->scoring;
    size_t n = features->lag_count, width = scoring->width, padded = fd_padded(width);
    double *rests = fd_doubles(scratch, (n + 2) * padded), *gram = fd_doubles(scratch, n * n);
    if (scratch->failed)
        return -1;
    for (size_t row = 0; row < sample->rows; row += sample->rows / OWN_LAG_ROWS + 1) {
        const double *given = sample->given + row * features->given_width;
        const double *values = sample->values + row * width;
        double size = 1e-4 * (double)width;
        if (fd_count_missing(values, width) > width / 2)
            continue;
        for (size_t i = 0; i <= n; i++) {
            double *rest = rests + i * padded;
            find_remainder(scoring, i < n ? given + fd_lag_at(features, i) : values, rest,
                           rests + (n + 1) * padded);
            size += fd_dot(rest, rest, width) / (double)(n + 1);
        }
        for (size_t a = 0; a < n; a++) {
            features->own_lags[a] += fd_dot(rests + a * padded, rests + n * padded, width) / size;
            for (size_t b = 0; b <= a; b++)
                gram[a * n + b] += fd_dot(rests + a * padded, rests + b * padded, width) / size;
        }
    }
    for (size_t a = 0; a < n; a++)
        gram[a * n + a] += 1;
    if (!fd_cholesky(gram, n, n))
        return fd_fail("the values are too large to compute with; check their units");
    fd_solve_lower(gram, n, n, features->own_lags);
    fd_solve_upper(gram, n, n, features->own_lags);
    return 0;
}

int fd_learn_features(fd_arena *arena, const fd_subsample *sample, bool reduces,
                      fd_features *features)
{
    fd_scoring *scoring = &features->scoring;
    features->lags_covariates = reduces && features->lag_count && features->given_count;
    if (learn_units(arena, sample->values, sample->rows, scoring) < 0 ||
        (scoring->width > ROW_SCORES && (reduces || !features->lag_count) &&
         learn_curves(arena, sample->values, sample->rows, ROW_SCORES, 0, scoring) < 0))
        return -1;
    for (size_t c = 0; c < features->covariate_count; c++)
        if (!features->covariates[c].levels &&
            learn_covariate(arena, features, sample, reduces, &features->covariates[c]) < 0)
            return -1;
    if (fd_features_end(arena, features) < 0)
        return -1;
    return scoring->projects && features->lag_count ? learn_own_lags(arena, sample, features) : 0;
}
