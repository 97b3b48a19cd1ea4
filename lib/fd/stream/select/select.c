#include "fd/stream/select.h"

#include "fd/stream/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    fd_arena *arena;
    const fd_heading *heading;
    const fd_read_options *options;
    const char **names; /* under which the columns are read */
    const char **grid;  /* as fd_grid_names gives them */
    size_t seq, replaced_seq;
    size_t *picked, count; /* the values */
} chooser;

static bool is_seq(const chooser *self, size_t column)
{
    return column == self->seq || column == self->replaced_seq;
}

static int find_seq(chooser *self)
{
    const fd_heading *heading = self->heading;
    size_t own;
    if (!fd_find_name(heading->names, heading->count, "seq", &own))
        own = FD_NO_COLUMN;
    self->seq = self->replaced_seq = own;
    if (self->options->keep_seq && own != FD_NO_COLUMN)
        return 0;
    self->seq = self->options->seq_length ? FD_NO_COLUMN : own;
    if (!self->options->seq || fd_pick_column(heading, self->options->seq, &self->seq) == 0)
        return 0;
    if (!self->options->keep_seq)
        return -1;
    return fd_fail("%s: there is no column \"%s\", at whose changes the model's sequences began; "
                   "name another with " FD_SETTING("seq") ", or give " FD_SETTING("seq_length"),
                   heading->file, self->options->seq);
}

/* With no header, the values lie evenly on [0, 1]. */
static int name_nameless(chooser *self)
{
    char *text = fd_take(self->arena, self->heading->count, FD_NUMBER_SIZE + 1);
    if (!text)
        return -1;
    for (size_t i = 0; i < self->count; i++) {
        self->names[self->picked[i]] = self->grid[self->picked[i]] = text;
        double position = i ? (double)i / (double)(self->count - 1) : 0;
        text += fd_format_number(position, 0, text);
        *text++ = '\0';
    }
    for (size_t column = 0; column < self->heading->count; column++)
        if (!self->grid[column]) {
            self->names[column] = column ? text : "id";
            text += snprintf(text, FD_NUMBER_SIZE, "column%zu", column + 1) + 1;
        }
    return 0;
}

static void pick_by_default(chooser *self)
{
    const bool *numeric = self->heading->numeric;
    for (size_t column = 0; column < self->heading->count && !self->options->table; column++)
        if (!is_seq(self, column) && (numeric ? numeric[column] : self->grid[column] != NULL))
            self->picked[self->count++] = column;
}

static bool lists(const char *list, const char *name)
{
    for (size_t size;; list += size + 1) {
        list += strspn(list, " ");
        size = strcspn(list, ",");
        if (fd_names_column((fd_label){list, size}, name))
            return true;
        if (!list[size])
            return false;
    }
}

static int pick_also(chooser *self)
{
    bool *picked = fd_take(self->arena, self->heading->count, sizeof *picked);
    for (size_t i = 0; picked && i < self->count; i++)
        picked[self->picked[i]] = true;
    for (size_t column = 0; picked && column < self->heading->count; column++)
        if (!picked[column] && self->grid[column] && lists(self->options->also, self->grid[column]))
            self->picked[self->count++] = column;
    return picked ? 0 : -1;
}

static int pick(chooser *self, const char *list, const fd_columns *wanted)
{
    const fd_heading *heading = self->heading;
    bool curves = !self->options->table;
    size_t size;
    double position;
    /* Names such as t1, t2, t3 are plain entries to whoever asks for them by those names. */
    bool numbered = !list && (!wanted || !wanted->values ||
                              fd_split_name(wanted->value_names[0], &size, &position));
    int status = curves && !heading->nameless ? fd_grid_names(self->arena, heading, numbered,
                                                              self->options->decimal, self->grid)
                                              : 0;
    if (status >= 0 && list)
        status = fd_pick_columns(heading, self->grid, list, self->picked, &self->count);
    else
        pick_by_default(self);
    if (status >= 0 && list && self->options->also)
        status = pick_also(self);
    return status >= 0 && curves && heading->nameless ? name_nameless(self) : status;
}

static const char *value_name(const chooser *self, size_t column)
{
    return self->grid[column] ? self->grid[column] : self->names[column];
}

static const char **value_names(const chooser *self)
{
    const char **names = fd_take(self->arena, self->count, sizeof *names);
    for (size_t i = 0; names && i < self->count; i++)
        names[i] = value_name(self, self->picked[i]);
    return names;
}

