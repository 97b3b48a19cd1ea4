/*
 * Forecasts several rows ahead, where the lags are themselves forecasts. For each node of the chain
 * this keeps the mean of the unobserved rows and the covariance of their scores, given that the
 * chain is now in that node. A move mixes those moments, and the node's regression then adds a row.
 * Given the present node, earlier rows say nothing about later nodes, so the moments are exact;
 * only the shape is not, since each node's forecast is taken for a single t.
 */
#include "hmm/emission/regression/outlook.h"

#include "fd/num/linalg.h"

#include <math.h>
#include <string.h>

#define NEGLIGIBLE 1e-17
#define NOTABLE_WIDENING 1.05

/* The covariance is kept for this many scores, the latest. Older rows count as their means. */
enum { MOST_SCORES = 512 };

/* What does not change from row to row. Rows are padded. */
typedef struct {
    fd_marginal *marginals; /* at average features, on the transformed scale */
    double *curves;         /* regressors x columns */
    double *coefficients;   /* features x columns */
    double *scores;         /* features x rank: the same, as scores */
    double *covariance;     /* rank x rank, of a row's scores */
    double *remainders;     /* each column's variance outside the scores */
} state_tables;

/* The latest row comes first. */
typedef struct {
    double *means, *scores, *covariance;
} moments;

struct fd_outlook {
    const fd_model *model;
    const fd_regression *regression;
    const uint32_t *emissions;
    size_t nodes, width, padded, rank, padded_rank;
    state_tables *tables;
    size_t rows, most_rows, most_scored, stride; /* stride is of the covariances */
    moments *now, *next;
    double *responses, echo; /* of own lags to one row's remainder, and their sum of squares */
    double band_scale;
    fd_marginal *marginals;
    fd_fitted fitted;
    double *given, *location, *added, *gathered, *product, *spread, *ratios, *work;
};

/* A residual's variance over its squared scale. A t's exponential has no mean, so a normal's
 * serves. */
static double assumed_ratio(const fd_regression *regression, double df)
{
    return regression->features.transform.kind == FD_SQRT && df > 2 ? 1 / (1 - 2 / df) : 1;
}

static double ratio_of(const fd_regression *regression, size_t state, size_t column, double df)
{
    return regression->variances
               ? regression->variances[state * regression->features.transform.width + column]
               : assumed_ratio(regression, df);
}

/* A row's own values have shown how noisy it is, and then its scale already says so. */
void fd_finish_marginals(const fd_model *model, size_t state, bool conditioned,
                         fd_marginal *columns)
{
    const fd_regression *regression = fd_regression_of(model);
    for (size_t j = 0; j < model->columns.values; j++) {
        fd_marginal *own = &columns[j];
        double ratio = conditioned ? assumed_ratio(regression, own->df)
                                   : ratio_of(regression, state, j, own->df);
        own->mean = fd_untransformed_mean(&regression->features.transform, j, own->mean,
                                          ratio * own->scale * own->scale);
        own->scale *= regression->band_factor * (conditioned ? 1 : regression->band_stretch);
    }
}

/* What earlier rows add to a variance comes from any state, so it has the ratio of them all. */
static void pool_ratios(fd_outlook *self)
{
    for (size_t j = 0; j < self->width; j++) {
        double variances = 0, squares = 0;
        for (size_t k = 0; k < self->model->states; k++) {
            const fd_marginal *own = &self->tables[k].marginals[j];
            squares += own->scale * own->scale;
            variances += own->scale * own->scale * ratio_of(self->regression, k, j, own->df);
        }
        self->ratios[j] = variances / squares;
    }
}

