#include "hmm/input.h"

#include "hmm/binding.h"
#include "hmm/lags.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CELLS = 1 << 19 }; /* that are made for one block */
enum { FEW_LEVELS = 7 };       /* a week of rows may be by the weekday */

struct fd_input {
    fd_bound bound;
    fd_reader *reader;
    fd_widths widths;
    fd_block unread;
    size_t rows, most_rows; /* read so far, and in a block */
    double *values, *given, *trans_given;
    fd_lagged lagged;
};

fd_observations fd_observations_slice(const fd_observations *rows, const fd_widths *widths,
                                      size_t first, size_t count)
{
    return (fd_observations){
        .block = fd_block_slice(&rows->block, &widths->columns, first, count),
        .given = rows->given ? rows->given + first * widths->given : NULL,
        .trans_given = rows->trans_given ? rows->trans_given + first * widths->trans_given : NULL};
}

static int name_values(fd_input *self)
{
    const fd_bindings *values = &self->bound.values;
    const char **names = fd_take(&self->bound.arena, values->count, sizeof *names);
    for (size_t j = 0; names && j < values->count; j++)
        names[j] = values->each[j].variable.name;
    self->widths.columns.values = values->count;
    self->widths.columns.value_names = names;
    return names ? 0 : -1;
}

static double *room_for(fd_input *self, size_t width)
{
    return width ? fd_doubles(&self->bound.arena, self->most_rows * width) : NULL;
}

static int prepare(fd_input *self)
{
    fd_bound *bound = &self->bound;
    fd_design *design = &bound->design;
    fd_widths *widths = &self->widths;
    widths->columns = *fd_reader_columns(self->reader);
    if (bound->values.count && name_values(self) < 0)
        return -1;
    design->given.count = bound->given.count;
    design->trans.count = bound->trans.count;
    widths->given = fd_given_width(design, widths->columns.values);
    widths->trans_given = bound->trans.count;
    size_t made = bound->values.count + widths->given + widths->trans_given;
    self->most_rows = made ? 1 + MOST_CELLS / made : SIZE_MAX;
    self->values = room_for(self, bound->values.count);
    self->given = room_for(self, widths->given);
    self->trans_given = room_for(self, widths->trans_given);
    return bound->arena.failed
               ? -1
               : fd_lagged_new(&bound->arena, design, widths->columns.values, &self->lagged);
}

fd_input *fd_input_new(fd_reader *reader, const fd_input_options *options)
{
    fd_arena arena = {0};
    fd_input *self = fd_take(&arena, 1, sizeof *self);
    if (!self)
        return NULL;
    self->bound.arena = arena;
    self->reader = reader;
    if (fd_bind(&self->bound, reader, options) == 0 && prepare(self) == 0)
        return self;
    fd_input_free(self);
    return NULL;
}

const fd_widths *fd_input_widths(const fd_input *input)
{
    return &input->widths;
}

const fd_design *fd_input_shape(const fd_input *input)
{
    return &input->bound.design;
}

void fd_input_free(fd_input *input)
{
    if (input)
        fd_bound_free(&input->bound);
}

/* A word that the model does not know is NaN. */
static int number_word(fd_binding *binding, fd_label word, double *number)
{
    const char *name = binding->variable.name;
    size_t level;
    bool known = fd_dictionary_find(&binding->levels, word, &level);
    if (!known && binding->learns) {
        if (word.size && memchr(word.bytes, '\0', word.size))
            return fd_fail("column %s holds a NUL byte, which a model cannot keep", name);
        if (binding->levels.count == FD_MAX_LEVELS)
            return fd_fail("column %s has more than %d values; is it the one meant?", name,
                           FD_MAX_LEVELS);
        if (fd_dictionary_add(&binding->levels, word, &level) < 0)
            return -1;
        known = true;
    }
    binding->met_known |= known && level < binding->known;
    *number = known ? (double)level : NAN;
    return 0;
}

static int read_cell(const fd_input *self, fd_binding *binding, size_t row, double *cell)
{
    const fd_block *block = &self->unread;
    fd_label label = block->labels[row * self->widths.columns.labels + binding->column];
    *cell = NAN;
    if (fd_label_is_missing(self->reader, label))
        return 0;
    if (binding->kind != FD_WORDS) {
        int status = fd_label_number(self->reader, block, row, binding->column, cell);
        if (binding->kind == FD_NUMBERS)
            return status;
        binding->kind = status == 0 ? FD_NUMBERS : FD_WORDS;
        if (status == 0)
            return 0;
    }
    return number_word(binding, label, cell) < 0 ? fd_locate_error(block, row) : 0;
}

