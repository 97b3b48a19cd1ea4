/* The log densities of a tile. */
#include "hmm/emission/gauss/tile.h"

#include "fd/num/linalg.h"
#include "hmm/emission/gauss/kernels.h"

#include <math.h>
#include <string.h>

_Static_assert((int)FD_TILE == (int)FD_PANEL, "a tile is evaluated as one panel");

/* A derived row is the scores, their facts, and the directions where there is room for them. */
size_t fd_gauss_terms_at(const fd_gauss_form *form)
{
    return form->frame.count ? form->dims + FD_DERIVED + form->usual_gaps * fd_padded(form->dims)
                             : 0;
}

static bool has_room(const fd_gauss_form *form, const double *facts)
{
    return FD_MIN(form->frame.width - (size_t)facts[FD_OBSERVED], form->dims) <= form->usual_gaps;
}

fd_sizes fd_gauss_sizes(const fd_model *model)
{
    const fd_gauss_model *self = model->parameters;
    const fd_gauss_form *form = &self->form;
    size_t stride = fd_padded(form->dims);
    size_t rows = fd_gauss_is_diagonal(form)
                      ? stride
                      : 3 * (size_t)FD_TILE * stride + fd_gauss_gap_work(form);
    rows += fd_padded(model->columns.values); /* for fd_gauss_predict */
    rows += fd_padded(model->columns.values * sizeof(fd_marginal) / sizeof(double));
    if (self->regression)
        rows += 2 * (size_t)FD_TILE * fd_gauss_products_stride(self);
    return (fd_sizes){.derived = derived_size(model),
                      .notes = notes_size(model),
                      .work = 3 * (size_t)FD_TILE * model->states + rows,
                      .statistics =
                          fd_gauss_products_at(model, self->regression ? model->states : 0)};
}

static size_t count_observed(const double *row, size_t width)
{
    return width - fd_count_missing(row, width);
}

int fd_gauss_derive(const fd_model *model, fd_tile *tile, double *derived)
{
    const fd_gauss_form *form = &((const fd_gauss_model *)model->parameters)->form;
    size_t dims = form->dims, width = model->columns.values, size = derived_size(model);
    if (!form->frame.count)
        return 0;
    fd_frame_derive(&form->frame, tile->values, tile->rows, derived, size, tile->work);
    for (size_t row = 0; row < tile->rows; row++, derived += size) {
        const double *values = tile->values + row * width;
        double *facts = derived + dims, *work = tile->work;
        size_t missing = width - (size_t)facts[FD_OBSERVED];
        if (missing == 0 || missing == width || fd_frame_fills(&form->frame, missing) ||
            !has_room(form, facts))
            continue;
        fd_view view = fd_frame_condition(&form->frame, values, &work).view;
        memcpy(derived, view.point, dims * sizeof *derived);
        facts[FD_OUTSIDE] = view.outside;
        facts[FD_LOG_DET] = view.log_det;
        facts[FD_UNKNOWNS] = (double)view.unknowns;
        memcpy(facts + FD_DERIVED, view.directions,
               view.unknowns * fd_padded(dims) * sizeof *facts);
    }
    return 0;
}

static fd_view view_of(const fd_model *model, const fd_tile *tile, size_t row, double **work)
{
    const fd_gauss_model *self = model->parameters;
    const fd_frame *frame = &self->form.frame;
    const double *point = point_of(model, tile, row), *facts = point + self->form.dims;
    if (!frame->count)
        return fd_gauss_plain_view(self, point, work);
    if (!has_room(&self->form, facts))
        return fd_frame_condition(frame, values_of(model, tile, row), work).view;
    return (fd_view){point,
                     facts + FD_DERIVED,
                     (size_t)facts[FD_OBSERVED],
                     (size_t)facts[FD_UNKNOWNS],
                     facts[FD_OUTSIDE],
                     facts[FD_LOG_DET],
                     NULL};
}

/* Squared distances and log determinants, each states x FD_TILE. */
typedef struct {
    double *squares, *log_dets;
    size_t observed[FD_TILE];
} measures;

