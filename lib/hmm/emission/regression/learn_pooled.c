/*
 * Learning the pooled regression, by reweighted ridge regression. Each round sums the products of
 * the features and the present residuals, with less weight on rows that lie far out, and then
 * solves again with a penalty for each group of features. Large data gets its rounds on the sample
 * and one more on all the rows.
 */
#include "fd/num/linalg.h"
#include "fd/num/threads.h"
#include "hmm/emission/regression/regression.h"
#include "hmm/emission/regression/ridge.h"
#include "hmm/fit/data.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WILD 100.0 /* a mean square, in robust units, past which a row counts for less at first */
#define NULL_DIRECTION 1e-11 /* a share of the greatest variance */

enum {
    ROUNDS = 6,
    PENALTY_STEPS = 3,
    DIRECTIONS = 15, /* with the constant, two vectors */
    MOST_PARTS = 16,
    PART_VALUES = 1 << 23,
    OWN_LAG_ROWS = 2048
};

/* One part's sums. With x the features and then 1, `products` has weight x [residual | x]'. */
typedef struct {
    double *totals, *squares, *scores, *unknowns, *products;
} sums;

enum { ROWS, TOTALS };

typedef struct {
    fd_regression *self;
    const fd_subsample *sample;
    fd_data *data; /* if not NULL, this round's rows */
    bool robust, first;
    size_t width, padded, count, stride; /* stride is of `products` */
    size_t parts, part_size, work_size;
    double *part_sums, *work;
    double *intercept, *penalties;
    double *gram, *cross, *squares, *coefficients, *shares, *variances, *ridge_work;
} learner;

static sums sums_of(const learner *l, size_t part)
{
    size_t rank = l->self->features.scoring.rank;
    double *at = l->part_sums + part * l->part_size;
    sums s;
    s.totals = fd_carve(&at, TOTALS);
    s.squares = fd_carve(&at, l->width);
    s.scores = fd_carve(&at, rank * fd_padded(rank));
    s.unknowns = fd_carve(&at, l->count * l->count);
    s.products = at;
    return s;
}

/* Huber's weight, from a squared residual whose expectation is 1. */
static double weight_of(const learner *l, const double *whitened, const double *features,
                        double widening)
{
    size_t rank = l->self->features.scoring.rank;
    double size = fd_dot(whitened, whitened, rank) / (double)rank / widening;
    double limit = getenv("LIM") ? atof(getenv("LIM")) : 1 + 3 * sqrt(2 / (double)rank);
    if (l->first) {
        size = fmax(size, fd_dot(features, features, l->count) / (double)l->count);
        limit = WILD;
    }
    return (l->robust && size > limit ? limit / size : 1) / widening;
}

static void add_tile(const learner *l, const double *values, const double *given, size_t rows,
                     const sums *s, double *work)
{
    const fd_regression *self = l->self;
    const fd_scoring *scoring = &self->features.scoring;
    size_t rank = scoring->rank, scores = fd_padded(rank), count = l->count, padded = l->padded;
    fd_fitted fitted = {.unknown_sums = s->unknowns};
    fd_regress(self, given, rows, &fitted, &work);
    double *joined = fd_carve(&work, rows * l->stride),
           *weighted = fd_carve(&work, rows * l->stride);
    double *residuals = fd_carve(&work, rows * padded), *plain = fd_carve(&work, rows * scores);
    double *whitened = fd_carve(&work, rows * scores), seen[FD_TILE];
    memset(residuals, 0, rows * padded * sizeof *residuals);
    for (size_t row = 0; row < rows; row++) {
        double *e = residuals + row * padded;
        const double *expected = fitted.fitted + row * fd_joined_stride(self);
        for (size_t j = 0; j < l->width; j++)
            e[j] = values[row * l->width + j] - l->intercept[j] - expected[j];
        seen[row] = 1 - (double)fd_count_missing(e, l->width) / (double)l->width;
        if (seen[row] < 1)
            fd_bridge_gaps(scoring->layout, memset(joined, 0, padded * sizeof *joined), e);
    }
    fd_score_rows(scoring, residuals, rows, rank, plain, scores);
    fd_kernels()->multiply(&(fd_product){rows, rank, rank, plain, scores, 1, self->whitener, scores,
                                         whitened, scores, false});
    memset(joined, 0, rows * l->stride * sizeof *joined);
    for (size_t row = 0; row < rows; row++) {
        const double *x = fitted.features + row * self->features.stride;
        double *own = joined + row * l->stride;
        double weight = seen[row] * weight_of(l, whitened + row * scores, x, fitted.widenings[row]);
        memcpy(own, residuals + row * padded, padded * sizeof *own);
        memcpy(own + padded, x, count * sizeof *own);
        own[padded + count] = 1;
        s->totals[ROWS] += seen[row];
        for (size_t j = 0; j < l->width; j++)
            s->squares[j] += weight * own[j] * own[j];
        for (size_t i = 0; i <= count; i++)
            weighted[row * l->stride + i] = weight * own[padded + i];
        for (size_t i = 0; i < rank; i++)
            whitened[row * scores + i] = weight * plain[row * scores + i];
    }
    fd_kernels()->multiply(&(fd_product){rank, rows, rank, whitened, 1, scores, plain, scores,
                                         s->scores, scores, true});
    for (size_t first = 0; first <= count; first += FD_PAD) {
        size_t strip = FD_MIN(count + 1 - first, (size_t)FD_PAD);
        fd_kernels()->multiply(&(fd_product){strip, rows, padded + first + strip, weighted + first,
                                             1, l->stride, joined, l->stride,
                                             s->products + first * l->stride, l->stride, true});
    }
}

