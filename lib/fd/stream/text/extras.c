/* Lines that are no rows of the table: units above it, totals and notes below, a joined file. */
#include "fd/stream/number.h"
#include "fd/stream/text/layout.h"
#include "fd/stream/text/text.h"

#include <inttypes.h>

enum { MOST_UNIT_ROWS = 4 };

/* The word may have a remark after it, as in "Total (kWh)" and "Source: the utility". */
static bool is_total(fd_label label)
{
    static const char words[] = "total|totals|grand total|sum|average|avg|mean";
    size_t size = 0;
    while (size < label.size && !strchr(":(", label.bytes[size]))
        size++;
    if (size + 1 < label.size && label.bytes[size] == ':' && label.bytes[size + 1] != ' ')
        return false; /* a grid point's name, such as mean:3 */
    fd_label word = fd_trimmed((fd_label){label.bytes, size});
    /* These could name classes, but hardly in pandas' spelling or before a colon. */
    return fd_spells_any(word, words) || fd_same_label(label, fd_label_of("All")) ||
           (size < label.size && label.bytes[size] == ':' &&
            fd_spells_any(word, "source|sources|note|notes"));
}

/* Digits for a year and more, and no more letters than a month's short name has. */
static bool is_like_date(fd_label label)
{
    size_t digits = 0, letters = 0;
    for (size_t i = 0; i < label.size; i++) {
        digits += fd_is_digit(label.bytes[i]);
        letters += (unsigned char)((label.bytes[i] | ' ') - 'a') < 26;
    }
    return digits > 4 && letters <= 3;
}

bool fd_is_summary(const fd_text *text, fd_cursor cursor)
{
    fd_field field = {0};
    size_t column = 0;
    for (; !field.last && !field.text.size; column++)
        if (fd_next_field(&text->dialect, &cursor, &field) <= 0)
            return false;
    fd_label label = fd_trimmed(field.text);
    if (text->header.dated && column == 1 && label.size && !fd_is_digit(*label.bytes) &&
        *label.bytes != '#' && !is_like_date(label))
        return fd_kind_of(&text->dialect, label, &(double){0}) == FD_WORD;
    return is_total(label);
}

/* Labels that are a summary's only below one that surely is. */
static bool continues_summary(const fd_text *text, fd_cursor cursor)
{
    static const char words[] = "min|minimum|max|maximum|median|count|sd|std|stdev";
    fd_field field = {0};
    fd_next_field(&text->dialect, &cursor, &field);
    return fd_spells_any(field.text, words);
}

/* Does the row start with `seq`, or are its words mostly the names of our columns? */
static bool is_other_header(const fd_text *text, fd_cursor cursor)
{
    const fd_text_header *header = &text->header;
    size_t known = 0, words = 0, fields = 0, column;
    for (fd_field field = {0}; !field.last && fields < FD_CELLS_JUDGED; fields++) {
        if (fd_next_field(&text->dialect, &cursor, &field) <= 0)
            return false;
        if (fields == 0 && fd_spells(field.text, "seq"))
            return true;
        if (fd_readings(field.text, &(double){0}))
            continue;
        for (column = 0; column < header->count; column++)
            if (fd_spells(field.text, header->names[column]))
                break;
        words++;
        known += column < header->count && !is_total(field.text); /* which may head a column too */
    }
    return 2 * known > fields || (text->numeric_names && known && known == words);
}

static bool begins_file(const fd_text *text, fd_row_kind kind, const fd_cursor *line)
{
    return kind == FD_ROW_NEW_FILE || ((kind == FD_ROW_BAD || kind == FD_ROW_SUMMARY) &&
                                       (fd_starts_encoded(fd_rest(line)) ||
                                        (text->header.line.size && is_other_header(text, *line))));
}

/* Could it be someone's way to write "missing", as n/a, ? and #DIV/0! are? */
static bool is_like_missing(fd_label text)
{
    static const char words[] = "n/a|na|none|missing|error|err|?|-|--|.";
    return fd_spells_any(text, words) || (fd_starts_with(text, "#") && text.size > 1);
}

/* Mostly words, with no timestamp and no number where a value should be. */
static bool is_units(const fd_text *text, const fd_shape *row)
{
    if (text->rows || !text->header.line.size || row->count[FD_STAMP] ||
        row->count[FD_NUMBER] >= row->count[FD_WORD] || row->extent > text->header.count)
        return false;
    /* Between runs of spaces an empty cell leaves no trace, and a ruled line has no cells. */
    if (row->width < text->header.count)
        return !row->count[FD_NUMBER] &&
               (text->dialect.separator == ' ' || fd_starts_with(fd_rest(&row->cursor), "--"));
    fd_cursor cursor = row->cursor;
    size_t words = 0, numbers = 0;
    bool labelled = false;
    for (size_t column = 0; column < row->extent; column++) {
        fd_field field;
        fd_next_field(&text->dialect, &cursor, &field);
        fd_cell_kind kind = fd_kind_of(&text->dialect, field.text, &(double){0});
        bool placeholder = kind == FD_MISSING || is_like_missing(field.text);
        if (text->roles[column].value < 0) {
            labelled |= !placeholder;
            continue;
        }
        if (labelled && fd_spells_any(field.text, "n/a|na|nan|missing|error|err"))
            return false; /* a reading that failed, so the words beside it are such too */
        numbers += kind == FD_NUMBER && !fd_spells(field.text, "1"); /* a pure number's unit */
        words += kind == FD_WORD && !placeholder;
    }
    /* Dashes throughout are units, but after a label they are values that are missing. */
    return !numbers && (words || (!labelled && text->roles[0].value < 0));
}

