/*
 * Integrating out a few missing values in a frame, as columns. With S the loadings of the scores
 * and O the precision of y outside them, a state of covariance C has the precision
 *
 *     P = S C^-1 S' + O / noise.
 *
 * A derived row has its gaps filled with what the frame expects, where O y is -S z in those
 * columns. So the scores z and the list of columns are all that a state needs, to move the filled
 * values to its own expectation.
 */
#include "hmm/emission/gauss/gauss.h"

#include "fd/num/linalg.h"

#include <math.h>
#include <string.h>

size_t fd_gauss_order_rows(const fd_gauss_form *form, const fd_tile *tile, size_t size,
                           size_t *order)
{
    size_t gaps[FD_TILE], ends[FD_FEW_GAPS + 2] = {0}, any = 0;
    for (size_t row = 0; row < tile->rows; row++) {
        gaps[row] = form->frame.count ? fd_gauss_few_gaps(form, tile->derived + row * size) : 0;
        any |= gaps[row];
        order[row] = row;
    }
    if (!any)
        return tile->rows;
    for (size_t row = 0; row < tile->rows; row++)
        ends[gaps[row] + 1]++;
    for (size_t i = 1; i <= FD_FEW_GAPS; i++)
        ends[i] += ends[i - 1];
    for (size_t row = 0; row < tile->rows; row++)
        order[ends[gaps[row]]++] = row;
    return ends[0];
}

static void begin(fd_few_gaps *g, const fd_gauss_model *self, double **work)
{
    const fd_frame *frame = &self->form.frame;
    size_t lanes = FD_PAD * fd_padded(frame->kept);
    g->dims = frame->kept;
    g->width = frame->width;
    g->loadings = frame->score_loadings;
    g->precision = frame->outside_table;
    g->noise = self->noise;
    g->points = fd_carve(work, lanes);
    g->deviations = fd_carve(work, lanes);
    g->completed = NULL;
    g->same_matrix = false;
}

/* Takes up to FD_PAD rows. Spare lanes repeat the last. */
static void gather(fd_few_gaps *g, const fd_gauss_form *form, const fd_gappy_rows *list,
                   size_t first)
{
    g->rows = FD_MIN(list->count - first, (size_t)FD_PAD);
    for (size_t lane = 0; lane < FD_PAD; lane++) {
        size_t row = list->rows[first + FD_MIN(lane, g->rows - 1)];
        const double *facts = (g->given[lane] = list->derived + row * list->size) + form->dims;
        g->columns[lane] = (const unsigned char *)(facts + FD_GAP_COLUMNS);
        g->counts[lane] = (double)form->frame.width - facts[FD_OBSERVED];
    }
    g->most = (size_t)g->counts[FD_PAD - 1];
    fd_gauss_kernels()->gather_gaps(g);
}

/* The location depends on `count` regressors: all of the model's, or none. */
static void solve(fd_few_gaps *g, const fd_gauss_model *self, size_t state, size_t count,
                  double *work)
{
    size_t stride = fd_padded(g->dims);
    const double *location = self->locations + state * stride;
    for (size_t lane = 0; count && lane < FD_PAD; lane++) {
        const double *x = g->given[lane] + fd_gauss_terms_at(&self->form) + FD_REGRESSORS;
        fd_kernels()->multiply(
            &(fd_product){1, count, g->dims, x, 0, 1, self->slopes + state * count * stride, stride,
                          memcpy(work + lane * stride, location, stride * sizeof *work), 0, true});
    }
    g->centres = count ? work : location;
    g->centre_stride = count ? stride : 0;
    g->weighted = self->weighted_loadings + state * g->width * stride;
    fd_gauss_kernels()->solve_gaps(g);
}

static void add_logs(fd_few_gaps *g, double *restrict sums)
{
    fd_kernels()->log(g->pivots, g->pivots, g->most * FD_PAD);
    for (size_t i = 0; i < g->most; i++)
        for (size_t lane = 0; lane < FD_PAD; lane++)
            sums[lane] += g->pivots[i * FD_PAD + lane];
}

