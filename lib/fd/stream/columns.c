/* Columns and blocks. */
#include "fd/stream/number.h"
#include "fd/stream/stream.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool fd_split_name(const char *name, size_t *component_size, double *position)
{
    const char *colon = strrchr(name, ':'), *number = colon ? colon + 1 : name;
    *component_size = colon ? (size_t)(colon - name) : 0;
    return fd_parse_number(number, strlen(number), position) && isfinite(*position);
}

bool fd_names_column(fd_label item, const char *name)
{
    size_t size;
    double position;
    return fd_spells(item, name) || (fd_split_name(name, &size, &position) && size == item.size &&
                                     size > 0 && strncasecmp(item.bytes, name, size) == 0);
}

const char **fd_numbered_names(fd_arena *arena, const char *prefix, size_t count)
{
    size_t size = strlen(prefix) + sizeof ":18446744073709551615";
    const char **names = fd_take(arena, count, sizeof *names);
    char *text = fd_take(arena, count, size);
    if (!names || !text)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        names[i] = text;
        text += snprintf(text, size, "%s%s%zu", prefix, *prefix ? ":" : "", i + 1) + 1;
    }
    return names;
}

static const char **copy_names(fd_arena *arena, const char *const *names, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += strlen(names[i]) + 1;
    const char **copies = fd_take(arena, count, sizeof *copies);
    char *text = fd_take(arena, size, 1);
    if (!copies || !text)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        copies[i] = text;
        text = stpcpy(text, names[i]) + 1;
    }
    return copies;
}

int fd_copy_columns(fd_arena *arena, const fd_columns *from, fd_columns *to)
{
    const char **labels = copy_names(arena, from->label_names, from->labels);
    const char **values = copy_names(arena, from->value_names, from->values);
    *to = (fd_columns){from->labels, labels, from->values, values};
    return labels && values ? 0 : -1;
}

const char *fd_list_names(const char *const *names, size_t count, char out[FD_LIST_SIZE])
{
    enum { SHOWN = 8, WIDTH = 28 };
    size_t size = (size_t)snprintf(out, FD_LIST_SIZE, "%s", count ? "" : "none");
    for (size_t i = 0; i < count; i++) {
        bool skips = count > SHOWN && i == SHOWN - 1;
        if (skips)
            i = count - 1;
        const char *before = skips ? " ... " : ", ";
        size += (size_t)snprintf(out + size, FD_LIST_SIZE - size, "%s%.*s", i ? before : "", WIDTH,
                                 names[i]);
    }
    if (count > SHOWN)
        snprintf(out + size, FD_LIST_SIZE - size, " (%zu in all)", count);
    return out;
}

bool fd_find_name(const char *const *names, size_t count, const char *name, size_t *index)
{
    for (*index = 0; *index < count; ++*index)
        if (strcmp(names[*index], name) == 0)
            return true;
    for (*index = 0; *index < count; ++*index)
        if (strcasecmp(names[*index], name) == 0)
            return true;
    return false;
}

int fd_find_label(const fd_columns *columns, const char *name, size_t *index)
{
    char list[FD_LIST_SIZE];
    if (fd_find_name(columns->label_names, columns->labels, name, index))
        return 0;
    return fd_fail("no label column \"%s\"; the labels are %s", name,
                   fd_list_names(columns->label_names, columns->labels, list));
}

int fd_check_finite(const char *name, double value)
{
    if (!isinf(value) || (value < 0 && strncasecmp(name, "logb:", strlen("logb:")) == 0))
        return 0;
    return fd_fail("the value is infinite or too large; write NA where a value is missing");
}

int fd_locate_error(const fd_block *block, size_t row)
{
    if (!block->file)
        return -1;
    fd_set_error(fd_error_is_misuse(), "%s:%s%" PRIu64 ": %s", block->file,
                 block->counts_rows ? " row " : "", fd_line_of(block, row), fd_error());
    return -1;
}

fd_block fd_block_slice(const fd_block *block, const fd_columns *columns, size_t first, size_t rows)
{
    fd_block slice = *block;
    slice.rows = rows;
    slice.first_line += first;
    if (slice.values)
        slice.values += first * columns->values;
    if (slice.labels)
        slice.labels += first * columns->labels;
    if (slice.begins)
        slice.begins += first;
    if (slice.lines)
        slice.lines += first;
    return slice;
}