static int add_part(void *context, size_t part, size_t thread)
{
    const learner *l = context;
    const fd_features *features = &l->self->features;
    size_t all = l->data ? l->data->rows : l->sample->rows, end = (part + 1) * all / l->parts;
    double *work = l->work + thread * l->work_size, *own = fd_carve(&work, FD_TILE * l->width);
    double *spare = fd_carve(&work, FD_TILE * features->given_width);
    double *transformed = fd_carve(&work, FD_TILE * features->given_width);
    sums s = sums_of(l, part);
    for (size_t first = part * all / l->parts, rows; first < end; first += rows) {
        rows = FD_MIN(end - first, (size_t)FD_TILE);
        if (!l->data) {
            add_tile(l, l->sample->values + first * l->width,
                     l->sample->given + first * features->given_width, rows, &s, work);
            continue;
        }
        const double *values = fd_data_rows(l->data, first, rows, own);
        const double *given = fd_data_given(l->data, first, rows, spare);
        if (!values || !given)
            return -1;
        fd_tile tile = {.rows = rows, .values = values};
        if (fd_refuse_infinity(&l->data->columns, &tile) < 0)
            return fd_data_locate_error(l->data, first + tile.bad_row);
        for (size_t row = 0; row < rows; row++)
            fd_transform_row(&features->transform, values + row * l->width, own + row * l->width);
        add_tile(l, own, fd_transform_given(features, given, rows, transformed), rows, &s, work);
        fd_data_touched(l->data, rows);
    }
    return 0;
}

/* Takes the sums about their means, and from the residuals back to the values. */
static void centre_sums(learner *l, const sums *s)
{
    size_t count = l->count, stride = fd_padded(count), padded = l->padded;
    const double *totals = s->products + count * l->stride;
    double weight = totals[padded + count];
    for (size_t i = 0; i < count; i++) {
        const double *row = s->products + i * l->stride;
        double mean = totals[padded + i] / weight;
        for (size_t j = 0; j <= i; j++)
            l->gram[i * stride + j] = l->gram[j * stride + i] =
                row[padded + j] - mean * totals[padded + j];
        if (l->gram[i * stride + i] <= NULL_DIRECTION * row[padded + i])
            for (size_t j = 0; j <= i; j++)
                l->gram[i * stride + j] = l->gram[j * stride + i] = 0;
        for (size_t j = 0; j < l->width; j++)
            l->cross[i * padded + j] = row[j] - mean * totals[j];
    }
    for (size_t j = 0; j < l->width; j++)
        l->squares[j] = s->squares[j] - totals[j] / weight * totals[j];
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < l->width; j++)
                l->squares[j] += l->coefficients[i * padded + j] * l->cross[i * padded + j];
        if (pass == 0)
            fd_kernels()->multiply(&(fd_product){count, count, l->width, l->gram, stride, 1,
                                                 l->coefficients, padded, l->cross, padded, true});
    }
}

/* The mean of a group's sums of squares, or 1 if it is constant. */
static double group_scale(const learner *l, const fd_feature_group *group)
{
    double sum = 0;
    for (size_t i = group->first; i < group->first + group->count; i++)
        sum += l->gram[i * fd_padded(l->count) + i];
    return sum > 0 ? sum / (double)group->count : 1;
}