/* The tile's values, less what a regression adds to one state's location. */
static const double *shift_rows(const fd_model *model, const fd_tile *tile, size_t state,
                                double *work)
{
    const fd_gauss_model *self = model->parameters;
    size_t dims = self->form.dims, stride = fd_padded(dims), count = self->regressors;
    if (!self->regression)
        return tile->values;
    double *shifts = fd_carve(&work, FD_TILE * stride);
    fd_kernels()->multiply(&(fd_product){
        tile->rows, count, dims, terms_of(model, tile, 0) + FD_REGRESSORS, derived_size(model), 1,
        self->slopes + state * count * stride, stride, shifts, stride, false});
    for (size_t row = 0; row < tile->rows; row++) {
        const double *values = values_of(model, tile, row);
        for (size_t j = 0; j < dims; j++)
            work[row * dims + j] = values[j] - shifts[row * stride + j];
    }
    return work;
}

static void measure_diagonal(const fd_model *model, const fd_tile *tile, measures *m, double *work)
{
    const fd_gauss_model *self = model->parameters;
    size_t dims = self->form.dims, stride = fd_padded(dims);
    for (size_t k = 0; k < model->states; k++) {
        const double *x = shift_rows(model, tile, k, work);
        fd_gauss_kernels()->diagonal_squares(x, tile->rows, dims, self->locations + k * stride,
                                             self->precisions + k * stride,
                                             m->squares + k * FD_TILE);
        for (size_t row = 0; row < tile->rows; row++, x += dims) {
            size_t at = k * FD_TILE + row;
            if (k == 0)
                m->observed[row] = isnan(m->squares[row]) ? count_observed(x, dims) : dims;
            m->log_dets[at] = self->log_dets[k];
            if (m->observed[row] == dims)
                continue;
            m->squares[at] = 0;
            for (size_t j = 0; j < dims; j++) {
                double gap = x[j] - self->locations[k * stride + j];
                if (isnan(x[j]))
                    m->log_dets[at] -= log(self->covariances[k * dims + j]);
                else
                    m->squares[at] += gap * self->precisions[k * stride + j] * gap;
            }
        }
    }
}

void fd_gauss_dequeue(queue *q, const fd_model *model, const fd_tile *tile, fd_gaps *gaps,
                      double **work)
{
    const fd_gauss_model *self = model->parameters;
    size_t end = q->count;
    q->count -= FD_MIN(end, (size_t)FD_PAD);
    fd_gaps_begin(gaps, &self->form, q->missing[end - 1], work);
    for (size_t i = q->count; i < end; i++) {
        double *scratch = *work;
        fd_view view = view_of(model, tile, q->rows[i], &scratch);
        fd_gaps_add(gaps, &view);
        if (self->regressors)
            gaps->regressors[i - q->count] = terms_of(model, tile, q->rows[i]) + FD_REGRESSORS;
    }
}

static void measure_gappy(const fd_model *model, const fd_tile *tile, queue *q, measures *m,
                          double *work)
{
    fd_gaps gaps;
    fd_gauss_dequeue(q, model, tile, &gaps, &work);
    for (size_t k = 0; k < model->states; k++) {
        fd_gaps_solve(&gaps, model->parameters, k, false);
        for (size_t i = 0; i < gaps.problem.rows; i++) {
            m->squares[k * FD_TILE + q->rows[q->count + i]] = gaps.squares[i];
            m->log_dets[k * FD_TILE + q->rows[q->count + i]] = gaps.log_dets[i];
        }
    }
}

