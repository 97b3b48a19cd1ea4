/* A tile's share of the statistics. */
#include "fd/num/special.h"
#include "hmm/emission/gauss/tile.h"

#include <string.h>

#define NEGLIGIBLE 1e-9 /* a posterior that adds next to nothing, and need not be paid for */

/* Rows of a tile, whole or completed, with their weights under one state. */
typedef struct {
    size_t count, rows[FD_TILE];
    const double *points[FD_TILE];
    double weights[FD_TILE];
} weighted_points;

/* Takes each point less its own row's location, and adds its products with the regressors. */
static void add_products(const fd_model *model, const fd_tile *tile, size_t state,
                         weighted_points *w, double *products, double **work)
{
    const fd_gauss_model *self = model->parameters;
    size_t dims = self->form.dims, stride = fd_padded(dims), count = 1 + self->regressors;
    size_t size = fd_gauss_products_stride(self), padded = size - stride;
    double *joined = fd_carve(work, w->count * size), *weighted = fd_carve(work, w->count * padded);
    const double *x[FD_TILE];
    for (size_t i = 0; i < w->count; i++)
        x[i] = terms_of(model, tile, w->rows[i]) + FD_CONSTANT;
    fd_gauss_kernels()->deviations(&(fd_deviations){
        w->count, dims, count, w->points, x, w->weights, self->locations + state * stride,
        self->slopes + state * (count - 1) * stride, joined, weighted});
    for (size_t i = 0; i < w->count; i++)
        w->points[i] = joined + i * size;
    fd_kernels()->multiply(&(fd_product){count, w->count, stride + count, weighted, 1, padded,
                                         joined, size, products, size, true});
}

static void add_points(const fd_model *model, const fd_tile *tile, size_t state, weighted_points *w,
                       double *statistics, double *work)
{
    const fd_gauss_model *self = model->parameters;
    size_t stride = fd_padded(self->form.dims);
    double *sums = statistics + state * fd_gauss_statistics(&self->form) + FD_TOTALS;
    const double *centre = self->locations + state * stride;
    if (self->regression) {
        add_products(model, tile, state, w, statistics + fd_gauss_products_at(model, state), &work);
        centre = memset(fd_carve(&work, stride), 0, stride * sizeof *centre);
    }
    fd_gauss_kernels()->scatter(&(fd_scatter){w->count, self->form.dims, w->points, w->weights,
                                              centre, fd_gauss_is_diagonal(&self->form), sums,
                                              sums + stride, work});
}

/* What multiplies a row's squares: its u, over its widening. */
static inline double precision_of(const fd_model *model, const fd_tile *tile, size_t row,
                                  size_t state)
{
    const fd_gauss_model *self = model->parameters;
    double u = isfinite(self->df) ? tile->notes[row * notes_size(model) + 1 + state] : 1;
    return self->regression ? u / terms_of(model, tile, row)[FD_WIDENING] : u;
}

/* The expected statistics of rows with gaps: their completions', plus the spread around those. */
static void add_gappy(const fd_model *model, const fd_tile *tile, size_t state, queue *q,
                      const double *posterior, double *statistics)
{
    const fd_gauss_model *self = model->parameters;
    size_t dims = self->form.dims, stride = fd_padded(dims), count = 0;
    double *work = tile->work, *totals = statistics + state * fd_gauss_statistics(&self->form);
    weighted_points w;
    fd_gaps gaps;
    fd_gauss_dequeue(q, model, tile, &gaps, &work);
    fd_gaps_solve(&gaps, self, state, true);
    double *factors = fd_carve(&work, FD_PAD * gaps.most * stride);
    w.count = gaps.problem.rows;
    for (size_t i = 0; i < w.count; i++) {
        size_t row = w.rows[i] = q->rows[q->count + i];
        double weight = posterior[row * fd_padded(model->states) + state];
        w.weights[i] = weight * precision_of(model, tile, row, state);
        w.points[i] =
            fd_gaps_completion(&gaps, i, weight, fd_carve(&work, stride), factors + count * stride)
                .point;
        count += gaps.views[i].unknowns;
        double unseen = (double)q->missing[q->count + i] + gaps.problem.slack[i];
        if (self->form.frame.count)
            totals[FD_SUM_OUTSIDE] +=
                w.weights[i] * gaps.outside[i] + weight * unseen * self->noise;
    }
    add_points(model, tile, state, &w, statistics, work);
    fd_gauss_add_spread(dims, factors, count, totals);
}

/* The last `few` points have filled gaps, and are replaced by the state's own completions. */
static void complete_last(const fd_model *model, const fd_tile *tile, size_t state,
                          weighted_points *w, size_t few, const double *chances, double *totals,
                          double **work)
{
    const fd_gauss_model *self = model->parameters;
    size_t stride = fd_padded(self->form.dims), first = w->count - few;
    double *points = fd_carve(work, few * stride);
    fd_gappy_rows list = {tile->derived, derived_size(model), few, w->rows + first};
    fd_gauss_complete_few(self, state, &list, chances, w->weights + first, points, totals, *work);
    for (size_t i = 0; i < few; i++)
        w->points[first + i] = points + i * stride;
}

