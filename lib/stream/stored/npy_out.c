/*
 * Values to a NumPy array. Its header counts the rows, so it is written last: over a stand-in
 * where the output can seek, and otherwise in a temporary file that is then copied out.
 */
#include "stream/encoder.h"
#include "stream/stored/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum { HEADER_SIZE = 128, PREFIX_SIZE = 10, BUFFER_SIZE = 1 << 18 };

typedef struct {
    bool spooled;
    int descriptor;
    const char *name;
    off_t start;
    uint64_t rows;
    size_t used;
    char buffer[BUFFER_SIZE];
} npy_state;

static bool single(const fd_writer *writer)
{
    return writer->options.encoding == FD_NPY_FLOAT32;
}

static void format_header(const fd_writer *writer, const char *shape, char header[HEADER_SIZE])
{
    char text[2 * HEADER_SIZE];
    snprintf(text, sizeof text, "%s%c%c%c%c{'descr': '<f%d', 'fortran_order': False, 'shape': %-*s",
             FD_NPY_MAGIC, 1, 0, HEADER_SIZE - PREFIX_SIZE, 0, single(writer) ? 4 : 8, HEADER_SIZE,
             shape);
    memcpy(header, text, HEADER_SIZE);
    header[HEADER_SIZE - 1] = '\n';
}

static fd_label component_of(const char *name)
{
    size_t size;
    double position;
    return (fd_label){name, fd_split_name(name, &size, &position) ? size : 0};
}

/* How many points each component has, if they follow one another and all have as many. */
static size_t common_points(const fd_columns *columns)
{
    size_t points = 0, first = 0;
    for (size_t i = 1; i <= columns->values; i++) {
        if (i < columns->values && fd_same_label(component_of(columns->value_names[i]),
                                                 component_of(columns->value_names[first])))
            continue;
        if (points && i - first != points)
            return 0;
        points = i - first;
        first = i;
    }
    return points;
}

static int write_header(fd_writer *writer)
{
    npy_state *state = writer->state;
    size_t values = writer->columns.values, points = common_points(&writer->columns);
    char shape[80], header[HEADER_SIZE];
    if (points > 1 && points < values)
        snprintf(shape, sizeof shape, "(%" PRIu64 ", %zu, %zu), }", state->rows, values / points,
                 points);
    else
        snprintf(shape, sizeof shape, "(%" PRIu64 ", %zu), }", state->rows, values);
    format_header(writer, shape, header);
    if (pwrite(state->descriptor, header, HEADER_SIZE, state->start) != HEADER_SIZE)
        return fd_fail("%s: %s", state->name, strerror(errno));
    return 0;
}

static int open_npy(fd_writer *writer)
{
    npy_state *state = writer->state;
    if (!writer->columns.values)
        return fd_fail("%s: .npy holds only numbers, and there is no value column", writer->name);
    bool seeks = writer->regular && !(fcntl(writer->descriptor, F_GETFL) & O_APPEND);
    state->name = seeks ? writer->name : "temporary file";
    state->descriptor = seeks ? writer->descriptor : fd_temporary_file();
    if (state->descriptor < 0)
        return -1;
    state->spooled = !seeks;
    state->start = lseek(state->descriptor, 0, SEEK_CUR);
    format_header(writer, FD_NPY_UNFINISHED "}", state->buffer);
    state->used = HEADER_SIZE;
    return 0;
}

static int drain(npy_state *state, const void *more, size_t size)
{
    struct iovec pieces[] = {fd_piece(state->buffer, state->used), fd_piece(more, size)};
    state->used = 0;
    return fd_write_pieces(state->descriptor, state->name, pieces, FD_COUNT(pieces));
}

static int write_singles(fd_writer *writer, const fd_block *block)
{
    npy_state *state = writer->state;
    size_t width = writer->columns.values;
    for (size_t i = 0; i < block->rows * width; i++) {
        float value = (float)block->values[i];
        if (isinf(value) && !isinf(block->values[i]))
            return fd_fail_at(block, i / width, "column %s: %g is too large for float32",
                              writer->columns.value_names[i % width], block->values[i]);
        if (state->used == BUFFER_SIZE && drain(state, NULL, 0))
            return -1;
        memcpy(state->buffer + state->used, &value, sizeof value);
        state->used += sizeof value;
    }
    return 0;
}

static int write_npy(fd_writer *writer, const fd_block *block)
{
    npy_state *state = writer->state;
    size_t size = block->rows * writer->columns.values * sizeof(double);
    state->rows += block->rows;
    if (single(writer))
        return write_singles(writer, block);
    if (size > BUFFER_SIZE - state->used)
        return drain(state, block->values, size);
    memcpy(state->buffer + state->used, block->values, size);
    state->used += size;
    return 0;
}

/* Nothing can be read before the end. */
static int flush_npy(fd_writer *writer)
{
    (void)writer;
    return 0;
}

static int copy_out(fd_writer *writer)
{
    npy_state *state = writer->state;
    for (off_t offset = 0;;) {
        ssize_t size = pread(state->descriptor, state->buffer, BUFFER_SIZE, offset);
        if (size <= 0)
            return size ? fd_fail("%s: %s", state->name, strerror(errno)) : 0;
        struct iovec piece = fd_piece(state->buffer, (size_t)size);
        if (fd_writer_send(writer, &piece, 1))
            return -1;
        offset += size;
    }
}

static int finish_npy(fd_writer *writer, bool complete)
{
    npy_state *state = writer->state;
    if (!complete && state->spooled) {
        format_header(writer, FD_NPY_UNFINISHED "}", state->buffer);
        return fd_write_all(writer->descriptor, writer->name, state->buffer, HEADER_SIZE);
    }
    if (drain(state, NULL, 0) || (complete && write_header(writer)))
        return -1;
    return state->spooled ? copy_out(writer) : 0;
}

static void release_npy(fd_writer *writer)
{
    npy_state *state = writer->state;
    if (state->spooled)
        close(state->descriptor);
}

const fd_encoder fd_npy_encoder = {
    sizeof(npy_state), open_npy, write_npy, flush_npy, finish_npy, release_npy,
};
