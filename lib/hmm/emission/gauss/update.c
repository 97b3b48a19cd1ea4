/*
 * The M-step. Every part of it maximises the expected log-likelihood plus the log prior over some
 * parameters, within the floors, so the penalised likelihood never falls.
 *
 * For the t, the mean of u is set free as well and then folded into the covariances (Liu, Rubin and
 * Wu's parameter expansion). Otherwise the overall scale would creep, the slower the wider the
 * rows.
 */
#include "hmm/emission/gauss/gauss.h"

#include "fd/num/linalg.h"
#include "fd/num/special.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_WEIGHT 1e-10 /* a state with less keeps its parameters */
#define CONDITION 1e-13    /* Cholesky fails on variances this far below the diagonal */
#define LEAST_GAIN 1e-3    /* in log-likelihood, for each entry of a shared covariance */
#define FLATTENED 100.0    /* a ratio of variances */
#define POINT_MASS 1e-6    /* another */
#define MOST_RATIO 1e11    /* to the floor, that is counted: a wild value must not stop the fit */
#define ROUNDING 1e-15     /* of eigenvalues, as a share of the largest */

enum { ROUNDS = 2 };

typedef struct {
    fd_gauss_model *self;
    size_t states, dims, stride, size; /* size is of one state's scatter, in padded rows */
    double totals[FD_TOTALS], weight;  /* the last counts the prior's rows too */
    double *weights, *scatters;        /* each state's, the scatter already divided by the weight */
    double *parts;                     /* each state's low-rank part */
    double *shared, *root, *whitener, *matrix, *product, *values, *floors;
    double factor; /* 1 / the mean of u, or 1 */
    bool floored;
    double rounding; /* what the log-likelihood can lose to it, at the floors */
    double *earlier; /* the covariances before this step */
} step;

static int fail_range(void)
{
    return fd_fail("the values are too large or too far apart to take their covariance; check "
                   "their units, or give a code for \"missing\" to " FD_SETTING("na"));
}

/* matrix = whitener symmetric whitener'. */
static void whiten(step *s, const double *symmetric)
{
    size_t dims = s->dims, stride = s->stride;
    fd_kernels()->multiply(&(fd_product){dims, dims, dims, s->whitener, stride, 1, symmetric,
                                         stride, s->matrix, stride, false});
    fd_transpose(s->matrix, dims, dims, stride, s->product, stride);
    fd_kernels()->multiply(&(fd_product){dims, dims, dims, s->whitener, stride, 1, s->product,
                                         stride, s->matrix, stride, false});
}

static void add_outer(const step *s, double amount, const double *vector, double *matrix)
{
    for (size_t i = 0; i < s->dims; i++)
        for (size_t j = 0; j < s->dims; j++)
            matrix[i * s->stride + j] += amount * (vector[i] * vector[j]);
}

/* The likeliest covariance not below the floors: in their units, eigenvalues are raised to 1. */
static int raise_to_floors(step *s, double *covariance, double weight)
{
    size_t dims = s->dims, stride = s->stride;
    memcpy(s->matrix, covariance, s->size * sizeof *s->matrix);
    for (size_t i = 0; i < dims; i++) {
        double floor = fmax(s->self->form.floors[i], CONDITION * covariance[i * stride + i]);
        s->matrix[i * stride + i] -= floor;
        s->floors[i] = sqrt(floor);
    }
    if (fd_cholesky(s->matrix, dims, stride))
        return 0;
    s->floored = true;
    for (size_t i = 0; i < dims; i++)
        for (size_t j = 0; j < dims; j++)
            s->matrix[i * stride + j] = covariance[i * stride + j] / s->floors[i] / s->floors[j];
    if (fd_eigen(s->matrix, dims, stride, s->values) < 0)
        return -1;
    s->rounding = fmax(s->rounding, weight * ROUNDING * fmin(s->values[0], MOST_RATIO));
    for (size_t i = 0; i < dims; i++) {
        for (size_t j = 0; j < dims; j++)
            s->matrix[i * stride + j] *= s->floors[j];
        if (s->values[i] < 1)
            add_outer(s, 1 - s->values[i], s->matrix + i * stride, covariance);
    }
    return 0;
}