/* Where states are diagonal, a missing value adds only its variance. */
static void add_variances(const fd_gauss_model *self, size_t state, const double *row,
                          double weight, double *totals)
{
    size_t dims = self->form.dims;
    for (size_t j = 0; j < dims; j++)
        if (isnan(row[j]))
            totals[FD_TOTALS + fd_padded(dims) + j] += weight * self->covariances[state * dims + j];
}

/* Given a row, the expected log u is its entry of `digammas` minus log(1 + d^2 / df). */
static void find_digammas(const fd_model *model, const fd_tile *tile, double *digammas)
{
    double df = ((const fd_gauss_model *)model->parameters)->df, known[FD_TILE],
           counts[FD_TILE] = {0};
    for (size_t row = 0, size = notes_size(model); row < tile->rows; row++) {
        double observed = tile->notes[row * size];
        size_t slot = (size_t)observed % FD_TILE;
        if (observed > 0 && counts[slot] != observed) {
            counts[slot] = observed;
            known[slot] = fd_digamma((df + observed) / 2) - log(df / 2);
        }
        digammas[row] = observed > 0 ? known[slot] : 0;
    }
}

/* What the states share, in a tile that is being accumulated. */
typedef struct {
    size_t order[FD_TILE], unfilled; /* see fd_gauss_order_rows */
    double digammas[FD_TILE];
} tile_facts;

/* Lists the rows that count for a state, without a branch that would be hard to predict. */
static size_t pick_rows(const size_t *order, size_t count, const double *chances, size_t stride,
                        size_t *rows)
{
    size_t picked = 0;
    for (size_t i = 0; i < count; i++) {
        rows[picked] = order[i];
        picked += !(chances[order[i] * stride] <= NEGLIGIBLE);
    }
    return picked;
}

static void add_state(const fd_model *model, const fd_tile *tile, const tile_facts *facts,
                      size_t state, const double *posterior, double *statistics)
{
    const fd_gauss_model *self = model->parameters;
    const fd_gauss_form *form = &self->form;
    size_t states = model->states, stride = fd_padded(states), size = notes_size(model);
    size_t rows[FD_TILE] = {0}, kept = 0,
           apart = derived_size(model) ? derived_size(model) : form->dims;
    size_t unfilled = pick_rows(facts->order, facts->unfilled, posterior + state, stride, rows);
    size_t few = pick_rows(facts->order + facts->unfilled, tile->rows - facts->unfilled,
                           posterior + state, stride, rows + unfilled);
    const double *points = point_of(model, tile, 0);
    double *totals = statistics + state * fd_gauss_statistics(form), *work = tile->work;
    double width = (double)model->columns.values, sums[FD_TOTALS] = {0}, chances[FD_TILE];
    weighted_points w;
    queue gappy;
    gappy.count = 0;
    for (size_t i = 0; i < unfilled + few; i++) {
        size_t row = w.rows[kept] = rows[i];
        const double *notes = tile->notes + row * size,
                     *point = w.points[kept] = points + row * apart;
        if (notes[0] == 0)
            continue;
        double chance = chances[kept] = posterior[row * stride + state];
        double weight = w.weights[kept] = chance * precision_of(model, tile, row, state);
        sums[FD_WEIGHT] += chance;
        sums[FD_SUM_OBSERVED] += chance * notes[0];
        sums[FD_SUM_U] += size > 1 ? chance * notes[1 + state] : chance;
        if (form->learns_df)
            sums[FD_SUM_LOG_U] += chance * (facts->digammas[row] - notes[1 + states + state]);
        if (notes[0] == width) {
            sums[FD_SUM_OUTSIDE] += form->frame.count ? weight * point[form->dims + FD_OUTSIDE] : 0;
        } else if (fd_gauss_is_diagonal(form)) {
            add_variances(self, state, point, chance, totals);
        } else if (i < unfilled) {
            enqueue(&gappy, row, (size_t)(width - notes[0]));
            continue;
        }
        kept++;
    }
    w.count = kept;
    for (size_t i = 0; i < FD_TOTALS; i++)
        totals[i] += sums[i];
    if (few)
        complete_last(model, tile, state, &w, few, chances + kept - few, totals, &work);
    add_points(model, tile, state, &w, statistics, work);
    while (gappy.count)
        add_gappy(model, tile, state, &gappy, posterior, statistics);
}

void fd_gauss_accumulate(const fd_model *model, fd_tile *tile, const double *posterior,
                         double *statistics)
{
    const fd_gauss_form *form = &((const fd_gauss_model *)model->parameters)->form;
    tile_facts facts;
    facts.unfilled = fd_gauss_order_rows(form, tile, derived_size(model), facts.order);
    if (form->learns_df)
        find_digammas(model, tile, facts.digammas);
    for (size_t k = 0; k < model->states; k++)
        add_state(model, tile, &facts, k, posterior, statistics);
}
