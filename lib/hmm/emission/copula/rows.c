/*
 * The copula's work on rows. A tile's notes hold, for each state, the planes that normal_scores
 * writes: entry (plane, column, row), so that a column's rows are adjacent.
 */
#include "fd/num/linalg.h"
#include "hmm/emission/copula/copula.h"

#include <math.h>
#include <string.h>

/* What a row's observed scores say of its missing ones, whose precision is a block of R^-1. */
typedef struct {
    size_t count, *columns;
    double log_root;               /* of the block's determinant */
    double *whitener, *covariance; /* count x count */
    double *pull;
} gaps;

static size_t gaps_work(size_t n)
{
    return fd_padded(2 * n * n + 2 * n);
}

static gaps no_gaps(double *work, size_t n)
{
    return (gaps){.columns = (size_t *)work,
                  .pull = work + n,
                  .whitener = work + 2 * n,
                  .covariance = work + 2 * n + n * n};
}

/* False if the row has none. Rows with the same gaps as the last share its factorisation. */
static bool find_gaps(gaps *g, const fd_copula_state *state, const double *row, size_t n)
{
    size_t m = 0;
    bool same = true;
    for (size_t j = 0; j < n; j++)
        if (isnan(row[j])) {
            same = same && m < g->count && g->columns[m] == j;
            g->columns[m++] = j;
        }
    if (m == 0 || (same && m == g->count))
        return m > 0;
    g->count = m;
    for (size_t a = 0; a < m; a++)
        for (size_t b = 0; b < m; b++)
            g->whitener[a * m + b] = state->precision[g->columns[a] * n + g->columns[b]];
    fd_whiten(g->whitener, m, &g->log_root);
    fd_precision_of(g->whitener, m, g->covariance);
    return true;
}

/*
 * Moves missing scores to their expectation. They are the hidden data of EM, and follow a step of
 * their margin along the tangent that normal_scores left; held still, they would slow EM down.
 */
static void fill_gaps(gaps *g, const fd_copula_state *state, size_t n, double *planes, size_t rows)
{
    size_t m = g->count, plane = n * rows;
    for (size_t a = 0; a < m; a++) {
        g->pull[a] = 0;
        for (size_t j = 0; j < n; j++)
            g->pull[a] -= state->precision[g->columns[a] * n + j] * planes[j * rows];
    }
    for (size_t a = 0; a < m; a++) {
        double move = 0, *at = planes + g->columns[a] * rows;
        for (size_t b = 0; b < m; b++)
            move += g->covariance[a * m + b] * g->pull[b];
        at[FD_SCORE * plane] += move;
        at[FD_BY_STRETCH * plane] += move * at[FD_SLOPE_BY_STRETCH * plane];
        at[FD_BY_SHIFT * plane] += move * at[FD_SLOPE_BY_SHIFT * plane];
    }
}

fd_sizes fd_copula_sizes(const fd_model *model)
{
    const fd_copula_model *self = model->parameters;
    size_t n = self->joined;
    return (fd_sizes){.derived = model->columns.values,
                      .notes = model->states * FD_PLANES * n + FD_PAD,
                      .work = gaps_work(n) + FD_TILE * (2 * n + 1),
                      .statistics = model->states * self->statistics_count,
                      .reads_values = n < model->columns.values};
}

/* In the margins' order. A joined column has u: the log of a positive value, else the value. */
int fd_copula_derive(const fd_model *model, fd_tile *tile, double *derived)
{
    const fd_copula_model *self = model->parameters;
    size_t width = model->columns.values;
    if (fd_refuse_infinity(&model->columns, tile) < 0)
        return -1;
    for (size_t row = 0; row < tile->rows; row++)
        for (size_t j = 0; j < width; j++)
            derived[row * width + j] = tile->values[row * width + self->margins[j].column];
    fd_kernels()->log(derived, derived, tile->rows * width);
    for (size_t row = 0; row < tile->rows; row++)
        for (size_t j = 0; j < self->joined; j++) {
            const fd_margin *margin = &self->margins[j];
            double x = tile->values[row * width + margin->column];
            if (margin->family == FD_GAUSSIAN) {
                derived[row * width + j] = x;
            } else if (x <= 0) {
                tile->bad_row = row;
                return fd_fail("column %s: %g is not positive, as its %s margin needs; choose a "
                               "gaussian margin, or write NA if the value is missing",
                               model->columns.value_names[margin->column], x,
                               fd_families[margin->family].name);
            }
        }
    return fd_discrete_derive(model, tile, derived);
}

/* Adds -z' R^-1 z / 2 - log|R| / 2 for each row. */
static void add_dependence(const fd_copula_state *state, size_t n, const double *scores,
                           size_t rows, double *sums, double *white)
{
    fd_kernels()->multiply(&(fd_product){.rows = n,
                                         .inner = n,
                                         .columns = rows,
                                         .a = state->whitener,
                                         .a_row = n,
                                         .a_inner = 1,
                                         .b = scores,
                                         .b_row = rows,
                                         .c = white,
                                         .c_row = FD_TILE});
    for (size_t row = 0; row < rows; row++) {
        double squares = 0;
        for (size_t j = 0; j < n; j++)
            squares += white[j * FD_TILE + row] * white[j * FD_TILE + row];
        sums[row] -= squares / 2 + state->log_root;
    }
}

