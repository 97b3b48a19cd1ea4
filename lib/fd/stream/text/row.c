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
    fd_clear_codes(dialect, values, done);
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
    return fd_check_finite(text->selection->columns.value_names[role->value], *value);
}

static int ragged(const fd_text *text, size_t fields)
{
    const fd_text_header *header = &text->header;
    size_t count = header->count + header->padded;
    const char *whose = header->line.size ? "the header has" : "most rows have";
    if (text->rows || header->ours)
        return fd_fail("the row has %zu cell%s, but %s %zu", fields, fd_plural(fields), whose,
                       count);
    if (count == 1 && fields == 2 && text->dialect.separator == ',')
        return fd_fail("the row has 2 cells, but %s 1; give " FD_SETTING(
                           "decimal") " comma if it is "
                                      "one number, or " FD_SETTING("skip") " to pass over titles",
                       whose);
    return fd_fail("the row has %zu cell%s, but %s %zu; " FD_SETTING("skip") " passes over titles",
                   fields, fd_plural(fields), whose, count);
}

/* An empty line is the one cell of a missing observation, unless only empty lines follow. */
static fd_row_kind judge_empty_line(const char *at, const fd_cursor *start)
{
    enum { LOOK_AHEAD = 1024 };
    for (const char *first = at; at < start->end; at++)
        if (at - first == LOOK_AHEAD || (unsigned char)*at > ' ')
            return FD_ROW_READ;
    return start->ended ? FD_ROW_SKIPPED : FD_ROW_INCOMPLETE;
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
        const fd_role *role = &text->roles[FD_MIN(column, count)];
        if (status > 0 && role->value >= 0 && fd_has_new_mark(&text->dialect, field.text))
            return FD_ROW_NEW_MARK;
        if (status < 0 || store(text, role, &field, values, labels) < 0)
            return in_column(text, column);
        filled |= field.text.size > 0;
        escaped |= field.escaped;
        surplus += column++ >= count && field.text.size;
        if (field.last) {
            ends_empty = !field.text.size;
            break;
        }
    }
    if (!filled && (!text->keeps_blank || column < count))
        return FD_ROW_SKIPPED;
    if (!filled)
        return column > 1 || *start->at == '"' ? FD_ROW_READ : judge_empty_line(*at, start);
    /* Where every row ends with a separator, one that ends a column early is short of a cell. */
    if (column < count || surplus || (text->header.padded && column == count && ends_empty))
        return ragged(text, column);
    return escaped ? FD_ROW_ESCAPED : FD_ROW_READ;
}

static bool is_label_name(const fd_text *text, fd_label label)
{
    const fd_selection *selection = text->selection;
    for (size_t i = 0; i < FD_MIN(selection->columns.labels, (size_t)FD_CELLS_JUDGED); i++) {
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
           cursor->at[line.size - 1] == line.bytes[line.size - 1] &&
           memcmp(cursor->at, line.bytes, line.size) == 0 &&
           fd_line_at(&text->dialect, cursor).size == line.size;
}

/* Below the header, a line that starts with # is a comment only if it cannot be read as a row. */
static fd_row_kind pass_comment(const fd_text *text, fd_cursor *cursor)
{
    fd_label line = fd_line_at(&text->dialect, cursor);
    fd_cursor next = *cursor, fields = *cursor;
    fd_shape row;
    if (!fd_skip_line(&text->dialect, &next))
        return FD_ROW_INCOMPLETE;
    if (fd_refuse_error_mark(line) < 0 || fd_starts_with(line, "#N/A"))
        return FD_ROW_BAD;
    bool comment =
        fd_starts_with(line, "# ") || fd_same_label(line, fd_label_of("\x1a")) ||
        (fd_starts_with(line, "#") && (fd_measure_row(&text->dialect, &fields, &row) <= 0 ||
                                       !fd_figures(&row) || 2 * row.filled <= text->header.count));
    if (comment)
        *cursor = next;
    return comment ? FD_ROW_SKIPPED : FD_ROW_BAD;
}

/* A quick test of the first letters, which most rows fail. */
static inline bool may_be_summary(const fd_text *text, fd_label row)
{
    const char *at = row.bytes + (*row.bytes == '"');
    if (row.size < 4 || fd_is_digit(*at))
        return false;
    if (text->header.dated || *at == text->dialect.separator || *at == ' ')
        return true;
    static const char starts[][4] = {"tot", "gra", "sum", "ave", "avg", "mea", "all", "sou", "not"};
    for (size_t i = 0; i < FD_COUNT(starts); i++)
        if ((at[0] | ' ') == starts[i][0] && (at[1] | ' ') == starts[i][1] &&
            (at[2] | ' ') == starts[i][2])
            return true;
    return false;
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
    if (text->seeks_summary && may_be_summary(text, start) && fd_is_summary(text, *cursor))
        return FD_ROW_SUMMARY;
    if (kind == FD_ROW_NEW_MARK)
        return kind;
    if (kind == FD_ROW_BAD)
        return pass_comment(text, cursor);
    if (text->marks && kind >= FD_ROW_READ &&
        fd_count_byte(start.bytes, start.size, text->dialect.point) != text->marks &&
        fd_check_point(text, *cursor, values) < 0)
        return FD_ROW_BAD;
    if (*cursor->at == '#' && text->header.count == 1 && fd_refuse_error_mark(start) < 0)
        return FD_ROW_BAD;
    if (start.size > FD_MAX_LINE)
        return fd_refuse_long_line();
    cursor->at = after;
    cursor->lines = lines;
    return kind;
}