/* Fills the first list->count numbers of `rows` rows that lie `stride` apart. */
static int gather(const fd_input *self, const fd_bindings *list, size_t rows, double *out,
                  size_t stride)
{
    const fd_block *block = &self->unread;
    size_t width = fd_reader_columns(self->reader)->values;
    for (size_t row = 0; list->count && row < rows; row++)
        for (size_t i = 0; i < list->count; i++) {
            fd_binding *binding = &list->each[i];
            double *cell = out + row * stride + i;
            if (!binding->is_label)
                *cell = block->values[row * width + binding->column];
            else if (read_cell(self, binding, row, cell) < 0)
                return -1;
            if (isinf(*cell))
                return fd_fail_at(block, row,
                                  "column %s: the value is infinite; write NA for a missing one",
                                  binding->variable.name);
        }
    return 0;
}

/* A modelled word that has no level has no chance, and must not pass for a missing one. */
static int check_words(const fd_input *self, size_t rows)
{
    const fd_bindings *list = &self->bound.values;
    for (size_t j = 0; j < list->count; j++)
        for (size_t row = 0; list->each[j].is_label && row < rows; row++) {
            fd_label word =
                self->unread.labels[row * self->widths.columns.labels + list->each[j].column];
            char shown[FD_SHOWN_SIZE];
            if (isnan(self->values[row * list->count + j]) &&
                !fd_label_is_missing(self->reader, word))
                return fd_fail_at(&self->unread, row,
                                  "column %s: the model has not seen \"%s\"; make it NA, or fit "
                                  "to data that has it",
                                  list->each[j].variable.name, fd_shown(word, shown));
        }
    return 0;
}

/* Transitions by a label of which no value is known would all be the pooled ones. */
static int check_met(const fd_input *self, const fd_bindings *list)
{
    for (size_t i = 0; self->rows && i < list->count; i++) {
        const fd_binding *binding = &list->each[i];
        char shown[FD_SHOWN_SIZE];
        if (binding->known && !binding->met_known)
            return fd_fail("column %s has none of the values that the model knows, such as \"%s\"; "
                           "spell them as in the data that it was fitted to",
                           binding->variable.name, fd_shown(binding->levels.labels[0], shown));
    }
    return 0;
}

int fd_input_read(fd_input *self, size_t most_rows, fd_observations *rows)
{
    const fd_columns *columns = fd_reader_columns(self->reader);
    const fd_bound *bound = &self->bound;
    if (self->unread.rows == 0) {
        int status = fd_read(self->reader, &self->unread);
        if (status < 0 || (status == 0 && check_met(self, &bound->trans) < 0))
            return -1;
        if (status == 0)
            return 0;
    }
    most_rows = FD_MIN(most_rows, self->most_rows);
    size_t count = FD_MIN(self->unread.rows, most_rows);
    *rows = (fd_observations){.block = fd_block_slice(&self->unread, columns, 0, count),
                              .given = self->given,
                              .trans_given = self->trans_given};
    if (gather(self, &bound->values, count, self->values, bound->values.count) < 0 ||
        gather(self, &bound->given, count, self->given, self->widths.given) < 0 ||
        gather(self, &bound->trans, count, self->trans_given, bound->trans.count) < 0 ||
        check_words(self, count) < 0)
        return -1;
    if (self->values) {
        rows->block.values = self->values;
        rows->block.mapped = false;
    }
    self->rows += count;
    fd_add_earlier_rows(&self->lagged, &rows->block, self->given);
    self->unread = fd_block_slice(&self->unread, columns, count, self->unread.rows - count);
    return 1;
}

static int check_levels(const fd_bindings *list, size_t rows)
{
    for (size_t i = 0; i < list->count; i++) {
        const fd_binding *binding = &list->each[i];
        if (binding->kind != FD_NUMBERS && binding->levels.count == 0)
            return fd_fail("column %s is NA in every row, so nothing can be learnt from it",
                           binding->variable.name);
        size_t learnt = binding->levels.count - binding->known;
        if (learnt > FEW_LEVELS && 2 * learnt > rows)
            return fd_fail("column %s has %zu values in %zu rows, too many to learn anything about "
                           "each; name a column of categories, such as the weekday",
                           binding->variable.name, binding->levels.count, rows);
    }
    return 0;
}

int fd_input_design(fd_input *self, fd_arena *arena, fd_design *design)
{
    fd_bound *bound = &self->bound;
    fd_design found = bound->design;
    if (check_levels(&bound->values, self->rows) < 0 ||
        check_levels(&bound->given, self->rows) < 0 ||
        check_levels(&bound->trans, self->rows) < 0 ||
        fd_bound_variables(&bound->arena, &bound->values, &found.values) < 0 ||
        fd_bound_variables(&bound->arena, &bound->given, &found.given) < 0 ||
        fd_bound_variables(&bound->arena, &bound->trans, &found.trans) < 0)
        return -1;
    bool has_words = false;
    for (size_t j = 0; j < found.values.count; j++)
        has_words |= found.values.each[j].level_count > 0;
    found.values.count = has_words ? found.values.count : 0;
    return fd_copy_design(arena, &found, design);
}
