/* Starting values: a partition of the sample, then one update from its groups. */
#include "fd/num/linalg.h"
#include "hmm/emission/gauss/gauss.h"
#include "hmm/emission/gauss/kernels.h"
#include "hmm/fit/partition.h"
#include "hmm/fit/separation.h"

#include <math.h>
#include <string.h>

enum {
    RANK = 3, /* of a state's own part, unless --cov says otherwise */
    VARIANTS = 3
};

static size_t count_variants(const void *form)
{
    return ((const fd_gauss_findings *)form)->chooses ? VARIANTS : 0;
}

/* With no classes to lose, Gaussians may follow covariance. A t leaves noise to its tails. */
static bool is_free(const fd_gauss_findings *found, const fd_start *start)
{
    return start->overlap && isinf(found->df);
}

static void choose_structure(fd_gauss_findings *found, const fd_start *start)
{
    fd_gauss_form *form = &found->form;
    bool narrow = !form->frame.count;
    bool full =
        start->states == 1 || is_free(found, start) || (narrow && form->dims <= 2 * (size_t)RANK);
    form->structure = full ? FD_FULL : FD_SHARED;
    form->rank = full ? 0 : FD_MIN((size_t)RANK, (form->dims + 1) / 2);
}

/*
 * Tied, full, and either diagonal or of twice the rank. Freer states tend to sort wide
 * rows by their noise, so they may describe the leader's states better but not replace them.
 */
static void vary_structure(fd_gauss_findings *found, fd_start *start)
{
    fd_gauss_form *form = &found->form;
    const fd_gauss_model *leader = start->leader->parameters;
    bool framed = form->frame.count, last = start->index == VARIANTS - 1;
    form->rank = last && framed ? FD_MIN(2 * leader->form.rank, form->dims) : 0;
    form->structure = start->index == 1 ? FD_FULL : last && !framed ? FD_DIAGONAL : FD_SHARED;
    start->only_refines = framed
                              ? start->index > 0 && !is_free(found, start)
                              : form->structure == FD_FULL && leader->form.rank && !start->overlap;
}

/* The leader's parameters, with its covariances averaged, kept or cut to their diagonals. */
static void follow_leader(fd_model *model, const fd_gauss_model *leader)
{
    fd_gauss_model *self = model->parameters;
    size_t states = model->states, dims = self->form.dims, entries = fd_gauss_entries(&self->form);
    self->df = leader->df;
    self->noise = leader->noise;
    self->form.prior_rows = fd_gauss_is_diagonal(&self->form) ? 1 : leader->form.prior_rows;
    for (size_t i = 0; leader->form.prior_shape && i < entries; i++)
        self->form.prior_shape[i] = leader->form.prior_shape[i * (entries > dims ? 1 : dims + 1)];
    if (!leader->form.prior_shape)
        self->form.prior_shape = NULL;
    memcpy(self->means, leader->means, states * model->columns.values * sizeof *self->means);
    bool tied = self->form.structure == FD_SHARED && self->form.rank == 0;
    for (size_t i = 0; tied && i < states * entries; i++)
        self->shared[i % entries] += leader->covariances[i] / (double)states;
    if (self->form.rank)
        memcpy(self->shared, leader->shared, entries * sizeof *self->shared);
    for (size_t i = 0; i < states * entries; i++)
        self->covariances[i] =
            tied ? self->shared[i % entries]
                 : leader->covariances[fd_gauss_is_diagonal(&self->form) ? i * dims + i % dims : i];
}

/* The statistics that the groups would have as states, with these weights for u. */
static void sum_groups(const fd_model *model, const fd_gauss_findings *found, const int32_t *groups,
                       const double *weights, double *statistics, double *work)
{
    const fd_gauss_model *self = model->parameters;
    size_t dims = self->form.dims, stride = fd_padded(dims),
           size = fd_gauss_statistics(&self->form);
    const double *points[FD_TILE];
    double u[FD_TILE];
    for (size_t k = 0; k < model->states; k++) {
        double *totals = statistics + k * size;
        fd_scatter scatter = {0,
                              dims,
                              points,
                              u,
                              self->locations,
                              fd_gauss_is_diagonal(&self->form),
                              totals + FD_TOTALS,
                              totals + FD_TOTALS + stride,
                              work};
        for (size_t row = 0; row < found->rows; row++) {
            if (groups[row] == (int32_t)k && !isnan(found->points[row * (dims + 1) + dims])) {
                points[scatter.rows] = found->points + row * (dims + 1);
                u[scatter.rows] = weights ? weights[row] : 1;
                totals[FD_WEIGHT]++;
                totals[FD_SUM_U] += u[scatter.rows];
                totals[FD_SUM_OUTSIDE] += u[scatter.rows] * points[scatter.rows][dims];
                scatter.rows++;
            }
            if (scatter.rows == FD_TILE || row + 1 == found->rows) {
                fd_gauss_kernels()->scatter(&scatter);
                scatter.rows = 0;
            }
        }
    }
}

/*
 * A start always heeds the prior, since a few rows have no covariance without it. Low-rank parts
 * are fitted on top of a tied covariance, which is left to them at first.
 */
static int update_once(fd_model *model, const fd_gauss_findings *found, const double *statistics)
{
    fd_gauss_model *self = model->parameters;
    if (fd_gauss_set_prior(model, statistics, found->widths) < 0)
        return -1;
    fd_gauss_form form = self->form;
    bool uses_prior = model->uses_prior;
    model->uses_prior = true;
    self->form.learns_df = false;
    self->form.rank = 0;
    int status = fd_gauss_update(model, statistics, NULL, 0);
    memcpy(self->shared, self->covariances, fd_gauss_entries(&form) * sizeof *self->shared);
    model->uses_prior = uses_prior;
    self->form = form;
    if (!found->uses_prior || form.structure == FD_SPHERICAL || form.dims == 1)
        self->form.prior_shape = NULL;
    return status;
}

