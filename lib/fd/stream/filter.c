#include "fd/stream/filter.h"

#include "fd/num/threads.h"

enum { TASK_ROWS = 1024, TASK_VALUES = 1 << 13, TASKS_A_THREAD = 16 };

typedef struct {
    const fd_mapping *mapping;
    const fd_columns *columns;
    size_t task_rows, round_rows, work_size;
    fd_block round; /* the rows that are mapped before any is written */
    double *out;
    char *work;
} filter;

size_t fd_filter_rows(const fd_mapping *mapping, size_t width)
{
    size_t widest = FD_MAX(width, mapping->width) + 1;
    size_t least = widest > TASK_VALUES ? 1 : 8; /* the matrix product takes eight rows at once */
    return FD_MIN((TASK_VALUES / widest / least + 1) * least, (size_t)TASK_ROWS);
}

static int map_task(void *context, size_t index, size_t thread)
{
    const filter *f = context;
    size_t first = index * f->task_rows;
    fd_block rows =
        fd_block_slice(&f->round, f->columns, first, FD_MIN(f->task_rows, f->round.rows - first));
    return f->mapping->map(f->mapping->context, &rows, f->out + first * f->mapping->width,
                           f->work + thread * f->work_size);
}

static int map_block(filter *f, const fd_block *block, const fd_sink *sink)
{
    for (size_t row = 0; row < block->rows; row += f->round_rows) {
        f->round = fd_block_slice(block, f->columns, row, FD_MIN(f->round_rows, block->rows - row));
        if (fd_parallel((f->round.rows + f->task_rows - 1) / f->task_rows, map_task, f))
            return -1;
        f->round.values = f->out;
        f->round.mapped = false;
        if (sink->write(sink->context, &f->round))
            return -1;
    }
    return 0;
}

int fd_filter(fd_reader *reader, fd_replay *replay, const fd_mapping *mapping, const fd_sink *sink)
{
    fd_arena arena = {0};
    filter f = {.mapping = mapping, .columns = fd_reader_columns(reader)};
    f.task_rows = fd_filter_rows(mapping, f.columns->values);
    f.round_rows = f.task_rows * fd_threads() * (f.task_rows > 1 ? TASKS_A_THREAD : 1);
    f.work_size = (mapping->work / FD_ALIGNMENT + 1) * FD_ALIGNMENT;
    f.out = fd_doubles(&arena, f.round_rows * mapping->width);
    f.work = fd_take(&arena, fd_threads(), f.work_size);
    fd_columns columns = {f.columns->labels, f.columns->label_names, mapping->width,
                          mapping->names};
    int status = arena.failed ? -1 : sink->open(sink->context, &columns);
    fd_block block;
    while (status == 0 &&
           (status = replay ? fd_replay_read(replay, &block) : fd_read(reader, &block)) > 0)
        status = map_block(&f, &block, sink);
    fd_arena_free(&arena);
    return status;
}
