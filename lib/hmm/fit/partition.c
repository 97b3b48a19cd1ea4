#include "hmm/fit/partition.h"

#include "fd/num/kernels.h"
#include "hmm/fit/separation.h"

#include <math.h>
#include <string.h>

#define LEAST_STEP 1e-6 /* a squared distance between whitened rows; a stuck sensor has none */

enum {
    SPARE_GROUPS = 8,
    ROWS_A_SPARE = 16,
    LEADING = 4 /* the scores whose products are looked at */
};

/* Raw scores show level and drift, whitened ones shape, and tamed ones rare classes. */
typedef struct {
    bool tamed;
    size_t count;  /* of leading scores that weigh the same; 0 weighs all by their variance */
    double radius; /* the weight of the distance from the median */
} view;

static const view raw = {0}, white3 = {.count = 3}, white5 = {.count = 5}, white10 = {.count = 10},
                  radial = {.tamed = true, .radius = 1e4},
                  tamed10 = {.tamed = true, .count = 10, .radius = 1};

static int cluster(const fd_scores *scores, const view *seen, fd_start *start, fd_arena *scratch,
                   int32_t *groups)
{
    size_t rows = start->sample->rows, stride = scores->count + seen->tamed;
    size_t count = seen->count ? FD_MIN(seen->count, scores->count) : scores->count,
           width = count + seen->tamed;
    const double *from = seen->tamed ? scores->tamed : scores->whitened;
    double *weights = fd_doubles(scratch, fd_padded(count + 1));
    double *leading = fd_doubles(scratch, width < stride ? rows * width : 0);
    if (scratch->failed)
        return -1;
    for (size_t i = 0; i < count; i++)
        weights[i] = seen->count ? 1 : scores->variances[i] / scores->variances[0];
    weights[count] = seen->radius;
    for (size_t row = 0; width < stride && row < rows; row++) {
        memcpy(leading + row * width, from + row * stride, count * sizeof *from);
        if (seen->tamed)
            leading[row * width + count] = from[row * stride + scores->count];
    }
    return fd_start_groups(start, width < stride ? leading : from, width, weights, groups);
}

/*
 * k-means would rather halve a large class than find a small one. So most starts ask it for spare
 * groups and join those again, unless labels or an order tie the groups to the states.
 */
static int cluster_rows(fd_start *start, const fd_scores *scores, fd_arena *scratch,
                        int32_t *groups)
{
    static const struct {
        const view *seen;
        fd_join_rule rule;
    } recipes[] = {
        {&raw, FD_JOIN_NONE},         {&white3, FD_JOIN_NEAREST},  {&radial, FD_JOIN_NONE},
        {&white5, FD_JOIN_NONE},      {&white5, FD_JOIN_SMALLEST}, {&white3, FD_JOIN_NONE},
        {&tamed10, FD_JOIN_SMALLEST}, {&raw, FD_JOIN_NEAREST},     {&white5, FD_JOIN_NEAREST},
        {&white10, FD_JOIN_NEAREST},  {&tamed10, FD_JOIN_NEAREST}, {&white3, FD_JOIN_SMALLEST}};
    size_t index = start->index % FD_COUNT(recipes), rows = start->sample->rows;
    fd_start finer = *start;
    if (recipes[index].rule && start->states > 1 && !start->sample->held && !start->order)
        finer.states += FD_MIN((size_t)SPARE_GROUPS, rows / ROWS_A_SPARE);
    /* Where there are too few distinct rows for the spare groups, it does without them. */
    if (finer.states > start->states) {
        int status = cluster(scores, recipes[index].seen, &finer, scratch, groups);
        if (status == 0)
            return fd_join_groups(scores->whitened, rows, scores->count, recipes[index].rule,
                                  finer.states, start->states, groups);
        if (status != FD_TOO_FEW_ROWS)
            return status;
    }
    return cluster(scores, recipes[index].seen, start, scratch, groups);
}

/*
 * States may differ in spread or correlation alone. Those are means too: of the log of the step
 * from the row before, and of products of the scores.
 */
static int segment_moments(fd_start *start, const fd_scores *scores, fd_arena *scratch,
                           int32_t *groups)
{
    size_t rows = start->sample->rows, count = scores->count,
           leading = FD_MIN(count, (size_t)LEADING);
    size_t width = 1 + leading * (leading + 3) / 2;
    double *features = fd_doubles(scratch, rows * width), *next = features;
    if (!features)
        return -1;
    for (size_t row = 0; row < rows; row++) {
        const double *x = scores->whitened + row * count, *before = row ? x - count : x;
        const double *tamed = scores->tamed + row * (count + 1);
        double step = 0;
        for (size_t i = 0; i < count; i++)
            step += (x[i] - before[i]) * (x[i] - before[i]);
        *next++ = step > LEAST_STEP ? log(step) : NAN;
        for (size_t i = 0; i < leading; i++) {
            *next++ = x[i];
            for (size_t j = 0; j <= i; j++)
                *next++ = (i == j ? 1 : 3) * tamed[i] * tamed[j];
        }
    }
    return fd_start_groups(start, features, width, NULL, groups);
}

int fd_partition(fd_start *start, const fd_scores *scores, int32_t *groups)
{
    if (start->groups) {
        memcpy(groups, start->groups, start->sample->rows * sizeof *groups);
        return 0;
    }
    fd_arena scratch = {0};
    int status = !start->segments && !start->parent ? cluster_rows(start, scores, &scratch, groups)
                 : start->segments && start->index % 4 == 2
                     ? segment_moments(start, scores, &scratch, groups)
                     : fd_start_groups(start, scores->whitened, scores->count, NULL, groups);
    if (status == FD_TOO_FEW_ROWS) /* this view keeps distinct rows distinct */
        status = cluster(scores, &raw, start, &scratch, groups);
    fd_arena_free(&scratch);
    return status;
}
