/*
 * The M-step for each state's mean and slopes. A slope has a normal prior about 0, which leaves the
 * state with the pooled regression. Its variance is the state's own over a penalty, one for each
 * regressor, that is chosen afresh from the statistics of all the states.
 */
#include "fd/num/linalg.h"
#include "hmm/emission/regression/regression.h"
#include "hmm/emission/regression/ridge.h"

#include <math.h>
#include <string.h>

#define LEAST_WEIGHT 1e-10  /* a state with less keeps its parameters */
#define LEAST_VARIANCE 0.01 /* a share of the greatest that any state has */
#define ROWS_A_REGRESSOR 4.0
#define FIRST_PENALTY 0.1 /* a share of a state's rows */
/* The penalty without a prior, for regressors that a state holds constant. */
#define ROUNDING 1e-12
/*
 * The likeliest penalty takes a row's points for independent, so among many directions some seem to
 * matter by chance. Past the leading ones it is multiplied by this.
 */
#define CAUTION 3.0

enum { PENALTY_STEPS = 6 };

typedef struct {
    fd_model *model;
    fd_gauss_model *gauss;
    size_t count, dims, stride, size; /* size is of a row of a state's products */
    double *statistics;               /* a copy, to be moved to the new locations */
    double *grams, *crosses, *solved; /* each state's, about its means */
    double parameters;
    double *penalties, *floored, *shares, *share_sums, *square_sums, *changes, *curve, *work;
} step;

static const double *products_of(const step *s, size_t state)
{
    return s->statistics + fd_gauss_products_at(s->model, state);
}

static bool is_empty(const step *s, size_t state)
{
    return !(products_of(s, state)[s->stride] > LEAST_WEIGHT);
}

static fd_ridge ridge_of(const step *s, size_t state)
{
    size_t at = state * s->count;
    return (fd_ridge){s->count,
                      s->dims,
                      s->grams + at * fd_padded(s->count),
                      s->crosses + at * s->stride,
                      s->solved + at * s->stride,
                      s->shares};
}

static void centre_products(const step *s, size_t state)
{
    const double *totals = products_of(s, state);
    size_t count = s->count, padded = fd_padded(count);
    double *gram = s->grams + state * count * padded,
           *cross = s->crosses + state * count * s->stride;
    for (size_t i = 0; i < count; i++) {
        const double *row = totals + (1 + i) * s->size;
        double mean = row[s->stride] / totals[s->stride];
        for (size_t j = 0; j < count; j++)
            gram[i * padded + j] = row[s->stride + 1 + j] - mean * totals[s->stride + 1 + j];
        for (size_t j = 0; j < s->dims; j++)
            cross[i * s->stride + j] = row[j] - mean * totals[j];
    }
    fd_kernels()->multiply(&(fd_product){count, count, s->dims, gram, padded, 1,
                                         s->gauss->slopes + state * count * s->stride, s->stride,
                                         cross, s->stride, true});
}

/*
 * Integrating a slope out costs -log(1 - share) + share in -2 log-likelihood, where BIC charges a
 * whole parameter log(rows). So it counts as their ratio.
 */
static double parameters_of(double share, double rows)
{
    return share < 1 ? fmin((share - log1p(-share)) / log(fmax(rows, 3)), 1) : 1;
}

/* A state that holds a column constant must not rule the penalties with that one column. */
static double precision_of(const step *s, size_t state, size_t column)
{
    const fd_gauss_form *form = &s->gauss->form;
    size_t entries = fd_gauss_entries(form);
    const double *variances =
        s->gauss->covariances + column * (fd_gauss_is_diagonal(form) ? 1 : s->dims + 1);
    double greatest = 0;
    for (size_t k = 0; k < s->model->states; k++)
        greatest = FD_MAX(greatest, variances[k * entries]);
    return 1 / FD_MAX(variances[state * entries], LEAST_VARIANCE * greatest);
}

/* A state with few rows to a regressor could fit them exactly, so its penalties have a floor. */
static const double *penalties_of(const step *s, size_t state)
{
    double rows = s->statistics[state * fd_gauss_statistics(&s->gauss->form) + FD_WEIGHT];
    double lacking = (double)(1 + s->count) / fmax(rows, 1) - 1 / ROWS_A_REGRESSOR;
    double floor = s->model->uses_prior ? lacking * products_of(s, state)[s->stride] : 0;
    for (size_t i = 0; i < s->count; i++)
        s->floored[i] = fmax(s->penalties[i], floor);
    return s->floored;
}