/* A slip in one name of the header would otherwise take a point out of the grid unseen. */
static int refuse_holes(const chooser *self)
{
    for (size_t i = 1; i < self->count && !self->options->columns && !self->heading->numeric; i++) {
        size_t before = self->picked[i - 1], after = self->picked[i], size, other;
        double position;
        if (after == before + 2 && !is_seq(self, before + 1) &&
            fd_split_name(self->grid[before], &size, &position) &&
            fd_split_name(self->grid[after], &other, &position) && size == other &&
            memcmp(self->grid[before], self->grid[after], size) == 0)
            return fd_fail(
                "%s: the column \"%s\" stands among grid points, but is not named as one; "
                "mend its name or, if it is a label, pick the values with " FD_SETTING("columns"),
                self->heading->file, self->names[before + 1]);
    }
    return 0;
}

static int name_values(const chooser *self, fd_columns *columns)
{
    const fd_heading *heading = self->heading;
    char list[FD_LIST_SIZE];
    if (!self->count && !self->options->table)
        return fd_fail("%s: no column is named for a grid point, as 0.5 or load:12 would be; name "
                       "the value columns with " FD_SETTING(
                           "columns") ", or see fd-grid(1) for long tables; the columns are %s",
                       heading->file, fd_list_names(heading->names, heading->count, list));
    fd_name_index index;
    columns->values = self->count;
    columns->value_names = value_names(self);
    if (!columns->value_names ||
        fd_index_names(columns->value_names, NULL, self->count, &index) < 0)
        return -1;
    size_t repeated = fd_repeated_name(&index);
    free(index.entries);
    if (repeated != FD_NO_COLUMN)
        return fd_fail(heading->numeric ? "%s: the header has the column %s twice"
                                        : "%s: the header has the column %s twice; if the first "
                                          "row is data, give " FD_SETTING("no_header"),
                       heading->file, columns->value_names[repeated]);
    if (!heading->on_trial)
        return refuse_holes(self);
    return 0;
}

static int mismatch(const chooser *self, const fd_columns *wanted, const char *whose,
                    const char *problem, const char *name)
{
    char theirs[FD_LIST_SIZE], ours[FD_LIST_SIZE];
    const char *const *names = self->count ? value_names(self) : self->names;
    if (!names)
        return -1;
    return fd_fail("%s: %s %s: %s has %s, but this input has %s; fd-grid(1) resamples curves",
                   self->heading->file, problem, name, whose,
                   fd_list_names(wanted->value_names, wanted->values, theirs),
                   fd_list_names(names, self->count ? self->count : self->heading->count, ours));
}

/* Gives in `missing` the first wanted column that is not there, or NULL. */
static int match(const chooser *self, const fd_columns *wanted, size_t *found, const char **missing)
{
    bool as_picked = self->count == wanted->values;
    for (size_t i = 0; i < self->count && as_picked; i++) {
        found[i] = self->picked[i];
        as_picked = strcmp(value_name(self, found[i]), wanted->value_names[i]) == 0;
    }
    *missing = NULL;
    if (as_picked)
        return 0;
    fd_name_index index;
    int status = fd_index_names(self->names, self->grid, self->heading->count, &index);
    if (status == 0 && (status = fd_match_names(&index, wanted, found)) < 0)
        fd_set_error(false, "%s: %s", self->heading->file, fd_error());
    free(index.entries);
    for (size_t i = 0; status == 0 && i < wanted->values && !*missing; i++)
        if (found[i] == FD_NO_COLUMN)
            *missing = wanted->value_names[i];
    return status;
}

static bool is_point_of(const char *name, const char *component)
{
    size_t size = strlen(component);
    return name && strncasecmp(name, component, size) == 0 && name[size] == ':';
}

/* Some of a curve's points still make a curve, but the caller may need a component whole. */
static int check_whole(const chooser *self, const fd_columns *wanted, const char *whose)
{
    const char *component = self->options->whole;
    size_t given = 0, needed = 0;
    for (size_t i = 0; component && i < wanted->values; i++)
        needed += is_point_of(wanted->value_names[i], component);
    for (size_t column = 0; needed && column < self->heading->count; column++)
        given += is_point_of(self->grid[column], component);
    if (given <= needed)
        return 0;
    return fd_fail("%s: %s takes %zu, but this input has %zu %s: columns; give the one that they "
                   "were made for",
                   self->heading->file, whose, needed, given, component);
}