static int tabulate_state(fd_arena *arena, fd_outlook *self, size_t state)
{
    const fd_scoring *scoring = &self->regression->features.scoring;
    size_t count = self->regression->features.count, padded = self->padded, rank = self->rank;
    state_tables *t = &self->tables[state];
    t->marginals = fd_take(arena, self->width, sizeof *t->marginals);
    t->curves = fd_doubles(arena, self->regression->regressors * padded);
    t->coefficients = fd_doubles(arena, count * padded);
    t->scores = fd_doubles(arena, count * self->padded_rank);
    t->covariance = fd_doubles(arena, rank * self->padded_rank);
    t->remainders = fd_doubles(arena, padded);
    if (arena->failed || fd_gauss_predict(self->model, state, NULL, t->marginals, self->work) < 0)
        return -1;
    fd_state_coefficients(self->model, state, t->coefficients, t->curves);
    fd_score_rows(scoring, t->coefficients, count, rank, t->scores, self->padded_rank);
    for (size_t a = 0; a < rank; a++) {
        for (size_t j = 0; j < self->width; j++)
            self->added[j] = scoring->projects ? scoring->loadings[j * self->padded_rank + a]
                                               : (j == a) / scoring->units[j];
        fd_gauss_covariance_times(self->model->parameters, state, self->added, self->location,
                                  self->work);
        fd_score_rows(scoring, self->location, 1, rank, t->covariance + a * self->padded_rank, 0);
    }
    for (size_t j = 0; scoring->projects && j < self->width; j++) {
        double within = 0;
        for (size_t a = 0; a < rank; a++)
            for (size_t b = 0; b < rank; b++)
                within += scoring->curves[a * self->width + j] *
                          t->covariance[a * self->padded_rank + b] *
                          scoring->curves[b * self->width + j];
        t->remainders[j] = fmax(t->marginals[j].scale * t->marginals[j].scale - within, 0);
    }
    return 0;
}

static moments *new_moments(fd_arena *arena, const fd_outlook *self)
{
    moments *all = fd_take(arena, self->nodes, sizeof *all);
    for (size_t node = 0; all && node < self->nodes; node++)
        all[node] = (moments){fd_doubles(arena, (self->most_rows + 1) * self->width),
                              fd_doubles(arena, self->stride),
                              fd_doubles(arena, self->stride * self->stride)};
    return all;
}

