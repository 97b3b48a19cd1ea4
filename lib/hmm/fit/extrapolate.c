/*
 * An update and a pass map totals x to totals g(x). As in Anderson mixing, the last few iterations
 * give secants of g, and so its Jacobian J in their span. With f = g(x) - x, n updates lead to
 *
 *     x + f + J f + ... + J^(n-1) f,   and the step after them is J^n f.
 *
 * Anderson mixing and SQUAREM aim at the limit, which may be a saddle or lie in another basin.
 * Here n grows only while the pass bears out the predicted step, so the path of plain updates is
 * followed. The emission's own update turns the totals into parameters, so they meet every
 * constraint. Lengths and angles are those of the chain's counts, which have no units.
 */
#include "hmm/fit/extrapolate.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Errors of the predicted step, as shares of the step before. */
#define SMALL_ERROR 0.2 /* doubles the horizon */
#define LARGE_ERROR 0.5 /* halves it */
#define MOST_ERROR 2.0  /* takes the trial back */

#define MOST_GROWTH 2.0  /* of the steps within one horizon, as they leave a saddle */
#define LEAST_SINE 0.01  /* between a secant and the span of newer ones */
#define LEAST_SHARE 0.01 /* of a count that is kept, so that none becomes negative */

enum { LONGEST_HORIZON = 256 };

static double dot(const double *a, const double *b, size_t size)
{
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_multiple(double *to, double factor, const double *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] += factor * from[i];
}

static double *counts_in(const fd_history *self, double *sums)
{
    return sums + self->size - self->counts;
}

static void move_origin(const fd_model *model, double *statistics, double sign)
{
    if (model->emission->move_origin)
        model->emission->move_origin(model, statistics, sign);
}

static fd_secant new_secant(fd_history *self)
{
    double *in = fd_doubles(&self->arena, self->counts);
    return (fd_secant){.in = in, .out = fd_doubles(&self->arena, self->size)};
}

static int make_room(fd_history *self, const fd_totals *totals)
{
    if (self->size)
        return 0;
    self->size = totals->size;
    self->counts = totals->size - (size_t)(totals->start - totals->sums);
    self->horizon = 1;
    for (size_t i = 0; i < FD_SECANTS; i++)
        self->secants[i] = new_secant(self);
    self->last = new_secant(self);
    self->next = fd_doubles(&self->arena, self->size);
    self->kept = fd_doubles(&self->arena, self->size);
    self->step = fd_doubles(&self->arena, self->counts);
    return self->arena.failed ? -1 : 0;
}

/* Gram-Schmidt, so that where secants disagree the newer holds. */
static void orthonormalise(fd_history *self)
{
    for (size_t i = 0; i < self->rank; i++) {
        const fd_secant *at = self->secants + i;
        for (const fd_secant *newer = self->secants; newer < at; newer++) {
            double along = dot(at->in, newer->in, self->counts);
            add_multiple(at->in, -along, newer->in, self->counts);
            add_multiple(at->out, -along, newer->out, self->size);
        }
        double length = sqrt(dot(at->in, at->in, self->counts));
        if (!(length > (i ? LEAST_SINE : 0))) {
            self->rank = i;
            return;
        }
        for (size_t j = 0; j < self->counts; j++)
            at->in[j] /= length;
        for (size_t j = 0; j < self->size; j++)
            at->out[j] /= length;
    }
}

/* Takes in the iteration from `next` to these totals, and leaves `next` at them. */
static void remember(fd_history *self, const fd_model *model, const fd_totals *totals)
{
    fd_secant before = self->last, now = self->last = self->secants[FD_SECANTS - 1];
    memmove(self->secants + 1, self->secants, (FD_SECANTS - 1) * sizeof *self->secants);
    self->secants[0] = before;
    memcpy(now.in, counts_in(self, self->next), self->counts * sizeof *now.in);
    memcpy(now.out, totals->sums, self->size * sizeof *now.out);
    move_origin(model, now.out, 1);
    memcpy(self->next, now.out, self->size * sizeof *now.out);
    if (++self->seen < 3) /* the first totals came from parameters, not from other totals */
        return;
    add_multiple(before.in, -1, now.in, self->counts);
    add_multiple(before.out, -1, now.out, self->size);
    self->rank = FD_MIN(self->rank + 1, (size_t)FD_SECANTS);
    orthonormalise(self);
}

/* Moves `next` on by the horizon, and predicts the step from there. Returns the updates saved. */
static size_t look_ahead(fd_history *self)
{
    double *step = self->step, along[FD_SECANTS], sums[FD_SECANTS] = {0};
    for (size_t j = 0; j < self->counts; j++)
        step[j] = counts_in(self, self->last.out)[j] - self->last.in[j];
    self->pace = sqrt(dot(step, step, self->counts));
    size_t saved = 0;
    for (;; saved++) {
        for (size_t i = 0; i < self->rank; i++)
            along[i] = dot(step, self->secants[i].in, self->counts);
        memset(step, 0, self->counts * sizeof *step);
        for (size_t i = 0; i < self->rank; i++)
            add_multiple(step, along[i], counts_in(self, self->secants[i].out), self->counts);
        if (saved + 1 == self->horizon ||
            !(sqrt(dot(step, step, self->counts)) < MOST_GROWTH * self->pace))
            break;
        for (size_t i = 0; i < self->rank; i++)
            sums[i] += along[i];
    }
    self->horizon = saved + 1;
    for (size_t i = 0; saved && i < self->rank; i++)
        add_multiple(self->next, sums[i], self->secants[i].out, self->size);
    return saved;
}

