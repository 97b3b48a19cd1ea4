#include "compare.h"

#include "fd/curve/distance.h"
#include "fd/curve/metric.h"
#include "fd/num/kernels.h"
#include "fd/stream/filter.h"

#include <math.h>

typedef struct {
    fd_arena arena;
    fd_layout layout;
    fd_metric metric;
    size_t count; /* of targets */
    fd_targets *targets;
    size_t squares_at, scratch_at; /* in a thread's work, after the mapped rows */
} comparison;

static int measure(const void *context, const fd_block *block, double *out, void *work)
{
    const comparison *c = context;
    double *mapped = work, *squares = mapped + c->squares_at, *scratch = mapped + c->scratch_at;
    if (!c->metric.is_identity)
        fd_metric_map(&c->metric, block->values, block->rows, mapped, scratch);
    fd_distances(c->targets, c->metric.is_identity ? block->values : mapped, block->rows, squares,
                 scratch);
    for (size_t row = 0; row < block->rows; row++, squares += fd_padded(c->count))
        for (size_t k = 0; k < c->count; k++) {
            if (isinf(squares[k]))
                return fd_fail("a distance overflows; rescale the data");
            *out++ = sqrt(squares[k]);
        }
    return 0;
}

static int set_targets(comparison *c, fd_replay *replay)
{
    fd_arena scratch = {0};
    c->count = fd_replay_rows(replay);
    c->targets = fd_targets_new(&c->arena, c->count, c->metric.width, c->metric.weights);
    double *mapped = fd_doubles(&scratch, c->count * c->metric.width);
    double *work = fd_doubles(&scratch, fd_metric_work(&c->metric));
    fd_block block;
    int status = -1;
    for (double *at = mapped;
         c->targets && !scratch.failed && (status = fd_replay_read(replay, &block)) > 0;
         at += block.rows * c->metric.width)
        fd_metric_map(&c->metric, block.values, block.rows, at, work);
    if (status == 0)
        fd_targets_set(c->targets, mapped);
    fd_arena_free(&scratch);
    return status;
}

/* `held` has the input's rows where they had to be read first, and is else NULL. */
static int compare(comparison *c, fd_reader *input, fd_replay *held, fd_replay *targets,
                   const char *metric, const fd_sink *sink)
{
    size_t count = fd_replay_rows(targets);
    if (count == 0 || count > FD_MAX_COLUMNS)
        return fd_fail("there are %zu curves to compare with, and must be from 1 to %d", count,
                       FD_MAX_COLUMNS);
    fd_rows teacher = {.replay = held && fd_replay_rows(held) >= count ? held : targets};
    if (fd_layout_of(&c->arena, fd_reader_columns(input), &c->layout) ||
        fd_metric_new(&c->arena, metric, &c->layout, &teacher, &c->metric) ||
        set_targets(c, targets))
        return -1;
    fd_mapping mapping = {count, fd_numbered_names(&c->arena, "dist", count), 0, measure, c};
    size_t rows = fd_filter_rows(&mapping, c->layout.width);
    c->squares_at = fd_padded(rows * c->metric.width);
    c->scratch_at = c->squares_at + rows * fd_padded(count);
    mapping.work = sizeof(double) *
                   (c->scratch_at + fd_metric_work(&c->metric) + fd_distances_work(c->targets));
    return mapping.names ? fd_filter(input, held, &mapping, sink) : -1;
}

int fd_compare_curves(fd_reader *input, fd_reader *others, const char *metric, const fd_sink *sink)
{
    bool learns;
    if (fd_check_metric(metric, &learns))
        return -1;
    comparison c = {0};
    fd_replay *targets = fd_replay_load(others ? others : input, 0),
              *held = others ? NULL : targets;
    int status = -1;
    if (targets && (held || !learns || (held = fd_replay_load(input, 0))))
        status = compare(&c, input, held, targets, metric, sink);
    if (held != targets)
        fd_replay_free(held);
    fd_replay_free(targets);
    fd_arena_free(&c.arena);
    return status;
}
