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
    fd_buffer packed;   /* the labels that are being added */
    size_t *label_ends; /* in their store, for each block */
    size_t end_capacity;
    fd_buffer spares[PARTS]; /* a block of each part that is on disk */
    fd_label *block_labels;
    size_t next_row;
};

/* Rows that all belong to one block. */
static int add_rows(fd_replay *replay, const fd_block *block)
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
    size_t index = replay->rows / replay->block_rows;
    if (fd_reserve(&replay->label_ends, &replay->end_capacity, index + 1, sizeof(size_t)) < 0)
        return -1;
    replay->label_ends[index] = replay->stores[LABELS].size;
    replay->rows += block->rows;
    return 0;
}

int fd_replay_add(fd_replay *replay, const fd_block *block)
{
    fd_columns widths = {.labels = replay->labels, .values = replay->width};
    for (size_t row = 0, count; row < block->rows; row += count) {
        count = FD_MIN(block->rows - row, replay->block_rows - replay->rows % replay->block_rows);
        fd_block part = fd_block_slice(block, &widths, row, count);
        if (add_rows(replay, &part) < 0)
            return -1;
    }
    return 0;
}

int fd_replay_seal(fd_replay *replay)
{
    int status = 0;
    for (size_t part = 0; part < PARTS && status == 0; part++)
        status = fd_store_seal(&replay->stores[part]);
    replay->block_labels =
        fd_take(&replay->arena, FD_MIN(replay->block_rows, replay->rows) * replay->labels,
                sizeof(fd_label));
    return replay->arena.failed ? -1 : status;
}

fd_replay *fd_replay_new(const fd_columns *columns, size_t memory)
{
    fd_arena arena = {0};
    fd_replay *replay = fd_take(&arena, 1, sizeof *replay);
    if (!replay)
        return NULL;
    *replay = (fd_replay){arena, columns->values, columns->labels, .budget.limit = memory};
    size_t rows = BLOCK_VALUES / (replay->width + 1) / LEAST_ROWS * LEAST_ROWS + LEAST_ROWS;
    replay->block_rows = FD_MIN(rows, (size_t)MOST_ROWS);
    for (size_t part = 0; part < PARTS; part++)
        replay->stores[part].read_in_parts = true;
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

/* The bytes of a part from one offset to another, in place or from disk. NULL on failure. */
static const void *fetch(fd_replay *replay, size_t part, size_t from, size_t to)
{
    const fd_store *store = &replay->stores[part];
    fd_buffer *spare = &replay->spares[part];
    if (store->bytes)
        return store->bytes + from;
    if (fd_reserve(&spare->bytes, &spare->capacity, to - from + 1, 1) < 0 ||
        fd_store_read(store, from, to - from, spare->bytes) < 0)
        return NULL;
    return spare->bytes;
}

int fd_replay_read(fd_replay *replay, fd_block *block)
{
    size_t first = replay->next_row, rows = FD_MIN(replay->block_rows, replay->rows - first);
    if (rows == 0) {
        replay->next_row = 0;
        return 0;
    }
    size_t index = first / replay->block_rows, row_size = replay->width * sizeof(double);
    const double *values = fetch(replay, VALUES, first * row_size, (first + rows) * row_size);
    const uint8_t *begins = fetch(replay, BEGINS, first, first + rows);
    const char *labels =
        fetch(replay, LABELS, index ? replay->label_ends[index - 1] : 0, replay->label_ends[index]);
    if (!values || !begins || !labels)
        return -1;
    fd_unpack_labels(labels, replay->block_labels, rows * replay->labels);
    replay->next_row += rows;
    *block = (fd_block){.rows = rows,
                        .values = values,
                        .labels = replay->block_labels,
                        .begins = begins,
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
    for (size_t part = 0; part < PARTS; part++) {
        fd_store_free(&replay->stores[part]);
        free(replay->spares[part].bytes);
    }
    free(replay->label_ends);
    free(replay->packed.bytes);
    fd_arena_free(&replay->arena);
}