static void choose_penalties(learner *l, double rows)
{
    const fd_features *features = &l->self->features;
    double spare = rows - 1, varying = 0;
    memcpy(l->variances, l->squares, l->width * sizeof *l->variances);
    for (size_t i = 0; i < l->count; i++) {
        const double *b = l->coefficients + i * l->padded;
        spare -= l->shares[i];
        for (size_t j = 0; j < l->width; j++)
            l->variances[j] -= b[j] * (l->cross[i * l->padded + j] + l->penalties[i] * b[j]);
    }
    for (size_t j = 0; j < l->width; j++) {
        l->variances[j] = fmax(l->variances[j], 1e-12 * l->squares[j]) / fmax(spare, 1);
        varying += l->variances[j] > 0;
    }
    for (const fd_feature_group *g = features->groups; g < features->groups + features->group_count;
         g++) {
        double shares = 0, squares = 0;
        for (size_t i = g->first; i < g->first + g->count; i++) {
            const double *b = l->coefficients + i * l->padded;
            shares += l->shares[i];
            for (size_t j = 0; j < l->width; j++)
                squares += l->variances[j] > 0 ? b[j] / l->variances[j] * b[j] / varying : 0;
        }
        double penalty = fd_next_penalty(shares, squares, group_scale(l, g) * (double)g->count);
        for (size_t i = g->first; i < g->first + g->count; i++)
            l->penalties[i] = penalty;
    }
}

static int solve(learner *l, double rows, bool shrinks)
{
    const fd_features *features = &l->self->features;
    fd_ridge ridge = {l->count, l->width, l->gram, l->cross, l->coefficients, l->shares};
    for (const fd_feature_group *g = features->groups; g < features->groups + features->group_count;
         g++)
        for (size_t i = g->first; (l->first || !shrinks) && i < g->first + g->count; i++)
            l->penalties[i] = group_scale(l, g) * (shrinks ? 10 / rows : NULL_DIRECTION);
    for (size_t step = 0; fd_solve_ridge(&ridge, l->penalties, l->ridge_work); step++) {
        if (!shrinks || step == PENALTY_STEPS)
            return 0;
        choose_penalties(l, rows);
    }
    return fd_fail("the lags or covariates are too large to compute with; check their units, or "
                   "give a code for \"missing\" to " FD_SETTING("missing"));
}

/* Both covariances lean toward their diagonals, the more the fewer rows there are to each entry. */
static void update_moments(learner *l, const sums *s)
{
    fd_regression *self = l->self;
    size_t count = l->count, rank = self->features.scoring.rank;
    const double *totals = s->products + count * l->stride + l->padded;
    double weight = totals[count], rows = s->totals[ROWS];
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j <= i; j++)
            self->covariance[i * count + j] = self->covariance[j * count + i] =
                (l->gram[i * fd_padded(count) + j] + s->unknowns[i * count + j]) / weight;
        double *own = self->covariance + i * count + i;
        *own += *own * (1e-6 + 0.1 * (double)count / rows) + 1e-12;
        self->means[i] += totals[i] / weight;
    }
    for (size_t i = 0; i < rank; i++) {
        for (size_t j = 0; j <= i; j++)
            self->residual[i * rank + j] = self->residual[j * rank + i] =
                s->scores[i * fd_padded(rank) + j] / rows;
        double *own = self->residual + i * rank + i;
        *own += *own * (1e-3 + 0.1 * (double)rank / rows) * (rank > 1) + 1e-12;
    }
}

static int run_round(fd_arena *arena, learner *l, bool shrinks)
{
    fd_regression *self = l->self;
    const char *key;
    memset(l->part_sums, 0, l->parts * l->part_size * sizeof *l->part_sums);
    if (fd_regression_prepare(arena, self, &key) < 0 || fd_parallel(l->parts, add_part, l) < 0)
        return -1;
    for (size_t i = l->part_size; i < l->parts * l->part_size; i += l->part_size)
        for (size_t j = 0; j < l->part_size; j++)
            l->part_sums[j] += l->part_sums[i + j];
    sums s = sums_of(l, 0);
    const double *totals = s.products + l->count * l->stride;
    /* The intercept becomes the weighted mean, where the features' means will be. */
    for (size_t j = 0; j < l->width; j++) {
        double sum = totals[j];
        for (size_t i = 0; i < l->count; i++)
            sum += totals[l->padded + i] * l->coefficients[i * l->padded + j];
        l->intercept[j] += sum / totals[l->padded + l->count];
    }
    centre_sums(l, &s);
    if (solve(l, s.totals[ROWS], shrinks) < 0)
        return -1;
    update_moments(l, &s);
    fd_unpad(self->pooled, l->coefficients, l->count, l->width);
    self->pooled_parameters = 0;
    for (size_t i = 0; i < l->count; i++)
        self->pooled_parameters += fmax(l->shares[i], 0) * (double)l->width;
    l->first = false;
    return 0;
}

/*
 * The features' principal components. Half of each group's weight is what the prior expects it to
 * explain, and half is even, since states can differ in a slope that is 0 on average.
 */
