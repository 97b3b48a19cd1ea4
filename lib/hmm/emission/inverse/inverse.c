/* The emission of hmmhdd: b = 1 / d^2(curve, mean), under a metric. It is no density. */
#include "fd/curve/distance.h"
#include "fd/curve/metric.h"
#include "fd/num/kernels.h"
#include "hmm/emission/inverse/kernels.h"
#include "hmm/emission/start.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FLOOR_SHARE 1e-12 /* of a usual squared distance */
#define MERGED_SHARE 0.5  /* of the noise: a row then favours its own state by under 3 to 2 */

enum { GAP_BATCH = 16, HARMONICS = 8, SIDE_BY_SIDE = 4, FLOOR_PAIRS = 512 };

typedef struct {
    fd_metric metric;
    double floor; /* the least d^2; 0 until it is known */
} inverse_form;

typedef struct {
    inverse_form form;
    double *means, *mapped_means;
    fd_targets *targets;
    double *zeros, *map_work;
    double *phases; /* the cosine and sine of half a turn along each curve */
} inverse;

/* Where each sum lies in the statistics. Rows are padded. */
typedef struct {
    size_t sums, partial_weights, weights, floor_hits, size;
} places;

static places places_of(const fd_model *model)
{
    size_t matrix = model->states * fd_padded(model->columns.values);
    size_t row = fd_padded(model->states);
    return (places){0, matrix, 2 * matrix, 2 * matrix + row, 2 * matrix + 2 * row};
}

