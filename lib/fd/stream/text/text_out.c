/* Rows to tab-separated text. While one batch of chunks is formatted, the one before is written. */
#include "fd/num/threads.h"
#include "fd/stream/encoder.h"
#include "fd/stream/number.h"

#include <stdlib.h>

enum {
    CHUNK_CELLS = 1 << 12,
    BATCH_CHUNKS = 32,
    ENOUGH = 1 << 16, /* bytes that are worth a system call */
    LONGEST_CELL = sizeof "-1.2345678901234567e-308",
};

typedef struct {
    fd_buffer ready[BATCH_CHUNKS]; /* the first `ready_count`, at least 1, wait to be written */
    fd_buffer fresh[BATCH_CHUNKS];
    size_t ready_count, chunk_rows;
    fd_block batch;
} text_state;

static char *put_quoted(char *out, fd_label label)
{
    *out++ = '"';
    for (size_t i = 0; i < label.size; i++) {
        if (label.bytes[i] == '"')
            *out++ = '"';
        *out++ = label.bytes[i];
    }
    *out++ = '"';
    return out;
}

/* With one column there is no tab to show the dialect, so any other separator needs quotes too. */
static inline char *put_label(char *out, fd_label label, bool first, bool alone)
{
    enum { ALWAYS = 1, IF_ALONE = 2 };
    static const uint8_t quoting[256] = {
        ['\t'] = ALWAYS,  ['\n'] = ALWAYS,  ['\r'] = ALWAYS,  ['"'] = ALWAYS,
        [' '] = IF_ALONE, [','] = IF_ALONE, [';'] = IF_ALONE,
    };
    if (!label.size)
        return first ? put_quoted(out, label) : out;
    unsigned found = 0;
    for (size_t i = 0; i < label.size; i++) {
        char byte = label.bytes[i];
        out[i] = byte;
        found |= quoting[(unsigned char)byte];
    }
    bool edges = *label.bytes == '#' || *label.bytes == ' ' || label.bytes[label.size - 1] == ' ';
    return edges || found & ALWAYS || (found && alone) ? put_quoted(out, label) : out + label.size;
}

static size_t room_for(fd_label label)
{
    return 2 * label.size + 3;
}

static int format_header(const fd_columns *columns, fd_buffer *text)
{
    size_t count = columns->labels + columns->values;
    for (size_t i = 0; i < count; i++) {
        fd_label name = fd_label_of(fd_column_name(columns, i));
        if (fd_reserve(&text->bytes, &text->capacity, text->size + room_for(name), 1))
            return -1;
        char *out = put_label(text->bytes + text->size, name, i == 0, count == 1);
        *out++ = i + 1 < count ? '\t' : '\n';
        text->size = (size_t)(out - text->bytes);
    }
    return 0;
}

static int format_rows(const fd_writer *writer, const fd_block *block, fd_buffer *text)
{
    size_t labels = writer->columns.labels, values = writer->columns.values, rows = block->rows;
    size_t room = rows * values * LONGEST_CELL + FD_NUMBER_SIZE;
    for (size_t i = 0; i < rows * labels; i++)
        room += room_for(block->labels[i]);
    if (fd_reserve(&text->bytes, &text->capacity, text->size + room, 1))
        return -1;
    char *out = text->bytes + text->size;
    const fd_label *label = block->labels;
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < labels; i++) {
            out = put_label(out, *label++, i == 0, labels + values == 1);
            *out++ = '\t';
        }
        if (values)
            out = fd_format_numbers(block->values + row * values, values, writer->options.digits,
                                    out);
        out[-1] = '\n';
    }
    text->size = (size_t)(out - text->bytes);
    return 0;
}

static int flush_text(fd_writer *writer)
{
    text_state *state = writer->state;
    struct iovec pieces[BATCH_CHUNKS];
    size_t count = state->ready_count;
    for (size_t i = 0; i < count; i++) {
        pieces[i] = fd_piece(state->ready[i].bytes, state->ready[i].size);
        state->ready[i].size = 0;
    }
    state->ready_count = 1;
    return fd_writer_send(writer, pieces, count);
}

static int flush_or_format(void *context, size_t index, size_t thread)
{
    (void)thread;
    fd_writer *writer = context;
    text_state *state = writer->state;
    if (index == 0)
        return flush_text(writer);
    size_t first = (index - 1) * state->chunk_rows;
    size_t rows = FD_MIN(state->chunk_rows, state->batch.rows - first);
    fd_block chunk = fd_block_slice(&state->batch, &writer->columns, first, rows);
    return format_rows(writer, &chunk, &state->fresh[index - 1]);
}

static int write_batch(fd_writer *writer)
{
    text_state *state = writer->state;
    size_t chunks = (state->batch.rows + state->chunk_rows - 1) / state->chunk_rows;
    if (fd_parallel(1 + chunks, flush_or_format, writer))
        return -1;
    for (size_t i = 0; i < chunks; i++) {
        fd_buffer empty = state->ready[i];
        state->ready[i] = state->fresh[i];
        state->fresh[i] = empty;
    }
    state->ready_count = chunks;
    return 0;
}

static int write_text(fd_writer *writer, const fd_block *block)
{
    text_state *state = writer->state;
    if (block->rows <= state->chunk_rows) {
        fd_buffer *last = &state->ready[state->ready_count - 1];
        if (format_rows(writer, block, last))
            return -1;
        return last->size >= ENOUGH ? flush_text(writer) : 0;
    }
    /* Very wide rows make large chunks, so fewer are held. */
    size_t chunks = state->chunk_rows > 1 ? BATCH_CHUNKS : FD_MIN(2 * fd_threads(), BATCH_CHUNKS);
    size_t step = chunks * state->chunk_rows;
    for (size_t first = 0; first < block->rows; first += step) {
        size_t rows = FD_MIN(step, block->rows - first);
        state->batch = fd_block_slice(block, &writer->columns, first, rows);
        if (write_batch(writer))
            return -1;
    }
    return 0;
}

static int open_text(fd_writer *writer)
{
    text_state *state = writer->state;
    size_t rows = CHUNK_CELLS / (writer->columns.labels + writer->columns.values);
    state->chunk_rows = FD_MAX(rows, 1);
    state->ready_count = 1;
    return format_header(&writer->columns, &state->ready[0]);
}

static int finish_text(fd_writer *writer, bool complete)
{
    /* A write that failed may have stopped inside a line. */
    const char *mark = writer->failed ? "\n" FD_ERROR_LINE "\n" : FD_ERROR_LINE "\n";
    if (flush_text(writer))
        return -1;
    return complete ? 0 : fd_write_all(writer->descriptor, writer->name, mark, strlen(mark));
}

static void release_text(fd_writer *writer)
{
    text_state *state = writer->state;
    for (size_t i = 0; i < BATCH_CHUNKS; i++) {
        free(state->ready[i].bytes);
        free(state->fresh[i].bytes);
    }
}

const fd_encoder fd_text_encoder = {
    sizeof(text_state), open_text, write_text, flush_text, finish_text, release_text,
};
