/* Times of day in a long table go on counting where its curves run past midnight. */
#include "groups.h"

#include <math.h>

typedef struct {
    bool ordered;   /* round the clock one way or the other, for a day at most */
    size_t turn;    /* the first sample on the other side of midnight, or 0 */
    bool convinces; /* midnight is no likelier a place for the curve to end than where it does */
    double end;     /* the time of day at which it ends */
} course;

static course follow(const fd_samples *curve, bool backward)
{
    course found = {0};
    double sign = backward ? -1 : 1, longest = 0, across = 0;
    double first = fd_sample_at(curve, 0)->time, last = fd_sample_at(curve, curve->count - 1)->time;
    for (size_t i = 1; i < curve->count; i++) {
        double step = sign * (fd_sample_at(curve, i)->time - fd_sample_at(curve, i - 1)->time);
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
    found.convinces = found.turn && curve->count > 2 && across <= fmax(longest, unused) + 1e-9;
    found.end = backward ? first : last;
    return found;
}

static int load(fd_groups *groups, size_t index)
{
    groups->cutter->curve.count = 0;
    return fd_batch_samples(&groups->batch, &groups->batch.curves[index], &groups->cutter->curve);
}

/* Shuffled rows cross midnight by chance, so every curve must run the same way. */
static int find_nights(fd_groups *groups, size_t count, bool backward)
{
    double morning = 0;
    bool crosses = false;
    for (size_t i = 0; i < count; i++) {
        if (load(groups, i))
            return -1;
        course found = follow(&groups->cutter->curve, backward);
        if (!found.ordered)
            return 0;
        crosses |= found.convinces;
        morning = found.convinces ? fmax(morning, found.end) : morning;
    }
    if (crosses) {
        groups->nights = (fd_nights){true, backward, morning};
        fd_tell(FD_NOTICE, "curves run past midnight, so the hours go on counting from 24");
    }
    return 0;
}

int fd_groups_pass_midnight(fd_groups *groups, size_t count)
{
    const fd_nights *nights = &groups->nights;
    fd_samples *curve = &groups->cutter->curve;
    for (int backward = 0; backward < 2 && !nights->found; backward++)
        if (find_nights(groups, count, backward))
            return -1;
    for (size_t i = 0; i < count && nights->found; i++) {
        if (load(groups, i))
            return -1;
        course found = follow(curve, nights->backward);
        /* A curve that lies wholly in the others' small hours has missed its evening. */
        bool is_late = !found.turn && found.end <= nights->morning && nights->morning < 12;
        for (size_t j = 0; found.ordered && j < curve->count; j++)
            if (is_late || (found.turn && (j < found.turn) == nights->backward))
                fd_sample_at(curve, j)->time += 24;
        fd_batch_replace(&groups->batch, &groups->batch.curves[i], curve);
    }
    return 0;
}
