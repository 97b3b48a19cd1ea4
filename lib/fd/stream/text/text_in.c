/*
 * Text is parsed a batch at a time, in chunks that are cut at newlines and shared among threads.
 * Counting each chunk's newlines first tells it where its rows belong in the block. A cut may fall
 * inside quotes; the chunk before then reads on past it, and the batch ends with that chunk.
 */
#include "fd/stream/text/text.h"

#include "fd/num/threads.h"
#include "fd/stream/number.h"

#include <string.h>

enum { CHUNK_BYTES = 1 << 15, MOST_CHUNKS = 32 };

typedef struct {
    fd_cursor cursor;
    const char *stop;   /* rows that start before this are the chunk's */
    size_t first, room; /* its share of the block */
    size_t rows;
    bool escaped, has_code;
} chunk;

typedef struct {
    const fd_text *text;
    fd_row_arrays *rows;
    size_t count;
    chunk chunks[MOST_CHUNKS];
} batch;

int fd_text_open(fd_text *text, fd_arena *arena, fd_source *source, uint64_t lines)
{
    *text = (fd_text){.source = source, .header.body.lines = lines, .chunks = 1};
    if (fd_dialect_of(arena, source->options, &text->dialect) < 0 ||
        fd_find_table(arena, source, &text->dialect, &text->header) < 0)
        return -1;
    text->lines = text->header.body.lines;
    fd_source_skip(source, text->header.body.offset);
    return 0;
}

/* The fast way cannot tell a decimal comma from one that separates. */
static void find_runs(fd_text *text)
{
    bool plain = text->dialect.point != text->dialect.separator;
    for (fd_role *role = text->roles + text->header.count; role-- > text->roles;)
        if (role->value >= 0 && role->label < 0)
            role->run = plain ? 1 + (role[1].value == role->value + 1 ? role[1].run : 0) : 0;
}

int fd_text_plan(fd_text *text, fd_arena *arena, const fd_selection *selection)
{
    size_t count = text->header.count;
    text->selection = selection;
    text->roles = fd_take(arena, count + 1, sizeof *text->roles);
    text->codes = fd_take(arena, selection->columns.values, sizeof *text->codes);
    if (arena->failed)
        return -1;
    bool has_labels = false, has_seq = selection->label_from[0] != FD_NO_COLUMN;
    for (size_t column = 0; column <= count; column++)
        text->roles[column] =
            (fd_role){.value = -1, .label = -1, .is_seq = column == selection->label_from[0]};
    for (size_t i = 0; i < selection->columns.labels; i++)
        if (selection->label_from[i] != FD_NO_COLUMN) {
            has_labels = true;
            text->roles[selection->label_from[i]].label = (int32_t)i;
        }
    for (size_t i = 0; i < selection->columns.values; i++)
        text->roles[selection->value_from[i]].value = (int32_t)i;
    double number;
    if (selection->columns.values && text->header.line.size) {
        const char *name = text->header.names[selection->value_from[0]];
        text->numeric_names = has_labels && fd_parse_number(name, strlen(name), &number);
    }
    text->keeps_blank = !has_seq && (!has_labels || text->source->options->keep_blank);
    text->seeks_summary = !text->header.ours;
    text->seeks_codes =
        !text->header.ours && !fd_is_given_missing(&text->dialect, fd_label_of("none"));
    find_runs(text);
    return 0;
}

static fd_cursor at_hand(const fd_source *source)
{
    size_t size = FD_MIN(source->size, (size_t)FD_MAX_LINE + CHUNK_BYTES * (size_t)MOST_CHUNKS + 1);
    return (fd_cursor){source->bytes, source->bytes + size, source->ended && size == source->size,
                       0};
}

static void cut(batch *self)
{
    const fd_text *text = self->text;
    fd_cursor cursor = at_hand(text->source);
    const char *limit =
        cursor.at + FD_MIN((size_t)(cursor.end - cursor.at), text->chunks * CHUNK_BYTES);
    for (self->count = 0; cursor.at < limit && self->count < text->chunks; self->count++) {
        chunk *piece = &self->chunks[self->count];
        *piece = (chunk){.cursor = {cursor.at, cursor.end, cursor.ended, 0}};
        cursor.at += FD_MIN(cursor.end - cursor.at - 1, CHUNK_BYTES);
        if (!fd_skip_line(&text->dialect, &cursor))
            cursor.at = cursor.end;
        piece->stop = cursor.at;
    }
}

static int count_chunk(void *context, size_t index, size_t thread)
{
    (void)thread;
    batch *self = context;
    chunk *piece = &self->chunks[index];
    size_t size = (size_t)(piece->stop - piece->cursor.at);
    size_t lines = 1 + fd_count_byte(piece->cursor.at, size - 1, self->text->dialect.newline);
    /* A row takes a byte a column at least, however many blank lines there are. */
    piece->room = FD_MIN(lines, size / self->text->header.count + 1);
    return 0;
}

static int parse_chunk(void *context, size_t index, size_t thread)
{
    (void)thread;
    batch *self = context;
    chunk piece = self->chunks[index]; /* a copy, as its neighbours share its cache line */
    const fd_columns *columns = &self->text->selection->columns;
    while (piece.cursor.at < piece.stop && piece.rows < piece.room) {
        size_t row = piece.first + piece.rows;
        self->rows->lines[row] = piece.cursor.lines;
        fd_row_kind kind =
            fd_parse_row(self->text, &piece.cursor, self->rows->values + row * columns->values,
                         self->rows->labels + row * columns->labels);
        if (kind < FD_ROW_SKIPPED)
            break;
        piece.rows += kind >= FD_ROW_READ;
        piece.escaped |= kind == FD_ROW_ESCAPED;
    }
    piece.has_code =
        self->text->seeks_codes &&
        fd_has_code(self->text, self->rows->values + piece.first * columns->values, piece.rows);
    self->chunks[index] = piece;
    return 0;
}

