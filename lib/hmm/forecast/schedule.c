#include "hmm/forecast/schedule.h"

#include "hmm/transition/transition.h"

#include <math.h>
#include <string.h>

int fd_schedule_new(fd_arena *arena, const fd_model *model, const char *list, fd_schedule *schedule)
{
    if (list && !fd_model_by(model))
        return fd_misuse(FD_SETTING("contexts") " needs a model that was fitted with " FD_SETTING(
            "by") " one column");
    size_t most = list                 ? strlen(list) + 1
                  : fd_model_by(model) ? fd_model_by(model)->level_count
                                       : 0;
    fd_label *values = fd_take(arena, most, sizeof *values);
    *schedule = (fd_schedule){0, values, fd_doubles(arena, most)};
    if (arena->failed)
        return -1;
    while (!list && schedule->count < most) {
        values[schedule->count] = fd_label_of(fd_model_by(model)->levels[schedule->count]);
        schedule->count++;
    }
    for (const char *at = list; at;) {
        size_t size = strcspn(at, ",");
        values[schedule->count++] = (fd_label){at, size};
        at = at[size] ? at + size + 1 : NULL;
    }
    for (size_t i = 0; i < schedule->count; i++) {
        size_t context = fd_model_context(model, values[i]);
        schedule->levels[i] = context ? (double)(context - 1) : NAN;
        if (context == 0)
            fd_tell(FD_NOTICE, "the model has not seen %s \"%.*s\", which gets the pooled matrix",
                    fd_model_by(model)->name, (int)values[i].size, values[i].bytes);
    }
    return 0;
}
