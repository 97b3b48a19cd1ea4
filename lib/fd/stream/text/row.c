/* Parses one row of text. */
#include "fd/stream/number.h"
#include "fd/stream/text/text.h"

#include <math.h>
#include <string.h>

static int in_column(const fd_text *text, size_t column)
{
    const char *name = text->header.names[FD_MIN(column, text->header.count - 1)];
    char shown[FD_SHOWN_SIZE];
    return fd_fail("column %s: %s", fd_shown(fd_label_of(name), shown), fd_error());
}

/*
 * The two fast ways. Each moves *cell past the fields that it reads, and past the separator or the
 * newline after them, and gives their number; 0 leaves the next field to the general way.
 */

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && *at == ' ')
        at++;
    return at;
}

static size_t scan_values(const fd_dialect *dialect, const char **cell, const char *end,
                          double *values, size_t count)
{
    const char *at = skip_spaces(*cell, end), *first = at;
    size_t done = fd_scan_numbers(&at, end, dialect->point, dialect->separator, values, count);
    if (!done)
        return 0;
    const char *next = *at == ' ' ? skip_spaces(at, end) : at;
    next += next < end && *next == '\r' && dialect->newline == '\n';
    if (next < end && *next == dialect->newline) {
        at = next;
    } else if (*at != dialect->separator || (*at == ' ' && (next == end || *next <= ' '))) {
        /* What follows the last number needs a closer look, so hand that number back. */
        while (at > first && at[-1] != dialect->separator)
            at--;
        if (!--done)
            return 0;
        at--;
    }
    *cell = at + 1;
    if (!isnan(dialect->missing_number))
        for (size_t i = 0; i < done; i++)
            values[i] = values[i] == dialect->missing_number ? NAN : values[i];
    return done;
}

