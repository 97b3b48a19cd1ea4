/* Parses one row of text. */
#include "stream/number.h"
#include "stream/text/text.h"

#include <math.h>
#include <string.h>

static int in_column(const fd_text *text, size_t column)
{
    const char *name = text->header.names[FD_MIN(column, text->header.count - 1)];
    char shown[FD_SHOWN_SIZE];
    return fd_fail("column %s: %s", fd_shown(fd_label_of(name), shown), fd_error());
}

/* The two fast ways. Each gives the number of fields read; 0 leaves the next to the general way. */

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && *at == ' ')
        at++;
    return at;
}

static size_t scan_values(const fd_dialect *dialect, fd_cursor *cursor, double *values,
                          size_t count, fd_field *field)
{
    const char *at = skip_spaces(cursor->at, cursor->end), *first = at;
    size_t done =
        fd_scan_numbers(&at, cursor->end, dialect->point, dialect->separator, values, count);
    if (!done)
        return 0;
    const char *next = *at == ' ' ? skip_spaces(at, cursor->end) : at;
    next += next < cursor->end && *next == '\r' && dialect->newline == '\n';
    field->last = next < cursor->end && *next == dialect->newline;
    if (field->last) {
        at = next;
    } else if (*at != dialect->separator || (*at == ' ' && (next == cursor->end || *next <= ' '))) {
        /* What follows the last number needs a closer look, so hand that number back. */
        while (at > first && at[-1] != dialect->separator)
            at--;
        if (!--done)
            return 0;
        at--;
    }
    cursor->at = at + 1;
    cursor->lines += field->last;
    field->text.size = 1;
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

static size_t scan_label(const fd_dialect *dialect, fd_cursor *cursor, fd_field *field)
{
    const char *first = cursor->at, *at = find_break(first, cursor->end, dialect->separator);
    if (!at || at == first || at - first > FD_MAX_LABEL || *first == '"' || *first == ' ' ||
        at[-1] == ' ')
        return 0;
    field->text = (fd_label){first, (size_t)(at - first)};
    at += *at == '\r' && at[1] == '\n' && dialect->newline == '\n';
    if (*at != dialect->newline && (*at != dialect->separator || *at == ' '))
        return 0;
    field->last = *at == dialect->newline;
    cursor->at = at + 1;
    cursor->lines += field->last;
    return 1;
}

static size_t scan_plain(const fd_text *text, const fd_role *role, fd_cursor *cursor,
                         double *values, fd_label *labels, fd_field *field)
{
    if (role->run)
        return scan_values(&text->dialect, cursor, values + role->value, role->run, field);
    if (role->label < 0 || role->value >= 0 || !scan_label(&text->dialect, cursor, field))
        return 0;
    labels[role->label] = field->text;
    if (role->is_seq)
        labels[0] = field->text;
    return 1;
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

/* Empty fields past the last column are trailing separators. */
static fd_row_kind read_fields(const fd_text *text, fd_cursor *cursor, double *values,
                               fd_label *labels)
{
    size_t column = 0, count = text->header.count, surplus = 0;
    bool filled = false, escaped = false;
    fd_field field = {0};
    while (!field.last) {
        const fd_role *role = &text->roles[FD_MIN(column, count)];
        size_t done = scan_plain(text, role, cursor, values, labels, &field);
        if (done) {
            column += done;
            filled = true;
            continue;
        }
        int status = fd_next_field(&text->dialect, cursor, &field);
        if (status == 0)
            return FD_ROW_INCOMPLETE;
        if (status < 0 || store(text, role, &field, values, labels) < 0)
            return in_column(text, column);
        filled |= field.text.size > 0;
        escaped |= field.escaped;
        surplus += column++ >= count && field.text.size;
    }
    if (!filled)
        return FD_ROW_BLANK;
    /* Where every row ends with a separator, one that ends a column early is short of a cell. */
    if (column < count || surplus || (text->header.padded && column == count && !field.text.size))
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
    fd_cursor after = *cursor;
    fd_row_kind kind = read_fields(text, &after, values, labels);
    if (kind == FD_ROW_INCOMPLETE)
        return kind;
    fd_label start = {cursor->at, (size_t)(after.at - cursor->at)};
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
    *cursor = after;
    return kind;
}
