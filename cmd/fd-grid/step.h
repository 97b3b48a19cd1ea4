/* The step of an evenly sampled signal whose times may have been rounded. */
#ifndef FD_GRID_STEP_H
#define FD_GRID_STEP_H

#include "series.h"

enum { FD_STEP_SAMPLES = 1024 }; /* it is learnt from no more than these */

/* 0 if there are no two different times. */
double fd_learn_step(const fd_series *signal);
/* Moves samples, whose times count from an event, to whole steps from the one nearest to it. */
int fd_snap_to_steps(fd_series *curve, double step, const fd_block *source);
double fd_round_to_digits(double value, int digits);

#endif
