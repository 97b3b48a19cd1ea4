/* Starting values: k-means on some view of the sample, then one update from its groups. */
#include "hmm/emission/gauss/gauss.h"
#include "hmm/emission/gauss/kernels.h"

#include <math.h>
#include <string.h>

#define STAY 0.9

enum {
    RANK = 3, /* of a state's own part, unless --cov says otherwise */
    VARIANTS = 3,
    SPARE_GROUPS = 8,
    ROWS_A_SPARE = 16,
    LEADING = 4,      /* the scores that a local view shows */
    MOMENT_REACH = 4, /* in rows, to either side */
    CALM_REACH = 2,
    MARK = 100 /* so far out that k-means gives marked rows a group */
};

static size_t count_variants(const void *form)
{
    return ((const fd_gauss_findings *)form)->chooses ? VARIANTS : 0;
}

/* With no classes to lose, Gaussians may follow covariance. A t leaves noise to its tails. */
static bool is_free(const fd_gauss_model *self, const fd_start *start)
{
    return start->overlap && isinf(self->df);
}

static void choose_structure(fd_gauss_model *self, const fd_start *start)
{
    fd_gauss_form *form = &self->form;
    bool narrow = !form->frame.count;
    bool full = start->states == 1 || is_free(self, start) ||
                (narrow && (form->dims <= 2 * (size_t)RANK || start->index % 3 == 1));
    form->structure = full ? FD_FULL : FD_SHARED;
    form->rank = full ? 0 : FD_MIN((size_t)RANK, (form->dims + 1) / 2);
}

/*
 * Tied, full, and either diagonal or of twice the rank. Under a frame, freer states tend to sort
 * rows by their noise, so they may describe the leader's states better but not replace them.
 */
static void vary_structure(fd_gauss_model *self, fd_start *start)
{
    fd_gauss_form *form = &self->form;
    const fd_gauss_model *leader = start->leader->parameters;
    bool framed = form->frame.count, last = start->index == VARIANTS - 1;
    form->rank = last && framed ? FD_MIN(2 * leader->form.rank, form->dims) : 0;
    form->structure = start->index == 1 ? FD_FULL : last && !framed ? FD_DIAGONAL : FD_SHARED;
    start->only_refines = framed && start->index > 0 && !is_free(self, start);
}

/* The leader's parameters, with its covariances averaged, kept or cut to their diagonals. */
static void follow_leader(fd_model *model, const fd_gauss_model *leader)
{
    fd_gauss_model *self = model->parameters;
    size_t states = model->states, dims = self->form.dims, entries = fd_gauss_entries(&self->form);
    self->df = leader->df;
    self->noise = leader->noise;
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

/* Each value becomes its mean over the rows within reach, unless it is missing. */
static void average_nearby(const double *values, size_t rows, size_t width, size_t reach,
                           double *means)
{
    for (size_t at = 0, span = reach * width; at < rows * width; at++) {
        double sum = 0, seen = 0;
        size_t end = FD_MIN(at + span + 1, rows * width);
        for (size_t near = at < span ? at % width : at - span; near < end; near += width)
            if (!isnan(values[near]))
                sum += values[near], seen++;
        means[at] = isnan(values[at]) ? NAN : sum / seen;
    }
}

/* Products of the leading scores, averaged over nearby rows, tell covariances apart. */
static double *local_moments(const fd_gauss_findings *found, fd_arena *scratch, size_t *width)
{
    size_t count = FD_MIN(found->features, (size_t)LEADING);
    *width = count * (count + 1) / 2;
    double *products = fd_doubles(scratch, found->rows * *width), *next = products;
    double *means = fd_doubles(scratch, found->rows * *width);
    if (scratch->failed)
        return NULL;
    for (size_t row = 0; row < found->rows; row++) {
        const double *tamed = found->tamed + row * (found->features + 1);
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j <= i; j++)
                *next++ = tamed[i] * tamed[j];
    }
    average_nearby(products, found->rows, *width, MOMENT_REACH, means);
    return means;
}

static double squared_distance(const fd_gauss_findings *found, size_t a, size_t b)
{
    const double *x = found->scores + a * found->features, *y = found->scores + b * found->features;
    double square = 0;
    for (size_t i = 0; i < found->features; i++)
        square += (x[i] - y[i]) * (x[i] - y[i]);
    return square;
}

