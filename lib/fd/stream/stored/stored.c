#include "fd/stream/stored/stored.h"

#include "fd/stream/number.h"

#include <math.h>
#include <string.h>

enum { BLOCK_CELLS = 1 << 18 };

static int in_file(const fd_stored *self)
{
    const char *name = self->source->name;
    if (strncmp(fd_error(), name, strlen(name)) == 0 && fd_error()[strlen(name)] == ':')
        return -1;
    return fd_fail("%s: %s", name, fd_error());
}

int fd_stored_open(fd_stored *self, fd_arena *arena, const fd_decoder *decoder, fd_source *source,
                   const fd_read_options *options, fd_heading *heading)
{
    *self = (fd_stored){.decoder = decoder, .source = source};
    if (fd_dialect_of(arena, options, &self->dialect) < 0)
        return -1;
    if (!(self->state = decoder->open(source, &self->columns)))
        return in_file(self);
    size_t labels = self->columns.labels, count = labels + self->columns.values;
    const char **names = fd_take(arena, count, sizeof *names);
    bool *numeric = fd_take(arena, count, sizeof *numeric);
    if (arena->failed)
        return -1;
    for (size_t i = 0; i < count; i++) {
        numeric[i] = i >= labels;
        names[i] =
            numeric[i] ? self->columns.value_names[i - labels] : self->columns.label_names[i];
    }
    *heading =
        (fd_heading){.file = source->name, .count = count, .names = names, .numeric = numeric};
    return 0;
}

/* A stored value that is read as a label becomes the text that it would be in a text stream. */
static int gather_labels(const fd_stored *self, const fd_selection *selection, const fd_block *in,
                         fd_row_arrays *rows)
{
    size_t width = selection->columns.labels, stored = self->columns.labels, printed = 0;
    for (size_t i = 0; i < width; i++)
        printed += selection->label_from[i] != FD_NO_COLUMN && selection->label_from[i] >= stored;
    if (fd_reserve(&rows->labels, &rows->label_capacity, in->rows * width, sizeof(fd_label)) < 0 ||
        fd_reserve(&rows->text, &rows->text_capacity, in->rows * printed * FD_NUMBER_SIZE, 1) < 0)
        return -1;
    char *text = rows->text;
    for (size_t i = 0; i < width; i++) {
        size_t from = selection->label_from[i];
        fd_label *out = rows->labels + i;
        for (size_t row = 0; from < stored && row < in->rows; row++)
            out[row * width] = in->labels[row * stored + from];
        for (size_t row = 0; from >= stored && from != FD_NO_COLUMN && row < in->rows; row++) {
            double value = in->values[row * self->columns.values + from - stored];
            out[row * width] = (fd_label){text, fd_format_number(value, 0, text)};
            text += out[row * width].size;
        }
    }
    return 0;
}

static int fail_in_cell(const fd_selection *selection, fd_block *block, size_t row, size_t column)
{
    block->rows = row;
    return fd_fail_at(block, row, "column %s: %s", selection->columns.value_names[column],
                      fd_error());
}

static int gather_values(const fd_stored *self, const fd_selection *selection, const fd_block *in,
                         fd_row_arrays *rows, fd_block *block)
{
    size_t width = selection->columns.values, labels = self->columns.labels;
    if (fd_reserve(&rows->values, &rows->value_capacity, in->rows * width + 1, sizeof(double))) {
        block->rows = 0;
        return -1;
    }
    block->values = rows->values;
    block->mapped = false;
    for (size_t row = 0; row < in->rows; row++)
        for (size_t i = 0; i < width; i++) {
            size_t from = selection->value_from[i];
            double *value = &rows->values[row * width + i];
            if (from >= labels)
                *value = in->values[row * self->columns.values + from - labels];
            else if (fd_read_numeral(&self->dialect, in->labels[row * labels + from], value) < 0)
                return fail_in_cell(selection, block, row, i);
            fd_clear_codes(&self->dialect, value, 1);
        }
    return 0;
}

static bool is_in_place(const fd_stored *self, const fd_selection *selection)
{
    bool same = selection->columns.values == self->columns.values && !self->dialect.codes;
    for (size_t i = 0; same && i < self->columns.values; i++)
        same = selection->value_from[i] == self->columns.labels + i;
    return same;
}

static bool has_infinity(const double *values, size_t count)
{
    typedef double pair __attribute__((vector_size(16)));
    typedef int64_t mask __attribute__((vector_size(16)));
    mask found = {0};
    size_t i = 0;
    for (mask bits; i + 2 <= count; i += 2) {
        memcpy(&bits, values + i, sizeof bits);
        found |= (mask)((pair)(bits & INT64_MAX) == (double)INFINITY);
    }
    return found[0] || found[1] || (i < count && isinf(values[i]));
}

static int refuse_infinities(const fd_selection *selection, fd_block *block)
{
    size_t width = selection->columns.values;
    if (!has_infinity(block->values, block->rows * width))
        return 0;
    for (size_t row = 0; row < block->rows; row++)
        for (size_t i = 0; i < width; i++)
            if (fd_check_finite(selection->columns.value_names[i], block->values[row * width + i]))
                return fail_in_cell(selection, block, row, i);
    return 0;
}

int fd_stored_read(fd_stored *self, fd_use use, const fd_selection *selection, fd_row_arrays *rows,
                   fd_block *block)
{
    fd_block *unread = &self->unread;
    if (!unread->rows) {
        if (use != FD_KEPT)
            fd_source_release(self->source);
        *unread = (fd_block){0};
        int status = self->decoder->read(self->state, self->source, unread);
        if (status <= 0)
            return status < 0 ? in_file(self) : 0;
    }
    bool in_place = is_in_place(self, selection);
    size_t cells = 2 * selection->columns.labels + (in_place ? 0 : selection->columns.values);
    fd_block in =
        fd_block_slice(unread, &self->columns, 0, FD_MIN(unread->rows, BLOCK_CELLS / cells + 1));
    *unread = fd_block_slice(unread, &self->columns, in.rows, unread->rows - in.rows);
    if (gather_labels(self, selection, &in, rows) < 0)
        return -1;
    *block = (fd_block){.rows = in.rows,
                        .values = in.values,
                        .labels = rows->labels,
                        .file = self->source->name,
                        .counts_rows = true,
                        .first_line = self->rows + 1,
                        .mapped = in.mapped};
    self->rows += in.rows;
    int status = in_place ? 0 : gather_values(self, selection, &in, rows, block);
    if ((use == FD_CHECKED || !in_place) && refuse_infinities(selection, block) < 0)
        return -1;
    return status < 0 ? -1 : 1;
}

void fd_stored_close(fd_stored *self)
{
    if (self->state)
        self->decoder->close(self->state);
    *self = (fd_stored){0};
}