fd_outlook *fd_outlook_new(fd_arena *arena, const fd_model *model, size_t nodes,
                           const uint32_t *emissions)
{
    fd_outlook *self = fd_take(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    const fd_regression *regression = fd_regression_of(model);
    const fd_features *features = &regression->features;
    size_t width = model->columns.values, rank = features->scoring.rank, padded = fd_padded(width);
    size_t most = features->lag_count ? model->design.lags[features->lag_count - 1] : 0;
    size_t scored = FD_MIN(most, FD_MAX(MOST_SCORES / rank, 1)),
           stride = fd_padded((scored + 1) * rank) + FD_PAD;
    size_t span = FD_MAX(padded, stride);
    *self = (fd_outlook){.model = model,
                         .regression = regression,
                         .emissions = emissions,
                         .nodes = nodes,
                         .width = width,
                         .padded = padded,
                         .rank = rank,
                         .padded_rank = fd_padded(rank),
                         .tables = fd_take(arena, model->states, sizeof *self->tables),
                         .most_rows = most,
                         .most_scored = scored,
                         .stride = stride,
                         .responses = fd_doubles(arena, most + 1),
                         .marginals = fd_take(arena, nodes * width, sizeof *self->marginals),
                         .given = fd_doubles(arena, features->given_width),
                         .location = fd_doubles(arena, padded),
                         .added = fd_doubles(arena, span),
                         .gathered = fd_doubles(arena, features->stride * span),
                         .product = fd_doubles(arena, FD_MAX(features->stride, stride) * padded),
                         .spread = fd_doubles(arena, padded),
                         .ratios = fd_doubles(arena, width),
                         .work = fd_doubles(arena, 2 * model->emission->sizes(model).work)};
    self->now = new_moments(arena, self);
    self->next = new_moments(arena, self);
    for (size_t k = 0; k < model->states; k++)
        if (arena->failed || tabulate_state(arena, self, k) < 0)
            return NULL;
    pool_ratios(self);
    return self;
}

void fd_outlook_begin(fd_outlook *self, double widening)
{
    self->band_scale = widening * self->regression->band_factor * self->regression->band_stretch;
    self->rows = 0;
    self->echo = 0;
}

/* Returns scratch that the result does not lie in. */
static double *regress(fd_outlook *self, const double *transformed)
{
    double *work = self->work;
    fd_regress(self->regression, transformed, 1, &self->fitted, &work);
    return work;
}

/* How far the last row regressed lies from one with average features. */
static void find_location(fd_outlook *self, size_t state)
{
    memcpy(self->location, self->fitted.fitted, self->padded * sizeof *self->location);
    fd_kernels()->multiply(&(fd_product){
        1, self->regression->regressors, self->width, self->fitted.fitted + self->padded, 0, 1,
        self->tables[state].curves, self->padded, self->location, 0, true});
}

/* Rows whose products add up to the covariance that unknown features give `columns` of a table. */
static void unknown_factors(fd_outlook *self, const double *table, size_t columns)
{
    size_t n = self->fitted.unknown_count, stride = fd_padded(columns);
    for (size_t a = 0; a < n; a++)
        memcpy(self->gathered + a * stride, table + self->fitted.unknowns[a] * stride,
               stride * sizeof *table);
    fd_kernels()->multiply(&(fd_product){n, n, columns, self->fitted.root, n, 1, self->gathered,
                                         stride, self->product, stride, false});
}

/* The moments of the earlier rows given this node, moved one place on to make room for a row. */
static void mix(fd_outlook *self, size_t node, const double *joint, double weight)
{
    size_t values = FD_MIN(self->rows, self->most_rows) * self->width, rank = self->rank;
    size_t count = FD_MIN(self->rows, self->most_scored) * rank, stride = self->stride;
    moments *to = &self->next[node];
    double *means = memset(to->means + self->width, 0, values * sizeof *means);
    double *scores = memset(to->scores + rank, 0, count * sizeof *scores), *gap = self->added;
    for (size_t a = 0; a < rank + count; a++)
        memset(to->covariance + a * stride, 0, (rank + count) * sizeof *to->covariance);
    for (size_t pass = 0; count && pass < 2; pass++) {
        for (size_t from = 0; from < self->nodes; from++) {
            const moments *old = &self->now[from];
            double share = joint[from * self->nodes + node] / weight;
            if (share * weight <= NEGLIGIBLE * NEGLIGIBLE)
                continue;
            for (size_t i = 0; pass == 0 && i < values; i++)
                means[i] += share * old->means[i];
            for (size_t a = 0; a < count; a++) {
                scores[a] += pass == 0 ? share * old->scores[a] : 0;
                gap[a] = old->scores[a] - scores[a];
            }
            for (size_t a = 0; pass == 1 && a < count; a++) {
                double *row = to->covariance + (rank + a) * stride + rank;
                for (size_t b = 0; b < count; b++)
                    row[b] += share * (old->covariance[a * stride + b] + gap[a] * gap[b]);
            }
        }
    }
}

/* The lags, the first few, that fall on rows whose covariance is kept. */
static size_t uncertain_lags(const fd_outlook *self)
{
    size_t count = 0;
    while (count < self->model->design.lag_count &&
           self->model->design.lags[count] <= FD_MIN(self->rows, self->most_scored))
        count++;
    return count;
}

/* Where a feature of an earlier row stands among the scores. */
static size_t place_of(const fd_outlook *self, size_t feature)
{
    return self->model->design.lags[feature / self->rank] * self->rank + feature % self->rank;
}

/* The variance that uncertain and unknown features add to each column. */
static void find_spread(fd_outlook *self, const state_tables *t, const moments *own)
{
    size_t count = uncertain_lags(self) * self->rank, padded = self->padded;
    for (size_t j = 0; j < self->width; j++)
        self->spread[j] = self->echo * t->remainders[j];
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b += self->rank)
            memcpy(self->gathered + a * count + b,
                   own->covariance + place_of(self, a) * self->stride + place_of(self, b),
                   self->rank * sizeof(double));
    fd_kernels()->multiply(&(fd_product){count, count, self->width, self->gathered, count, 1,
                                         t->coefficients, padded, self->product, padded, false});
    for (size_t a = 0; a < count; a++)
        for (size_t j = 0; j < self->width; j++)
            self->spread[j] += self->product[a * padded + j] * t->coefficients[a * padded + j];
    unknown_factors(self, t->coefficients, self->width);
    for (size_t a = 0; a < self->fitted.unknown_count; a++)
        for (size_t j = 0; j < self->width; j++)
            self->spread[j] += self->product[a * padded + j] * self->product[a * padded + j];
}

