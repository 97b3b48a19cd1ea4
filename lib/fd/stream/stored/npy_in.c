/* A NumPy array to rows: (rows), (rows, points) or (rows, components, points). */
#include "fd/stream/decoder.h"
#include "fd/stream/number.h"
#include "fd/stream/stored/npy.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_HEADER = 1 << 16, MAX_AXES = 3, BLOCK_VALUES = 1 << 17, BLOCK_ROWS = 1 << 14 };

typedef struct {
    fd_arena arena;
    size_t rows, components, points, item_size;
    char kind; /* NumPy's letter: f, i, u or b */
    bool fortran, big_endian;
    size_t width, block_rows, rows_read;
    double *converted;
} npy_state;

static int cut_short(void)
{
    return fd_fail("the .npy file is cut short");
}

static int need(fd_source *source, size_t size)
{
    int status = fd_source_need(source, size);
    return status > 0 ? 0 : status < 0 ? -1 : cut_short();
}

/* The header, which is a Python dictionary. */

static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static int parse_shape(const char *at, npy_state *array)
{
    size_t sizes[MAX_AXES] = {0, 1, 1}, axes = 0;
    bool opened = *at == '(';
    for (at += opened; opened && *(at += strspn(at, " ,L")) >= '0' && *at <= '9'; axes++) {
        char *end;
        sizes[FD_MIN(axes, MAX_AXES - 1)] = strtoull(at, &end, 10);
        at = end;
    }
    if (!opened || *at != ')')
        return fd_fail("the .npy header is damaged: it gives no shape");
    if (!axes || axes > MAX_AXES)
        return fd_fail("the .npy array has %zu dimensions; give it 1, 2 or 3", axes);
    if (!sizes[0] || !sizes[1] || !sizes[2])
        return fd_fail("the .npy array is empty");
    if (sizes[1] > FD_MAX_COLUMNS / sizes[2])
        return fd_fail("the .npy array has more than the limit of %d columns", FD_MAX_COLUMNS);
    array->rows = sizes[0];
    array->width = sizes[1] * sizes[2];
    array->points = sizes[2] == 1 ? sizes[1] : sizes[2];
    array->components = array->width / array->points;
    return array->rows > SIZE_MAX / 16 / array->width ? cut_short() : 0;
}

static int parse_header(const char *header, npy_state *array)
{
    const char *type = value_of(header, "descr"), *order = value_of(header, "fortran_order");
    if (strstr(header, FD_NPY_UNFINISHED))
        return fd_fail("the command that wrote this .npy file failed");
    array->fortran = starts_with(order, "True");
    if (!*type || (!array->fortran && !starts_with(order, "False")))
        return fd_fail("the .npy header is damaged: it gives no type or no order");
    bool known = strcspn(type, "'\"") == 3 && strchr("<>|=", type[0]) && strchr("fiub", type[1]) &&
                 strchr(type[1] == 'f' ? "248" : "1248", type[2]);
    if (!known)
        return fd_fail("the .npy array holds %.*s, not real numbers; save array.astype('<f8')",
                       (int)FD_MIN(strcspn(type, "'\"\n"), 16), type);
    array->big_endian = type[0] == '>';
    array->kind = type[1];
    array->item_size = (size_t)(type[2] - '0');
    return parse_shape(value_of(header, "shape"), array);
}

static int read_header(fd_source *source, npy_state *array)
{
    enum { VERSION_AT = 6, SIZE_AT = 8 };
    if (need(source, SIZE_AT + sizeof(uint32_t)))
        return -1;
    int version = (unsigned char)source->bytes[VERSION_AT];
    if (version < 1 || version > 3)
        return fd_fail(".npy version %d is unknown; fdhmm reads 1, 2 and 3", version);
    size_t size = 0, start = SIZE_AT + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    memcpy(&size, source->bytes + SIZE_AT, start - SIZE_AT);
    if (size > MAX_HEADER)
        return fd_fail("the .npy header claims %zu bytes; the limit is %d", size, MAX_HEADER);
    if (need(source, start + size))
        return -1;
    const char *header = fd_copy_text(&array->arena, source->bytes + start, size);
    fd_source_skip(source, start + size);
    return header ? parse_header(header, array) : -1;
}

/* Each component's points are evenly spaced on [0, 1]. */
static int name_columns(npy_state *array, fd_columns *columns)
{
    enum { COMPONENT_SIZE = sizeof "x4194304:", NAME_SIZE = COMPONENT_SIZE + 24 };
    const char **names = fd_take(&array->arena, array->width, sizeof *names);
    char *text = fd_take(&array->arena, array->width + 2, NAME_SIZE);
    if (!names || !text)
        return -1;
    for (size_t i = 0; i < array->width; i++) {
        names[i] = text;
        if (array->components > 1)
            text += snprintf(text, COMPONENT_SIZE, "x%zu:", i / array->points + 1);
        double position = (double)(i % array->points) / (double)FD_MAX(array->points - 1, 1);
        text += fd_format_number(position, 0, text);
        *text++ = '\0';
    }
    *columns = (fd_columns){.values = array->width, .value_names = names};
    return 0;
}

