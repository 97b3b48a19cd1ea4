#include "input.h"

#include <string.h>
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