/* The leading scores, and a mark on the rows that lie within a step of the calmest stretch. */
static double *mark_calm(const fd_gauss_findings *found, fd_arena *scratch, size_t *width)
{
    size_t rows = found->rows, count = FD_MIN(found->features, (size_t)LEADING), calmest = 0;
    *width = count + 1;
    double *steps = fd_doubles(scratch, rows), *usual = fd_doubles(scratch, rows);
    double *marked = fd_doubles(scratch, rows * *width), least = INFINITY;
    if (scratch->failed)
        return NULL;
    for (size_t row = 1; row < rows; row++)
        steps[row] = squared_distance(found, row, row - 1);
    average_nearby(steps, rows, 1, CALM_REACH, usual);
    for (size_t row = 0; row < rows; row++)
        if (steps[row] > 0 && usual[row] < least) /* a stuck sensor is not calm */
            least = usual[calmest = row];
    for (size_t row = 0; row < rows; row++) {
        double square = squared_distance(found, row, calmest);
        memcpy(marked + row * *width, found->scores + row * found->features,
               count * sizeof(double));
        marked[row * *width + count] = isnan(square) ? NAN : square < 2 * least ? MARK : 0;
    }
    return marked;
}

/* Raw scores show level and drift, whitened ones shape, and tamed ones rare classes. */
typedef struct {
    bool tamed;
    size_t count;  /* of leading scores that weigh the same; 0 weighs all by their variance */
    double radius; /* the weight of the distance from the median */
    /* If not NULL, makes features from each row's surroundings instead. */
    double *(*local)(const fd_gauss_findings *found, fd_arena *scratch, size_t *width);
} view;

static const view raw = {0}, white3 = {.count = 3}, white5 = {.count = 5}, white10 = {.count = 10},
                  radial = {true, 0, 1e4, NULL}, tamed10 = {true, 10, 1, NULL},
                  tamed24 = {true, 24, 10, NULL}, moments = {.local = local_moments},
                  calm = {.local = mark_calm};

static int cluster(const fd_gauss_findings *found, const view *seen, fd_start *start,
                   fd_arena *scratch, int32_t *groups)
{
    if (seen->local) {
        size_t width;
        const double *features = seen->local(found, scratch, &width);
        int status = features ? fd_start_groups(start, features, width, NULL, groups) : -1;
        if (status != FD_TOO_FEW_ROWS)
            return status;
        seen = &raw; /* which keeps distinct rows distinct */
    }
    double *weights = fd_doubles(scratch, fd_padded(found->features + 1));
    if (!weights)
        return -1;
    for (size_t i = 0; i < found->features; i++)
        weights[i] = seen->count == 0  ? found->spreads[i] / found->spreads[0]
                     : i < seen->count ? 1
                                       : 1e-6;
    weights[found->features] = seen->radius;
    return fd_start_groups(start, seen->tamed ? found->tamed : found->scores,
                           found->features + seen->tamed, weights, groups);
}

/* Under even chances, the first pass would forget what neighbouring rows have shown. */
static void favour_staying(fd_model *model)
{
    for (size_t i = 0; i < model->states * model->states; i++)
        model->transitions[i] += STAY * ((i % (model->states + 1) == 0) - model->transitions[i]);
}

/*
 * k-means would rather halve a large class than find a small one. So most starts ask it for spare
 * groups and join those again, unless labels or an order tie the groups to the states.
 */
static int find_groups(fd_model *model, const fd_gauss_findings *found, fd_start *start,
                       fd_arena *scratch, int32_t *groups)
{
    static const struct {
        const view *seen;
        fd_join_rule rule;
    } recipes[] = {
        {&raw, FD_JOIN_NONE},         {&white5, FD_JOIN_NONE},     {&radial, FD_JOIN_NONE},
        {&raw, FD_JOIN_SMALLEST},     {&white5, FD_JOIN_NEAREST},  {&white10, FD_JOIN_NEAREST},
        {&white5, FD_JOIN_SMALLEST},  {&raw, FD_JOIN_NEAREST},     {&tamed10, FD_JOIN_SMALLEST},
        {&white10, FD_JOIN_SMALLEST}, {&tamed10, FD_JOIN_NEAREST}, {&white3, FD_JOIN_NEAREST},
        {&white10, FD_JOIN_NONE},     {&radial, FD_JOIN_NEAREST},  {&tamed24, FD_JOIN_SMALLEST},
        {&white3, FD_JOIN_NONE},      {&white3, FD_JOIN_SMALLEST}, {&tamed10, FD_JOIN_NONE},
        {&calm, FD_JOIN_NONE},        {&moments, FD_JOIN_NONE}};
    size_t index = start->index % FD_COUNT(recipes);
    if (recipes[index].seen->local && !start->order)
        favour_staying(model);
    fd_start finer = *start;
    if (recipes[index].rule && start->states > 1 && !start->sample->held && !start->order)
        finer.states += FD_MIN((size_t)SPARE_GROUPS, found->rows / ROWS_A_SPARE);
    /* Where there are too few distinct rows for the spare groups, it does without them. */
    if (finer.states > start->states) {
        int status = cluster(found, recipes[index].seen, &finer, scratch, groups);
        if (status == 0)
            return fd_gauss_join_groups(found, recipes[index].rule, finer.states, start->states,
                                        groups);
        if (status != FD_TOO_FEW_ROWS)
            return status;
    }
    return cluster(found, recipes[index].seen, start, scratch, groups);
}