/* What a state keeps if its group is empty: the mean curve, and about the data's spread. */
static void spread_widely(fd_model *model, const fd_gauss_findings *found)
{
    fd_gauss_model *self = model->parameters;
    size_t width = model->columns.values, dims = self->form.dims;
    size_t entries = fd_gauss_entries(&self->form), step = entries > dims ? dims + 1 : 1;
    for (size_t k = 0; k < model->states; k++) {
        memcpy(self->means + k * width, found->centre, width * sizeof *self->means);
        for (size_t j = 0; j < dims; j++)
            self->covariances[k * entries + j * step] =
                found->widths ? found->widths[self->form.structure == FD_SPHERICAL ? 0 : j] : 1;
    }
}

static int make_room(fd_model *model, const fd_gauss_form *form, double df)
{
    fd_gauss_model *self = model->parameters = fd_take(&model->arena, 1, sizeof *self);
    if (!self)
        return -1;
    size_t entries = fd_gauss_entries(form);
    *self = (fd_gauss_model){.form = *form, .df = df, .noise = 1};
    self->means = fd_doubles(&model->arena, model->states * model->columns.values);
    self->covariances = fd_doubles(&model->arena, model->states * entries);
    self->shared = fd_doubles(&model->arena, entries);
    self->form.prior_shape = fd_doubles(&model->arena, entries);
    return fd_gauss_prepare(model);
}

static int refresh(const fd_model *model)
{
    return fd_gauss_refresh(model, &(size_t){0}) < 0
               ? fd_fail("the values are too large or too small to take their covariance")
               : 0;
}

int fd_gauss_from_groups(fd_model *model, const fd_gauss_findings *found, const int32_t *groups,
                         const double *weights)
{
    if (make_room(model, &found->form, found->df) < 0)
        return -1;
    spread_widely(model, found);
    fd_arena scratch = {0};
    double *statistics = fd_doubles(&scratch, model->states * fd_gauss_statistics(&found->form));
    double *work = fd_doubles(&scratch, fd_gauss_sizes(model).work);
    int status = scratch.failed ? -1 : refresh(model);
    if (status == 0) {
        sum_groups(model, found, groups, weights, statistics, work);
        status = update_once(model, found, statistics);
    }
    fd_arena_free(&scratch);
    return status;
}

static int start_model(fd_model *model, const void *form, fd_start *start)
{
    fd_gauss_findings found = *(const fd_gauss_findings *)form;
    if (start->leader) {
        vary_structure(&found, start);
        if (make_room(model, &found.form, found.df) < 0)
            return -1;
        follow_leader(model, start->leader->parameters);
        return refresh(model);
    }
    if (found.chooses)
        choose_structure(&found, start);
    fd_arena scratch = {0};
    int32_t *groups = fd_take(&scratch, found.rows, sizeof *groups);
    fd_scores scores = {.count = found.features,
                        .whitened = found.scores,
                        .tamed = found.tamed,
                        .variances = found.spreads};
    int status = groups ? fd_partition(start, &scores, groups) : -1;
    if (status == 0)
        status = fd_gauss_from_groups(model, &found, groups, NULL);
    fd_arena_free(&scratch);
    return status;
}

static int start_from_groups(fd_model *model, const void *form, const int32_t *groups,
                             const char *covariance)
{
    fd_gauss_findings found = *(const fd_gauss_findings *)form;
    if (found.chooses && fd_gauss_parse_structure(covariance, &found.form) < 0)
        return -1;
    return fd_gauss_from_groups(model, &found, groups, NULL);
}

static const double *whiten_points(fd_arena *arena, const fd_model *model, const void *form,
                                   size_t *width)
{
    const fd_gauss_findings *found = form;
    const fd_gauss_model *self = model->parameters;
    size_t dims = *width = self->form.dims;
    double *white = fd_doubles(arena, found->rows * dims);
    for (size_t row = 0; white && row < found->rows; row++) {
        const double *point = found->points + row * (dims + 1);
        double *out = white + row * dims;
        for (size_t j = 0; j < dims; j++)
            out[j] = isnan(point[dims]) ? NAN : point[j] - self->locations[j];
        for (size_t j = 0; fd_gauss_is_diagonal(&self->form) && j < dims; j++)
            out[j] *= sqrt(self->precisions[j]);
        if (!fd_gauss_is_diagonal(&self->form))
            fd_solve_lower(self->roots, dims, fd_padded(dims), out);
    }
    return white;
}

/* Where the options name the structure, the likelihood alone decides. */
static int measure_separation(const fd_model *model, const void *form, const double *occupancy,
                              double *credit)
{
    const fd_gauss_model *self = model->parameters;
    fd_states_apart states = {.count = model->states,
                              .dims = self->form.dims,
                              .occupancy = occupancy,
                              .means = self->locations,
                              .covariances = self->covariances};
    *credit = 0;
    return ((const fd_gauss_findings *)form)->chooses ? fd_separation(&states, credit) : 0;
}

const fd_starter fd_gauss_starter = {.restarts = 16,
                                     .preprocess = fd_gauss_preprocess,
                                     .start = start_model,
                                     .completed = fd_gauss_completed,
                                     .separation = measure_separation,
                                     .variants = count_variants,
                                     .discriminate = fd_gauss_discriminate,
                                     .from_groups = start_from_groups,
                                     .whitened = whiten_points,
                                     .expect_gaps = fd_gauss_expect_gaps,
                                     .calibrate = fd_gauss_calibrate};
