#include "hmm/lags.h"

#include <math.h>
#include <string.h>

int fd_lagged_new(fd_arena *arena, const fd_design *design, size_t width, fd_lagged *lagged)
{
    size_t rows = design->lag_count ? design->lags[design->lag_count - 1] : 0;
    *lagged = (fd_lagged){.design = design,
                          .width = width,
                          .ring = fd_doubles(arena, rows * (width + design->given.count)),
                          .ring_rows = rows,
                          .given = fd_doubles(arena, fd_given_width(design, width))};
    return lagged->ring && lagged->given ? 0 : -1;
}

void fd_lagged_copy(fd_lagged *to, const fd_lagged *from)
{
    to->position = from->position;
    memcpy(to->ring, from->ring,
           from->ring_rows * (from->width + from->design->given.count) * sizeof *to->ring);
}

static double *put(double *to, const double *from, size_t count)
{
    if (from)
        memcpy(to, from, count * sizeof *to);
    for (size_t i = 0; !from && i < count; i++)
        to[i] = NAN;
    return to + count;
}

static double *slot_of(const fd_lagged *self, size_t position)
{
    return self->ring + position % self->ring_rows * (self->width + self->design->given.count);
}

static void put_earlier_rows(const fd_lagged *self, double *to)
{
    const fd_design *design = self->design;
    for (size_t i = 0; i < design->lag_count; i++) {
        size_t lag = design->lags[i];
        to = put(to, lag <= self->position ? slot_of(self, self->position - lag) : NULL,
                 self->width + design->given.count);
    }
}

const double *fd_lagged_given(fd_lagged *self, const double *covariates)
{
    put_earlier_rows(self, put(self->given, covariates, self->design->given.count));
    return self->given;
}

void fd_lagged_add(fd_lagged *self, const double *values, const double *covariates)
{
    if (self->ring_rows)
        put(put(slot_of(self, self->position++), values, self->width), covariates,
            self->design->given.count);
}

void fd_add_earlier_rows(fd_lagged *self, const fd_block *block, double *given)
{
    for (size_t row = 0; self->ring_rows && row < block->rows; row++) {
        double *own = given + row * fd_given_width(self->design, self->width);
        if (block->begins[row])
            self->position = 0;
        put_earlier_rows(self, own + self->design->given.count);
        fd_lagged_add(self, block->values + row * self->width, own);
    }
}