/* Puts the new row, whose mean is in `location`, first among the moments. */
static void add_row(fd_outlook *self, const state_tables *t, moments *own)
{
    const fd_scoring *scoring = &self->regression->features.scoring;
    size_t rank = self->rank, padded = self->padded_rank, stride = self->stride;
    size_t count = uncertain_lags(self) * rank,
           all = (1 + FD_MIN(self->rows, self->most_scored)) * rank;
    memcpy(own->means, self->location, self->width * sizeof *own->means);
    for (size_t j = 0; j < self->width; j++)
        self->location[j] -= scoring->centre[j];
    fd_score_rows(scoring, self->location, 1, rank, self->added, 0);
    memcpy(own->scores, self->added, rank * sizeof *own->scores);
    for (size_t a = 0; a < count; a++)
        memcpy(self->gathered + a * stride, own->covariance + place_of(self, a) * stride,
               all * sizeof(double));
    fd_kernels()->multiply(&(fd_product){rank, count, all, t->scores, 1, padded, self->gathered,
                                         stride, own->covariance, stride, false});
    for (size_t a = 0; a < rank; a++)
        for (size_t b = rank; b < all; b++)
            own->covariance[b * stride + a] = own->covariance[a * stride + b];
    unknown_factors(self, t->scores, rank);
    for (size_t a = 0; a < rank; a++) {
        double *row =
            memcpy(own->covariance + a * stride, t->covariance + a * padded, rank * sizeof *row);
        for (size_t i = 0; i < count + self->fitted.unknown_count; i++) {
            const double *factor =
                i < count ? t->scores + i * padded : self->product + (i - count) * padded;
            double amount = i < count ? row[place_of(self, i)] : factor[a];
            for (size_t b = 0; b < rank; b++)
                row[b] += amount * factor[b];
        }
    }
}

static void forecast_node(fd_outlook *self, size_t node, bool goes_on)
{
    size_t state = self->emissions ? self->emissions[node] : node;
    const state_tables *t = &self->tables[state];
    fd_marginal *columns = self->marginals + node * self->width;
    bool spreads = self->rows || self->fitted.unknown_count;
    find_location(self, state);
    if (spreads)
        find_spread(self, t, &self->next[node]);
    const fd_regression *regression = self->regression;
    for (size_t j = 0; j < self->width; j++) {
        const fd_marginal *usual = &t->marginals[j];
        double square = usual->scale * usual->scale,
               added = spreads && self->spread[j] > 0 ? self->spread[j] : 0;
        double variance =
            square * ratio_of(regression, state, j, usual->df) + added * self->ratios[j];
        columns[j] = *usual;
        columns[j].location += self->location[j];
        self->location[j] += usual->mean;
        columns[j].mean =
            fd_untransformed_mean(&regression->features.transform, j, self->location[j], variance);
        columns[j].scale = (spreads ? sqrt(square + added) : usual->scale) * self->band_scale;
    }
    if (goes_on && self->most_rows)
        add_row(self, t, &self->next[node]);
}

