/* A binary stream to rows. Nothing is allocated for a claim until its bytes have arrived. */
#include "fd/stream/decoder.h"
#include "fd/stream/stored/binary.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    fd_arena arena;
    size_t labels, values;
    uint64_t rows;
    fd_label *decoded;
    double *aligned;
    size_t decoded_capacity, aligned_capacity;
} binary_state;

static int lacks_end(uint64_t rows)
{
    return fd_fail("the binary stream has no end mark after %" PRIu64
                   " rows: it was cut short, or the command that wrote it failed",
                   rows);
}

static int damaged(const binary_state *state, const char *cause)
{
    return fd_fail("the binary stream is damaged after %" PRIu64 " rows: %s", state->rows, cause);
}

static int need(fd_source *source, size_t size, uint64_t rows)
{
    int status = fd_source_need(source, size);
    return status > 0 ? 0 : status < 0 ? -1 : lacks_end(rows);
}

static size_t padded(size_t size)
{
    return size + fd_binary_padding(size);
}

/* The header. */

static int read_header(fd_source *source, fd_binary_header *header)
{
    if (need(source, sizeof *header, 0))
        return -1;
    memcpy(header, source->bytes, sizeof *header);
    uint64_t count = (uint64_t)header->labels + header->values;
    if (header->version != FD_BINARY_VERSION)
        return fd_fail("binary version %" PRIu32 " needs a newer fdhmm; this one reads %d",
                       header->version, FD_BINARY_VERSION);
    if (!count || count > FD_MAX_COLUMNS)
        return fd_fail("the binary header claims %" PRIu64 " columns; the limit is from 1 to %d",
                       count, FD_MAX_COLUMNS);
    if (header->name_bytes < count || header->name_bytes > FD_MAX_LINE)
        return fd_fail("the binary header claims %" PRIu32 " bytes for %" PRIu64
                       " names; the limit is from 1 a name to %d in all",
                       header->name_bytes, count, FD_MAX_LINE);
    return need(source, padded(sizeof *header + header->name_bytes), 0);
}

static int read_names(binary_state *state, const char *bytes, size_t size, fd_columns *columns)
{
    size_t count = state->labels + state->values, found = 0;
    const char *text = fd_copy_text(&state->arena, bytes, size);
    const char **names = fd_take(&state->arena, count, sizeof *names);
    if (!text || !names)
        return -1;
    const char *at = text;
    for (; at < text + size && found < count; at += strlen(at) + 1) {
        if (strlen(at) > FD_MAX_LABEL)
            return fd_fail("a column's name is longer than the limit of %d bytes", FD_MAX_LABEL);
        names[found++] = at;
    }
    if (found < count || at != text + size)
        return fd_fail("the binary header is damaged: it does not hold %zu names", count);
    *columns = (fd_columns){state->labels, names, state->values, names + state->labels};
    return 0;
}

static void close_binary(void *opaque)
{
    binary_state *state = opaque;
    free(state->decoded);
    free(state->aligned);
    fd_arena_free(&state->arena);
}

static void *open_binary(fd_source *source, fd_columns *columns)
{
    fd_binary_header header;
    fd_arena arena = {0};
    binary_state *state = read_header(source, &header) ? NULL : fd_take(&arena, 1, sizeof *state);
    if (!state)
        return NULL;
    *state = (binary_state){.arena = arena, .labels = header.labels, .values = header.values};
    if (read_names(state, source->bytes + sizeof header, header.name_bytes, columns)) {
        close_binary(state);
        return NULL;
    }
    fd_source_skip(source, padded(sizeof header + header.name_bytes));
    return state;
}

/* Blocks. */

static bool has_tag(const fd_binary_mark *mark, const char *tag)
{
    return !memcmp(mark->tag, tag, sizeof mark->tag);
}

