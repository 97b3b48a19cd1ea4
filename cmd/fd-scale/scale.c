#include "scale.h"

#include "fd/num/linalg.h"
#include "fd/num/reservoir.h"
#include "fd/num/robust.h"
#include "fd/num/threads.h"
#include "fd/stream/filter.h"
#include "fd/stream/keys.h"

#include <math.h>
#include <stdlib.h>

enum {
    SAMPLE_VALUES = 1 << 22,
    MIN_SAMPLE_ROWS = 64,
    TASK_VALUES = 1 << 14,
    TASK_COLUMNS = 8, /* one cache line of a row */
    WRITTEN_VALUES = 1 << 16,
};

/* The rows that share their statistics, held until the last has come. */
typedef struct {
    fd_scaling *scaling;
    const fd_scale_options *options;
    fd_replay *rows;
    fd_reservoir sample;
    size_t task_columns;
    double *scratch; /* a task's columns for each thread, and later scaled rows */
    size_t capacity;
} group;

static int scale_rows(const void *context, const fd_block *block, double *out, void *work)
{
    (void)work;
    const fd_scaling *s = context;
    size_t width = s->columns.values;
    double limit = s->clip > 0 ? s->clip : INFINITY;
    for (size_t row = 0; row < block->rows; row++)
        for (size_t j = 0; j < width; j++) {
            double value = (block->values[row * width + j] - s->centres[j]) / s->scales[j];
            value = fabs(value) > limit ? copysign(limit, value) : value;
            if (isinf(value))
                return fd_fail_at(block, row, "column %s: the scaled value is too large",
                                  s->columns.value_names[j]);
            *out++ = value;
        }
    return 0;
}

int fd_scaling_apply(const fd_scaling *scaling, fd_reader *reader, const fd_sink *sink)
{
    fd_mapping mapping = {.width = scaling->columns.values,
                          .names = scaling->columns.value_names,
                          .map = scale_rows,
                          .context = scaling};
    return fd_filter(reader, NULL, &mapping, sink);
}

static int measure_columns(void *context, size_t index, size_t thread)
{
    const group *g = context;
    size_t rows = g->sample.rows, width = g->sample.width, first = index * g->task_columns;
    size_t count = FD_MIN(g->task_columns, width - first);
    double *column = g->scratch + thread * g->task_columns * rows;
    fd_transpose(g->sample.values + first, rows, count, width, column, rows);
    for (size_t j = first; j < first + count; j++, column += rows) {
        fd_robust found = fd_median_and_scale(column, rows);
        if (g->options->scale && isinf(found.scale))
            return fd_fail("column %s: the values are too far apart to scale",
                           g->scaling->columns.value_names[j]);
        g->scaling->centres[j] = g->options->center && !isnan(found.median) ? found.median : 0;
        g->scaling->scales[j] = g->options->scale && found.scale > 0 ? found.scale : 1;
    }
    return 0;
}

static int measure(group *g)
{
    size_t rows = g->sample.rows, width = g->sample.width;
    g->task_columns = FD_MIN(FD_MAX(TASK_VALUES / rows, (size_t)TASK_COLUMNS), width);
    size_t tasks = (width + g->task_columns - 1) / g->task_columns;
    size_t needed = FD_MAX(fd_threads() * g->task_columns * rows, WRITTEN_VALUES + width);
    if (fd_reserve(&g->scratch, &g->capacity, needed, sizeof *g->scratch))
        return -1;
    return fd_parallel(tasks, measure_columns, g);
}

static int write_group(group *g, const fd_sink *sink)
{
    if (fd_replay_seal(g->rows) || measure(g))
        return -1;
    size_t most = WRITTEN_VALUES / g->sample.width + 1;
    fd_block block;
    int status;
    while ((status = fd_replay_read(g->rows, &block)) > 0)
        for (size_t row = 0; row < block.rows; row += most) {
            fd_block part =
                fd_block_slice(&block, &g->scaling->columns, row, FD_MIN(most, block.rows - row));
            if (scale_rows(g->scaling, &part, g->scratch, NULL))
                return -1;
            part.values = g->scratch;
            if (sink->write(sink->context, &part))
                return -1;
        }
    fd_replay_free(g->rows);
    g->rows = NULL;
    fd_reservoir_clear(&g->sample);
    return status;
}

static int add_block(group *g, const fd_block *block, const fd_sink *sink)
{
    const fd_columns *columns = &g->scaling->columns;
    for (size_t row = 0, end; row < block->rows; row = end) {
        end = g->options->each ? fd_next_begin(block, row) : block->rows;
        if (g->options->each && block->begins[row] && g->rows && write_group(g, sink))
            return -1;
        if (!g->rows && !(g->rows = fd_replay_new(columns, g->options->memory)))
            return -1;
        fd_block part = fd_block_slice(block, columns, row, end - row);
        if (fd_replay_add(g->rows, &part) || fd_reservoir_add(&g->sample, part.values, part.rows))
            return -1;
    }
    return 0;
}

int fd_scaling_fit(fd_scaling *scaling, fd_reader *reader, const fd_scale_options *options,
                   const fd_sink *sink)
{
    size_t width = fd_reader_columns(reader)->values;
    scaling->centres = fd_doubles(&scaling->arena, width);
    scaling->scales = fd_doubles(&scaling->arena, width);
    if (scaling->arena.failed ||
        fd_copy_columns(&scaling->arena, fd_reader_columns(reader), &scaling->columns))
        return -1;
    size_t most = FD_MAX(SAMPLE_VALUES / width, (size_t)MIN_SAMPLE_ROWS);
    group g = {.scaling = scaling, .options = options, .sample = {.width = width, .most = most}};
    fd_block block;
    int status = sink->open(sink->context, &scaling->columns);
    while (status == 0 && (status = fd_read(reader, &block)) > 0)
        status = add_block(&g, &block, sink);
    if (status == 0)
        status = g.rows ? write_group(&g, sink) : fd_fail("there are no rows to scale");
    fd_replay_free(g.rows);
    free(g.sample.values);
    free(g.scratch);
    return status;
}

static int describe(fd_keys *keys, void *object)
{
    fd_scaling *s = object;
    fd_keys_words(keys, "columns", &s->columns.value_names, &s->columns.values);
    fd_keys_vector(keys, "centre", &s->centres, s->columns.values);
    fd_keys_vector(keys, "scale", &s->scales, s->columns.values);
    fd_keys_number(keys, "clip", &s->clip);
    if (fd_keys_failed(keys))
        return -1;
    for (size_t j = 0; j < s->columns.values; j++)
        if (!(s->scales[j] > 0))
            return fd_keys_reject(keys, "scale", 0, "scales must be positive");
    return s->clip < 0 ? fd_keys_reject(keys, "clip", 0, "it must not be negative") : 0;
}

int fd_scaling_read(fd_scaling *scaling, const char *path)
{
    return fd_keys_read(FD_SCALING_FORMAT, path, &scaling->arena, describe, scaling);
}

int fd_scaling_print(fd_scaling *scaling, fd_buffer *out)
{
    return fd_keys_print(FD_SCALING_FORMAT, out, describe, scaling);
}