/* The first separator or control character, eight bytes at a time; NULL if the end comes near. */
static const char *find_break(const char *at, const char *end, char separator)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    for (uint64_t word; end - at > (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        uint64_t other = word ^ ones * (unsigned char)separator;
        uint64_t found = (((other - ones) & ~other) | ((word - ones * ' ') & ~word)) & ones * 0x80;
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    return NULL;
}

static size_t scan_label(const fd_dialect *dialect, const char **cell, const char *end,
                         fd_label *label)
{
    const char *first = *cell, *at = find_break(first, end, dialect->separator);
    if (!at || at == first || at - first > FD_MAX_LABEL || *first == '"' || *first == ' ' ||
        at[-1] == ' ')
        return 0;
    *label = (fd_label){first, (size_t)(at - first)};
    if (*at != dialect->separator || *at == ' ') {
        at += *at == '\r' && at[1] == '\n' && dialect->newline == '\n';
        if (*at != dialect->newline)
            return 0;
    }
    *cell = at + 1;
    return 1;
}

/* Reads on from this column for as long as a fast way will do, and returns the next. */
static size_t scan_plain(const fd_text *text, size_t column, const char **at, const char *end,
                         double *values, fd_label *labels)
{
    const fd_dialect *dialect = &text->dialect;
    do {
        const fd_role *role = &text->roles[FD_MIN(column, text->header.count)];
        size_t done = 0;
        fd_label label;
        if (role->run) {
            done = scan_values(dialect, at, end, values + role->value, role->run);
        } else if (role->label >= 0 && role->value < 0 &&
                   (done = scan_label(dialect, at, end, &label))) {
            labels[role->label] = label;
            if (role->is_seq)
                labels[0] = label;
        }
        if (!done)
            break;
        column += done;
    } while ((*at)[-1] != dialect->newline);
    return column;
}

static int store(const fd_text *text, const fd_role *role, const fd_field *field, double *values,
                 fd_label *labels)
{
    fd_label label = {field->text.bytes, field->text.size | (field->escaped ? FD_ESCAPED : 0)};
    if (role->is_seq)
        labels[0] = label;
    if (role->label >= 0)
        labels[role->label] = label;
    if (role->value < 0)
        return 0;
    double *value = &values[role->value];
    if (fd_read_numeral(&text->dialect, field->text, value) < 0)
        return -1;
    if (text->dialect.guessed_points && *value != 0 && fabs(*value) < 1000 &&
        !memchr(field->text.bytes, '.', field->text.size))
        return fd_fail("%g has no point, so those above may set off thousands; give --decimal "
                       "point or --decimal comma",
                       *value);
    return fd_check_finite(text->selection->columns.value_names[role->value], *value);
}

static int ragged(const fd_text *text, size_t fields)
{
    const fd_text_header *header = &text->header;
    bool titled = header->line.size && header->count == 1;
    return fd_fail("the row has %zu cell%s, but %s %zu%s", fields, fd_plural(fields),
                   header->line.size ? "the header has" : "most rows have",
                   header->count + header->padded,
                   titled ? "; if that is a title above bare rows, give --no-header" : "");
}

/* Moves *at and *lines past the row. Empty fields past the last column are trailing separators. */
static fd_row_kind read_fields(const fd_text *text, const fd_cursor *start, const char **at,
                               size_t *lines, double *values, fd_label *labels)
{
    size_t column = 0, count = text->header.count, surplus = 0;
    bool filled = false, escaped = false, ends_empty = false;
    for (;;) {
        size_t before = column;
        column = scan_plain(text, column, at, start->end, values, labels);
        filled |= column > before;
        if (column > before && (*at)[-1] == text->dialect.newline) {
            ++*lines;
            break;
        }
        fd_cursor cursor = {*at, start->end, start->ended, *lines};
        fd_field field;
        int status = fd_next_field(&text->dialect, &cursor, &field);
        *at = cursor.at;
        *lines = cursor.lines;
        if (status == 0)
            return FD_ROW_INCOMPLETE;
        if (status < 0 ||
            store(text, &text->roles[FD_MIN(column, count)], &field, values, labels) < 0)
            return in_column(text, column);
        filled |= field.text.size > 0;
        escaped |= field.escaped;
        surplus += column++ >= count && field.text.size;
        if (field.last) {
            ends_empty = !field.text.size;
            break;
        }
    }
    if (!filled)
        return FD_ROW_BLANK;
    /* Where every row ends with a separator, one that ends a column early is short of a cell. */
    if (column < count || surplus || (text->header.padded && column == count && ends_empty))
        return ragged(text, column);
    return escaped ? FD_ROW_ESCAPED : FD_ROW_READ;
}

static bool is_label_name(const fd_text *text, fd_label label)
{
    const fd_selection *selection = text->selection;
    for (size_t i = 0; i < FD_MIN(selection->columns.labels, (size_t)FD_FIELDS_READ); i++) {
        size_t from = selection->label_from[i];
        if (from != FD_NO_COLUMN && fd_spells(label, text->header.names[from]))
            return true;
    }
    return false;
}

/* A header of numbers with another grid, or in another order, shows only in its labels. */
static bool repeats_label_names(const fd_text *text, const fd_label *labels, const double *values)
{
    const fd_selection *selection = text->selection;
    for (size_t i = 0; i < selection->columns.labels; i++)
        if (selection->label_from[i] != FD_NO_COLUMN && !is_label_name(text, labels[i]))
            return false;
    size_t rises = 0, falls = 0, count = selection->columns.values;
    for (size_t i = 1; i < count; i++) {
        rises += values[i] > values[i - 1];
        falls += values[i] < values[i - 1];
    }
    return count > 1 && FD_MAX(rises, falls) + 1 == count;
}

static inline bool is_line(const fd_text *text, const fd_cursor *cursor, fd_label line)
{
    return line.size && *cursor->at == *line.bytes &&
           (size_t)(cursor->end - cursor->at) >= line.size &&
           memcmp(cursor->at, line.bytes, line.size) == 0 &&
           fd_line_at(&text->dialect, cursor).size == line.size;
}

/* Does the row start with `seq`, or are its words mostly the names of our columns? */
static bool is_other_header(const fd_text *text, fd_cursor cursor)
{
    const fd_text_header *header = &text->header;
    size_t known = 0, words = 0, fields = 0, column;
    for (fd_field field = {0}; !field.last && fields < FD_FIELDS_READ; fields++) {
        double number;
        if (fd_next_field(&text->dialect, &cursor, &field) <= 0)
            return false;
        if (fields == 0 && fd_spells(field.text, "seq"))
            return true;
        if (fd_readings(field.text, &number))
            continue;
        for (column = 0; column < header->count; column++)
            if (fd_spells(field.text, header->names[column]))
                break;
        words++;
        known += column < header->count;
    }
    return 2 * known > fields || (text->numeric_names && known && known == words);
}

/* A row that could not be read may be no row at all. */
static fd_row_kind explain(const fd_text *text, fd_cursor *cursor)
{
    fd_label line = fd_line_at(&text->dialect, cursor);
    fd_cursor next = *cursor;
    if (!fd_skip_line(&text->dialect, &next))
        return FD_ROW_INCOMPLETE;
    if (fd_refuse_error_mark(line) < 0)
        return FD_ROW_BAD;
    fd_saved_error reason;
    fd_save_error(&reason);
    fd_cursor fields = *cursor;
    fd_sample_row row;
    bool remark =
        fd_starts_with(line, "# ") ||
        (fd_starts_with(line, "#") && (fd_measure_row(&text->dialect, &fields, &row) <= 0 ||
                                       2 * row.filled <= text->header.count));
    if ((remark && !fd_starts_with(line, "#N/A")) || (line.size == 1 && *line.bytes == '\x1a')) {
        *cursor = next;
        return FD_ROW_COMMENT;
    }
    fd_label rest = {cursor->at, (size_t)(cursor->end - cursor->at)};
    if (fd_starts_encoded(rest) || (text->header.line.size && is_other_header(text, *cursor)))
        return FD_ROW_NEW_FILE;
    return fd_restore_error(&reason);
}

fd_row_kind fd_parse_row(const fd_text *text, fd_cursor *cursor, double *values, fd_label *labels)
{
    /* No copy of the cursor: its wide load would wait for the last row's narrow stores. */
    const char *after = cursor->at;
    size_t lines = cursor->lines;
    fd_row_kind kind = read_fields(text, cursor, &after, &lines, values, labels);
    if (kind == FD_ROW_INCOMPLETE)
        return kind;
    fd_label start = {cursor->at, (size_t)(after - cursor->at)};
    if (is_line(text, cursor, text->header.line) || is_line(text, cursor, text->header.title) ||
        fd_starts_with(start, FD_BYTE_ORDER_MARK) ||
        (kind == FD_ROW_READ && text->numeric_names && repeats_label_names(text, labels, values)))
        return FD_ROW_NEW_FILE;
    if (kind == FD_ROW_BAD)
        return explain(text, cursor);
    if (*cursor->at == '#' && text->header.count == 1 && fd_refuse_error_mark(start) < 0)
        return FD_ROW_BAD;
    if (start.size > FD_MAX_LINE)
        return fd_refuse_long_line();
    cursor->at = after;
    cursor->lines = lines;
    return kind;
}