static int parse_batch(batch *self)
{
    const fd_columns *columns = &self->text->selection->columns;
    fd_row_arrays *rows = self->rows;
    size_t room = 0;
    cut(self);
    fd_parallel(self->count, count_chunk, self);
    for (size_t i = 0; i < self->count; room += self->chunks[i++].room)
        self->chunks[i].first = room;
    if (fd_reserve(&rows->values, &rows->value_capacity, room * columns->values + 1,
                   sizeof(double)) < 0 ||
        fd_reserve(&rows->labels, &rows->label_capacity, (room + 1) * columns->labels,
                   sizeof(fd_label)) < 0 ||
        fd_reserve(&rows->lines, &rows->line_capacity, room, sizeof(uint64_t)) < 0)
        return -1;
    return fd_parallel(self->count, parse_chunk, self);
}

static int unescape_labels(const fd_text *text, fd_row_arrays *rows, size_t count, size_t bytes)
{
    const fd_selection *selection = text->selection;
    size_t width = selection->columns.labels, size = 0;
    if (fd_reserve(&rows->text, &rows->text_capacity, 2 * bytes, 1) < 0) /* seq may be a copy */
        return -1;
    for (size_t i = 0; i < count * width; i++) {
        fd_label *label = &rows->labels[i];
        if (selection->label_from[i % width] == FD_NO_COLUMN || !(label->size & FD_ESCAPED))
            continue;
        label->size =
            fd_unescape((fd_label){label->bytes, label->size & ~FD_ESCAPED}, rows->text + size);
        label->bytes = rows->text + size;
        size += label->size;
    }
    return 0;
}

/* Closes the gaps between the chunks, up to the first that did not end where the next began. */
static int join(fd_text *text, const batch *self, fd_block *block)
{
    fd_row_arrays *rows = self->rows;
    size_t values = text->selection->columns.values, labels = text->selection->columns.labels;
    const char *end = text->source->bytes;
    size_t count = 0, joined = 0;
    bool escaped = false, has_code = false;
    for (const chunk *piece = self->chunks; joined < self->count; piece++, joined++) {
        if (joined && end != piece[-1].stop)
            break;
        if (piece->first != count) {
            memmove(rows->values + count * values, rows->values + piece->first * values,
                    piece->rows * values * sizeof(double));
            memmove(rows->labels + count * labels, rows->labels + piece->first * labels,
                    piece->rows * labels * sizeof(fd_label));
        }
        for (size_t row = 0; row < piece->rows; row++)
            rows->lines[count++] = text->lines + 1 + rows->lines[piece->first + row];
        text->lines += piece->cursor.lines;
        has_code |= piece->has_code;
        escaped |= piece->escaped;
        end = piece->cursor.at;
    }
    /* Batches start small, so that little is parsed in vain where they keep ending early. */
    text->chunks = joined < self->count ? joined : FD_MIN(4 * text->chunks, (size_t)MOST_CHUNKS);
    size_t bytes = (size_t)(end - text->source->bytes);
    fd_source_skip(text->source, bytes);
    *block = (fd_block){.rows = count,
                        .values = rows->values,
                        .labels = rows->labels,
                        .first_line = count ? rows->lines[0] : 0,
                        .lines = rows->lines};
    if (escaped && unescape_labels(text, rows, count, bytes) < 0) {
        block->rows = 0;
        return -1;
    }
    int status = text->header.ours ? 0 : fd_check_codes(text, block, has_code);
    text->rows += count;
    return status;
}

/* Waits for a newline beyond the first `seen` bytes, or for the end of the file. */
static int wait_for_line(const fd_text *text, size_t seen)
{
    fd_source *source = text->source;
    if (fd_source_gather(source, text->chunks * CHUNK_BYTES) < 0)
        return -1;
    while (seen <= FD_MAX_LINE) {
        if (source->ended ||
            memchr(source->bytes + seen, text->dialect.newline, source->size - seen))
            return 0;
        seen = source->size;
        if (seen <= FD_MAX_LINE && fd_source_need(source, seen + 1) < 0)
            return -1;
    }
    (void)fd_refuse_long_line();
    return fd_fail_on_line(source, text->lines);
}

int fd_text_read(fd_text *text, fd_row_arrays *rows, fd_block *block)
{
    fd_source *source = text->source;
    for (size_t seen = 0;;) {
        fd_source_release(source);
        if (wait_for_line(text, seen) < 0)
            return -1;
        if (!source->size)
            return fd_refuse_codes(text);
        batch self = {.text = text, .rows = rows};
        const char *before = source->bytes;
        if (parse_batch(&self) < 0 || join(text, &self, block) < 0)
            return -1;
        if (block->rows)
            return 1;
        seen = 0;
        if (source->bytes != before)
            continue;
        /* Every row before this one has been handed over, so now is the time to look at it. */
        fd_cursor cursor = at_hand(source);
        fd_row_kind kind = fd_parse_row(text, &cursor, rows->values, rows->labels);
        int status = 1;
        if (kind == FD_ROW_INCOMPLETE) {
            seen = source->size;
        } else if (kind == FD_ROW_NEW_MARK) {
            status = fd_settle_point(text) < 0 ? -1 : 1;
            find_runs(text);
        } else {
            status = fd_pass_extras(text, kind, cursor, rows);
        }
        if (status <= 0)
            return status < 0 ? -1 : fd_refuse_codes(text);
    }
}
