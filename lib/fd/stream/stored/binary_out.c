/* Rows to a binary stream. Short of a flush, where blocks end depends on the rows alone. */
#include "fd/stream/encoder.h"
#include "fd/stream/stored/binary.h"

#include <stdlib.h>

enum {
    BLOCK_BYTES = 1 << 20,      /* what a pipe holds */
    FILE_BLOCK_BYTES = 1 << 22, /* rows are used in place, and each break between them costs */
    BLOCK_LABELS = 1 << 15,
    BLOCK_LABEL_BYTES = 1 << 24,
    ROW_MULTIPLE = 64,
    LONGEST_LENGTH = 3, /* bytes in the code of a label's length */
};

static const char zeros[FD_BINARY_ALIGNMENT];

typedef struct {
    size_t start, size;
} stored_label;

typedef struct {
    size_t block_rows;
    uint64_t rows_sent;
    fd_buffer header; /* until it is sent */
    /* The unfinished block. */
    size_t rows;
    fd_buffer labels, values;
    stored_label *above; /* where in `labels` each column's latest is */
} binary_state;

static size_t choose_block_rows(const fd_columns *columns, size_t bytes)
{
    size_t rows = FD_MIN(bytes / sizeof(double) / FD_MAX(columns->values, 1),
                         BLOCK_LABELS / FD_MAX(columns->labels, 1));
    return rows < ROW_MULTIPLE ? FD_MAX(rows, 1) : rows / ROW_MULTIPLE * ROW_MULTIPLE;
}

static int open_binary(fd_writer *writer)
{
    binary_state *state = writer->state;
    const fd_columns *columns = &writer->columns;
    fd_binary_header header = {.version = FD_BINARY_VERSION,
                               .labels = (uint32_t)columns->labels,
                               .values = (uint32_t)columns->values};
    memcpy(header.magic, FD_BINARY_MAGIC, sizeof header.magic);
    fd_append(&state->header, &header, sizeof header);
    for (size_t i = 0; i < columns->labels + columns->values; i++) {
        fd_label name = fd_label_of(fd_column_name(columns, i));
        if (name.size > FD_MAX_LABEL || header.name_bytes + name.size >= FD_MAX_LINE)
            return fd_fail("%s: the columns' names are too long", writer->name);
        fd_append(&state->header, name.bytes, name.size + 1);
        header.name_bytes += (uint32_t)name.size + 1;
    }
    fd_append(&state->header, zeros, fd_binary_padding(state->header.size));
    state->block_rows =
        choose_block_rows(columns, writer->regular ? FILE_BLOCK_BYTES : BLOCK_BYTES);
    state->above = fd_take(&writer->arena, columns->labels, sizeof *state->above);
    if (!state->above || state->header.failed)
        return -1;
    memcpy(state->header.bytes, &header, sizeof header);
    return 0;
}

/* A length plus 1, seven bits a byte, then the bytes. Leaves `spare` bytes of room. */
static int add_new_label(fd_writer *writer, fd_label label, stored_label *above, size_t spare)
{
    fd_buffer *out = &((binary_state *)writer->state)->labels;
    size_t most = out->size + LONGEST_LENGTH + label.size + spare;
    if (label.size > FD_MAX_LABEL || most > FD_BINARY_MAX_PART)
        return fd_fail("%s: a label, or a row of labels, is too long", writer->name);
    if (most > out->capacity && fd_reserve(&out->bytes, &out->capacity, most, 1))
        return -1;
    char *at = out->bytes + out->size;
    size_t code = label.size + 1;
    for (; code >= 0x80; code >>= 7)
        *at++ = (char)(code | 0x80);
    *at++ = (char)code;
    *above = (stored_label){(size_t)(at - out->bytes), label.size};
    if (label.size)
        memcpy(at, label.bytes, label.size);
    out->size = above->start + label.size;
    return 0;
}

static bool block_is_full(const binary_state *state)
{
    return state->rows == state->block_rows || state->labels.size >= BLOCK_LABEL_BYTES;
}