static int learn_directions(fd_arena *arena, learner *l, bool shrinks)
{
    fd_regression *self = l->self;
    const fd_features *features = &self->features;
    const fd_feature_group *groups = features->groups, *end = groups + features->group_count;
    size_t count = l->count, stride = fd_padded(count),
           most = shrinks ? FD_MIN(count, (size_t)DIRECTIONS) : count;
    double *scales = l->shares, *variances = l->ridge_work, explained = 0;
    for (const fd_feature_group *g = groups; g < end; g++)
        explained += group_scale(l, g) * (double)g->count / l->penalties[g->first];
    for (const fd_feature_group *g = groups; g < end; g++) {
        double even = 1 / (group_scale(l, g) * (double)(g->count * features->group_count));
        for (size_t i = g->first; i < g->first + g->count; i++)
            scales[i] = sqrt(even + (shrinks ? 1 / l->penalties[i] / explained : 0));
    }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            l->gram[i * stride + j] *= scales[i] * scales[j];
    self->directions = fd_doubles(arena, most * count);
    if (!self->directions || fd_leading_eigen(l->gram, count, stride, most, variances) < 0)
        return -1;
    double weight = sums_of(l, 0).products[count * l->stride + l->padded + count];
    for (size_t d = 0; d < most && variances[d] > NULL_DIRECTION * fmax(variances[0], 1e-3); d++) {
        for (size_t i = 0; i < count; i++)
            self->directions[d * count + i] =
                l->gram[d * stride + i] * scales[i] * sqrt(weight / variances[d]);
        self->regressors++;
    }
    return 0;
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

static int take_room(fd_arena *arena, fd_arena *scratch, learner *l)
{
    fd_regression *self = l->self;
    size_t count = l->count, rank = self->features.scoring.rank, padded = l->padded;
    self->means = fd_doubles(arena, count);
    self->covariance = fd_doubles(arena, count * count);
    self->pooled = fd_doubles(arena, count * l->width);
    self->residual = fd_doubles(arena, rank * rank);
    l->part_size = FD_PAD + padded + rank * fd_padded(rank) + fd_padded(count * count) +
                   (count + 1) * l->stride;
    l->parts = FD_MIN(FD_MIN((size_t)MOST_PARTS, 1 + l->sample->rows / (4 * (size_t)FD_TILE)),
                      1 + PART_VALUES / l->part_size);
    l->work_size =
        fd_regress_work(self) +
        FD_TILE * 2 * (self->features.given_width + l->stride + padded + fd_padded(rank));
    l->part_sums = fd_doubles(scratch, l->parts * l->part_size);
    l->work = fd_doubles(scratch, FD_MIN(fd_threads(), l->parts) * l->work_size);
    l->gram = fd_doubles(scratch, count * fd_padded(count));
    l->cross = fd_doubles(scratch, count * padded);
    l->coefficients = fd_doubles(scratch, count * padded);
    l->ridge_work = fd_doubles(scratch, fd_ridge_work(count, l->width));
    l->penalties = fd_doubles(scratch, count);
    l->shares = fd_doubles(scratch, count);
    l->intercept = fd_doubles(scratch, padded);
    l->squares = fd_doubles(scratch, padded);
    l->variances = fd_doubles(scratch, padded);
    if (arena->failed || scratch->failed)
        return -1;
    for (size_t i = 0; i < count; i++)
        self->covariance[i * count + i] = 1;
    for (size_t i = 0; i < rank; i++)
        self->residual[i * rank + i] = 1;
    memcpy(l->intercept, self->features.scoring.centre, l->width * sizeof *l->intercept);
    return 0;
}

static int learn(fd_arena *arena, fd_arena *scratch, learner *l, bool shrinks)
{
    fd_features *features = &l->self->features;
    if (take_room(arena, scratch, l) < 0)
        return -1;
    if (l->count == 0)
        return 0;
    if (features->scoring.projects && features->lag_count &&
        learn_own_lags(scratch, l->sample, features) < 0)
        return -1;
    for (size_t round = 0; round < ROUNDS; round++) {
        l->data = round + 1 == ROUNDS ? l->sample->drawn_from : NULL;
        if (run_round(arena, l, shrinks) < 0)
            return -1;
    }
    return learn_directions(arena, l, shrinks);
}

int fd_learn_pooled(fd_arena *arena, const fd_subsample *sample, bool shrinks, bool robust,
                    fd_regression *self)
{
    size_t width = self->features.scoring.width, count = self->features.count;
    learner l = {.self = self,
                 .sample = sample,
                 .robust = robust,
                 .first = true,
                 .width = width,
                 .padded = fd_padded(width),
                 .count = count,
                 .stride = fd_padded(width) + fd_padded(count + 1)};
    fd_arena scratch = {0};
    const char *key;
    int status = learn(arena, &scratch, &l, shrinks);
    fd_arena_free(&scratch);
    return status < 0 ? -1 : fd_regression_prepare(arena, self, &key);
}