/* Rows of words are units only if values come soon, as they do not in a column of labels. */
static int has_row_below(fd_text *text, fd_row_arrays *rows, fd_place place)
{
    for (size_t words = 0, lines = 0; words < MOST_UNIT_ROWS && lines < FD_PREFIX_LINES; lines++) {
        fd_cursor line;
        int status = fd_next_line(text->source, text->dialect.newline, &place, &line);
        if (status <= 0)
            return status;
        fd_row_kind kind = fd_parse_row(text, &line, rows->values, rows->labels);
        if (kind == FD_ROW_NEW_MARK || kind >= FD_ROW_READ)
            return 1;
        words += kind != FD_ROW_SKIPPED;
    }
    return 0;
}

/* Below a header of several levels, pandas gives the name of its index a row. */
static int pass_index_name(fd_text *text, fd_place *place)
{
    fd_place next = *place;
    fd_cursor line;
    fd_shape row;
    fd_field field;
    int status = fd_next_line(text->source, text->dialect.newline, &next, &line);
    if (status > 0 && fd_measure_row(&text->dialect, &line, &row) > 0 && row.extent == 1 &&
        fd_next_field(&text->dialect, &row.cursor, &field) > 0 && fd_is_usual_name(field.text))
        *place = next;
    return status;
}

/*
 * Does the table end before the line at hand? It does if no row of it follows in this file. Another
 * table may follow only where names showed which was meant. 1 leaves the place of the file's end.
 */
static int find_end(fd_text *text, fd_row_arrays *rows, fd_place *end, size_t *count)
{
    *end = (fd_place){0, text->lines};
    for (*count = 0; end->offset <= FD_MAX_LINE;) {
        fd_place next = *end;
        fd_cursor line;
        fd_shape row;
        int status = fd_next_line(text->source, text->dialect.newline, &next, &line);
        if (status <= 0)
            return status < 0 ? -1 : 1;
        if (fd_refuse_error_mark(fd_rest(&line)) < 0)
            return fd_fail_on_line(text->source, line.lines);
        fd_cursor cursor = line;
        fd_row_kind kind = fd_parse_row(text, &cursor, rows->values, rows->labels);
        if (*count && begins_file(text, kind, &line))
            return 1;
        if ((status = fd_has_names(text->source, text->dialect, line)))
            return status < 0
                       ? -1
                       : fd_fail("%s:%zu: a second table has the same columns; remove one, or "
                                 "pass over the first with " FD_SETTING("skip") " %zu",
                                 text->source->name, line.lines + 1, line.lines);
        if (fd_next_row(&text->dialect, &line, &row) && ++*count > 1 && kind != FD_ROW_SUMMARY &&
            !continues_summary(text, row.cursor) &&
            (kind == FD_ROW_BAD ? !text->header.by_name && fd_figures(&row) > row.count[FD_WORD]
                                : fd_figures(&row) || row.count[FD_MISSING]))
            return 0;
        *end = next;
    }
    return 0;
}

int fd_pass_extras(fd_text *text, fd_row_kind kind, fd_cursor cursor, fd_row_arrays *rows)
{
    fd_source *source = text->source;
    fd_saved_error reason;
    fd_save_error(&reason);
    if (begins_file(text, kind, &cursor))
        return 0;
    fd_shape row;
    bool whole = !fd_starts_with(fd_rest(&cursor), FD_ERROR_LINE) &&
                 fd_measure_row(&text->dialect, &cursor, &row) > 0;
    fd_place end = {(size_t)(cursor.at - source->bytes), text->lines + cursor.lines};
    int units = whole && is_units(text, &row) ? has_row_below(text, rows, end) : 0;
    if (units > 0 && (units = pass_index_name(text, &end)) > 0) {
        fd_tell(FD_NOTICE, "%s:%" PRIu64 ": passing over a row of units", source->name,
                text->lines + 1);
        text->lines = end.lines;
        fd_source_skip(source, end.offset);
    }
    if (units)
        return units;
    /* A line that the file ends inside may be a row that was cut short. */
    bool note = whole && !text->header.ours && cursor.lines && !row.count[FD_NUMBER] &&
                !row.count[FD_MISSING] && !(row.columns[FD_STAMP] & 1) &&
                (row.width != text->header.count || (row.extent == 1 && row.width > 2));
    size_t count;
    int ends =
        text->rows && (kind == FD_ROW_SUMMARY || note) ? find_end(text, rows, &end, &count) : 0;
    if (ends > 0) {
        fd_tell(FD_NOTICE,
                "%s:%" PRIu64 ": leaving out %zu line%s of totals or notes below the table",
                source->name, text->lines + 1, count, fd_plural(count));
        text->lines = end.lines;
        fd_source_skip(source, end.offset);
        return 0;
    }
    if (ends < 0)
        return -1;
    if (kind == FD_ROW_SUMMARY) {
        text->seeks_summary = false; /* it is a label like any other */
        return 1;
    }
    (void)fd_restore_error(&reason);
    if (whole && !text->rows && !text->header.ours && !text->header.by_name && !fd_figures(&row))
        (void)fd_fail("%s; if the table starts further down, give " FD_SETTING("skip"), fd_error());
    return fd_fail_on_line(source, text->lines);
}
