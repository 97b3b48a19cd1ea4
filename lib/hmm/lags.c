#include "hmm/lags.h"

#include <math.h>
#include <string.h>

int fd_lagged_new(fd_arena *arena, const fd_design *design, size_t width, fd_lagged *lagged)
{
    size_t rows = design->lag_count ? design->lags[design->lag_count - 1] : 0;
    *lagged = (fd_lagged){.design = design,
                          .width = width,
                          .ring = fd_doubles(arena, rows * (width + design->given.count)),
                          .ring_rows = rows};
    return lagged->ring ? 0 : -1;
}

void fd_add_earlier_rows(fd_lagged *self, const fd_block *block, double *given)
{
    const fd_design *design = self->design;
    size_t width = self->width, covariates = design->given.count, size = width + covariates;
    for (size_t row = 0; self->ring_rows && row < block->rows; row++, self->position++) {
        double *own = given + row * fd_given_width(design, width), *out = own + covariates;
        if (block->begins[row])
            self->position = 0;
        for (size_t i = 0; i < design->lag_count; i++, out += size) {
            size_t lag = design->lags[i];
            if (lag <= self->position)
                memcpy(out, self->ring + (self->position - lag) % self->ring_rows * size,
                       size * sizeof *out);
            for (size_t j = 0; lag > self->position && j < size; j++)
                out[j] = NAN;
        }
        double *slot = self->ring + self->position % self->ring_rows * size;
        memcpy(slot, block->values + row * width, width * sizeof *slot);
        memcpy(slot + width, own, covariates * sizeof *slot);
    }
}
