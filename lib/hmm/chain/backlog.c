#include "hmm/chain/backlog.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

/* What was left of one block, in one allocation. */
struct fd_held {
    struct fd_held *next;
    fd_block block;
};

/* Leaves as much room again as is held, so that each row is moved a bounded number of times. */
static int make_room(fd_backlog *backlog, size_t more)
{
    size_t needed = 2 * backlog->rows + more;
    size_t capacity = needed > backlog->capacity ? needed + needed / 4 : backlog->capacity;
    for (size_t i = 0; i < FD_NOTES && backlog->note_sizes[i]; i++) {
        size_t size = backlog->note_sizes[i];
        void *room = backlog->notes[i];
        if (capacity != backlog->capacity && posix_memalign(&room, ALIGNMENT, capacity * size) != 0)
            return fd_fail("out of memory with %zu rows waiting for an answer; use a short --lag "
                           "or shorter sequences",
                           backlog->rows);
        if (backlog->rows)
            memmove(room, fd_backlog_note(backlog, i, 0), backlog->rows * size);
        if (room != backlog->notes[i])
            free(backlog->notes[i]);
        backlog->notes[i] = room;
    }
    backlog->first = 0;
    backlog->capacity = capacity;
    return 0;
}

int fd_backlog_add(fd_backlog *backlog, const fd_block *block)
{
    /* Moving back early keeps the notes in the cache. */
    bool full = backlog->first + backlog->rows + block->rows > backlog->capacity;
    if ((full || backlog->first > backlog->rows) && make_room(backlog, block->rows) < 0)
        return -1;
    backlog->borrowed = *block;
    backlog->rows += block->rows;
    return 0;
}

static void *place(char **at, const void *bytes, size_t size)
{
    void *copy = size ? memcpy(*at, bytes, size) : *at;
    *at += size;
    return copy;
}

static int hold(fd_backlog *backlog, const fd_block *block)
{
    size_t count = block->rows * backlog->columns.labels, text = 0;
    for (size_t i = 0; i < count; i++)
        text += block->labels[i].size;
    size_t values = block->mapped ? 0 : block->rows * backlog->columns.values * sizeof(double);
    size_t lines = block->lines ? block->rows * sizeof *block->lines : 0;
    size_t file = block->file ? strlen(block->file) + 1 : 0;
    struct fd_held *held = malloc(sizeof *held + values + lines + count * sizeof(fd_label) +
                                  block->rows + file + text);
    if (!held)
        return fd_fail("out of memory");
    *held = (struct fd_held){.block = *block};
    char *at = (char *)(held + 1);
    if (!block->mapped)
        held->block.values = place(&at, block->values, values);
    if (lines)
        held->block.lines = place(&at, block->lines, lines);
    fd_label *labels = place(&at, block->labels, count * sizeof *labels);
    for (size_t i = 0; i < count; i++)
        labels[i].bytes = place(&at, labels[i].bytes, labels[i].size);
    held->block.labels = labels;
    held->block.begins = place(&at, block->begins, block->rows);
    if (file)
        held->block.file = place(&at, block->file, file);
    *(backlog->oldest ? &backlog->newest->next : &backlog->oldest) = held;
    backlog->newest = held;
    return 0;
}

static void drop_oldest(fd_backlog *backlog)
{
    struct fd_held *spent = backlog->oldest;
    backlog->oldest = spent->next;
    free(spent);
}

int fd_backlog_release(fd_backlog *backlog, size_t rows, fd_taker *take, void *context)
{
    while (rows > 0) {
        fd_block *from = backlog->oldest ? &backlog->oldest->block : &backlog->borrowed;
        fd_block part = fd_block_slice(from, &backlog->columns, 0, FD_MIN(rows, from->rows));
        if (take(context, &part, fd_backlog_note(backlog, 0, 0)) < 0)
            return -1;
        *from = fd_block_slice(from, &backlog->columns, part.rows, from->rows - part.rows);
        if (backlog->oldest && from->rows == 0)
            drop_oldest(backlog);
        backlog->first += part.rows;
        backlog->rows -= part.rows;
        rows -= part.rows;
    }
    fd_block rest = backlog->borrowed;
    backlog->borrowed.rows = 0;
    return rest.rows ? hold(backlog, &rest) : 0;
}

void fd_backlog_free(fd_backlog *backlog)
{
    while (backlog->oldest)
        drop_oldest(backlog);
    for (size_t i = 0; i < FD_NOTES; i++)
        free(backlog->notes[i]);
}
