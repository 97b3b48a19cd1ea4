/*
 * Values to a NumPy array. Its header counts the rows, so it is written last: over a stand-in
 * where the output can seek, and otherwise in a temporary file that is then copied out.
 */
#include "fd/stream/encoder.h"
#include "fd/stream/stored/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { HEADER_SIZE = 128, PREFIX_SIZE = 10, BUFFER_SIZE = 1 << 18 };

typedef struct {
    size_t component; /* numbered in order of appearance */
    double position;
    size_t column;
} place;

typedef struct {
    place *places; /* of the values, in the array's order */
    bool reordered;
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

static int compare_places(const void *left, const void *right)
{
    const place *a = left, *b = right;
    if (a->component != b->component)
        return a->component < b->component ? -1 : 1;
    return fd_compare_doubles(&a->position, &b->position);
}

/* An array has no names, so its order must tell each value's component and position. */
static int order_values(fd_writer *writer)
{
    npy_state *state = writer->state;
    size_t values = writer->columns.values, size;
    fd_dictionary components = {0};
    place *places = state->places = fd_take(&writer->arena, values, sizeof *places);
    if (!places)
        return -1;
    int status = 0;
    for (size_t i = 0; i < values && status >= 0; i++) {
        const char *name = writer->columns.value_names[i];
        if (!fd_split_name(name, &size, &places[i].position)) {
            size = strlen(name) + 1; /* with its end, to differ from any component */
            places[i].position = 0;
        }
        places[i].column = i;
        status = fd_dictionary_add(&components, (fd_label){name, size}, &places[i].component);
        state->reordered |= i && compare_places(&places[i - 1], &places[i]) > 0;
    }
    fd_dictionary_free(&components);
    if (state->reordered)
        qsort(places, values, sizeof *places, compare_places);
    return FD_MIN(status, 0);
}

/* How many points each component has, if all have as many. */
static size_t common_points(const place *places, size_t values)
{
    size_t points = values / (places[values - 1].component + 1);
    for (size_t i = 0; i < values; i++)
        if (places[i].component != i / points)
            return 0;
    return points;
}

static int write_header(fd_writer *writer)
{
    npy_state *state = writer->state;
    size_t values = writer->columns.values, points = common_points(state->places, values);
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
    if (order_values(writer))
        return -1;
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

static int write_each(fd_writer *writer, const fd_block *block)
{
    npy_state *state = writer->state;
    size_t width = writer->columns.values;
    bool narrows = single(writer);
    for (size_t row = 0; row < block->rows; row++)
        for (size_t i = 0; i < width; i++) {
            size_t column = state->places[i].column;
            double value = block->values[row * width + column];
            float narrow = (float)value;
            if (narrows && isinf(narrow) && !isinf(value))
                return fd_fail_at(block, row, "column %s: %g is too large for float32",
                                  writer->columns.value_names[column], value);
            if (state->used == BUFFER_SIZE && drain(state, NULL, 0))
                return -1;
            if (narrows)
                memcpy(state->buffer + state->used, &narrow, sizeof narrow);
            else
                memcpy(state->buffer + state->used, &value, sizeof value);
            state->used += narrows ? sizeof narrow : sizeof value;
        }
    return 0;
}

static int write_npy(fd_writer *writer, const fd_block *block)
{
    npy_state *state = writer->state;
    size_t size = block->rows * writer->columns.values * sizeof(double);
    state->rows += block->rows;
    if (single(writer) || state->reordered)
        return write_each(writer, block);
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