static int find_wanted(chooser *self, const fd_columns *wanted, fd_selection *selection)
{
    const fd_read_options *options = self->options;
    const fd_columns *fallback = options->fallback;
    const char *missing, *missing_too = "";
    const char *whose = options->wanted_by ? options->wanted_by
                        : options->wanted  ? "the model"
                                           : "the first file";
    size_t *found = fd_take(self->arena, FD_MAX(wanted->values, fallback ? fallback->values : 0),
                            sizeof *found);
    if (!found || match(self, wanted, found, &missing) < 0 ||
        (missing && fallback && match(self, fallback, found, &missing_too) < 0))
        return -1;
    if (missing && missing_too)
        return mismatch(self, wanted, whose, "no column", missing);
    selection->used_fallback = missing;
    wanted = missing ? fallback : wanted;
    if (!options->wanted && !options->columns && self->count > wanted->values)
        return mismatch(self, wanted, whose, "too many", "columns");
    if (options->wanted && !options->columns && check_whole(self, wanted, whose) < 0)
        return -1;
    self->picked = found;
    self->count = wanted->values;
    fd_columns values = {0, NULL, wanted->values, wanted->value_names};
    return fd_copy_columns(self->arena, &values, &selection->columns);
}

/* Labels are what is left after the values, the grid points that were not picked, and `seq`. */
static int list_labels(const chooser *self, fd_selection *selection)
{
    size_t count = self->heading->count, labels = 1;
    bool *is_value = fd_take(self->arena, count, sizeof *is_value);
    const char **names = fd_take(self->arena, count + 1, sizeof *names);
    size_t *from = fd_take(self->arena, count + 1, sizeof *from);
    if (self->arena->failed)
        return -1;
    for (size_t i = 0; i < self->count; i++)
        is_value[self->picked[i]] = true;
    names[0] = "seq";
    from[0] = self->seq;
    for (size_t column = 0; column < count; column++)
        if (!is_value[column] && !self->grid[column] && column != self->replaced_seq) {
            names[labels] = self->names[column];
            from[labels++] = column;
        }
    selection->columns.labels = labels;
    selection->columns.label_names = names;
    selection->label_from = from;
    return 0;
}

/* The first file set the stream's labels. A later one may have them in any order, or lack some. */
static int align_labels(const chooser *self, const fd_columns *first, fd_selection *selection)
{
    fd_columns *own = &selection->columns;
    size_t *from = fd_take(self->arena, first->labels, sizeof *from);
    bool *used = fd_take(self->arena, own->labels, sizeof *used);
    if (self->arena->failed)
        return -1;
    for (size_t i = 0; i < first->labels; i++) {
        size_t at = i;
        bool found = (i < own->labels && strcmp(own->label_names[i], first->label_names[i]) == 0) ||
                     fd_find_name(own->label_names, own->labels, first->label_names[i], &at);
        from[i] = found ? selection->label_from[at] : FD_NO_COLUMN;
        if (found)
            used[at] = true;
        else if (self->options->table)
            return fd_fail("%s: no column \"%s\", which the first file has", self->heading->file,
                           first->label_names[i]);
    }
    for (size_t i = 0; i < own->labels; i++)
        if (!used[i])
            fd_tell(FD_NOTICE, "%s: leaving out the label \"%s\", which the first file lacks",
                    self->heading->file, own->label_names[i]);
    selection->label_from = from;
    *own = *first;
    return 0;
}

int fd_select(fd_arena *arena, const fd_heading *heading, const fd_read_options *options,
              const fd_columns *first, fd_selection *selection)
{
    chooser self = {.arena = arena, .heading = heading, .options = options};
    self.names = fd_take(arena, heading->count, sizeof *self.names);
    self.grid = fd_take(arena, heading->count, sizeof *self.grid);
    self.picked = fd_take(arena, heading->count, sizeof *self.picked);
    *selection = (fd_selection){0};
    if (arena->failed)
        return -1;
    memcpy(self.names, heading->names, heading->count * sizeof *self.names);
    const fd_columns *wanted = first ? first : options->wanted;
    /* Where columns have names, those find them in later files, in whatever order. */
    const char *list = first && !heading->nameless ? NULL : options->columns;
    if (find_seq(&self) < 0 || pick(&self, list, wanted) < 0 ||
        (wanted ? find_wanted(&self, wanted, selection)
                : name_values(&self, &selection->columns)) ||
        list_labels(&self, selection) < 0)
        return -1;
    selection->value_from = self.picked;
    return first ? align_labels(&self, first, selection) : 0;
}

int fd_has_columns(fd_arena *scratch, fd_heading heading, const fd_read_options *options)
{
    fd_selection selection;
    size_t column;
    heading.on_trial = true;
    bool found = fd_select(scratch, &heading, options, NULL, &selection) == 0;
    const char *list = options->named ? options->named : "";
    char *rest = fd_copy_text(scratch, list, strlen(list));
    if (scratch->failed)
        return -1;
    if (fd_find_name(heading.names, heading.count, list, &column))
        return found; /* a name may itself hold a comma */
    for (char *name; found && (name = fd_next_item(&rest, ','));)
        found =
            !*name || strcasecmp(name, "seq") == 0 || fd_pick_column(&heading, name, &column) == 0;
    return found;
}