/* Solves every state under the present penalties, and sums what the next ones are made of. */
static bool solve_states(step *s, double rows)
{
    s->parameters = 0;
    memset(s->share_sums, 0, s->count * sizeof *s->share_sums);
    memset(s->square_sums, 0, s->count * sizeof *s->square_sums);
    for (size_t k = 0; k < s->model->states; k++) {
        fd_ridge ridge = ridge_of(s, k);
        if (is_empty(s, k))
            continue;
        if (!fd_solve_ridge(&ridge, penalties_of(s, k), s->work))
            return false;
        for (size_t j = 0; j < s->dims; j++)
            s->curve[j] = precision_of(s, k, j);
        for (size_t i = 0; i < s->count; i++) {
            const double *slopes = ridge.coefficients + i * s->stride;
            double square = 0;
            for (size_t j = 0; j < s->dims; j++)
                square += slopes[j] * s->curve[j] * slopes[j];
            s->share_sums[i] += fmax(s->shares[i], 0);
            s->parameters +=
                (double)s->dims *
                (s->model->uses_prior ? parameters_of(fmax(s->shares[i], 0), rows) : s->shares[i]);
            s->square_sums[i] += square / (double)s->dims;
        }
    }
    return true;
}

static bool solve(step *s)
{
    size_t states = s->model->states, count = s->count;
    double weight = 0, scale = 0;
    for (size_t k = 0; k < states; k++) {
        const double *products = products_of(s, k);
        if (!is_empty(s, k))
            centre_products(s, k);
        weight += products[s->stride];
        for (size_t i = 0; i <= count; i++)
            scale = fmax(scale, products[i * s->size + s->stride + i]);
    }
    for (size_t i = 0; i < count; i++)
        s->penalties[i] =
            s->model->uses_prior ? FIRST_PENALTY * weight / (double)states : ROUNDING * scale;
    for (size_t round = 0; solve_states(s, weight); round++) {
        if (!s->model->uses_prior || round == PENALTY_STEPS)
            return true;
        for (size_t i = 0; i < count; i++)
            s->penalties[i] =
                fd_next_penalty((i < FD_FITTED_DIRECTIONS ? 1 : CAUTION) * s->share_sums[i],
                                s->square_sums[i], scale);
    }
    return false;
}

/*
 * Takes one state's statistics about other parameters. With x the 1 and the regressors, each
 * deviation e becomes e - x d, where d is `factor` times the changes in the location and the
 * slopes. So its scatter loses d'h + h'd, where h = sum u x e - (sum u x x') d / 2.
 */
static void move_statistics(const fd_model *model, size_t state, const double *location,
                            const double *slopes, double factor, double *statistics)
{
    const fd_gauss_model *gauss = model->parameters;
    size_t dims = gauss->form.dims, stride = fd_padded(dims), count = 1 + gauss->regressors;
    size_t size = fd_gauss_products_stride(gauss);
    bool diagonal = fd_gauss_is_diagonal(&gauss->form);
    double *products = statistics + fd_gauss_products_at(model, state);
    double *sums = statistics + state * fd_gauss_statistics(&gauss->form) + FD_TOTALS;
    for (size_t half = 0; half < 2; half++) {
        for (size_t i = 0; i < count; i++) {
            double *h = products + i * size;
            for (size_t k = 0; k < count; k++) {
                const double *change = k ? slopes + (k - 1) * stride : location;
                double amount = factor * h[stride + k] / 2;
                for (size_t j = 0; j < dims; j++)
                    h[j] -= amount * change[j];
            }
            const double *change = i ? slopes + (i - 1) * stride : location;
            for (size_t a = 0; half == 0 && a < dims; a++) {
                double *row = sums + stride + (diagonal ? 0 : a * stride);
                double along = factor * change[a], across = factor * h[a];
                for (size_t b = diagonal ? a : 0; b <= a; b++)
                    row[b] -= along * h[b] + across * change[b];
            }
        }
    }
    memcpy(sums, products, dims * sizeof *sums);
}

void fd_regression_move_origin(const fd_model *model, double *statistics, double sign)
{
    const fd_gauss_model *gauss = model->parameters;
    size_t stride = fd_padded(gauss->form.dims);
    for (size_t k = 0; k < model->states; k++)
        move_statistics(model, k, gauss->locations + k * stride,
                        gauss->slopes + k * gauss->regressors * stride, -sign, statistics);
}

/*
 * With the slopes integrated out, their penalty counts among the squared residuals. Without that a
 * small state could fit its rows exactly, and the smaller variance would then free its slopes more.
 */
static void add_penalty(const step *s, size_t state)
{
    bool diagonal = fd_gauss_is_diagonal(&s->gauss->form);
    const double *penalties = penalties_of(s, state);
    double *scatter =
        s->statistics + state * fd_gauss_statistics(&s->gauss->form) + FD_TOTALS + s->stride;
    for (size_t i = 0; i < s->count; i++) {
        const double *slopes = s->gauss->slopes + (state * s->count + i) * s->stride;
        for (size_t a = 0; a < s->dims; a++) {
            double *row = scatter + (diagonal ? 0 : a * s->stride),
                   along = penalties[i] * slopes[a];
            for (size_t b = diagonal ? a : 0; b <= a; b++)
                row[b] += along * slopes[b];
        }
    }
}