/* Outside the scores, each column is an autoregression on own_lags. */
static void advance_echo(fd_outlook *self)
{
    const fd_design *design = &self->model->design;
    size_t size = self->most_rows + 1;
    double response = self->rows == 0;
    for (size_t i = 0; i < design->lag_count && design->lags[i] <= self->rows; i++)
        response += self->regression->features.own_lags[i] *
                    self->responses[(self->rows - design->lags[i]) % size];
    self->responses[self->rows % size] = response;
    self->echo += self->rows ? response * response : 0;
}

static void read_given(fd_outlook *self, const double *given)
{
    const fd_features *features = &self->regression->features;
    if (given && fd_transform_given(features, given, 1, self->given) == given)
        memcpy(self->given, given, features->given_width * sizeof *given);
}

const fd_marginal *fd_outlook_step(fd_outlook *self, const double *given, const double *joint,
                                   const double *weights, bool goes_on)
{
    const fd_design *design = &self->model->design;
    bool shared = design->lag_count == 0 || design->lags[0] > self->rows;
    read_given(self, given);
    advance_echo(self);
    if (shared)
        regress(self, self->given);
    for (size_t node = 0; node < self->nodes; node++) {
        if (weights[node] <= NEGLIGIBLE * NEGLIGIBLE)
            continue;
        if (self->rows || goes_on)
            mix(self, node, joint, weights[node]);
        for (size_t i = 0; i < design->lag_count && design->lags[i] <= self->rows; i++)
            memcpy(self->given + fd_lag_at(&self->regression->features, i),
                   self->next[node].means + design->lags[i] * self->width,
                   self->width * sizeof *self->given);
        if (!shared)
            regress(self, self->given);
        forecast_node(self, node, goes_on);
    }
    moments *old = self->now;
    self->now = self->next;
    self->next = old;
    self->rows++;
    return self->marginals;
}

bool fd_outlook_is_widened(const fd_outlook *self)
{
    return self->fitted.widenings[0] > NOTABLE_WIDENING;
}

int fd_outlook_condition(fd_outlook *self, const double *given, size_t state, const double *row,
                         fd_marginal *columns)
{
    const fd_marginal *average = self->tables[state].marginals;
    read_given(self, given);
    double *work = regress(self, self->given), *residual = self->spread;
    double widening = sqrt(self->fitted.widenings[0]);
    find_location(self, state);
    fd_transform_row(&self->regression->features.transform, row, residual);
    for (size_t j = 0; j < self->width; j++) {
        self->location[j] += average[j].location;
        residual[j] = average[j].location + (residual[j] - self->location[j]) / widening;
    }
    if (fd_gauss_predict(self->model, state, residual, columns, work) < 0)
        return -1;
    for (size_t j = 0; j < self->width; j++) {
        columns[j].mean = self->location[j] + (columns[j].mean - average[j].location) * widening;
        columns[j].location =
            self->location[j] + (columns[j].location - average[j].location) * widening;
        columns[j].scale *= widening;
    }
    fd_finish_marginals(self->model, state, true, columns);
    return 0;
}

void fd_outlook_draw(fd_outlook *self, const double *given, size_t state, fd_random *random,
                     double *row)
{
    read_given(self, given);
    double *work = regress(self, self->given);
    find_location(self, state);
    unknown_factors(self, self->tables[state].coefficients, self->width);
    fd_gauss_sample(self->model, state, 0, random, row, work);
    for (size_t a = 0; a < self->fitted.unknown_count; a++) {
        double amount = fd_random_normal(random);
        for (size_t j = 0; j < self->width; j++)
            row[j] += amount * self->product[a * self->padded + j];
    }
    for (size_t j = 0; j < self->width; j++)
        row[j] =
            fd_untransform(&self->regression->features.transform, j, row[j] + self->location[j]);
}
