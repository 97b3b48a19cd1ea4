/* Finds a text file's header and names its columns. */
#include "fd/stream/text/header.h"

#include "fd/stream/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    fd_arena *arena;
    const char *file;
    const fd_read_options *options;
    const fd_dialect *dialect;
    fd_sample sample;
    fd_text_header *header;
} search;

static int fail_on_line(const search *self, const fd_cursor *cursor)
{
    return fd_fail("%s:%zu: %s", self->file, cursor->lines + 1, fd_error());
}

static fd_label copy_line(const search *self, const fd_cursor *cursor)
{
    fd_label line = fd_line_at(self->dialect, cursor);
    return (fd_label){fd_copy_text(self->arena, line.bytes, line.size), line.size};
}

/* Row names all differ, and bare numbers among them rise. One long row is just a ragged row. */
static bool has_row_names(const search *self, const fd_sample_row *top)
{
    const fd_sample *sample = &self->sample;
    double before = -1, number;
    size_t below = (size_t)(sample->row + sample->rows - top) - 1;
    fd_field field, previous = {0};
    if (below == 0 || (below == 1 && *top[1].cursor.at != '"') ||
        sample->extent != top->width + 1 || top->extent != top->width)
        return false;
    for (const fd_sample_row *row = top + 1; row < sample->row + sample->rows; row++) {
        fd_cursor cursor = row->cursor;
        if (row->width == top->width || fd_next_field(self->dialect, &cursor, &field) <= 0)
            return false;
        if (previous.text.size && fd_same_label(field.text, previous.text))
            return false;
        previous = field;
        if (row->width != sample->width || field.quoted || !fd_readings(field.text, &number))
            continue;
        if (number != floor(number) || number <= before || top->width == 1)
            return false;
        before = number;
    }
    return true;
}

/* In a header too, 0,5 is a half. */
static void mend_decimal_comma(char *name)
{
    char *colon = strrchr(name, ':'), *number = colon ? colon + 1 : name,
         *comma = strchr(number, ',');
    double value;
    if (comma && !strchr(number, '.') && fd_readings(fd_label_of(number), &value) & FD_WITH_COMMA)
        *comma = '.';
}

/* A name for a column that has none, or only the one that pandas made up. */
static const char *stand_in(const search *self, size_t column)
{
    char name[sizeof "column" + 20];
    snprintf(name, sizeof name, "column%zu", column + 1);
    return column ? fd_copy_text(self->arena, name, strlen(name)) : "row";
}

static int read_names(const search *self, fd_cursor cursor, bool row_names)
{
    fd_text_header *header = self->header;
    fd_sample_row row;
    header->body = cursor;
    bool ours = fd_starts_as_ours(&cursor);
    int status = fd_measure_row(self->dialect, &header->body, &row);
    if (status == 0 || header->body.at - cursor.at > FD_MAX_LINE)
        status = fd_refuse_long_line();
    if (status < 0)
        return fail_on_line(self, &cursor);
    size_t size = (size_t)(header->body.at - cursor.at);
    header->count = row.extent + row_names;
    header->names = fd_take(self->arena, header->count, sizeof *header->names);
    char *text = fd_take(self->arena, size + 1, 1);
    if (self->arena->failed)
        return -1;
    if (memchr(cursor.at, '\0', size))
        return fd_fail("%s:%zu: the header holds a zero byte", self->file, cursor.lines + 1);
    for (size_t column = 0; column < header->count; column++) {
        fd_field field = {.text = {"", 0}};
        if (column >= row_names)
            fd_next_field(self->dialect, &cursor, &field);
        if (!ours)
            field.text = fd_trimmed(field.text);
        if (!field.text.size || fd_starts_with(field.text, "Unnamed: ")) {
            header->names[column] = stand_in(self, column);
            continue;
        }
        size = field.text.size;
        if (field.escaped)
            size = fd_unescape(field.text, text);
        else
            memcpy(text, field.text.bytes, size);
        mend_decimal_comma(text);
        header->names[column] = text;
        text += size + 1;
    }
    header->padded = row.width > row.extent && self->sample.width == row.width;
    return self->arena->failed ? -1 : 0;
}

static fd_label first_cell(const search *self, const fd_sample_row *row)
{
    fd_cursor cursor = row->cursor;
    fd_field field;
    return fd_next_field(self->dialect, &cursor, &field) > 0 ? field.text : fd_label_of("");
}

/* pandas may give its index's name a row. Unlike a missing curve's label, it is not like the next.
 */
static bool names_index(const search *self, const fd_sample_row *row)
{
    fd_label name = first_cell(self, row);
    if (row->filled != 1 || row->extent != 1 || !row->words || row->width < 3 ||
        row[-1].extent != row->width)
        return false;
    bool is_last = row + 1 == self->sample.row + self->sample.rows;
    fd_label next = is_last ? fd_label_of("") : first_cell(self, row + 1);
    if (fd_is_usual_name(name))
        return !fd_is_usual_name(next);
    return !fd_is_digit(*name.bytes) && next.size && fd_is_digit(*next.bytes);
}

