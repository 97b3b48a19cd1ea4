/*
 * Learning the pooled regression, by reweighted ridge regression. Each round sums the products of
 * the features and the present residuals, with less weight on rows that lie far out, and then
 * solves again with a penalty for each group of features. Large data gets its rounds on the sample
 * and the last on tiles from all over it.
 */
#include "fd/num/linalg.h"
#include "fd/num/threads.h"
#include "hmm/emission/regression/regression.h"
#include "hmm/emission/regression/ridge.h"
#include "hmm/fit/data.h"

#include <math.h>
#include <string.h>

#define WILD 1000.0     /* a mean square, in robust units */
#define FEW_ROWS 4.0    /* the least penalty, in rows, times the rows that there are to a slope */
#define MOST_GROWTH 4.0 /* of a held-out part's squares; more is the work of a few odd rows */
#define ROUNDING 1e-11  /* a share of a sum of squares */

enum {
    ROUNDS = 6,
    PENALTY_STEPS = 3,
    ENOUGH_ROWS = 1 << 15,
    ROWS_A_FEATURE = 500, /* more would lower the squared error by 0.2% at most */
    PARTS = 6             /* for threads, and to hold out */
};

/* One part's sums, or in the place after the last their total. With x the features and then 1,
 * `products` has weight x [residual | x]'. */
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
    size_t part_size, work_size;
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