/* The statistics that the groups would have as states, with every u at 1. */
static void sum_groups(const fd_model *model, const fd_gauss_findings *found, const int32_t *groups,
                       double *statistics, double *work)
{
    const fd_gauss_model *self = model->parameters;
    size_t dims = self->form.dims, stride = fd_padded(dims),
           size = fd_gauss_statistics(&self->form);
    const double *points[FD_TILE];
    double ones[FD_TILE];
    for (size_t k = 0; k < model->states; k++) {
        double *totals = statistics + k * size;
        fd_scatter scatter = {0,
                              dims,
                              points,
                              ones,
                              self->locations,
                              fd_gauss_is_diagonal(&self->form),
                              totals + FD_TOTALS,
                              totals + FD_TOTALS + stride,
                              work};
        for (size_t row = 0; row < found->rows; row++) {
            if (groups[row] == (int32_t)k) {
                points[scatter.rows] = found->points + row * (dims + 1);
                totals[FD_SUM_OUTSIDE] += points[scatter.rows][dims];
                totals[FD_SUM_U] = totals[FD_WEIGHT] += ones[scatter.rows++] = 1;
            }
            if (scatter.rows == FD_TILE || row + 1 == found->rows) {
                fd_gauss_kernels()->scatter(&scatter);
                scatter.rows = 0;
            }
        }
    }
}

/* Low-rank parts are fitted on top of a tied covariance, which is left to them at first. */
static int fit_groups(fd_model *model, const double *statistics)
{
    fd_gauss_model *self = model->parameters;
    fd_gauss_form form = self->form;
    self->form.learns_df = false;
    self->form.rank = 0;
    int status = fd_gauss_update(model, statistics, NULL, 0);
    memcpy(self->shared, self->covariances, fd_gauss_entries(&form) * sizeof *self->shared);
    self->form = form;
    return status;
}

static int start_from_groups(fd_model *model, const fd_gauss_findings *found, fd_start *start)
{
    const fd_gauss_model *self = model->parameters;
    fd_arena scratch = {0};
    int32_t *groups = fd_take(&scratch, found->rows, sizeof *groups);
    double *statistics = fd_doubles(&scratch, model->states * fd_gauss_statistics(&self->form));
    double *work = fd_doubles(&scratch, fd_gauss_sizes(model).work);
    int status = scratch.failed ? -1 : find_groups(model, found, start, &scratch, groups);
    if (status == 0) {
        sum_groups(model, found, groups, statistics, work);
        status = fit_groups(model, statistics);
    }
    fd_arena_free(&scratch);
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

static int start_model(fd_model *model, const void *form, fd_start *start)
{
    const fd_gauss_findings *found = form;
    fd_gauss_model *self = model->parameters = fd_take(&model->arena, 1, sizeof *self);
    if (!self)
        return -1;
    *self = (fd_gauss_model){.form = found->form, .df = found->df, .noise = 1};
    if (start->leader)
        vary_structure(self, start);
    else if (found->chooses)
        choose_structure(self, start);
    size_t entries = fd_gauss_entries(&self->form), state;
    self->means = fd_doubles(&model->arena, model->states * model->columns.values);
    self->covariances = fd_doubles(&model->arena, model->states * entries);
    self->shared = fd_doubles(&model->arena, entries);
    if (fd_gauss_prepare(model) < 0)
        return -1;
    if (start->leader)
        follow_leader(model, start->leader->parameters);
    else
        spread_widely(model, found);
    if (fd_gauss_refresh(model, &state) < 0)
        return fd_fail("the values are too large or too small to take their covariance");
    return start->leader ? 0 : start_from_groups(model, found, start);
}

const fd_starter fd_gauss_starter = {.restarts = 20,
                                     .preprocess = fd_gauss_preprocess,
                                     .start = start_model,
                                     .completed = fd_gauss_completed,
                                     .separation = fd_gauss_separation,
                                     .variants = count_variants};