static int look_below_header(const search *self, const fd_sample_row *row)
{
    const fd_sample_row *end = self->sample.row + self->sample.rows;
    size_t line = row->cursor.lines + 1;
    if (names_index(self, row)) {
        fd_label name = first_cell(self, row);
        fd_sample_row skipped;
        self->header->body = row->cursor;
        fd_measure_row(self->dialect, &self->header->body, &skipped);
        self->header->names[0] = fd_copy_text(self->arena, name.bytes, name.size);
        fd_tell(FD_NOTICE,
                "%s:%zu: taking this row as the first column's name, not as a missing curve",
                self->file, line);
    } else if (row + 1 < end && !row->numbers && row[1].numbers && row->words > row[1].words) {
        fd_tell(FD_NOTICE,
                "%s:%zu: this row has words where the next has numbers; if they are units, remove "
                "it or put \"# \" in front",
                self->file, line);
    }
    return self->arena->failed ? -1 : 0;
}

static int use_header(const search *self, const fd_sample_row *row)
{
    self->header->numeric = NULL;
    self->header->line = copy_line(self, &row->cursor);
    if (row > self->sample.row)
        self->header->title = copy_line(self, &self->sample.row[0].cursor);
    if (read_names(self, row->cursor, has_row_names(self, row)))
        return -1;
    bool has_more = row + 1 < self->sample.row + self->sample.rows;
    return has_more && !fd_starts_as_ours(&row->cursor) ? look_below_header(self, row + 1) : 0;
}

/* NumPy and gnuplot put the header in a comment. Prose seldom splits into as many fields. */
static bool has_commented_header(const search *self, fd_cursor *names)
{
    fd_sample_row row;
    if (!self->sample.comment.at || self->sample.first)
        return false;
    *names = self->sample.comment;
    names->at++;
    fd_cursor cursor = *names;
    if (fd_measure_row(self->dialect, &cursor, &row) <= 0 || row.extent != self->sample.extent ||
        cursor.at != self->sample.row[0].cursor.at)
        return false;
    fd_label line = fd_line_at(self->dialect, names);
    bool prose =
        row.width == 1 || self->dialect->separator == ' ' || memmem(line.bytes, line.size, ", ", 2);
    return !prose || row.numbers > row.words;
}

static bool counts_rows(const search *self)
{
    const fd_sample *sample = &self->sample;
    double before = NAN, number;
    for (size_t i = sample->first; i < sample->rows; i++, before = number) {
        fd_cursor cursor = sample->row[i].cursor;
        fd_field field;
        if (fd_next_field(self->dialect, &cursor, &field) <= 0 ||
            !fd_readings(field.text, &number) || (i > sample->first && number != before + 1))
            return false;
    }
    return sample->rows - sample->first >= 4 && sample->extent > 1;
}

static int do_without_header(const search *self)
{
    const fd_sample *sample = &self->sample;
    fd_text_header *header = self->header;
    /* A last column that is empty all the way down is a trailing separator. */
    header->count = sample->extent;
    header->names = fd_numbered_names(self->arena, "", header->count);
    header->body = sample->row[sample->first].cursor;
    fd_tell(FD_DETAIL, "%s: no header", self->file);
    if (!self->options->columns && !self->options->table && !self->options->seq &&
        counts_rows(self))
        fd_tell(
            FD_NOTICE,
            "%s: the first column counts upwards, but is read as a value; -c 2- makes it a label",
            self->file);
    return header->names ? 0 : -1;
}

static int judge_row(search *self, size_t row)
{
    const fd_sample_row *top = &self->sample.row[row];
    self->sample.first = row;
    if (self->options->header != FD_HEADER_ABSENT) {
        if (fd_starts_as_ours(&top->cursor) ||
            (top->words >= FD_MIN(top->width, (size_t)FD_FIELDS_READ)) ||
            (has_row_names(self, top) && (top->words || *top->cursor.at == '"')))
            return 1;
        if (self->options->header == FD_HEADER_PRESENT)
            return 1;
    }
    return fd_judge_header(self->file, self->dialect, &self->sample, self->options,
                           self->header->numeric);
}

static int find_header(search *self)
{
    fd_sample *sample = &self->sample;
    bool may_have = self->options->header != FD_HEADER_ABSENT;
    int found = judge_row(self, sample->first);
    /* Titles stand above a header. With none below them, they were a header or data themselves. */
    if (found == 0 && may_have && sample->first)
        found = judge_row(self, 0);
    fd_cursor names;
    if (found <= 0 && may_have && has_commented_header(self, &names)) {
        self->header->numeric = NULL;
        self->header->line = copy_line(self, &sample->comment);
        return read_names(self, names, false);
    }
    if (found < 0)
        return -1;
    return found ? use_header(self, &sample->row[sample->first]) : do_without_header(self);
}

int fd_read_header(fd_arena *arena, fd_source *source, const fd_read_options *options,
                   fd_dialect *dialect, fd_text_header *header)
{
    search self = {arena, source->name, options, dialect, .header = header};
    *header = (fd_text_header){0};
    if (fd_take_sample(source, dialect, &self.sample) < 0)
        return -1;
    const fd_sample *sample = &self.sample;
    if (sample->failure.at && !sample->rows &&
        fd_refuse_error_mark(fd_line_at(dialect, &sample->failure)) < 0)
        return fail_on_line(&self, &sample->failure);
    if (!sample->rows && source->size > FD_MAX_LINE && fd_refuse_long_line())
        return fd_fail("%s: %s", self.file, fd_error());
    if (!sample->rows)
        return fd_fail("%s: the input is empty", self.file);
    header->numeric = fd_take(arena, sample->width, sizeof *header->numeric);
    return header->numeric ? find_header(&self) : -1;
}