static void unpad(const step *s, const double *padded, double *matrix)
{
    for (size_t i = 0; i < s->dims; i++)
        for (size_t j = 0; j <= i; j++)
            matrix[i * s->dims + j] = matrix[j * s->dims + i] = padded[i * s->stride + j];
}

static void fit_diagonal(step *s, size_t state)
{
    const fd_gauss_form *form = &s->self->form;
    const double *scatter = s->scatters + state * s->size;
    double mean = 0, highest = 0;
    for (size_t j = 0; j < s->dims; j++) {
        mean += scatter[j] / (double)s->dims;
        highest = fmax(highest, form->floors[j]);
    }
    for (size_t j = 0; j < s->dims; j++) {
        double variance = s->factor * (form->structure == FD_SPHERICAL ? mean : scatter[j]);
        double floor = form->structure == FD_SPHERICAL ? highest : form->floors[j];
        s->floored |= variance < floor;
        s->self->covariances[state * s->dims + j] = variance < floor ? floor : variance;
    }
}

/*
 * With the shared part S = L L' held, the best low-rank part of a state comes from the leading
 * eigenvectors of its whitened scatter, as in probabilistic PCA.
 */
static int fit_part(step *s, size_t state)
{
    size_t dims = s->dims, stride = s->stride, rank = FD_MIN(s->self->form.rank, dims);
    double *part = s->parts + state * s->size;
    whiten(s, s->scatters + state * s->size);
    memset(part, 0, s->size * sizeof *part);
    if (fd_leading_eigen(s->matrix, dims, stride, rank, s->values) < 0)
        return -1;
    for (size_t r = 0; r < rank && s->factor * s->values[r] > 1; r++) {
        for (size_t i = 0; i < dims; i++)
            s->product[i] = fd_dot(s->root + i * stride, s->matrix + r * stride, i + 1);
        add_outer(s, s->factor * s->values[r] - 1, s->product, part);
    }
    return 0;
}

/* An EM step for S with the parts held: the mean of the scatters less their parts. */
static void pool_scatters(const step *s, double *pooled)
{
    memset(pooled, 0, s->size * sizeof *pooled);
    for (size_t k = 0; k < s->states; k++) {
        double share = s->weights[k] / s->weight;
        for (size_t i = 0, at = k * s->size; i < s->size; i++, at++)
            pooled[i] += share * (s->factor * s->scatters[at] - s->parts[at]);
    }
}

/* In log-likelihood, from the covariance of s->whitener to a nearby one that fits best. */
static double gain_a_row(step *s, const double *proposed)
{
    double squares = 0;
    whiten(s, proposed);
    for (size_t i = 0; i < s->dims; i++) {
        double *row = s->matrix + i * s->stride;
        row[i] -= 1;
        squares += fd_dot(row, row, s->dims);
    }
    return squares / 4;
}

/*
 * Along a direction that every part covers, S would shrink for hundreds of iterations while the
 * covariances hardly change. So a step that promises next to nothing is not taken.
 */
static bool is_worth_taking(step *s, const double *proposed)
{
    double entries = (double)(s->dims * (s->dims + 1)) / 2;
    return s->weight * gain_a_row(s, proposed) > LEAST_GAIN * entries;
}