static void measure_full(const fd_model *model, const fd_tile *tile, measures *m, double *work)
{
    const fd_gauss_model *self = model->parameters;
    const fd_gauss_form *form = &self->form;
    size_t dims = form->dims, stride = fd_padded(dims), width = model->columns.values;
    size_t count = self->regressors, size = derived_size(model);
    double *panel = fd_carve(&work, (dims + count) * FD_TILE), *regressors = panel + dims * FD_TILE;
    double *shifted = count ? fd_carve(&work, dims * FD_TILE) : panel;
    if (tile->rows < FD_TILE)
        memset(panel, 0, (dims + count) * FD_TILE * sizeof *panel);
    fd_transpose(point_of(model, tile, 0), tile->rows, dims, size ? size : dims, panel, FD_TILE);
    if (count)
        fd_transpose(terms_of(model, tile, 0) + FD_REGRESSORS, tile->rows, count, size, regressors,
                     FD_TILE);
    for (size_t i = 0; i < count * FD_TILE; i++)
        regressors[i] = -regressors[i];
    for (size_t k = 0; k < model->states; k++) {
        if (count)
            fd_kernels()->multiply(&(fd_product){
                dims, count, FD_TILE, self->slopes + k * count * stride, 1, stride, regressors,
                FD_TILE, memcpy(shifted, panel, dims * FD_TILE * sizeof *panel), FD_TILE, true});
        fd_gauss_kernels()->whitened_squares(shifted, dims, self->locations + k * stride,
                                             self->whiteners + k * dims * stride,
                                             m->squares + k * FD_TILE, work);
    }
    queue gappy;
    gappy.count = 0;
    bool has_few = false;
    double outer = form->frame.log_det + (double)(width - dims) * log(self->noise);
    for (size_t row = 0; row < tile->rows; row++) {
        const double *point = point_of(model, tile, row);
        double outside = form->frame.count ? point[dims + FD_OUTSIDE] / self->noise : 0;
        m->observed[row] = form->frame.count        ? (size_t)point[dims + FD_OBSERVED]
                           : isnan(m->squares[row]) ? count_observed(point, dims)
                                                    : dims;
        for (size_t k = 0; k < model->states; k++) {
            m->squares[k * FD_TILE + row] += outside;
            m->log_dets[k * FD_TILE + row] = self->log_dets[k] + outer;
        }
        size_t missing = width - m->observed[row];
        if (missing == 0 || missing == width)
            continue;
        if (fd_frame_fills(&form->frame, missing)) {
            has_few = true;
            continue;
        }
        enqueue(&gappy, row, missing);
        /* Derived rows lie too far apart for the processor to see their directions coming. */
        for (size_t i = 0; i < FD_MIN(missing, FD_MIN(form->usual_gaps, (size_t)4)) * stride;
             i += FD_PAD)
            __builtin_prefetch(point + dims + i);
    }
    while (gappy.count)
        measure_gappy(model, tile, &gappy, m, work);
    if (!has_few)
        return;
    size_t order[FD_TILE], others = fd_gauss_order_rows(form, tile, size, order);
    fd_gauss_measure_few(model,
                         &(fd_gappy_rows){tile->derived, size, tile->rows - others, order + others},
                         m->squares, m->log_dets, work);
}

/* Widens each row's covariance as its terms say, and counts its Jacobian with the determinant. */
static void apply_terms(const fd_model *model, const fd_tile *tile, measures *m)
{
    for (size_t row = 0; row < tile->rows; row++) {
        const double *terms = terms_of(model, tile, row);
        double widening = terms[FD_WIDENING], log_det = -2 * terms[FD_LOG_JACOBIAN];
        if (widening == 1 && log_det == 0)
            continue;
        log_det += widening == 1 ? 0 : (double)m->observed[row] * log(widening);
        for (size_t at = row; at < model->states * FD_TILE; at += FD_TILE) {
            m->squares[at] /= widening;
            m->log_dets[at] += log_det;
        }
    }
}

int fd_gauss_evaluate(const fd_model *model, fd_tile *tile, double *logs, double *distances)
{
    const fd_gauss_model *self = model->parameters;
    size_t states = model->states, stride = fd_padded(states), size = notes_size(model);
    double *work = tile->work, df = self->df;
    measures m = {.squares = fd_carve(&work, states * FD_TILE)};
    m.log_dets = fd_carve(&work, states * FD_TILE);
    double *falls = fd_carve(&work, states * FD_TILE);
    (fd_gauss_is_diagonal(&self->form) ? measure_diagonal : measure_full)(model, tile, &m, work);
    if (self->regression)
        apply_terms(model, tile, &m);
    for (size_t k = 0; isfinite(df) && k < states; k++) {
        for (size_t at = k * FD_TILE; at < k * FD_TILE + tile->rows; at++)
            falls[at] = 1 + m.squares[at] / df;
        fd_kernels()->log(falls + k * FD_TILE, falls + k * FD_TILE, tile->rows);
    }
    for (size_t row = 0; row < tile->rows; row++, logs += stride) {
        double *notes = tile->notes + row * size, observed = notes[0] = (double)m.observed[row];
        for (size_t k = 0, at = row; k < states; k++, at += FD_TILE) {
            double square = m.squares[at], fall = square;
            if (isfinite(df)) {
                notes[1 + k] = (df + observed) / (df + square);
                notes[1 + states + k] = falls[at];
                fall = (df + observed) * (df > 1e4 ? log1p(square / df) : falls[at]);
            }
            double value = self->log_normalisers[m.observed[row]] - (m.log_dets[at] + fall) / 2;
            logs[k] = observed == 0 ? 0 : square < INFINITY ? value : NAN;
            if (distances)
                distances[row * stride + k] = observed == 0 ? NAN : sqrt(square);
        }
    }
    return 0;
}
