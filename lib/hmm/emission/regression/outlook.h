/* What a regression expects of rows that are not, or not wholly, observed. */
#ifndef FD_HMM_EMISSION_REGRESSION_OUTLOOK_H
#define FD_HMM_EMISSION_REGRESSION_OUTLOOK_H

#include "hmm/emission/regression/regression.h"

typedef struct fd_outlook fd_outlook;

/* For one thread. Node i emits as state emissions[i] does, or as state i if that is NULL. */
fd_outlook *fd_outlook_new(fd_arena *arena, const fd_model *model, size_t nodes,
                           const uint32_t *emissions);
/* The next row is the first that has not been observed. Scales are multiplied by `widening`. */
void fd_outlook_begin(fd_outlook *self, double widening);
/*
 * Forecasts one more row. `given` is as in a tile; what it has of rows since fd_outlook_begin is
 * not used. `joint` is nodes x nodes, the chances of the last row's node and this row's; for the
 * first row it is not used. The result is nodes x columns, and is set for each node that has a
 * weight. Unless it `goes_on`, the row is the last.
 */
const fd_marginal *fd_outlook_step(fd_outlook *self, const double *given, const double *joint,
                                   const double *weights, bool goes_on);
/* Did the last row's unknown features leave it notably less certain than others? */
bool fd_outlook_is_widened(const fd_outlook *self);
/* As the emission's predict and sample, for a row with this `given`. */
int fd_outlook_condition(fd_outlook *self, const double *given, size_t state, const double *row,
                         fd_marginal *columns);
void fd_outlook_draw(fd_outlook *self, const double *given, size_t state, fd_random *random,
                     double *row);

/* Takes the means of marginals from the transformed scale to the data's, and widens them. */
void fd_finish_marginals(const fd_model *model, size_t state, bool conditioned,
                         fd_marginal *columns);

#endif