static int fit_shared(step *s)
{
    size_t bytes = s->size * sizeof(double);
    if (s->self->form.rank == 0) {
        pool_scatters(s, s->shared);
        return raise_to_floors(s, s->shared, s->weight);
    }
    for (size_t i = 0; i < s->dims; i++)
        for (size_t j = 0; j < s->dims; j++)
            s->shared[i * s->stride + j] = s->factor * s->self->shared[i * s->dims + j];
    for (size_t round = 0; round < ROUNDS; round++) {
        if (!fd_cholesky(memcpy(s->root, s->shared, bytes), s->dims, s->stride))
            return fail_range();
        fd_invert_lower(memcpy(s->whitener, s->root, bytes), s->dims, s->stride);
        for (size_t k = 0; k < s->states; k++)
            if (fit_part(s, k) < 0)
                return -1;
        double *proposed = s->root;
        pool_scatters(s, proposed);
        if (raise_to_floors(s, proposed, s->weight) < 0)
            return -1;
        if (!is_worth_taking(s, proposed))
            break;
        memcpy(s->shared, proposed, bytes);
    }
    return raise_to_floors(s, s->shared, s->weight);
}

static int fit_covariances(step *s)
{
    const fd_gauss_form *form = &s->self->form;
    bool shared = form->structure == FD_SHARED;
    if (shared && fit_shared(s) < 0)
        return -1;
    for (size_t k = 0; k < s->states; k++) {
        if (s->weights[k] == 0 && !(shared && form->rank == 0))
            continue;
        if (fd_gauss_is_diagonal(form)) {
            fit_diagonal(s, k);
            continue;
        }
        for (size_t i = 0, at = k * s->size; i < s->size; i++, at++)
            s->product[i] = shared ? s->shared[i] + s->parts[at] : s->factor * s->scatters[at];
        if (raise_to_floors(s, s->product, s->weights[k]) < 0)
            return -1;
        unpad(s, s->product, s->self->covariances + k * s->dims * s->dims);
    }
    if (form->frame.count) {
        double noise = s->factor * s->totals[FD_SUM_OUTSIDE] / s->totals[FD_WEIGHT] /
                       (double)(form->frame.width - s->dims);
        s->floored |= noise < form->floors[s->dims];
        s->self->noise = fmax(noise, form->floors[s->dims]);
    }
    return 0;
}

/*
 * A variance at its floor keeps few digits beside the largest, and the likelihood is steep in it.
 * Covariances that promise less than that rounding could lose are not worth the change.
 */
static bool is_within_rounding(step *s)
{
    const fd_gauss_model *self = s->self;
    double gain = 0;
    for (size_t k = 0; s->rounding > 0 && k < s->states; k++) {
        memcpy(s->whitener, self->whiteners + k * s->size, s->size * sizeof *s->whitener);
        for (size_t i = 0; i < s->dims; i++)
            memcpy(s->root + i * s->stride, self->covariances + (k * s->dims + i) * s->dims,
                   s->dims * sizeof *s->root);
        gain += s->weights[k] * gain_a_row(s, s->root);
    }
    return gain < s->rounding;
}

static int fit_spread(step *s)
{
    fd_gauss_model *self = s->self;
    double mean_u = s->totals[FD_SUM_U] / s->totals[FD_WEIGHT];
    size_t bytes = s->states * fd_gauss_entries(&self->form) * sizeof(double);
    memcpy(s->earlier, self->covariances, bytes);
    s->factor = 1 / mean_u;
    if (fit_covariances(s) < 0)
        return -1;
    /* The floors do not move with the mean of u, so where they bind it must stay 1. */
    if (s->floored && s->factor != 1) {
        s->factor = 1;
        if (fit_covariances(s) < 0)
            return -1;
    }
    if (is_within_rounding(s))
        memcpy(self->covariances, s->earlier, bytes);
    else if (self->form.rank)
        unpad(s, s->shared, self->shared);
    double mean_log_u = s->totals[FD_SUM_LOG_U] / s->totals[FD_WEIGHT];
    if (self->form.learns_df)
        self->df = fd_gauss_fit_df(mean_u * s->factor - 1 - mean_log_u - log(s->factor),
                                   fd_gauss_least_df(&self->form), self->df);
    return 0;
}

