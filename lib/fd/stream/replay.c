#include "fd/stream/replay.h"

#include "fd/stream/store.h"

#include <stdlib.h>

enum { BLOCK_VALUES = 1 << 20, LEAST_ROWS = 128, MOST_ROWS = 1 << 14 };
enum { VALUES, BEGINS, LABELS, PARTS };

struct fd_replay {
    fd_arena arena;
    size_t width, labels, rows, block_rows;
    fd_budget budget;
    fd_store stores[PARTS];
    fd_buffer packed;     /* the labels that are being added */
    double *block_values; /* where the values are on disk */
    fd_label *block_labels;
    size_t next_row;
    const char *next_label;
};

int fd_replay_add(fd_replay *replay, const fd_block *block)
{
    fd_buffer *labels = &replay->packed;
    labels->size = 0;
    fd_pack_labels(labels, block->labels, block->rows * replay->labels);
    const void *parts[PARTS] = {block->values, block->begins, labels->bytes};
    size_t sizes[PARTS] = {block->rows * replay->width * sizeof(double), block->rows, labels->size};
    for (size_t part = 0; part < PARTS; part++)
        if (labels->failed ||
            fd_store_append(&replay->stores[part], &replay->budget, parts[part], sizes[part]))
            return -1;
    replay->rows += block->rows;
    return 0;
}

int fd_replay_seal(fd_replay *replay)
{
    int status = 0;
    for (size_t part = 0; part < PARTS && status == 0; part++)
        status = fd_store_seal(&replay->stores[part]);
    size_t rows = BLOCK_VALUES / (replay->width + 1) / LEAST_ROWS * LEAST_ROWS + LEAST_ROWS;
    replay->block_rows = FD_MIN(FD_MIN(rows, (size_t)MOST_ROWS), replay->rows);
    replay->block_labels =
        fd_take(&replay->arena, replay->block_rows * replay->labels, sizeof(fd_label));
    if (!replay->stores[VALUES].bytes)
        replay->block_values = fd_doubles(&replay->arena, replay->block_rows * replay->width);
    return replay->arena.failed ? -1 : status;
}

fd_replay *fd_replay_new(const fd_columns *columns, size_t memory)
{
    fd_arena arena = {0};
    fd_replay *replay = fd_take(&arena, 1, sizeof *replay);
    if (!replay)
        return NULL;
    *replay = (fd_replay){arena, columns->values, columns->labels, .budget.limit = memory};
    replay->stores[VALUES].read_in_parts = true;
    return replay;
}

fd_replay *fd_replay_load(fd_reader *reader, size_t memory)
{
    fd_replay *replay = fd_replay_new(fd_reader_columns(reader), memory);
    fd_block block;
    int status = replay ? 0 : -1;
    while (status == 0 && (status = fd_read(reader, &block)) > 0)
        status = fd_replay_add(replay, &block);
    if (status == 0 && fd_replay_seal(replay) == 0)
        return replay;
    fd_replay_free(replay);
    return NULL;
}

size_t fd_replay_rows(const fd_replay *replay)
{
    return replay->rows;
}

int fd_replay_read(fd_replay *replay, fd_block *block)
{
    const fd_store *stores = replay->stores;
    size_t first = replay->next_row, rows = FD_MIN(replay->block_rows, replay->rows - first);
    for (size_t part = 0; part < PARTS; part++)
        fd_store_release(&stores[part]);
    if (rows == 0) {
        replay->next_row = 0;
        return 0;
    }
    if (first == 0)
        replay->next_label = stores[LABELS].bytes;
    replay->next_label =
        fd_unpack_labels(replay->next_label, replay->block_labels, rows * replay->labels);
    replay->next_row += rows;
    size_t row_size = replay->width * sizeof(double);
    const double *values = replay->block_values;
    if (values)
        fd_store_read(&stores[VALUES], first * row_size, rows * row_size, replay->block_values);
    else
        values = (const double *)stores[VALUES].bytes + first * replay->width;
    *block = (fd_block){.rows = rows,
                        .values = values,
                        .labels = replay->block_labels,
                        .begins = (const uint8_t *)stores[BEGINS].bytes + first,
                        .file = "the input",
                        .counts_rows = true,
                        .first_line = first + 1};
    return 1;
}

int fd_visit_rows(const fd_rows *rows, fd_row_visitor *visit, void *context)
{
    if (!rows->replay)
        return visit(context, rows->values, rows->count);
    fd_block block;
    int status;
    while ((status = fd_replay_read(rows->replay, &block)) > 0)
        if (visit(context, block.values, block.rows))
            return -1;
    return status;
}

void fd_replay_free(fd_replay *replay)
{
    if (!replay)
        return;
    for (size_t part = 0; part < PARTS; part++)
        fd_store_free(&replay->stores[part]);
    free(replay->packed.bytes);
    fd_arena_free(&replay->arena);
}