void fd_gauss_measure_few(const fd_model *model, const fd_gappy_rows *list, double *squares,
                          double *log_dets, double *work)
{
    const fd_gauss_model *self = model->parameters;
    const double *log_units = self->form.frame.log_units;
    double log_noise = log(self->noise), precision = 1 / self->noise, common[FD_PAD] = {0},
           sums[FD_PAD] = {0};
    fd_few_gaps g;
    begin(&g, self, &work);
    for (size_t first = 0; first < list->count; first += FD_PAD) {
        gather(&g, &self->form, list, first);
        for (size_t lane = 0; lane < g.rows; lane++) {
            common[lane] = 0;
            for (size_t i = 0; i < (size_t)g.counts[lane]; i++)
                common[lane] -= log_noise + 2 * log_units[g.columns[lane][i]];
        }
        for (size_t k = 0; k < model->states; k++) {
            g.same_matrix = k > 0 && self->form.structure == FD_SHARED && self->form.rank == 0;
            solve(&g, self, k, self->regressors, work);
            if (!g.same_matrix)
                add_logs(&g, memcpy(sums, common, sizeof sums));
            for (size_t lane = 0; lane < g.rows; lane++) {
                size_t at = k * FD_TILE + list->rows[first + lane];
                double square = squares[at] + g.changes[lane] * precision;
                squares[at] = square < 0 ? 0 : square;
                log_dets[at] += sums[lane];
            }
        }
    }
}

void fd_gauss_complete_few(const fd_gauss_model *self, size_t state, const fd_gappy_rows *list,
                           const double *chances, const double *weights, double *points,
                           double *totals, double *work)
{
    size_t dims = self->form.dims, stride = fd_padded(dims);
    double outside = 0;
    fd_few_gaps g;
    begin(&g, self, &work);
    g.factors = fd_carve(&work, (FD_TILE + (size_t)FD_PAD * FD_FEW_GAPS) * stride);
    g.factor_rows = 0;
    for (size_t first = 0; first < list->count; first += FD_PAD) {
        gather(&g, &self->form, list, first);
        for (size_t lane = 0; lane < FD_PAD; lane++)
            g.weights[lane] = lane < g.rows ? chances[first + lane] : 0;
        g.completed = points + first * stride;
        solve(&g, self, state, self->regressors, work);
        for (size_t lane = 0; lane < g.rows; lane++)
            outside += weights[first + lane] * g.outside[lane] + g.weights[lane] * g.spread[lane];
        if (g.factor_rows >= FD_TILE || first + g.rows == list->count) {
            fd_gauss_add_spread(dims, g.factors, g.factor_rows, totals);
            g.factor_rows = 0;
        }
    }
    totals[FD_SUM_OUTSIDE] += outside;
}

double fd_gauss_predict_few(const fd_gauss_model *self, size_t state, const double *row,
                            fd_marginal *columns, double *work)
{
    const fd_frame *frame = &self->form.frame;
    size_t dims = frame->kept, stride = fd_padded(dims);
    double *derived = fd_carve(&work, dims + FD_DERIVED), *y = fd_carve(&work, frame->width);
    fd_frame_derive(frame, row, 1, derived, 0, y);
    fd_few_gaps g;
    begin(&g, self, &work);
    gather(&g, &self->form, &(fd_gappy_rows){derived, 0, 1, &(size_t){0}}, 0);
    for (size_t lane = 0; lane < FD_PAD; lane++)
        g.weights[lane] = 1;
    double *point = g.completed = fd_carve(&work, stride);
    g.factors = work;
    g.factor_rows = 0;
    solve(&g, self, state, 0, work);
    for (size_t j = 0; j < g.most; j++) {
        size_t column = g.columns[0][j];
        double unit = frame->units[column], variance = g.pivots[j * FD_PAD];
        for (size_t i = j + 1; i < g.most; i++)
            variance += g.pivots[i * FD_PAD] * g.inverse[fd_gap_entry(i, j)] *
                        g.inverse[fd_gap_entry(i, j)];
        columns[column].location =
            frame->centre[column] + unit * (y[column] + g.inverse[fd_gap_entry(g.most, j)]);
        columns[column].scale = unit * variance * unit;
    }
    for (size_t i = 0; i < dims; i++)
        point[i] -= self->locations[state * stride + i];
    fd_kernels()->multiply(&(fd_product){1, dims, dims, point, 0, 1,
                                         self->transposed + state * dims * stride, stride, work, 0,
                                         false});
    return fd_dot(work, work, dims) + g.outside[0] / self->noise;
}