/* Moves the state's mean unless it is fixed, and takes its scatter about the result. */
static void fit_mean(step *s, fd_model *model, size_t state, const double *totals, bool moves)
{
    const fd_gauss_form *form = &s->self->form;
    const double *sums = totals + FD_TOTALS, *products = sums + s->stride;
    double *scatter = s->scatters + state * s->size, *shift = s->values;
    double weight = s->weights[state] = totals[FD_WEIGHT];
    for (size_t i = 0; i < s->dims; i++) {
        shift[i] = moves ? sums[i] / totals[FD_SUM_U] : 0;
        if (fd_gauss_is_diagonal(form))
            scatter[i] = (products[i] - shift[i] * sums[i]) / weight;
        for (size_t j = 0; !fd_gauss_is_diagonal(form) && j <= i; j++)
            scatter[i * s->stride + j] = scatter[j * s->stride + i] =
                (products[i * s->stride + j] - shift[i] * sums[j]) / weight;
        shift[i] += s->self->locations[state * s->stride + i];
    }
    double *mean = s->self->means + state * model->columns.values;
    if (moves && form->frame.count)
        fd_frame_curve(&form->frame, shift, mean);
    else if (moves)
        memcpy(mean, shift, s->dims * sizeof *mean);
    for (size_t i = 0; i < FD_TOTALS; i++)
        s->totals[i] += totals[i];
}

/* Adds the prior's rows to the scatter of each state whose covariance is to change. */
static void add_prior(step *s)
{
    const fd_gauss_form *form = &s->self->form;
    size_t entries = fd_gauss_entries(form);
    bool tied = form->structure == FD_SHARED && form->rank == 0;
    for (size_t k = 0; k < s->states; k++) {
        if (s->weights[k] == 0 && !tied)
            continue;
        double share = form->prior_rows / (s->weights[k] + form->prior_rows);
        double scale = fd_gauss_prior_scale(s->self, k), *scatter = s->scatters + k * s->size;
        for (size_t i = 0; i < entries; i++) {
            double *entry = scatter + i / s->dims * s->stride + i % s->dims;
            *entry += share * (scale * form->prior_shape[i] - *entry);
        }
        s->weights[k] += form->prior_rows;
        s->weight += form->prior_rows;
    }
}

static int take_step(step *s, fd_model *model, const double *statistics, unsigned fixed)
{
    size_t each = fd_gauss_statistics(&s->self->form), state;
    for (size_t i = 0; i < s->states * each; i++)
        if (!isfinite(statistics[i]))
            return fail_range();
    for (size_t k = 0; k < s->states; k++, statistics += each)
        if (statistics[FD_WEIGHT] > LEAST_WEIGHT && statistics[FD_SUM_U] > 0)
            fit_mean(s, model, k, statistics, !(fixed & FD_FIX_MEAN));
    s->weight = s->totals[FD_WEIGHT];
    if (model->uses_prior && s->self->form.prior_shape)
        add_prior(s);
    if (!(fixed & FD_FIX_COV) && s->totals[FD_WEIGHT] > 0 && fit_spread(s) < 0)
        return -1;
    return fd_gauss_refresh(model, &state) < 0 ? fail_range() : 0;
}

int fd_gauss_update(fd_model *model, const double *statistics, const double *occupancy,
                    unsigned fixed)
{
    (void)occupancy; /* it counts wholly missing rows too */
    fd_gauss_model *self = model->parameters;
    size_t dims = self->form.dims, stride = fd_padded(dims), states = model->states;
    size_t size = fd_gauss_is_diagonal(&self->form) ? stride : dims * stride;
    step s = {.self = self, .states = states, .dims = dims, .stride = stride, .size = size};
    fd_arena arena = {0};
    double *work = fd_doubles(&arena, (3 * states + 7) * size + fd_padded(states));
    if (!work)
        return -1;
    s.weights = fd_carve(&work, states);
    s.scatters = fd_carve(&work, states * size);
    s.earlier = fd_carve(&work, states * size);
    s.parts = fd_carve(&work, states * size);
    double **each[] = {&s.shared,  &s.root,   &s.whitener, &s.matrix,
                       &s.product, &s.values, &s.floors};
    for (size_t i = 0; i < FD_COUNT(each); i++)
        *each[i] = fd_carve(&work, size);
    int status = take_step(&s, model, statistics, fixed);
    fd_arena_free(&arena);
    return status;
}

