#include "hmm/chain/backlog.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* What was left of one block: its arrays end to end, in memory or in the temporary file. */
struct fd_held {
    struct fd_held *next;
    fd_block block; /* for its rows, its origin, and its values if they are mapped */
    char *bytes;    /* NULL while on disk */
    size_t size, offset;
    bool counted; /* in the budget */
};

fd_backlog fd_backlog_new(const fd_widths *widths, bool keeps_values)
{
    fd_backlog backlog = {.widths = *widths};
    if (!keeps_values)
        backlog.widths.columns.values = backlog.widths.given = backlog.widths.trans_given = 0;
    return backlog;
}

/* Leaves as much room again as is held, so that each row is moved a bounded number of times. */
static int make_room(fd_backlog *backlog, size_t more)
{
    size_t needed = 2 * backlog->rows + more;
    size_t capacity = needed > backlog->capacity ? needed + needed / 4 : backlog->capacity;
    for (size_t i = 0; i < FD_NOTES; i++) {
        size_t size = backlog->note_sizes[i];
        void *room = backlog->notes[i];
        if (size == 0)
            continue;
        if (capacity != backlog->capacity &&
            posix_memalign(&room, FD_ALIGNMENT, capacity * size) != 0)
            return fd_fail(
                "out of memory with %zu rows waiting for an answer; use a short " FD_SETTING(
                    "lag") " or shorter sequences",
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

int fd_backlog_add(fd_backlog *backlog, const fd_observations *rows, const double *scores)
{
    size_t count = rows->block.rows;
    /* Moving back early keeps the notes in the cache. */
    bool full = backlog->first + backlog->rows + count > backlog->capacity;
    if ((full || backlog->first > backlog->rows) && make_room(backlog, count) < 0)
        return -1;
    backlog->borrowed = (fd_waiting){*rows, scores};
    backlog->borrowed.rows.block.mapped &= !backlog->budget; /* or its pages would come back */
    backlog->rows += count;
    return 0;
}

/* Holding. */

static int spill(fd_backlog *backlog, struct fd_held *held, const char *bytes)
{
    if (!backlog->has_file && (backlog->descriptor = fd_temporary_file()) < 0)
        return -1;
    backlog->has_file = true;
    if (backlog->on_disk == 0) {
        backlog->file_size = 0;
        if (lseek(backlog->descriptor, 0, SEEK_SET) < 0)
            return fd_fail("a temporary file: %s", strerror(errno));
    }
    held->offset = backlog->file_size;
    backlog->file_size += held->size;
    backlog->on_disk++;
    return fd_write_all(backlog->descriptor, "a temporary file", bytes, held->size);
}

static void pack_array(fd_buffer *out, const void *array, size_t size)
{
    if (size)
        fd_append(out, array, size);
}

static int hold(fd_backlog *backlog, const fd_waiting *waiting)
{
    const fd_block *block = &waiting->rows.block;
    const fd_widths *widths = &backlog->widths;
    size_t column = block->rows * sizeof(double);
    fd_buffer *packed = &backlog->packed;
    packed->size = 0;
    pack_array(packed, block->values, block->mapped ? 0 : column * widths->columns.values);
    pack_array(packed, waiting->rows.given, column * widths->given);
    pack_array(packed, waiting->rows.trans_given, column * widths->trans_given);
    pack_array(packed, waiting->scores, column * backlog->scores);
    pack_array(packed, block->lines, block->lines ? block->rows * sizeof *block->lines : 0);
    pack_array(packed, block->begins, block->rows);
    pack_array(packed, block->file, block->file ? strlen(block->file) + 1 : 0);
    fd_pack_labels(packed, block->labels, block->rows * widths->columns.labels);
    if (packed->failed)
        return -1;
    bool stays = !backlog->budget || fd_budget_take(backlog->budget, packed->size);
    struct fd_held *held = malloc(sizeof *held + (stays ? packed->size : 0));
    if (!held)
        return fd_fail("out of memory");
    *held = (struct fd_held){.block = *block, .size = packed->size, .counted = stays};
    *(backlog->oldest ? &backlog->newest->next : &backlog->oldest) = held;
    backlog->newest = held;
    if (!stays)
        return spill(backlog, held, packed->bytes);
    held->bytes = memcpy(held + 1, packed->bytes, packed->size);
    return 0;
}

/* Taking back. */

static void drop_current(fd_backlog *backlog)
{
    struct fd_held *held = backlog->current;
    if (held && held->counted && backlog->budget)
        backlog->budget->used -= held->size;
    if (held && !held->counted)
        free(held->bytes);
    free(held);
    backlog->current = NULL;
}

static int read_back(fd_backlog *backlog, struct fd_held *held)
{
    if (!(held->bytes = malloc(held->size)))
        return fd_fail("out of memory");
    backlog->on_disk--;
    for (size_t done = 0; done < held->size;) {
        ssize_t got = pread(backlog->descriptor, held->bytes + done, held->size - done,
                            (off_t)(held->offset + done));
        if (got <= 0)
            return fd_fail("a temporary file: %s", got ? strerror(errno) : "it is cut short");
        done += (size_t)got;
    }
    return 0;
}

/* NULL for an empty array. */
static const void *unpack_array(const char **at, size_t size)
{
    const void *array = size ? *at : NULL;
    *at += size;
    return array;
}

static int open_oldest(fd_backlog *backlog)
{
    drop_current(backlog);
    struct fd_held *held = backlog->current = backlog->oldest;
    backlog->oldest = held->next;
    const fd_widths *widths = &backlog->widths;
    fd_block block = held->block;
    size_t column = block.rows * sizeof(double), labels = block.rows * widths->columns.labels;
    if ((!held->bytes && read_back(backlog, held) < 0) ||
        fd_reserve(&backlog->labels, &backlog->label_capacity, labels, sizeof(fd_label)) < 0)
        return -1;
    const char *at = held->bytes;
    fd_waiting *front = &backlog->front;
    if (!block.mapped)
        block.values = unpack_array(&at, column * widths->columns.values);
    front->rows.given = unpack_array(&at, column * widths->given);
    front->rows.trans_given = unpack_array(&at, column * widths->trans_given);
    front->scores = unpack_array(&at, column * backlog->scores);
    block.lines = unpack_array(&at, block.lines ? block.rows * sizeof *block.lines : 0);
    block.begins = unpack_array(&at, block.rows);
    block.file = unpack_array(&at, block.file ? strlen(at) + 1 : 0);
    fd_unpack_labels(at, backlog->labels, labels);
    block.labels = backlog->labels;
    front->rows.block = block;
    return 0;
}

int fd_backlog_release(fd_backlog *backlog, size_t rows, fd_taker *take, void *context)
{
    fd_waiting *front = &backlog->front, *borrowed = &backlog->borrowed;
    bool borrows = false; /* the front is the borrowed block */
    while (rows > 0) {
        if (front->rows.block.rows == 0) {
            borrows = !backlog->oldest;
            if (borrows)
                *front = *borrowed;
            else if (open_oldest(backlog) < 0)
                return -1;
        }
        size_t left = front->rows.block.rows, count = FD_MIN(rows, left);
        fd_observations part = fd_observations_slice(&front->rows, &backlog->widths, 0, count);
        if (take(context, &part, backlog->note_sizes[0] ? fd_backlog_note(backlog, 0, 0) : NULL) <
            0)
            return -1;
        front->rows = fd_observations_slice(&front->rows, &backlog->widths, count, left - count);
        if (front->scores)
            front->scores += count * backlog->scores;
        backlog->first += count;
        backlog->rows -= count;
        rows -= count;
    }
    fd_waiting rest = borrows ? *front : *borrowed;
    borrowed->rows.block.rows = 0;
    if (borrows)
        front->rows.block.rows = 0;
    return rest.rows.block.rows ? hold(backlog, &rest) : 0;
}

void fd_backlog_free(fd_backlog *backlog)
{
    drop_current(backlog);
    while ((backlog->current = backlog->oldest)) {
        backlog->oldest = backlog->oldest->next;
        drop_current(backlog);
    }
    for (size_t i = 0; i < FD_NOTES; i++)
        free(backlog->notes[i]);
    free(backlog->packed.bytes);
    free(backlog->labels);
    if (backlog->has_file)
        close(backlog->descriptor);
}
