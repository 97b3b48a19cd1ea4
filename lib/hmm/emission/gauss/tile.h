/* A tile's rows, as both its densities and its statistics read them. */
#ifndef FD_HMM_EMISSION_GAUSS_TILE_H
#define FD_HMM_EMISSION_GAUSS_TILE_H

#include "hmm/emission/gauss/gauss.h"

#include <math.h>

static inline size_t derived_size(const fd_model *model)
{
    const fd_gauss_model *self = model->parameters;
    return fd_gauss_terms_at(&self->form) +
           (self->regression ? FD_REGRESSORS + self->regressors + model->columns.values : 0);
}

/* A row's notes are its number of observed values, each state's u, and each log(1 + d^2 / df). */
static inline size_t notes_size(const fd_model *model)
{
    const fd_gauss_model *self = model->parameters;
    return 1 + (isfinite(self->df) ? 2 * model->states : 0);
}

static inline const double *terms_of(const fd_model *model, const fd_tile *tile, size_t row)
{
    const fd_gauss_model *self = model->parameters;
    return tile->derived + row * derived_size(model) + fd_gauss_terms_at(&self->form);
}

static inline const double *values_of(const fd_model *model, const fd_tile *tile, size_t row)
{
    const fd_gauss_model *self = model->parameters;
    return self->regression ? terms_of(model, tile, row) + FD_REGRESSORS + self->regressors
                            : tile->values + row * model->columns.values;
}

static inline const double *point_of(const fd_model *model, const fd_tile *tile, size_t row)
{
    const fd_gauss_model *self = model->parameters;
    return self->form.frame.count ? tile->derived + row * derived_size(model)
                                  : values_of(model, tile, row);
}

/* Rows with gaps, by rising number of them, so that those solved together are of like size. */
typedef struct {
    size_t count, rows[FD_TILE], missing[FD_TILE];
} queue;

static inline void enqueue(queue *q, size_t row, size_t missing)
{
    size_t at = q->count++;
    for (; at && q->missing[at - 1] > missing; at--) {
        q->rows[at] = q->rows[at - 1];
        q->missing[at] = q->missing[at - 1];
    }
    q->rows[at] = row;
    q->missing[at] = missing;
}

/* Takes the last rows off the queue; they stay at q->rows + q->count. */
void fd_gauss_dequeue(queue *q, const fd_model *model, const fd_tile *tile, fd_gaps *gaps,
                      double **work);

#endif