void fd_gauss_move_origin(const fd_model *model, double *statistics, double sign)
{
    const fd_gauss_model *self = model->parameters;
    size_t dims = self->form.dims, stride = fd_padded(dims);
    bool diagonal = fd_gauss_is_diagonal(&self->form);
    for (size_t k = 0; k < model->states; k++) {
        double *totals = statistics + k * fd_gauss_statistics(&self->form),
               *sums = totals + FD_TOTALS;
        const double *location = self->locations + k * stride;
        for (size_t i = dims; i-- > 0;) {
            double *products = sums + stride + (diagonal ? 0 : i * stride);
            double moved = sums[i] + sign * totals[FD_SUM_U] * location[i];
            for (size_t j = diagonal ? i : 0; j <= i; j++)
                products[j] += sign * (moved * location[j] + location[i] * sums[j]);
            sums[i] = moved;
        }
    }
}

/* The variance of state `wide` over that of `narrow`, averaged over directions. */
static double variance_ratio(const fd_gauss_model *self, size_t wide, size_t narrow)
{
    size_t dims = self->form.dims;
    double trace = 0;
    for (size_t i = 0; i < dims; i++)
        trace += fd_dot(self->covariances + (wide * dims + i) * dims,
                        self->precisions + (narrow * dims + i) * fd_padded(dims), dims);
    return trace / (double)dims;
}

/*
 * Is `narrow` one repeated row, within two standard deviations of the middle of `wide`? A row of
 * zeros is no mere tie: it is a machine that is off, or a dry day.
 */
static bool is_tie_within(const fd_gauss_model *self, size_t wide, size_t narrow)
{
    size_t dims = self->form.dims, stride = fd_padded(dims),
           entries = fd_gauss_entries(&self->form);
    bool zeros = true;
    for (size_t j = 0, at = 0; j<dims; j++, at += entries> dims ? dims + 1 : 1) {
        double value = self->locations[narrow * stride + j];
        double gap = value - self->locations[wide * stride + j];
        double own = self->covariances[narrow * entries + at];
        double other = self->covariances[wide * entries + at];
        if (own > POINT_MASS * other || gap * gap > 4 * other)
            return false;
        zeros &= value * value < own;
    }
    return !zeros && !self->form.frame.count;
}

/*
 * A state needs more rows than its own covariance has directions. With fewer than there are
 * coordinates it can also flatten a shared covariance, where the others' own parts make up for it.
 */
bool fd_gauss_collapsed(const fd_model *model, const double *statistics, const double *occupancy)
{
    const fd_gauss_model *self = model->parameters;
    const fd_gauss_form *form = &self->form;
    size_t largest = 0, directions = form->structure == FD_FULL     ? form->dims
                                     : form->structure == FD_SHARED ? form->rank
                                                                    : 1;
    for (size_t k = 0; k < model->states; k++)
        largest = occupancy[k] > occupancy[largest] ? k : largest;
    for (size_t k = 0; k < model->states; k++) {
        double spare = statistics[k * fd_gauss_statistics(form) + FD_WEIGHT] - 1.5;
        if (spare < (double)directions || (form->rank && spare < (double)form->dims &&
                                           variance_ratio(self, largest, k) > FLATTENED))
            return true;
        for (size_t other = 0; other < model->states; other++)
            if (is_tie_within(self, other, k))
                return true;
    }
    return false;
}
