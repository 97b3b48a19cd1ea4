/* Values of the `by` label for rows that nobody has observed. They repeat. */
#ifndef FD_HMM_FORECAST_SCHEDULE_H
#define FD_HMM_FORECAST_SCHEDULE_H

#include "hmm/model.h"

typedef struct {
    size_t count;
    const fd_label *values;
    double *levels; /* the number of each value, or NaN if the model has not seen it */
} fd_schedule;

/* From a comma-separated list or, if that is NULL, all of the model's values. */
int fd_schedule_new(fd_arena *arena, const fd_model *model, const char *list,
                    fd_schedule *schedule);

/* The transitions' covariate in a row. */
static inline const double *fd_schedule_given(const fd_schedule *schedule, size_t row)
{
    return &schedule->levels[row % schedule->count];
}

#endif