/* With gaps filled, the quadratic form is that of the observed columns; |R| lacks one factor. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the table's signature */
int fd_copula_evaluate(const fd_model *model, fd_tile *tile, double *logs, double *distances)
{
    const fd_copula_model *self = model->parameters;
    size_t n = self->joined, rows = tile->rows, stride = fd_padded(model->states);
    size_t width = model->columns.values;
    double *by_column = tile->work + gaps_work(n), *white = by_column + n * FD_TILE;
    bool gappy = fd_count_missing(tile->derived, rows * width) > 0;
    for (size_t j = 0; j < n; j++)
        for (size_t row = 0; row < rows; row++)
            by_column[j * rows + row] = tile->derived[row * width + j];
    for (size_t k = 0; k < model->states; k++) {
        const fd_copula_state *state = &self->states[k];
        double *planes = tile->notes + k * FD_PLANES * n * rows, sums[FD_TILE] = {0};
        bool empty[FD_TILE] = {0};
        gaps g = no_gaps(tile->work, n);
        for (size_t j = 0; j < n; j++)
            fd_copula_kernels()->normal_scores(&state->laws[j], by_column + j * rows, rows,
                                               planes + j * rows, n * rows, sums);
        for (size_t row = 0; gappy && row < rows; row++)
            if (find_gaps(&g, state, tile->derived + row * width, n)) {
                fill_gaps(&g, state, n, planes + row, rows);
                sums[row] -= g.log_root;
                empty[row] = g.count == n;
            }
        add_dependence(state, n, planes, rows, sums, white);
        for (size_t row = 0; row < rows; row++)
            sums[row] = empty[row] ? 0 : sums[row];
        fd_discrete_add_logs(model, k, tile, sums);
        for (size_t row = 0; row < rows; row++)
            logs[row * stride + k] = sums[row];
    }
    (void)distances;
    return 0;
}

/* Adds the spread of a row's missing scores about their expectation, and so their derivatives'. */
static void add_spread(const gaps *g, size_t n, const double *planes, size_t rows, double weight,
                       double *moments)
{
    size_t m = g->count;
    const double *stretch = planes + FD_SLOPE_BY_STRETCH * n * rows, *shift = stretch + n * rows;
    for (size_t a = 0; a < m; a++)
        for (size_t b = 0; b < m; b++) {
            size_t i = g->columns[a], j = g->columns[b];
            double spread = weight * g->covariance[a * m + b];
            double left[] = {spread, spread * stretch[i * rows], spread * shift[i * rows]};
            double right[] = {1, stretch[j * rows], shift[j * rows]};
            for (size_t p = 0; p < FD_MOMENT_PLANES; p++)
                for (size_t q = 0; q < p + (j <= i); q++)
                    moments[fd_moment_place(p * n + i, q * n + j)] += left[p] * right[q];
        }
}

void fd_copula_accumulate(const fd_model *model, fd_tile *tile, const double *posterior,
                          double *statistics)
{
    const fd_copula_model *self = model->parameters;
    size_t n = self->joined, rows = tile->rows, stride = fd_padded(model->states);
    size_t width = model->columns.values;
    bool gappy = fd_count_missing(tile->derived, rows * width) > 0;
    for (size_t k = 0; k < model->states; k++, statistics += self->statistics_count) {
        const double *planes = tile->notes + k * FD_PLANES * n * rows;
        double weights[FD_TILE];
        gaps g = no_gaps(tile->work, n);
        for (size_t row = 0; row < rows; row++)
            weights[row] = posterior[row * stride + k];
        fd_discrete_accumulate(model, tile, weights, statistics);
        for (size_t row = 0; gappy && row < rows; row++)
            if (find_gaps(&g, &self->states[k], tile->derived + row * width, n)) {
                weights[row] *= g.count < n;
                add_spread(&g, n, planes + row, rows, weights[row], statistics);
            }
        fd_copula_kernels()->add_moments(planes, FD_MOMENT_PLANES * n, rows, weights, rows,
                                         statistics);
        for (size_t j = 0; j < n; j++)
            fd_copula_kernels()->add_moments(planes + (FD_MOMENT_PLANES * n + j) * rows, 2,
                                             n * rows, weights, rows,
                                             statistics + fd_slope_place(n, j));
    }
}

int fd_copula_predict(const fd_model *model, size_t state, const double *row, fd_marginal *columns,
                      double *work)
{
    const fd_copula_model *self = model->parameters;
    const fd_copula_state *own = &self->states[state];
    const fd_margin *margins = self->margins;
    size_t n = self->joined;
    double *planes = memset(work + gaps_work(n), 0, FD_PLANES * n * sizeof *planes);
    double *joined = planes + FD_PLANES * n;
    gaps g = no_gaps(work, n);
    for (size_t j = 0; j < model->columns.values; j++) {
        double x = row ? row[margins[j].column] : NAN, score = 0;
        if (j < n) {
            joined[j] = x;
            score = planes[j] = isnan(x) ? 0 : fd_law_score(&own->laws[j], x);
        }
        columns[margins[j].column] =
            (fd_marginal){.mean = x, .location = score, .scale = isnan(x) ? 1 : 0, .df = INFINITY};
    }
    if (row && find_gaps(&g, own, joined, n) && g.count < n) {
        fill_gaps(&g, own, n, planes, 1);
        for (size_t a = 0; a < g.count; a++) {
            fd_marginal *missing = &columns[margins[g.columns[a]].column];
            missing->location = planes[g.columns[a]];
            missing->scale = sqrt(g.covariance[a * g.count + a]);
        }
    }
    for (size_t j = 0; j < model->columns.values; j++) {
        fd_marginal *column = &columns[margins[j].column];
        const fd_discrete_family *discrete = fd_families[margins[j].family].discrete;
        if (column->scale > 0)
            column->mean = discrete ? discrete->mean(fd_margin_parameters(self, state, &margins[j]),
                                                     margins[j].count)
                                    : fd_law_mean(&own->laws[j], column->location, column->scale);
    }
    return 0;
}