/* Gives the bytes from the mark at hand to the next. */
static int measure(const binary_state *state, const fd_source *source, fd_binary_mark *mark,
                   size_t *size)
{
    memcpy(mark, source->bytes, sizeof *mark);
    *size = padded(sizeof *mark + mark->label_bytes);
    if (has_tag(mark, FD_BINARY_DONE))
        return mark->rows == state->rows && !mark->label_bytes
                   ? 0
                   : damaged(state, "the end mark counts another number");
    if (has_tag(mark, FD_BINARY_MAGIC))
        return lacks_end(state->rows);
    if (!has_tag(mark, FD_BINARY_ROWS))
        return damaged(state, "neither a block nor the end mark follows");
    if (mark->rows > FD_BINARY_MAX_PART || mark->label_bytes > FD_BINARY_MAX_PART ||
        mark->rows * state->labels > FD_BINARY_MAX_LABELS ||
        mark->rows * state->values * sizeof(double) > FD_BINARY_MAX_PART)
        return damaged(state, "a block claims a size past the limit");
    if (!mark->rows || mark->label_bytes < mark->rows * state->labels)
        return damaged(state, "a block has no rows, or too few labels");
    *size += padded(mark->rows * state->values * sizeof(double));
    return 0;
}

/* Carries on with a length whose first byte has its top bit set. NULL if it is malformed. */
static const char *long_code(const char *at, const char *end, size_t *code)
{
    *code &= 0x7f;
    for (int shift = 7; at < end && shift <= 14; shift += 7) {
        size_t byte = (unsigned char)*at++;
        *code |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return byte && *code - 1 <= FD_MAX_LABEL ? at : NULL;
    }
    return NULL;
}

static bool decode_labels(const char *at, const char *end, size_t width, fd_label *labels,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (at == end)
            return false;
        size_t code = (unsigned char)*at++;
        if (!code && i >= width) {
            labels[i] = labels[i - width];
            continue;
        }
        if (code >= 0x80)
            at = long_code(at, end, &code);
        if (!at || code - 1 > (size_t)(end - at))
            return false;
        labels[i] = (fd_label){at, code - 1};
        at += code - 1;
    }
    return at == end;
}

static int decode_block(binary_state *state, const fd_source *source, const fd_binary_mark *mark,
                        fd_block *block)
{
    const char *labels = source->bytes + sizeof *mark;
    const void *values = source->bytes + padded(sizeof *mark + mark->label_bytes);
    size_t label_count = mark->rows * state->labels, value_count = mark->rows * state->values;
    if (fd_reserve(&state->decoded, &state->decoded_capacity, label_count, sizeof(fd_label)))
        return -1;
    if (!decode_labels(labels, labels + mark->label_bytes, state->labels, state->decoded,
                       label_count))
        return damaged(state, "a block's labels are malformed");
    block->mapped = source->mapped;
    if (value_count && (uintptr_t)values % sizeof(double)) { /* joined to another encoding */
        if (fd_reserve(&state->aligned, &state->aligned_capacity, value_count, sizeof(double)))
            return -1;
        values = memcpy(state->aligned, values, value_count * sizeof(double));
        block->mapped = false;
    }
    block->rows = mark->rows;
    block->labels = state->decoded;
    block->values = value_count ? values : NULL;
    state->rows += mark->rows;
    return 1;
}

static int read_binary(void *opaque, fd_source *source, fd_block *block)
{
    binary_state *state = opaque;
    fd_binary_mark mark;
    size_t size;
    if (need(source, sizeof mark, state->rows) || measure(state, source, &mark, &size) ||
        need(source, size, state->rows))
        return -1;
    int status = has_tag(&mark, FD_BINARY_DONE) ? 0 : decode_block(state, source, &mark, block);
    fd_source_skip(source, size);
    return status;
}

const fd_decoder fd_binary_decoder = {
    .magic = FD_BINARY_MAGIC,
    .open = open_binary,
    .read = read_binary,
    .close = close_binary,
};