static double prediction_error(const fd_history *self, const fd_totals *totals)
{
    const double *from = counts_in(self, self->next);
    double square = 0;
    for (size_t j = 0; j < self->counts; j++) {
        double miss = totals->start[j] - from[j] - self->step[j];
        square += miss * miss;
    }
    return sqrt(square) / self->pace;
}

static double objective(const fd_model *model, const fd_totals *totals)
{
    return totals->loglik + fd_log_prior(model);
}

static double last_gain(const fd_model *model, const fd_totals *totals)
{
    return (totals->loglik - model->fit.loglik) + (fd_log_prior(model) - model->fit.log_prior);
}

/* Updates from altered totals, and makes new ones. Returns 0 if that fails or loses likelihood. */
static int try_update(fd_history *self, fd_model *model, fd_pass *pass, fd_totals *totals,
                      const fd_fit_options *options)
{
    double before = objective(model, totals);
    if (fd_arena_save(&model->arena, &self->saved) < 0)
        return -1;
    errno = 0;
    if (fd_step(model, totals, options) <= 0)
        return errno == ENOMEM ? -1 : 0;
    model->fit.converged = false;
    if (fd_pass_totals(pass, (fd_pass_options){0}, totals) < 0)
        return -1;
    return !model->emission->is_density || objective(model, totals) >= before;
}

static fd_totals keep_totals(fd_history *self, const fd_totals *totals)
{
    memcpy(self->kept, totals->sums, self->size * sizeof *self->kept);
    return *totals;
}

static void restore_totals(const fd_history *self, const fd_totals *before, fd_totals *totals)
{
    *totals = *before;
    memcpy(totals->sums, self->kept, self->size * sizeof *self->kept);
}

static int try_next(fd_history *self, fd_model *model, fd_pass *pass, fd_totals *totals,
                    const fd_fit_options *options)
{
    fd_totals before = keep_totals(self, totals);
    for (size_t i = (size_t)(totals->occupancy - totals->sums); i < self->size; i++)
        if (self->last.out[i] >= 0)
            self->next[i] = fmax(self->next[i], LEAST_SHARE * self->last.out[i]);
    memcpy(totals->sums, self->next, self->size * sizeof *self->next);
    move_origin(model, totals->sums, -1);
    int status = try_update(self, model, pass, totals, options);
    if (status < 0 || (status && prediction_error(self, totals) <= MOST_ERROR))
        return status;
    fd_arena_restore(&model->arena, &self->saved);
    restore_totals(self, &before, totals);
    memcpy(self->next, self->last.out, self->size * sizeof *self->next);
    self->horizon = FD_MAX(self->horizon / 4, (size_t)1);
    self->pace = 0;
    return 0;
}

int fd_extrapolate(fd_history *self, fd_model *model, fd_pass *pass, fd_totals *totals,
                   const fd_fit_options *options)
{
    if (make_room(self, totals) < 0)
        return -1;
    if (self->pace > 0) {
        double error = prediction_error(self, totals);
        if (error < SMALL_ERROR)
            self->horizon = FD_MIN(2 * self->horizon, (size_t)LONGEST_HORIZON);
        else if (error > LARGE_ERROR)
            self->horizon = (self->horizon + 1) / 2;
    }
    remember(self, model, totals);
    self->pace = 0;
    /* Only plain updates can show that the fit has converged. */
    if (!self->rank || fabs(last_gain(model, totals)) <= options->tolerance || !look_ahead(self))
        return 0;
    return try_next(self, model, pass, totals, options);
}

int fd_try_scoring(fd_history *self, fd_model *model, fd_pass *pass, fd_totals *totals,
                   const fd_fit_options *options)
{
    if (!model->emission->scoring_step || !model->fit.unfinished || options->fixed & FD_FIX_COV)
        return 0;
    if (make_room(self, totals) < 0)
        return -1;
    fd_totals before = keep_totals(self, totals);
    if (model->emission->scoring_step(model, totals->statistics, ldexp(1, -self->failures)) >
        fmax(last_gain(model, totals), options->tolerance)) {
        int status = try_update(self, model, pass, totals, options);
        if (status) {
            self->seen = self->rank = 0; /* the secants knew nothing of this step */
            self->pace = 0;
            self->horizon = 1;
            return status;
        }
        self->failures++;
        fd_arena_restore(&model->arena, &self->saved);
    }
    restore_totals(self, &before, totals);
    return 0;
}

void fd_history_free(fd_history *self)
{
    fd_arena_free(&self->arena);
    free(self->saved.bytes);
}