static int prepare(fd_source *source, npy_state *array, fd_columns *columns)
{
    if (read_header(source, array))
        return -1;
    /* In Fortran order the first row is spread over the whole array. */
    size_t rows = array->fortran || source->ended ? array->rows : 1;
    if (need(source, rows * array->width * array->item_size))
        return -1;
    rows = FD_MIN(BLOCK_VALUES / array->width, BLOCK_ROWS);
    array->block_rows = rows < 64 ? FD_MAX(rows, 1) : rows / 64 * 64;
    array->converted = fd_doubles(&array->arena, array->block_rows * array->width);
    return array->converted ? name_columns(array, columns) : -1;
}

static void close_npy(void *opaque)
{
    fd_arena_free(&((npy_state *)opaque)->arena);
}

static void *open_npy(fd_source *source, fd_columns *columns)
{
    fd_arena arena = {0};
    npy_state *array = fd_take(&arena, 1, sizeof *array);
    if (!array)
        return NULL;
    array->arena = arena;
    if (!prepare(source, array, columns))
        return array;
    close_npy(array);
    return NULL;
}

/* The values. */

static bool holds(const npy_state *array, size_t float_size)
{
    return array->kind == 'f' && !array->big_endian && array->item_size == float_size;
}

static double from_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static double read_item(const npy_state *array, const unsigned char *bytes)
{
    size_t size = array->item_size;
    bool negative = array->kind == 'i' && bytes[array->big_endian ? 0 : size - 1] > INT8_MAX;
    uint64_t bits = negative ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | bytes[array->big_endian ? i : size - 1 - i];
    if (array->kind != 'f')
        return negative ? (double)(int64_t)bits : (double)bits;
    double value;
    float single;
    memcpy(&value, &bits, sizeof value);
    memcpy(&single, &bits, sizeof single);
    return size == sizeof value ? value : size == sizeof single ? single : from_half(bits);
}

static void convert(const npy_state *array, const char *from, size_t count, double *to,
                    size_t stride)
{
    float single;
    if (holds(array, sizeof single))
        for (size_t i = 0; i < count; i++) {
            memcpy(&single, from + i * sizeof single, sizeof single);
            to[i * stride] = single;
        }
    else if (holds(array, sizeof *to))
        for (size_t i = 0; i < count; i++)
            memcpy(&to[i * stride], from + i * sizeof *to, sizeof *to);
    else
        for (size_t i = 0; i < count; i++)
            to[i * stride] = read_item(array, (const unsigned char *)from + i * array->item_size);
}

/* The array is passed over only once its last row has been read. */
static void read_fortran(npy_state *array, fd_source *source, size_t rows)
{
    for (size_t column = 0; column < array->width; column++) {
        size_t stored = column % array->points * array->components + column / array->points;
        convert(array, source->bytes + (stored * array->rows + array->rows_read) * array->item_size,
                rows, array->converted + column, array->width);
    }
    if (array->rows_read + rows == array->rows)
        fd_source_skip(source, array->rows * array->width * array->item_size);
}

/* Takes as many whole rows as have come, up to block->rows. */
static int read_in_order(npy_state *array, fd_source *source, fd_block *block)
{
    size_t row_size = array->width * array->item_size;
    if (need(source, row_size) || fd_source_gather(source, block->rows * row_size) < 0)
        return -1;
    block->rows = FD_MIN(block->rows, source->size / row_size);
    if (holds(array, sizeof(double)) && (uintptr_t)source->bytes % sizeof(double) == 0) {
        block->values = (const void *)source->bytes;
        block->mapped = source->mapped;
    } else {
        convert(array, source->bytes, block->rows * array->width, array->converted, 1);
    }
    fd_source_skip(source, block->rows * row_size);
    return 0;
}

static int read_npy(void *opaque, fd_source *source, fd_block *block)
{
    npy_state *array = opaque;
    if (array->rows_read == array->rows)
        return 0;
    block->rows = FD_MIN(array->block_rows, array->rows - array->rows_read);
    block->labels = NULL;
    block->values = array->converted;
    block->mapped = false;
    if (array->fortran)
        read_fortran(array, source, block->rows);
    else if (read_in_order(array, source, block))
        return -1;
    array->rows_read += block->rows;
    return 1;
}

const fd_decoder fd_npy_decoder = {
    .magic = FD_NPY_MAGIC,
    .open = open_npy,
    .read = read_npy,
    .close = close_npy,
};
