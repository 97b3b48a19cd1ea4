/*
 * The law of the distances of new rows. A model lies nearer to the rows that it was fitted to than
 * to others, and real columns are not independent under it, so chi-squared will not do. Everything
 * is therefore learnt again without a fold of the rows, whose distances are then as a new row's.
 */
#include "fd/num/threads.h"
#include "hmm/emission/gauss/gauss.h"

#include <math.h>
#include <string.h>

#define HIDDEN 0.3 /* the share of points that is hidden, to see what gaps do to the distance */

enum {
    FOLDS = 5,
    LEAST_ROWS = 8,
    ENOUGH_ROWS = 500, /* held out; they place the 1% quantile within a tenth of a deviation */
    RUN = 20,          /* neighbours are alike, so folds are made of runs of up to so many rows */
    REFERENCE_ROWS = 128
};

typedef struct {
    fd_model *model;
    const fd_subsample *sample;
    const int32_t *groups;
    size_t run;
    /* For each row: its number of values, the t's weight, and log(distance^2 / that number)... */
    double *observed, *weights;
    double *fitted, *held_out; /* under the model; under a fold's */
    double *thinned, *cut;     /* what scattered gaps add to that; what one long gap adds */
} calibration;

static bool is_held_out(const calibration *c, size_t row, size_t fold)
{
    return row / c->run % FOLDS == fold;
}

typedef enum { NO_GAPS, SCATTERED_GAPS, LONG_GAP } gaps;

static void hide(double *row, size_t width, gaps kind, fd_random *random)
{
    for (size_t j = 0; kind == SCATTERED_GAPS && j < width; j++)
        row[j] = fd_random_uniform(random) < HIDDEN ? NAN : row[j];
    if (kind != LONG_GAP)
        return;
    double first = fd_random_uniform(random) * (1 - HIDDEN) * (double)width;
    for (size_t j = 0; j < (size_t)(HIDDEN * (double)width + 0.5); j++)
        row[FD_MIN((size_t)first + j, width - 1)] = NAN;
}

/* Sets logs[row] to log(distance^2 / observed) from its own state, for each of the listed rows. */
static int measure(const calibration *c, const fd_model *model, const size_t *rows, size_t count,
                   gaps kind, double *logs)
{
    fd_arena scratch = {0};
    fd_random random = fd_random_new(1, rows[0]);
    fd_sizes sizes = fd_gauss_sizes(model);
    size_t width = model->columns.values, stride = fd_padded(model->states);
    double *values = fd_doubles(&scratch, FD_TILE * width);
    double *derived = fd_doubles(&scratch, FD_TILE * sizes.derived);
    double *densities = fd_doubles(&scratch, FD_TILE * stride);
    double *distances = fd_doubles(&scratch, FD_TILE * stride);
    fd_tile tile = {.values = values,
                    .derived = derived,
                    .notes = fd_doubles(&scratch, FD_TILE * sizes.notes),
                    .work = fd_doubles(&scratch, sizes.work)};
    int status = scratch.failed ? -1 : 0;
    for (; status == 0 && count; count -= tile.rows, rows += tile.rows) {
        tile.rows = FD_MIN(count, (size_t)FD_TILE);
        for (size_t i = 0; i < tile.rows; i++)
            memcpy(values + i * width, c->sample->values + rows[i] * width, width * sizeof *values);
        for (size_t i = 0; i < tile.rows; i++)
            hide(values + i * width, width, kind, &random);
        if (fd_gauss_derive(model, &tile, derived) < 0 ||
            fd_gauss_evaluate(model, &tile, densities, distances) < 0)
            status = -1;
        for (size_t i = 0; i < tile.rows; i++) {
            size_t observed = width - fd_count_missing(values + i * width, width);
            logs[rows[i]] =
                2 * log(distances[i * stride + (size_t)c->groups[rows[i]]]) - log((double)observed);
        }
    }
    fd_arena_free(&scratch);
    return status;
}

/* A model of the same form, from the listed rows in their states. It needs the arena. */
static fd_model *fit_again(const calibration *c, fd_arena *arena, const size_t *rows, size_t count)
{
    const fd_model *model = c->model;
    size_t width = model->columns.values, classes = 0;
    double *values = fd_doubles(arena, count * width), *weights = fd_doubles(arena, count);
    int32_t *groups = fd_take(arena, count, sizeof *groups),
            *held = fd_take(arena, count, sizeof *held);
    if (arena->failed)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        memcpy(values + i * width, c->sample->values + rows[i] * width, width * sizeof *values);
        weights[i] = c->weights[rows[i]];
        groups[i] = c->groups[rows[i]];
        held[i] = c->sample->held ? c->sample->held[rows[i]] : -1;
        classes = FD_MAX(classes, (size_t)(held[i] + 1));
    }
    const fd_gauss_findings *found = fd_gauss_preprocess_like(arena, model, values, count);
    if (found && ((const fd_gauss_model *)model->parameters)->form.frame.rotation)
        found = fd_gauss_discriminate(arena, found, held, classes);
    fd_model *again = found ? fd_model_new(model->states, &model->columns) : NULL;
    if (again && fd_gauss_from_groups(again, found, groups, weights) == 0)
        return again;
    fd_model_free(again);
    return NULL;
}

