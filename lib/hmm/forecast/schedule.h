/* Values of the `by` label for rows that nobody has observed. They repeat. */
#ifndef FD_HMM_FORECAST_SCHEDULE_H
#define FD_HMM_FORECAST_SCHEDULE_H

#include "hmm/model.h"

typedef struct {
    size_t count;
    const fd_label *values;
    size_t *contexts;
} fd_schedule;

/* From a comma-separated list or, if that is NULL, all of the model's values. */
int fd_schedule_new(fd_arena *arena, const fd_model *model, const char *list,
                    fd_schedule *schedule);

/* The matrix that leads into a row. */
static inline size_t fd_schedule_context(const fd_schedule *schedule, size_t row)
{
    return schedule->count ? schedule->contexts[row % schedule->count] : 0;
}

#endif