static double squared_gap(const fd_metric *metric, const double *a, const double *b)
{
    double sum = 0;
    for (size_t j = 0; j < metric->width; j++)
        sum += isnan(a[j] - b[j]) ? 0 : metric->weights[j] * (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

/* From the median gap between neighbouring rows, which neither outliers nor an offset move. */
static double floor_for(const fd_metric *metric, const double *mapped, size_t rows)
{
    double gaps[FLOOR_PAIRS];
    size_t count = 0;
    for (size_t row = 1; row < rows && count < FLOOR_PAIRS; row++) {
        const double *at = mapped + row * metric->width;
        gaps[count] = squared_gap(metric, at, at - metric->width);
        count += gaps[count] > 0 && isfinite(gaps[count]);
    }
    qsort(gaps, count, sizeof *gaps, fd_compare_doubles);
    return count ? FD_MAX(gaps[count / 2] * FLOOR_SHARE, DBL_MIN) : DBL_MIN;
}

static const double *map_rows(fd_arena *arena, const fd_metric *metric, const double *values,
                              size_t rows)
{
    if (metric->is_identity)
        return values;
    double *mapped = fd_doubles(arena, rows * metric->width);
    double *work = fd_doubles(arena, fd_metric_work(metric));
    if (arena->failed)
        return NULL;
    fd_metric_map(metric, values, rows, mapped, work);
    return mapped;
}

typedef struct {
    inverse_form form;
    const double *features; /* the sample under the metric */
} preprocessed;

static const void *preprocess(fd_arena *arena, const fd_model *blank, const fd_subsample *sample,
                              const fd_fit_options *options)
{
    preprocessed *found = fd_take(arena, 1, sizeof *found);
    if (!found || fd_metric_new(arena, options->metric, &blank->layout,
                                &(fd_rows){.values = sample->values, .count = sample->rows},
                                &found->form.metric) < 0)
        return NULL;
    found->features = map_rows(arena, &found->form.metric, sample->values, sample->rows);
    if (!found->features)
        return NULL;
    found->form.floor = floor_for(&found->form.metric, found->features, sample->rows);
    return found;
}

static void aim_at_means(const fd_model *model)
{
    const inverse *self = model->parameters;
    fd_metric_map(&self->form.metric, self->means, model->states, self->mapped_means,
                  self->map_work);
    fd_targets_expect(self->targets, self->form.floor / FLOOR_SHARE);
    fd_targets_set(self->targets, self->mapped_means);
}

/* Everything that follows from the form. */
static int prepare(fd_model *model)
{
    inverse *self = model->parameters;
    const fd_metric *metric = &self->form.metric;
    fd_arena *arena = &model->arena;
    self->mapped_means = fd_doubles(arena, model->states * metric->width);
    self->targets = fd_targets_new(arena, model->states, metric->width, metric->weights);
    self->zeros = fd_doubles(arena, fd_padded(model->columns.values));
    self->map_work = fd_doubles(arena, fd_metric_work(metric));
    self->phases = fd_doubles(arena, 2 * model->columns.values);
    if (arena->failed)
        return -1;
    for (size_t c = 0; c < model->layout.components; c++) {
        const fd_component *part = &model->layout.component[c];
        for (size_t i = 0; part->is_curve && i < part->points; i++) {
            double angle = M_PI * (part->positions[i] - part->positions[0]) /
                           (part->positions[part->points - 1] - part->positions[0]);
            self->phases[2 * part->columns[i]] = cos(angle);
            self->phases[2 * part->columns[i] + 1] = sin(angle);
        }
    }
    return 0;
}

static int keys(fd_model *model, fd_keys *file)
{
    if (fd_keys_reading(file) && !(model->parameters = fd_take(&model->arena, 1, sizeof(inverse))))
        return -1;
    inverse *self = model->parameters;
    if (fd_metric_keys(file, &model->layout, &self->form.metric) < 0)
        return -1;
    fd_state_keys(file, model, "mean", &self->means, model->columns.values);
    bool has_floor = fd_keys_has(file, "floor", true);
    if (has_floor)
        fd_keys_number(file, "floor", &self->form.floor);
    if (fd_keys_failed(file) || !fd_keys_reading(file))
        return fd_keys_failed(file) ? -1 : 0;
    if (has_floor && self->form.floor < DBL_MIN)
        return fd_keys_reject(file, "floor", 0, "it must be positive");
    if (prepare(model) < 0)
        return -1;
    aim_at_means(model);
    if (has_floor)
        return 0;
    self->form.floor = floor_for(&self->form.metric, self->mapped_means, model->states);
    aim_at_means(model); /* as it will be once the floor has been written and read */
    return 0;
}

static size_t free_parameters(const fd_model *model, unsigned fixed)
{
    (void)model;
    (void)fixed;
    return 0; /* hmmhdd counts only the chain's */
}

/*
 * A row's norm is derived from it, or else its image under the metric. A tile's notes are each
 * row's least d^2, and then whether the values may have gaps.
 */
static fd_sizes sizes(const fd_model *model)
{
    const inverse *self = model->parameters;
    const fd_metric *metric = &self->form.metric;
    size_t work = FD_MAX(fd_distances_work(self->targets), fd_metric_work(metric));
    return (fd_sizes){.derived = metric->is_identity ? 1 : metric->width,
                      .reads_values = true,
                      .notes = 2,
                      .work = FD_MAX(work, fd_padded(model->columns.values) * 2 * GAP_BATCH),
                      .statistics = places_of(model).size};
}

static int derive(const fd_model *model, fd_tile *tile, double *derived)
{
    const inverse *self = model->parameters;
    if (self->form.metric.is_identity) {
        fd_row_norms(self->targets, tile->values, tile->rows, derived);
        return 0;
    }
    fd_metric_map(&self->form.metric, tile->values, tile->rows, derived, tile->work);
    return fd_refuse_infinity(&model->columns, tile);
}

static void measure(const fd_model *model, fd_tile *tile, double *squares)
{
    const inverse *self = model->parameters;
    bool gaps = true;
    if (self->form.metric.is_identity)
        gaps = fd_nearest_by_norms(self->targets, tile->values, tile->derived, tile->rows, squares,
                                   tile->notes, tile->work);
    else
        fd_nearest(self->targets, tile->derived, tile->rows, squares, tile->notes, tile->work);
    tile->notes[tile->rows] = gaps;
}

static int evaluate(const fd_model *model, fd_tile *tile, double *logs, double *distances)
{
    double floor = ((const inverse *)model->parameters)->form.floor;
    size_t stride = fd_padded(model->states);
    measure(model, tile, logs);
    for (size_t row = 0; distances && row < tile->rows; row++)
        for (size_t k = 0; k < model->states; k++)
            distances[row * stride + k] = sqrt(logs[row * stride + k]);
    fd_inverse_kernels()->log_inverses(logs, tile->rows, model->states, floor);
    for (size_t row = 0; row < tile->rows; row++)
        if (tile->notes[row] == INFINITY) /* overflow, and not a row that no state allows */
            logs[row * stride] = NAN;
    return 0;
}

static void evaluate_scaled(const fd_model *model, fd_tile *tile, double *scaled, double *offsets)
{
    double floor = ((const inverse *)model->parameters)->form.floor;
    measure(model, tile, scaled);
    fd_inverse_kernels()->scale_inverses(scaled, tile->rows, model->states, floor, tile->notes,
                                         offsets);
}

/* sums += posterior' rows. */
static void add_weighted(const fd_model *model, const double *posterior, const double *rows,
                         size_t count, size_t row_size, double *sums)
{
    fd_kernels()->multiply(&(fd_product){.rows = model->states,
                                         .inner = count,
                                         .columns = model->columns.values,
                                         .a = posterior,
                                         .a_row = 1,
                                         .a_inner = fd_padded(model->states),
                                         .b = rows,
                                         .b_row = row_size,
                                         .c = sums,
                                         .c_row = fd_padded(model->columns.values),
                                         .add = true});
}

static void add_weights(const fd_model *model, const double *posterior, size_t count,
                        double *weights)
{
    fd_kernels()->multiply(&(fd_product){.rows = 1,
                                         .inner = count,
                                         .columns = model->states,
                                         .a = &(double){1},
                                         .b = posterior,
                                         .b_row = fd_padded(model->states),
                                         .c = weights,
                                         .add = true});
}

static void add_gappy_rows(const fd_model *model, const double *values, size_t rows,
                           const double *posterior, double *statistics, double *work)
{
    const inverse *self = model->parameters;
    size_t width = model->columns.values, stride = fd_padded(width);
    places at = places_of(model);
    for (size_t row = 0; row < rows; row += GAP_BATCH) {
        const double *shares = posterior + row * fd_padded(model->states);
        fd_centring batch = {.rows = FD_MIN((size_t)GAP_BATCH, rows - row),
                             .width = width,
                             .in = values + row * width,
                             .centre = self->zeros,
                             .weights = self->zeros,
                             .out = work,
                             .norms = (double[GAP_BATCH]){0},
                             .gappy = (bool[GAP_BATCH]){0},
                             .present = work + GAP_BATCH * stride};
        if (fd_kernels()->centre(&batch))
            add_weighted(model, shares, batch.present, batch.rows, stride,
                         statistics + at.partial_weights);
        else
            add_weights(model, shares, batch.rows, statistics + at.weights);
        add_weighted(model, shares, work, batch.rows, stride, statistics + at.sums);
    }
}

static void accumulate(const fd_model *model, fd_tile *tile, const double *posterior,
                       double *statistics)
{
    const inverse *self = model->parameters;
    places at = places_of(model);
    for (size_t row = 0; row < tile->rows; row++)
        if (tile->notes[row] <= self->form.floor)
            add_weights(model, posterior + row * fd_padded(model->states), 1,
                        statistics + at.floor_hits);
    if (tile->notes[tile->rows] != 0) {
        add_gappy_rows(model, tile->values, tile->rows, posterior, statistics, tile->work);
        return;
    }
    add_weighted(model, posterior, tile->values, tile->rows, model->columns.values,
                 statistics + at.sums);
    add_weights(model, posterior, tile->rows, statistics + at.weights);
}

/* A point that no row of a state has observed keeps its value. */
static int update(fd_model *model, const double *statistics, const double *occupancy,
                  unsigned fixed)
{
    const inverse *self = model->parameters;
    size_t width = model->columns.values;
    places at = places_of(model);
    for (size_t k = 0; k < model->states && !(fixed & FD_FIX_MEAN); k++)
        for (size_t j = 0, cell = k * fd_padded(width); j < width && occupancy[k] > 0;
             j++, cell++) {
            double weight = statistics[at.weights + k] + statistics[at.partial_weights + cell];
            if (weight > 0)
                self->means[k * width + j] = statistics[at.sums + cell] / weight;
        }
    aim_at_means(model);
    return 0;
}

/* Many equal curves, such as days of closure, are a regime; a few are a collapse. */
static bool collapsed(const fd_model *model, const double *statistics, const double *occupancy)
{
    double usual = 0;
    for (size_t k = 0; k < model->states; k++)
        usual += occupancy[k] / (double)model->states;
    for (size_t k = 0; k < model->states; k++) {
        bool on_one_curve = statistics[places_of(model).floor_hits + k] > occupancy[k] / 2;
        if (occupancy[k] < 1.5 || (on_one_curve && occupancy[k] < usual / 10))
            return true;
    }
    return false;
}

/*
 * Where noise is large beside the states' differences, 1 / d^2 weighs every state alike. A row's
 * d^2 from its own mean is at most half that from its neighbour, and at most 1 / its likelihood.
 */
static void remark(const fd_model *model)
{
    const inverse *self = model->parameters;
    const fd_metric *metric = &self->form.metric;
    double noise = fmin(self->form.floor / FLOOR_SHARE / 2,
                        exp(-model->fit.loglik / (double)model->fit.observations));
    for (size_t k = 1; k < model->states; k++)
        for (size_t other = 0; other < k; other++)
            if (squared_gap(metric, self->mapped_means + k * metric->width,
                            self->mapped_means + other * metric->width) < MERGED_SHARE * noise) {
                fd_tell(FD_NOTICE,
                        "the means of states %s and %s have merged, to within the noise, so rows "
                        "barely tell them "
                        "apart; try " FD_SETTING("emission") " student, or fewer states",
                        model->names[other], model->names[k]);
                return;
            }
}

static int start(fd_model *model, const void *form, fd_start *attempt)
{
    const preprocessed *found = form;
    const fd_subsample *sample = attempt->sample;
    size_t width = model->columns.values;
    inverse *self = model->parameters = fd_take(&model->arena, 1, sizeof *self);
    if (!self)
        return -1;
    self->form = found->form;
    self->means = fd_doubles(&model->arena, model->states * width);
    fd_arena scratch = {0};
    int32_t *groups = fd_take(&scratch, sample->rows, sizeof *groups);
    int status = -1;
    if (groups && prepare(model) == 0 &&
        fd_start_groups(attempt, found->features, self->form.metric.width,
                        self->form.metric.weights, groups) == 0)
        status =
            fd_group_means(sample->values, sample->rows, width, groups, model->states, self->means);
    fd_arena_free(&scratch);
    if (status == 0)
        aim_at_means(model);
    return status;
}

/* At a few points at once, adds the real part of sum (terms[2h] + i terms[2h + 1]) phase^h. */
static void add_series(const double *terms, const double *phases, const size_t *columns,
                       size_t count, double *row)
{
    double cosine[SIDE_BY_SIDE], sine[SIDE_BY_SIDE];
    double real[SIDE_BY_SIDE] = {0}, imaginary[SIDE_BY_SIDE] = {0};
    for (size_t i = 0; i < SIDE_BY_SIDE; i++) {
        cosine[i] = phases[2 * columns[i < count ? i : 0]];
        sine[i] = phases[2 * columns[i < count ? i : 0] + 1];
    }
    for (size_t h = HARMONICS; h-- > 0;)
        for (size_t i = 0; i < SIDE_BY_SIDE; i++) {
            double turned = real[i] * cosine[i] - imaginary[i] * sine[i];
            imaginary[i] = real[i] * sine[i] + imaginary[i] * cosine[i] + terms[2 * h + 1];
            real[i] = turned + terms[2 * h];
        }
    for (size_t i = 0; i < SIDE_BY_SIDE && i < count; i++)
        row[columns[i]] += real[i];
}

/* Noise along a curve is a short Fourier series with random terms: smooth, with even variance. */
static void sample(const fd_model *model, size_t state, double noise, fd_random *random,
                   double *row, double *work)
{
    static const double falling[HARMONICS] = {1,       1.0 / 2, 1.0 / 3, 1.0 / 4,
                                              1.0 / 5, 1.0 / 6, 1.0 / 7, 1.0 / 8};
    const inverse *self = model->parameters;
    memcpy(row, self->means + state * model->columns.values, model->columns.values * sizeof *row);
    double variance = 0, *terms = work;
    for (size_t h = 0; h < HARMONICS; h++)
        variance += falling[h] * falling[h];
    double size = noise / sqrt(variance);
    for (size_t c = 0; c < model->layout.components && noise > 0; c++) {
        const fd_component *part = &model->layout.component[c];
        for (size_t i = 0; !part->is_curve && i < part->points; i++)
            row[part->columns[i]] += noise * fd_random_normal(random);
        for (size_t h = 0; part->is_curve && h < 2 * (size_t)HARMONICS; h++)
            terms[h] = size * falling[h / 2] * fd_random_normal(random);
        for (size_t i = 0; part->is_curve && i < part->points; i += SIDE_BY_SIDE)
            add_series(terms, self->phases, part->columns + i, part->points - i, row);
    }
}

static int predict(const fd_model *model, size_t state, const double *row, fd_marginal *columns,
                   double *work)
{
    const double *mean =
        ((const inverse *)model->parameters)->means + state * model->columns.values;
    for (size_t j = 0; j < model->columns.values; j++) {
        double value = row && !isnan(row[j]) ? row[j] : mean[j];
        columns[j] = (fd_marginal){.mean = value, .location = value, .df = INFINITY};
    }
    (void)work;
    return 0;
}

static void summarize(const fd_model *model, size_t state, fd_buffer *out)
{
    if (state == SIZE_MAX)
        fd_appendf(out, "metric %s\n", ((const inverse *)model->parameters)->form.metric.name);
}

static int conform(fd_model *model, const fd_fit_options *options)
{
    const char *own = ((const inverse *)model->parameters)->form.metric.name;
    if (options->metric && strcmp(options->metric, own) != 0)
        return fd_misuse("the model's metric is %s, not %s; drop " FD_SETTING(
                             "metric") " or " FD_SETTING("model"),
                         own, options->metric);
    return 0;
}

static const fd_starter starter = {.restarts = 8, .preprocess = preprocess, .start = start};

const fd_emission fd_inverse = {.name = "inverse",
                                .options = "metric skip-last",
                                .no_prior = true,
                                .extrapolates = true,
                                .has_distance = true,
                                .starter = &starter,
                                .conform = conform,
                                .keys = keys,
                                .free_parameters = free_parameters,
                                .sizes = sizes,
                                .derive = derive,
                                .evaluate = evaluate,
                                .evaluate_scaled = evaluate_scaled,
                                .accumulate = accumulate,
                                .update = update,
                                .collapsed = collapsed,
                                .remark = remark,
                                .sample = sample,
                                .predict = predict,
                                .summarize = summarize};
