/* The list of columns that the caller gives. */
#include "fd/stream/number.h"
#include "fd/stream/select.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const fd_heading *heading;
    const char *const *grid;
    bool by_number; /* whole numbers count columns; else they are names like any other */
    bool doubtful;  /* some number was also the name of another column */
    bool *taken;
    size_t *picked, count;
} picker;

static bool is_whole(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static bool find_number(const fd_heading *heading, const char *text, size_t *column)
{
    unsigned long long number = is_whole(text) ? strtoull(text, NULL, 10) : 0;
    *column = (size_t)number - 1;
    return number >= 1 && number <= heading->count;
}

/* load:0.50 finds load:0.5, and :6 the point 6 of a curve with no name. */
static bool find_point(const picker *self, const char *name, size_t *column)
{
    size_t size, other_size;
    double position, other;
    if (!fd_split_name(name, &size, &position))
        return false;
    for (*column = 0; *column < self->heading->count; ++*column) {
        const char *point = self->grid[*column];
        if (point && fd_split_name(point, &other_size, &other) && other == position &&
            other_size == size && strncasecmp(point, name, size) == 0)
            return true;
    }
    return false;
}

static bool find(picker *self, const char *text, size_t *column)
{
    const fd_heading *heading = self->heading;
    bool named = fd_find_name(heading->names, heading->count, text, column);
    if (!self->by_number || !is_whole(text))
        return named || find_point(self, text, column);
    size_t by_name = *column;
    bool found = find_number(heading, text, column);
    self->doubtful |= found && named && by_name != *column;
    return found;
}

static int take(picker *self, size_t column)
{
    if (self->taken[column])
        return fd_misuse("the column \"%s\" is named twice", self->heading->names[column]);
    self->taken[column] = true;
    self->picked[self->count++] = column;
    return 0;
}

/* Names may hold dashes too, so each dash is tried. */
static bool find_range(picker *self, char *item, size_t *first, size_t *last)
{
    bool found = false;
    for (char *dash = strchr(item, '-'); dash && !found; dash = strchr(dash + 1, '-')) {
        *dash = '\0';
        *first = 0;
        *last = self->heading->count - 1;
        found = (*item || dash[1]) && (!*item || find(self, item, first)) &&
                (!dash[1] || find(self, dash + 1, last));
        *dash = '-';
    }
    return found;
}

static int take_component(picker *self, const char *name)
{
    size_t before = self->count, size = strlen(name);
    for (size_t column = 0; column < self->heading->count; column++) {
        const char *point = self->grid[column];
        if (point && strncasecmp(point, name, size) == 0 && strrchr(point, ':') == point + size &&
            take(self, column) < 0)
            return -1;
    }
    return self->count > before;
}

static int no_such_column(const fd_heading *heading, const char *name)
{
    char list[FD_LIST_SIZE];
    return fd_fail("%s: no column \"%s\"; the columns are %s", heading->file, name,
                   fd_list_names(heading->names, heading->count, list));
}

static int take_item(picker *self, char *item)
{
    size_t first, last;
    if (!*item)
        return fd_misuse(FD_SETTING("columns") " has an empty entry");
    if (find(self, item, &first))
        return take(self, first);
    int status = take_component(self, item);
    if (status)
        return status;
    if (!find_range(self, item, &first, &last))
        return no_such_column(self->heading, item);
    if (first > last)
        return fd_misuse(FD_SETTING("columns") " %s: the range runs backwards", item);
    for (size_t column = first; column <= last && status == 0; column++)
        status = take(self, column);
    return status;
}

static int take_list(picker *self, const char *list, char *copy)
{
    self->count = 0;
    memset(self->taken, 0, self->heading->count);
    memcpy(copy, list, strlen(list) + 1);
    size_t column;
    if (strchr(list, ',') &&
        fd_find_name(self->heading->names, self->heading->count, list, &column))
        return take(self, column);
    for (char *item; (item = fd_next_item(&copy, ','));)
        if (take_item(self, item + strspn(item, " ")) < 0)
            return -1;
    return 0;
}

int fd_pick_columns(const fd_heading *heading, const char *const *grid, const char *list,
                    size_t *picked, size_t *count)
{
    fd_arena scratch = {0};
    picker self = {.heading = heading, .grid = grid, .by_number = true};
    self.picked = picked;
    self.taken = fd_take(&scratch, heading->count, sizeof *self.taken);
    char *copy = fd_take(&scratch, strlen(list) + 1, 1);
    int status = scratch.failed ? -1 : take_list(&self, list, copy);
    if (status < 0 && !scratch.failed && !fd_error_is_misuse()) {
        /* 0-23 cannot count columns, so it names them. */
        fd_saved_error reason;
        fd_save_error(&reason);
        self.by_number = false;
        status = take_list(&self, list, copy) < 0 ? fd_restore_error(&reason) : 0;
    } else if (status == 0 && self.doubtful && !heading->on_trial &&
               list[strlen(list) - 1] != '-' && picked[self.count - 1] + 1 != heading->count) {
        fd_tell(FD_NOTICE,
                "%s: " FD_SETTING("columns") " counts columns from 1, and picks \"%s\" to \"%s\"; "
                                             "a grid point is written with a colon, as in :6-:18",
                heading->file, heading->names[picked[0]], heading->names[picked[self.count - 1]]);
    }
    *count = self.count;
    fd_arena_free(&scratch);
    return status;
}

int fd_pick_column(const fd_heading *heading, const char *name, size_t *column)
{
    if (find_number(heading, name, column) ||
        fd_find_name(heading->names, heading->count, name, column))
        return 0;
    return no_such_column(heading, name);
}
