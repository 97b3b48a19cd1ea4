#include "input.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int fd_input_open(fd_input *table)
{
    table->reader = fd_reader_open(table->paths, table->count, &table->options);
    if (!table->reader)
        return -1;
    table->columns = fd_reader_columns(table->reader);
    return 0;
}

static void free_joined(fd_joined_blocks *joined)
{
    free(joined->values.bytes);
    free(joined->labels.bytes);
    free(joined->begins.bytes);
    free(joined->lines.bytes);
    fd_arena_free(&joined->text);
    *joined = (fd_joined_blocks){0};
}

void fd_input_close(fd_input *table)
{
    free_joined(&table->joined);
    fd_reader_close(table->reader);
}

int fd_input_read(fd_input *table)
{
    free_joined(&table->joined);
    return fd_read(table->reader, &table->block);
}

static int join(fd_input *table, const fd_block *block)
{
    fd_joined_blocks *joined = &table->joined;
    size_t labels = block->rows * table->columns->labels, bytes = 1;
    for (size_t i = 0; i < labels; i++)
        bytes += block->labels[i].size;
    char *text = fd_take(&joined->text, bytes, 1);
    for (size_t i = 0; text && i < labels; i++) {
        fd_label copy = {text, block->labels[i].size};
        if (copy.size)
            memcpy(text, block->labels[i].bytes, copy.size);
        text += copy.size;
        fd_append(&joined->labels, &copy, sizeof copy);
    }
    for (size_t row = 0; row < block->rows; row++)
        fd_append(&joined->lines, &(uint64_t){fd_line_of(block, row)}, sizeof(uint64_t));
    fd_append(&joined->values, block->values,
              block->rows * table->columns->values * sizeof(double));
    fd_append(&joined->begins, block->begins, block->rows);
    if (!text || joined->labels.failed || joined->lines.failed || joined->values.failed ||
        joined->begins.failed)
        return -1;
    table->block.rows = joined->begins.size;
    table->block.values = (const void *)joined->values.bytes;
    table->block.labels = (const void *)joined->labels.bytes;
    table->block.begins = (const void *)joined->begins.bytes;
    table->block.lines = (const void *)joined->lines.bytes;
    table->block.mapped = false;
    return 1;
}

int fd_input_extend(fd_input *table)
{
    fd_block next;
    if (!table->joined.begins.size && join(table, &table->block) < 0)
        return -1;
    int status = fd_read(table->reader, &next);
    return status > 0 ? join(table, &next) : status;
}

static void reverse_items(char *items, size_t size, size_t first, size_t end)
{
    for (; first + 1 < end; first++, end--)
        for (char *a = items + first * size, *b = items + (end - 1) * size, *stop = a + size;
             a < stop; a++, b++) {
            char byte = *a;
            *a = *b;
            *b = byte;
        }
}

void fd_input_reverse(fd_input *table, size_t first, size_t end)
{
    fd_joined_blocks *joined = &table->joined;
    reverse_items(joined->values.bytes, table->columns->values * sizeof(double), first, end);
    reverse_items(joined->labels.bytes, table->columns->labels * sizeof(fd_label), first, end);
    reverse_items(joined->lines.bytes, sizeof(uint64_t), first, end);
    /* A flag marks the boundary above its row, and the first boundary stays. */
    reverse_items(joined->begins.bytes, 1, first + 1, end);
}

static bool is_regular(const char *path)
{
    struct stat status;
    int failed = strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status);
    return !failed && S_ISREG(status.st_mode);
}

bool fd_input_is_stored(const fd_input *table)
{
    for (size_t i = 0; i < table->count; i++)
        if (!is_regular(table->paths[i]))
            return false;
    return table->count || is_regular("-");
}

int fd_input_pick(const fd_input *table, fd_arena *arena, const char *names, fd_picks *picks)
{
    size_t size = names ? strlen(names) : 0;
    char *rest = fd_copy_text(arena, names, size);
    *picks = (fd_picks){.column = fd_take(arena, size + 1, sizeof(size_t))};
    if (arena->failed)
        return -1;
    if (!names)
        return 0;
    /* A name may itself hold a comma. */
    if (strchr(names, ',') &&
        fd_find_name(table->columns->label_names, table->columns->labels, names, picks->column)) {
        picks->count = 1;
        return 0;
    }
    while (rest)
        if (fd_reader_find_label(table->reader, fd_next_item(&rest, ','),
                                 &picks->column[picks->count++]))
            return -1;
    return 0;
}