/* Like a t's weight, it falls as the squared residual grows; but it is never above 1. */
static double weight_of(const learner *l, const double *whitened, double widening)
{
    size_t rank = l->self->features.scoring.rank;
    double size = fd_dot(whitened, whitened, rank) / (double)rank / widening;
    double limit = l->first ? WILD : 1 + 4 / (double)rank;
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
        double weight = seen[row] * weight_of(l, whitened + row * scores, fitted.widenings[row]);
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
    size_t all = l->data ? l->data->rows : l->sample->rows, end = (part + 1) * all / PARTS;
    double *work = l->work + thread * l->work_size, *own = fd_carve(&work, FD_TILE * l->width);
    double *spare = fd_carve(&work, FD_TILE * features->given_width);
    double *transformed = fd_carve(&work, FD_TILE * features->given_width);
    sums s = sums_of(l, part);
    size_t step = FD_TILE * FD_MAX(all / FD_MAX((size_t)ENOUGH_ROWS, ROWS_A_FEATURE * l->count), 1);
    for (size_t first = part * all / PARTS; first < end; first += step) {
        size_t rows = FD_MIN(end - first, (size_t)FD_TILE);
        if (!l->data) {
            add_tile(l, l->sample->values + first * l->width,
                     l->sample->given + first * features->given_width, rows, &s, work);
            continue;
        }
        const double *values = fd_data_rows(l->data, first, rows, own);
        const double *given = fd_data_given(l->data, first, rows, spare);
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
        if (l->gram[i * stride + i] <= ROUNDING * row[padded + i])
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
        double scale = group_scale(l, g) * (double)g->count;
        /* With about as many slopes as rows, the likeliest penalty would fit them exactly. */
        double penalty =
            fmax(fd_next_penalty(shares, squares, scale), FEW_ROWS * scale / rows / rows);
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
            l->penalties[i] = group_scale(l, g) * (shrinks ? 10 / rows : ROUNDING);
    for (size_t step = 0; fd_solve_ridge(&ridge, l->penalties, l->ridge_work); step++) {
        if (!shrinks || step == PENALTY_STEPS)
            return 0;
        choose_penalties(l, rows);
    }
    return fd_ridge_failure();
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

/* Adds to each column's entry the part's squared residuals, after a change in the slopes. */
static void add_squares(const learner *l, const sums *part, const double *changes, double *moved,
                        double *squares)
{
    size_t count = l->count + 1, padded = l->padded;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < i; k++)
            part->products[k * l->stride + padded + i] = part->products[i * l->stride + padded + k];
    fd_kernels()->multiply(&(fd_product){count, count, l->width, part->products + padded, l->stride,
                                         1, changes, padded, moved, padded, false});
    for (size_t j = 0; j < l->width; j++) {
        double sum = part->squares[j];
        for (size_t i = 0, at = j; i < count; i++, at += padded)
            sum += changes[at] * (moved[at] - 2 * part->products[i * l->stride + j]);
        squares[j] += fmin(sum, MOST_GROWTH * part->squares[j]);
    }
}

/*
 * Residuals are smaller on the rows that were fitted than on new ones. Bands are widened by the
 * ratio that is found when each part in turn is held out. The parts are stretches of time, so a
 * regression that drifts pays for that too.
 */
static int cross_validate(const learner *l)
{
    size_t count = l->count + 1, stride = fd_padded(count), padded = l->padded;
    fd_arena scratch = {0};
    double *gram = fd_doubles(&scratch, count * stride),
           *cross = fd_doubles(&scratch, count * padded);
    double *changes = fd_doubles(&scratch, count * padded), *shares = fd_doubles(&scratch, count);
    double *work = fd_doubles(&scratch, fd_ridge_work(count, l->width));
    double *held_out = fd_doubles(&scratch, l->width);
    sums all = sums_of(l, PARTS);
    bool solved = !scratch.failed;
    for (size_t p = 0; solved && p < PARTS; p++) {
        sums part = sums_of(l, p);
        for (size_t i = 0, at = 0; i < count; i++, at += l->stride) {
            for (size_t k = 0; k <= i; k++)
                gram[i * stride + k] = gram[k * stride + i] =
                    all.products[at + padded + k] - part.products[at + padded + k];
            for (size_t j = 0; j < l->width; j++)
                cross[i * padded + j] =
                    all.products[at + j] - part.products[at + j] -
                    (i < l->count ? l->penalties[i] * l->coefficients[i * padded + j] : 0);
        }
        solved = fd_solve_ridge(&(fd_ridge){count, l->width, gram, cross, changes, shares},
                                l->penalties, work);
        add_squares(l, &part, changes, cross, held_out);
    }
    double log_ratio = 0;
    for (size_t j = 0; solved && j < l->width; j++)
        if (all.squares[j] > 0 && held_out[j] > 0)
            log_ratio += log(held_out[j] / all.squares[j]) / (double)l->width;
    l->self->band_factor = exp(fmax(log_ratio, 0) / 2);
    int status = scratch.failed ? -1 : 0;
    fd_arena_free(&scratch);
    return status;
}

static int run_round(fd_arena *arena, learner *l, bool shrinks, bool last)
{
    fd_regression *self = l->self;
    const char *key;
    memset(l->part_sums, 0, (PARTS + 1) * l->part_size * sizeof *l->part_sums);
    if (fd_regression_prepare(arena, self, &key) < 0 || fd_parallel(PARTS, add_part, l) < 0)
        return -1;
    for (size_t part = 0; part < PARTS; part++)
        for (size_t j = 0; j < l->part_size; j++)
            l->part_sums[PARTS * l->part_size + j] += l->part_sums[part * l->part_size + j];
    sums s = sums_of(l, PARTS);
    const double *totals = s.products + l->count * l->stride;
    /* The intercept becomes the weighted mean, where the features' means will be. */
    for (size_t j = 0; j < l->width; j++) {
        double sum = totals[j];
        for (size_t i = 0; i < l->count; i++)
            sum += totals[l->padded + i] * l->coefficients[i * l->padded + j];
        l->intercept[j] += sum / totals[l->padded + l->count];
    }
    if (last && shrinks && cross_validate(l) < 0)
        return -1;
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
 * Half of each group's weight among the features is what the prior expects it to explain, and half
 * is even, since states can differ in a slope that is 0 on average.
 */
static void weigh_features(const learner *l, bool shrinks, double *scales)
{
    const fd_features *features = &l->self->features;
    const fd_feature_group *groups = features->groups, *end = groups + features->group_count;
    double explained = 0;
    for (const fd_feature_group *g = groups; g < end; g++)
        explained += group_scale(l, g) * (double)g->count / l->penalties[g->first];
    for (const fd_feature_group *g = groups; g < end; g++) {
        double even = 1 / (group_scale(l, g) * (double)(g->count * features->group_count));
        for (size_t i = g->first; i < g->first + g->count; i++)
            scales[i] = sqrt(even + (shrinks ? 1 / l->penalties[i] / explained : 0));
    }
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
    l->work_size =
        fd_regress_work(self) +
        FD_TILE * 2 * (self->features.given_width + l->stride + padded + fd_padded(rank));
    l->part_sums = fd_doubles(scratch, (PARTS + 1) * l->part_size);
    l->work = fd_doubles(scratch, FD_MIN(fd_threads(), (size_t)PARTS) * l->work_size);
    l->gram = fd_doubles(scratch, count * fd_padded(count));
    l->cross = fd_doubles(scratch, count * padded);
    l->coefficients = fd_doubles(scratch, count * padded);
    l->ridge_work = fd_doubles(scratch, fd_ridge_work(count, l->width));
    l->penalties = fd_doubles(scratch, count + 1); /* the constant has none */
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
    if (take_room(arena, scratch, l) < 0)
        return -1;
    if (l->count == 0)
        return 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        l->data = round + 1 == ROUNDS ? l->sample->drawn_from : NULL;
        if (run_round(arena, l, shrinks, round + 1 == ROUNDS) < 0)
            return -1;
    }
    weigh_features(l, shrinks, l->shares);
    double weight = sums_of(l, PARTS).products[l->count * l->stride + l->padded + l->count];
    if (fd_regression_prepare(arena, l->self, &(const char *){0}) < 0)
        return -1;
    /* Few rows can be all but constant in a direction in which new ones vary; the covariance is
     * not. */
    for (size_t i = 0; shrinks && i < l->count; i++)
        for (size_t j = 0; j < l->count; j++)
            l->gram[i * fd_padded(l->count) + j] = weight * l->self->covariance[i * l->count + j];
    return fd_learn_directions(arena, l->gram, weight, l->shares, shrinks, l->self);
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
    self->wild = robust && shrinks ? WILD : 0;
    fd_arena scratch = {0};
    const char *key;
    int status = learn(arena, &scratch, &l, shrinks);
    fd_arena_free(&scratch);
    return status < 0 ? -1 : fd_regression_prepare(arena, self, &key);
}