/* Labels are mostly too short for memcmp to pay. */
static bool repeats(const fd_buffer *labels, stored_label above, fd_label label)
{
    size_t same = 0;
    if (label.size != above.size)
        return false;
    while (same < label.size && label.bytes[same] == labels->bytes[above.start + same])
        same++;
    return same == label.size;
}

/*
 * Adds the labels of as many rows as fit, counting them in state->rows. A block's first row is all
 * new labels, and each new label leaves room for the rest of the block to be repeats.
 */
static int add_labels(fd_writer *writer, const fd_block *block)
{
    binary_state *state = writer->state;
    fd_buffer *out = &state->labels;
    size_t width = writer->columns.labels, spare = state->block_rows * width, row = 0;
    size_t rows = FD_MIN(block->rows, state->block_rows - state->rows);
    const fd_label *label = block->labels;
    for (; row < rows && out->size < BLOCK_LABEL_BYTES; row++)
        for (size_t i = 0; i < width; i++, label++) {
            const fd_label *above = row ? label - width : NULL;
            if ((above && label->bytes == above->bytes && label->size == above->size) ||
                ((row || state->rows) && repeats(out, state->above[i], *label)))
                out->bytes[out->size++] = 0;
            else if (add_new_label(writer, *label, &state->above[i], spare))
                return -1;
        }
    state->rows += row;
    return 0;
}

/* The block's last values go straight from the caller's memory. */
static int send_block(fd_writer *writer, struct iovec last_values)
{
    binary_state *state = writer->state;
    fd_binary_mark mark = {.label_bytes = (uint32_t)state->labels.size, .rows = state->rows};
    memcpy(mark.tag, FD_BINARY_ROWS, sizeof mark.tag);
    struct iovec pieces[] = {
        fd_piece(state->header.bytes, state->header.size),
        fd_piece(&mark, sizeof mark),
        fd_piece(state->labels.bytes, state->labels.size),
        fd_piece(zeros, fd_binary_padding(sizeof mark + state->labels.size)),
        fd_piece(state->values.bytes, state->values.size),
        last_values,
        fd_piece(zeros, fd_binary_padding(state->values.size + last_values.iov_len)),
    };
    state->rows_sent += state->rows;
    state->rows = state->header.size = state->labels.size = state->values.size = 0;
    return fd_writer_send(writer, pieces, mark.rows ? FD_COUNT(pieces) : 1);
}

static int write_binary(fd_writer *writer, const fd_block *block)
{
    binary_state *state = writer->state;
    for (size_t first = 0; first < block->rows;) {
        fd_block rest = fd_block_slice(block, &writer->columns, first, block->rows - first);
        size_t before = state->rows;
        if (add_labels(writer, &rest))
            return -1;
        size_t size = (state->rows - before) * writer->columns.values * sizeof(double);
        first += state->rows - before;
        if (!block_is_full(state))
            fd_append(&state->values, rest.values, size);
        else if (send_block(writer, fd_piece(rest.values, size)))
            return -1;
    }
    return state->values.failed ? -1 : 0;
}

/* A file keeps whole blocks, so that its bytes do not depend on when the input paused. */
static int flush_binary(fd_writer *writer)
{
    return writer->regular ? 0 : send_block(writer, fd_piece(NULL, 0));
}

static int finish_binary(fd_writer *writer, bool complete)
{
    binary_state *state = writer->state;
    if (writer->failed)
        state->rows = 0; /* its parts may disagree */
    if (send_block(writer, fd_piece(NULL, 0)))
        return -1;
    fd_binary_mark mark = {.rows = state->rows_sent};
    memcpy(mark.tag, FD_BINARY_DONE, sizeof mark.tag);
    struct iovec pieces[] = {fd_piece(&mark, sizeof mark),
                             fd_piece(zeros, fd_binary_padding(sizeof mark))};
    return complete ? fd_writer_send(writer, pieces, FD_COUNT(pieces)) : 0;
}

static void release_binary(fd_writer *writer)
{
    binary_state *state = writer->state;
    free(state->header.bytes);
    free(state->labels.bytes);
    free(state->values.bytes);
}

const fd_encoder fd_binary_encoder = {
    sizeof(binary_state), open_binary, write_binary, flush_binary, finish_binary, release_binary,
};
