/* Drawing one row. */
#ifndef FD_HMM_FORECAST_DRAW_H
#define FD_HMM_FORECAST_DRAW_H

#include "hmm/emission/regression/outlook.h"

/* For one thread. */
typedef struct {
    const fd_model *model;
    double noise;
    fd_outlook *outlook; /* NULL without a regression */
    double *work;
} fd_drawer;

/* The noise is for an emission that has no spread of its own; NaN is the default. */
int fd_drawer_new(fd_arena *arena, const fd_model *model, double noise, fd_drawer *drawer);
/* `given` is as in a tile. Fails if the regression has grown past any number. */
int fd_draw(const fd_drawer *drawer, const double *given, size_t state, fd_random *random,
            double *row);

#endif
