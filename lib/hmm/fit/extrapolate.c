/*
 * Varadhan and Roland's SQUAREM, on the totals. An update and a pass map totals to totals, and near
 * the fixed point their error shrinks by a constant factor each time. From three in a row, with
 * r = s1 - s0 and v = s2 - 2 s1 + s0, the limit is then
 *
 *     s0 + 2 a r + a^2 v,   a = |r| / |v|.
 *
 * The emission's own update turns that into parameters, so they meet every constraint. The norms
 * are of the chain's counts, which have no units. A step is taken back if it lowers the penalised
 * likelihood; or, where updates do not climb one, if it leaves the counts further from rest.
 */
#include "hmm/fit/extrapolate.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SHORTEST_STEP 1.5 /* 1 is a plain update */
#define LEAST_COSINE 0.99 /* between two plain steps */
#define STEP_GROWTH 4.0   /* of the longest step: its first value, and its factor up or down */
#define LEAST_SHARE 0.01  /* of a count that is kept, so that none becomes negative */

static void move_origin(const fd_model *model, double *statistics, double sign)
{
    if (model->emission->move_origin)
        model->emission->move_origin(model, statistics, sign);
}

static int make_room(fd_history *self, const fd_totals *totals)
{
    if (self->sums[0])
        return 0;
    for (size_t i = 0; i < FD_COUNT(self->sums); i++)
        self->sums[i] = fd_doubles(&self->arena, totals->size);
    self->spare = fd_doubles(&self->arena, totals->size);
    self->longest = STEP_GROWTH;
    return self->arena.failed ? -1 : 0;
}

static int remember(fd_history *self, const fd_model *model, const fd_totals *totals)
{
    if (make_room(self, totals) < 0)
        return -1;
    double *oldest = self->sums[0];
    self->sums[0] = self->sums[1];
    self->sums[1] = self->sums[2];
    self->sums[2] = memcpy(oldest, totals->sums, totals->size * sizeof *oldest);
    move_origin(model, oldest, 1);
    self->count++;
    return 0;
}

/* The squared distance between the chain's counts in two arrays of totals. */
static double change(const fd_totals *shape, const double *a, const double *b)
{
    double square = 0;
    for (size_t i = (size_t)(shape->start - shape->sums); i < shape->size; i++)
        square += (a[i] - b[i]) * (a[i] - b[i]);
    return square;
}

/* 0 where the path bends: a long step there is often wasted, or leads to another fixed point. */
static double step_length(const fd_history *self, const fd_totals *shape)
{
    double *const *s = self->sums;
    double first = change(shape, s[0], s[1]), second = change(shape, s[1], s[2]);
    double product = (change(shape, s[0], s[2]) - first - second) / 2;
    if (!(product > LEAST_COSINE * sqrt(first * second)))
        return 0;
    return fmin(sqrt(first / fabs(first + second - 2 * product)), self->longest);
}

/* Leaves the extrapolated totals in place of the oldest too. */
static void replace_totals(fd_history *self, const fd_model *model, double step, fd_totals *totals)
{
    double *const *s = self->sums;
    for (size_t i = 0, counts = (size_t)(totals->occupancy - totals->sums); i < totals->size; i++) {
        double r = s[1][i] - s[0][i], v = s[2][i] - s[1][i] - r;
        s[0][i] += 2 * step * r + step * step * v;
        if (i >= counts && s[2][i] >= 0)
            s[0][i] = fmax(s[0][i], LEAST_SHARE * s[2][i]);
        totals->sums[i] = s[0][i];
    }
    move_origin(model, totals->sums, -1);
}

/* Updates from altered totals, and makes new ones. Returns 0 if the update cannot take them. */
static int try_update(fd_history *self, fd_model *model, fd_pass *pass, fd_totals *totals,
                      const fd_fit_options *options)
{
    if (fd_arena_save(&model->arena, &self->saved) < 0)
        return -1;
    errno = 0;
    if (fd_step(model, totals, options) <= 0)
        return errno == ENOMEM ? -1 : 0;
    return fd_pass_totals(pass, (fd_pass_options){0}, totals) < 0 ? -1 : 1;
}

int fd_extrapolate(fd_history *self, fd_model *model, fd_pass *pass, fd_totals *totals,
                   const fd_fit_options *options)
{
    if (remember(self, model, totals) < 0)
        return -1;
    double step = self->count >= 3 ? step_length(self, totals) : 0;
    if (step < SHORTEST_STEP)
        return 0;
    fd_totals before = *totals;
    double objective = totals->loglik + fd_log_prior(model);
    double unrest = change(totals, self->sums[0], self->sums[1]);
    memcpy(self->spare, totals->sums, totals->size * sizeof *totals->sums);
    replace_totals(self, model, step, totals);
    int valid = try_update(self, model, pass, totals, options);
    if (valid < 0)
        return -1;
    self->count = 0;
    if (valid && (model->emission->is_density
                      ? totals->loglik + fd_log_prior(model) >= objective
                      : change(totals, self->sums[0], totals->sums) <= step * step * unrest)) {
        self->longest *= step == self->longest ? STEP_GROWTH : 1;
        return 1;
    }
    self->longest = fmax(step / STEP_GROWTH, 2);
    fd_arena_restore(&model->arena, &self->saved);
    *totals = before;
    memcpy(totals->sums, self->spare, totals->size * sizeof *totals->sums);
    self->count = 1;
    return 0;
}

int fd_try_scoring(fd_history *self, fd_model *model, fd_pass *pass, fd_totals *totals,
                   const fd_fit_options *options)
{
    if (!model->emission->scoring_step || !model->fit.unfinished || options->fixed & FD_FIX_COV)
        return 0;
    if (make_room(self, totals) < 0)
        return -1;
    fd_totals before = *totals;
    double objective = totals->loglik + fd_log_prior(model);
    double gained = objective - (model->fit.loglik + model->fit.log_prior);
    memcpy(self->spare, totals->sums, totals->size * sizeof *totals->sums);
    if (model->emission->scoring_step(model, totals->statistics, ldexp(1, -self->failures)) >
        fmax(gained, options->tolerance)) {
        int valid = try_update(self, model, pass, totals, options);
        if (valid < 0)
            return -1;
        if (valid && totals->loglik + fd_log_prior(model) >= objective) {
            model->fit.converged = false;
            self->count = 0;
            return 1;
        }
        self->failures++;
        fd_arena_restore(&model->arena, &self->saved);
    }
    *totals = before;
    memcpy(totals->sums, self->spare, totals->size * sizeof *totals->sums);
    return 0;
}

void fd_history_free(fd_history *self)
{
    fd_arena_free(&self->arena);
    free(self->saved.bytes);
}