static void move_state(const step *s, size_t state)
{
    const double *totals = products_of(s, state);
    size_t size = s->count * s->stride, width = s->model->columns.values;
    double *slopes = s->gauss->slopes + state * size, *shift = s->changes;
    memcpy(shift, totals, s->stride * sizeof *shift);
    for (size_t i = 0; i < s->count; i++) {
        for (size_t j = 0, at = i * s->stride; j < s->dims; j++, at++) {
            s->changes[s->stride + at] = s->solved[state * size + at] - slopes[at];
            slopes[at] = s->solved[state * size + at];
            shift[j] -= totals[s->stride + 1 + i] * s->changes[s->stride + at];
        }
    }
    for (size_t j = 0; j < s->dims; j++)
        shift[j] /= totals[s->stride];
    move_statistics(s->model, state, shift, s->changes + s->stride, 1, s->statistics);
    if (s->model->uses_prior)
        add_penalty(s, state);
    const fd_frame *frame = &s->gauss->form.frame;
    if (frame->count)
        fd_frame_shift(frame, shift, s->curve);
    for (size_t j = 0; j < width; j++)
        s->gauss->means[state * width + j] += frame->count ? s->curve[j] : shift[j];
}

static int take_room(fd_arena *arena, step *s)
{
    size_t count = s->count, all = s->model->states * count;
    s->statistics = fd_doubles(arena, fd_gauss_products_at(s->model, s->model->states));
    s->grams = fd_doubles(arena, all * fd_padded(count));
    s->crosses = fd_doubles(arena, all * s->stride);
    s->solved = fd_doubles(arena, all * s->stride);
    s->penalties = fd_doubles(arena, count);
    s->floored = fd_doubles(arena, count);
    s->shares = fd_doubles(arena, count);
    s->share_sums = fd_doubles(arena, count);
    s->square_sums = fd_doubles(arena, count);
    s->changes = fd_doubles(arena, (1 + count) * s->stride);
    s->curve = fd_doubles(arena, s->model->columns.values);
    s->work = fd_doubles(arena, fd_ridge_work(count, s->dims));
    return arena->failed ? -1 : 0;
}

static int take_step(step *s, const double *statistics, const double *occupancy, unsigned fixed)
{
    fd_regression *self = s->gauss->regression;
    memcpy(s->statistics, statistics,
           fd_gauss_products_at(s->model, s->model->states) * sizeof *statistics);
    if (!solve(s))
        return fd_ridge_failure();
    self->slope_parameters = fmax(s->parameters, 0);
    memset(s->changes, 0, (1 + s->count) * s->stride * sizeof *s->changes);
    for (size_t k = 0; k < s->model->states; k++)
        if (!is_empty(s, k))
            move_state(s, k);
    return fd_gauss_update(s->model, s->statistics, occupancy, fixed | FD_FIX_MEAN);
}

int fd_regression_update(fd_model *model, const double *statistics, const double *occupancy,
                         unsigned fixed)
{
    if (fixed & FD_FIX_MEAN)
        return fd_gauss_update(model, statistics, occupancy, fixed);
    fd_gauss_model *gauss = model->parameters;
    step s = {.model = model,
              .gauss = gauss,
              .count = gauss->regressors,
              .dims = gauss->form.dims,
              .stride = fd_padded(gauss->form.dims),
              .size = fd_gauss_products_stride(gauss)};
    fd_arena arena = {0};
    int status = take_room(&arena, &s) < 0 ? -1 : take_step(&s, statistics, occupancy, fixed);
    fd_arena_free(&arena);
    return status;
}

void fd_slope_curves(const fd_model *model, size_t state, double *curves)
{
    const fd_gauss_model *gauss = model->parameters;
    size_t stride = fd_padded(gauss->form.dims), padded = fd_padded(model->columns.values);
    for (size_t i = 0; i < gauss->regressors; i++, curves += padded) {
        const double *slopes = gauss->slopes + (state * gauss->regressors + i) * stride;
        memset(curves, 0, padded * sizeof *curves);
        if (gauss->form.frame.count)
            fd_frame_shift(&gauss->form.frame, slopes, curves);
        else
            memcpy(curves, slopes, stride * sizeof *curves);
    }
}

void fd_state_coefficients(const fd_model *model, size_t state, double *coefficients,
                           double *curves)
{
    const fd_regression *self = fd_regression_of(model);
    size_t width = model->columns.values, padded = fd_padded(width), count = self->features.count;
    fd_slope_curves(model, state, curves);
    fd_kernels()->copy_rows(coefficients, padded, self->joined, fd_joined_stride(self), count,
                            padded);
    fd_kernels()->multiply(&(fd_product){count, self->regressors, width, self->directions, 1, count,
                                         curves, padded, coefficients, padded, true});
}