/* The mean of a - b over the listed rows, where it is finite. */
static double mean_difference(const double *a, const double *b, const size_t *rows, size_t count)
{
    double mean = 0, seen = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(a[rows[i]] - b[rows[i]]))
            mean += (a[rows[i]] - b[rows[i]] - mean) / ++seen;
    return mean;
}

static int measure_fold(const calibration *c, const fd_model *again, size_t *kept,
                        size_t kept_count, const size_t *out, size_t out_count, double *logs)
{
    size_t references = FD_MIN(kept_count, (size_t)REFERENCE_ROWS);
    size_t thinned = FD_MIN(out_count, (size_t)REFERENCE_ROWS / 2);
    for (size_t i = 0; i < references; i++)
        kept[i] = kept[i * kept_count / references];
    if (measure(c, again, kept, references, NO_GAPS, logs) < 0 ||
        measure(c, again, out, out_count, NO_GAPS, c->held_out) < 0 ||
        measure(c, again, out, thinned, SCATTERED_GAPS, c->thinned) < 0 ||
        measure(c, again, out, thinned, LONG_GAP, c->cut) < 0)
        return -1;
    for (size_t i = 0; i < thinned; i++) {
        c->thinned[out[i]] -= c->held_out[out[i]];
        c->cut[out[i]] -= c->held_out[out[i]];
    }
    /* One update does not find the scale as the fit did, so that is matched on rows that both saw.
     */
    double offset = mean_difference(c->fitted, logs, kept, references);
    /* The gap between new rows and fitted ones falls as 1 / rows, and the fit had more of them. */
    double gap = mean_difference(c->held_out, c->fitted, out, out_count) + offset;
    for (size_t i = 0; i < out_count; i++)
        c->held_out[out[i]] += offset - gap * (double)out_count / (double)(out_count + kept_count);
    return 0;
}

static int run_fold(void *context, size_t fold, size_t thread)
{
    (void)thread;
    const calibration *c = context;
    fd_arena arena = {0};
    size_t rows = c->sample->rows, kept_count = 0, out_count = 0;
    size_t *kept = fd_take(&arena, rows, sizeof *kept), *out = fd_take(&arena, rows, sizeof *out);
    double *logs = fd_doubles(&arena, rows);
    for (size_t row = 0; !arena.failed && row < rows; row++)
        if (c->observed[row] > 0)
            *(is_held_out(c, row, fold) ? out + out_count++ : kept + kept_count++) = row;
    int status = arena.failed ? -1 : 0;
    if (status == 0 && out_count > 0 && kept_count > out_count) {
        fd_model *again = fit_again(c, &arena, kept, kept_count);
        status = again ? measure_fold(c, again, kept, kept_count, out, out_count, logs) : -1;
        fd_model_free(again);
    }
    fd_arena_free(&arena);
    return status;
}

static int calibrate(calibration *c, fd_arena *arena)
{
    fd_gauss_model *self = c->model->parameters;
    size_t rows = c->sample->rows, width = c->model->columns.values, present = 0;
    size_t *all = fd_take(arena, rows, sizeof *all);
    double **each[] = {&c->observed, &c->weights, &c->fitted, &c->held_out, &c->thinned, &c->cut};
    for (size_t i = 0; i < FD_COUNT(each); i++)
        *each[i] = fd_doubles(arena, rows);
    if (arena->failed)
        return -1;
    for (size_t row = 0; row < rows; row++) {
        c->observed[row] =
            (double)(width - fd_count_missing(c->sample->values + row * width, width));
        c->held_out[row] = c->thinned[row] = c->cut[row] = NAN;
        all[present] = row;
        present += c->observed[row] > 0;
    }
    if (present < LEAST_ROWS)
        return 0;
    if (measure(c, c->model, all, present, NO_GAPS, c->fitted) < 0)
        return -1;
    for (size_t row = 0; row < rows; row++) {
        double count = c->observed[row], square = count * exp(c->fitted[row]);
        c->weights[row] = isfinite(self->df) ? (self->df + count) / (self->df + square) : 1;
    }
    c->run = FD_MIN((size_t)RUN, FD_MAX(rows / ((size_t)FOLDS * FOLDS), (size_t)1));
    size_t folds = FD_MIN((size_t)FOLDS, ((size_t)FOLDS * ENOUGH_ROWS - 1) / present + 1);
    if (fd_parallel(folds, run_fold, c) < 0)
        return -1;
    memset(c->fitted, 0, rows * sizeof *c->fitted);
    double power =
        width > 1 ? mean_difference(c->thinned, c->fitted, all, present) / log(1 - HIDDEN) : 0;
    double long_gap_power =
        width > 1 ? mean_difference(c->cut, c->thinned, all, present) / log(1 - HIDDEN) : 0;
    return fd_gauss_fit_tail(c->model, c->sample, c->held_out, c->observed, power, long_gap_power);
}

int fd_gauss_calibrate(fd_model *model, const fd_subsample *sample, const int32_t *groups)
{
    if (((const fd_gauss_model *)model->parameters)->tail)
        return 0;
    fd_arena arena = {0};
    int status =
        calibrate(&(calibration){.model = model, .sample = sample, .groups = groups}, &arena);
    fd_arena_free(&arena);
    return status;
}
