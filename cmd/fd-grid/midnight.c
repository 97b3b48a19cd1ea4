/* Times of day in a long table go on counting where its curves run past midnight. */
#include "groups.h"

#include <math.h>

typedef struct {
    bool ordered; /* round the clock one way or the other, for a day at most */
    size_t turn;  /* the first sample on the other side of midnight, or 0 */
    bool crosses; /* midnight is no likelier a place for the curve to end than where it does */
    double end;   /* the time of day at which it ends */
} progress;

static progress follow(const fd_series *curve, bool backward)
{
    progress found = {0};
    double sign = backward ? -1 : 1, longest = 0, across = 0;
    double first = curve->times[0], last = curve->times[curve->count - 1];
    for (size_t i = 1; i < curve->count; i++) {
        double step = sign * (curve->times[i] - curve->times[i - 1]);
        if (step < 0 && found.turn)
            return found;
        if (step < 0) {
            found.turn = i;
            across = step + 24;
        }
        longest = fmax(longest, step);
    }
    double unused = sign * (first - last);
    found.ordered = !found.turn || unused >= 0;
    found.crosses = found.turn && curve->count > 2 && across <= fmax(longest, unused) + 1e-9;
    found.end = backward ? first : last;
    return found;
}

static int load(fd_groups *groups, size_t index)
{
    return fd_batch_times(&groups->batch, &groups->batch.curves[index], &groups->cutter->curve);
}

/* Shuffled rows cross midnight by chance, so every curve must run the same way. */
static int find_overnight(fd_groups *groups, size_t count, bool backward)
{
    double morning = 0;
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        if (load(groups, i))
            return -1;
        progress found = follow(&groups->cutter->curve, backward);
        if (!found.ordered)
            return 0;
        any |= found.crosses;
        morning = found.crosses ? fmax(morning, found.end) : morning;
    }
    if (any) {
        groups->overnight = (fd_overnight){true, backward, morning};
        fd_tell(FD_DETAIL, "curves run past midnight, so the hours go on counting from 24");
    }
    return 0;
}

int fd_groups_pass_midnight(fd_groups *groups, size_t count)
{
    const fd_overnight *overnight = &groups->overnight;
    fd_series *curve = &groups->cutter->curve;
    for (int backward = 0; backward < 2 && !overnight->found; backward++)
        if (find_overnight(groups, count, backward))
            return -1;
    for (size_t i = 0; i < count && overnight->found; i++) {
        if (load(groups, i))
            return -1;
        progress found = follow(curve, overnight->backward);
        /* A curve that lies wholly in the others' small hours has missed its evening. */
        bool is_late = !found.turn && found.end <= overnight->morning && overnight->morning < 12;
        fd_group *group = &groups->batch.curves[i];
        if (found.ordered && (is_late || found.turn)) {
            group->next_day = overnight->backward ? 0 : found.turn;
            group->next_day_end = overnight->backward && found.turn ? found.turn : curve->count;
        }
    }
    return 0;
}
