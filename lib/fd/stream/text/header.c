/* Finds the line that has the caller's names, and reads a header's names. */
#include "fd/stream/number.h"
#include "fd/stream/text/layout.h"

#include <math.h>
#include <stdio.h>

enum {
    SEARCHED_BYTES = FD_MAX_LINE,
    MOST_TRIALS = 100000,  /* lines that hold the first name, so that a slip is refused quickly */
    ROWS_BELOW_TITLES = 3, /* that must fit a line with the names, as a title may have them too */
};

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
static const char *stand_in(fd_arena *arena, size_t column)
{
    char name[sizeof "column" + FD_COUNT_SIZE];
    snprintf(name, sizeof name, "column%zu", column + 1);
    return column ? fd_copy_text(arena, name, strlen(name)) : "row";
}

static int read_names(fd_arena *arena, const fd_dialect *dialect, const fd_shape *row,
                      bool row_names, fd_text_header *header)
{
    fd_cursor cursor = row->cursor, after = cursor;
    fd_measure_row(dialect, &after, &(fd_shape){0});
    header->count = row->extent + row_names;
    header->names = fd_take(arena, header->count, sizeof *header->names);
    char *text = fd_take(arena, (size_t)(after.at - cursor.at) + 1, 1);
    for (size_t column = 0; column < header->count && !arena->failed; column++) {
        fd_field field = {.text = {"", 0}};
        if (column >= row_names)
            fd_next_field(dialect, &cursor, &field);
        if (!header->ours)
            field.text = fd_trimmed(field.text);
        if (!field.text.size || fd_starts_with(field.text, "Unnamed: ")) {
            header->names[column] = stand_in(arena, column);
            continue;
        }
        size_t size = field.text.size;
        if (field.escaped)
            size = fd_unescape(field.text, text);
        else
            memcpy(text, field.text.bytes, size);
        mend_decimal_comma(text);
        header->names[column] = text;
        text += size + 1;
    }
    return arena->failed ? -1 : 0;
}

int fd_names_columns(const fd_source *source, const fd_dialect *dialect, const fd_shape *row)
{
    fd_cursor cursor = row->cursor;
    if (fd_measure_row(dialect, &cursor, &(fd_shape){0}) <= 0)
        return 0; /* a malformed line names nothing */
    fd_arena scratch = {0};
    fd_text_header header = {0};
    int status = read_names(&scratch, dialect, row, false, &header);
    fd_heading heading = {.file = source->name, .count = header.count, .names = header.names};
    if (status == 0)
        status = fd_has_columns(&scratch, heading, source->options);
    fd_arena_free(&scratch);
    return status;
}

/* The search by name. */

/* The first word of a list of columns, other than seq. Any line that has the names holds it. */
static fd_label first_word(const char *list)
{
    static const char others[] = "0123456789,-+.: ";
    double number;
    while (list && *(list += strspn(list, others))) {
        fd_label word = {list, strcspn(list, others)};
        bool exponent =
            fd_spells(word, "e") && fd_scan_number(list + 1, strchr(list, 0), '.', &number);
        if (!exponent && !fd_spells(word, "seq"))
            return word;
        list += word.size;
    }
    return (fd_label){0};
}

static fd_label sought_word(const fd_read_options *options)
{
    const fd_columns *wanted = options->wanted;
    const char *lists[] = {options->columns, options->named,
                           wanted && wanted->values ? wanted->value_names[0] : NULL,
                           options->keep_seq ? NULL : options->seq};
    fd_label word = {0};
    for (size_t i = 0; i < FD_COUNT(lists) && !word.size; i++)
        word = first_word(lists[i]);
    return word;
}

/* Tries each separator on a line, and then none. 1 leaves the one that gives the names. */
static int split_into_names(const fd_source *source, fd_dialect *dialect, fd_cursor line,
                            fd_shape *row)
{
    fd_dialect trial = *dialect;
    line.at += *line.at == '#';
    for (const char *separator = FD_SEPARATORS;; separator++) {
        fd_cursor cursor = line;
        trial.separator = (char)(*separator ? *separator : fd_no_separator(dialect));
        if (*separator && !memchr(line.at, *separator, fd_rest(&line).size))
            continue;
        int status = fd_measure_row(&trial, &cursor, row) > 0 && row->count[FD_WORD] &&
                             (row->width > 1 || !*separator)
                         ? fd_names_columns(source, &trial, row)
                         : 0;
        if (status > 0)
            *dialect = trial;
        if (status || !*separator)
            return status;
    }
}

int fd_has_names(const fd_source *source, fd_dialect dialect, fd_cursor line)
{
    fd_label word = sought_word(source->options);
    if (!word.size || *line.at == '#' || !fd_holds_word(fd_rest(&line), word))
        return 0;
    return split_into_names(source, &dialect, line, &(fd_shape){0});
}

int fd_find_named_header(fd_source *source, fd_dialect *dialect, fd_place *place)
{
    fd_label word = sought_word(source->options);
    size_t extent = 0;           /* of the line that has the names; 0 while there is none */
    size_t rows = 0, needed = 0; /* that fit below it */
    size_t trials = 0;
    bool commented = false, at_top = true;
    for (fd_place next = *place; word.size && next.offset <= SEARCHED_BYTES;) {
        fd_place start = next;
        fd_cursor line;
        fd_shape row;
        int status = fd_next_line(source, dialect->newline, &next, &line);
        if (status <= 0 || fd_starts_with(fd_rest(&line), FD_ERROR_LINE))
            return status < 0 ? -1 : extent > 0;
        bool comment = *line.at == '#';
        if (*line.at == '\r' || *line.at == '\n' || (comment && extent && !commented))
            continue;
        fd_dialect trial = *dialect;
        if ((at_top || fd_holds_word(fd_rest(&line), word)) && ++trials <= MOST_TRIALS &&
            (status = split_into_names(source, &trial, line, &row))) {
            if (status < 0 || (rows && row.extent == extent)) /* a joined file's header */
                return status;
            *dialect = trial;
            *place = start;
            extent = row.extent;
            commented = comment;
            rows = 0;
            needed = at_top ? 1 : ROWS_BELOW_TITLES;
        } else if (extent && !comment && fd_measure_row(dialect, &line, &row) > 0 && row.filled) {
            bool units = !rows && !fd_figures(&row) && dialect->separator == ' ';
            if ((row.width < extent && !units) || row.extent > extent + !commented)
                extent = 0;
            else if (row.count[FD_WORD] < row.width && ++rows == needed)
                return 1;
        }
        at_top &= comment;
    }
    return 0;
}

/* The lines below a header. */

static fd_field first_cell(const fd_dialect *dialect, const fd_shape *row)
{
    fd_cursor cursor = row->cursor;
    fd_field field;
    return fd_next_field(dialect, &cursor, &field) > 0 ? field : (fd_field){.text = {"", 0}};
}

/* R leaves the row names out of the header. They all differ, and bare numbers among them rise. */
static bool has_row_names(const fd_dialect *dialect, const fd_shape *top, fd_cursor below)
{
    fd_shape row;
    fd_field field = {0};
    size_t rows = 0;
    double before = -1, number;
    for (; fd_next_row(dialect, &below, &row); rows++) {
        fd_label previous = field.text;
        field = first_cell(dialect, &row);
        if (rows >= 2 && row.width != top->width + 1)
            break;
        if (row.width != top->width + 1 || fd_same_label(field.text, previous))
            return false;
        if (field.quoted || !fd_readings(field.text, &number))
            continue;
        if (number != floor(number) || number <= before || top->width == 1)
            return false;
        before = number;
    }
    return rows >= 2 || field.quoted;
}

/* pandas writes a component above each of its positions: load, load over 0, 1. 1 if it has. */
static int join_levels(fd_arena *arena, const fd_dialect *dialect, const fd_shape *row,
                       fd_text_header *header)
{
    size_t count = header->count, size;
    const char **names = header->names;
    if (count < 3 || (count < 5 && strcmp(names[0], "row") != 0) ||
        strcmp(names[1], names[2]) != 0 || row->extent != count || row->columns[FD_NUMBER] & 1)
        return 0;
    fd_text_header level = {0};
    if (read_names(arena, dialect, row, false, &level) < 0)
        return -1;
    double position, before = 0;
    for (size_t i = 1; i < count; i++) {
        if (!fd_split_name(level.names[i], &size, &position) ||
            (strcmp(names[i], names[i - 1]) == 0 && position <= before))
            return 0;
        before = position;
    }
    for (size_t i = 1; i < count; i++) {
        size = strlen(names[i]) + strlen(level.names[i]) + sizeof ":";
        char *name = fd_take(arena, size, 1);
        if (!name)
            return -1;
        snprintf(name, size, "%s:%s", names[i], level.names[i]);
        names[i] = name;
    }
    return 1;
}

static fd_place place_of(const fd_source *source, const fd_cursor *cursor)
{
    return (fd_place){(size_t)(cursor->at - source->bytes), cursor->lines};
}

/* pandas gives the name of its index a row. A missing curve's label would be like the next. */
static int read_index_name(fd_arena *arena, fd_source *source, const fd_dialect *dialect,
                           bool has_levels, fd_text_header *header)
{
    fd_cursor text;
    fd_shape row, next;
    for (size_t lines = 1; lines <= 2; lines++) {
        if (fd_take_lines(source, dialect->newline, header->body, lines, &text) < 0)
            return -1;
        if (!fd_next_row(dialect, &text, &row) || row.extent != 1 || !row.count[FD_WORD] ||
            row.width < FD_MAX(header->count, 3))
            return 0;
    }
    fd_place after = place_of(source, &text);
    fd_label name = first_cell(dialect, &row).text;
    if (!fd_next_row(dialect, &text, &next))
        return 0;
    if (!has_levels && next.columns[FD_WORD] & 1 &&
        (!fd_is_usual_name(name) || fd_is_usual_name(first_cell(dialect, &next).text)))
        return 0;
    header->body = after;
    return (header->names[0] = fd_copy_text(arena, name.bytes, name.size)) ? 0 : -1;
}

/* A quoted name may run over several lines. */
static int take_header(fd_source *source, const fd_dialect *dialect, fd_place place, fd_shape *top,
                       fd_place *body)
{
    for (fd_place end = place;;) {
        fd_cursor text;
        size_t had = end.offset - place.offset;
        do /* Trying again only as the text doubles keeps the time linear. */
            if (fd_next_line(source, dialect->newline, &end, &text) < 0)
                return -1;
        while (!text.ended && had > FD_PREFIX_LINES && end.offset - place.offset < 2 * had &&
               fd_count_byte(text.at, fd_rest(&text).size, '"') % 2 == 0);
        text = (fd_cursor){source->bytes + place.offset, text.end, text.ended, place.lines};
        text.at += *text.at == '#';
        int status = fd_measure_row(dialect, &text, top);
        *body = place_of(source, &text);
        if (status >= 0 && end.offset - place.offset > FD_MAX_LINE)
            status = fd_refuse_long_line();
        if (status > 0 && memchr(top->cursor.at, '\0', (size_t)(text.at - top->cursor.at)))
            status = fd_fail("the header holds a zero byte");
        if (status)
            return status < 0 ? fd_fail_on_line(source, place.lines) : 0;
    }
}

int fd_read_header(fd_arena *arena, fd_source *source, const fd_dialect *dialect, fd_place place,
                   fd_text_header *header)
{
    fd_shape top, row = {0};
    fd_cursor below = {0}, after = {0};
    bool row_names = false;
    if (take_header(source, dialect, place, &top, &header->body) < 0)
        return -1;
    /* Our own header says all, so its rows are not waited for. */
    for (size_t lines = 1; !header->ours; lines = FD_PREFIX_LINES) {
        if (fd_take_lines(source, dialect->newline, header->body, lines, &below) < 0 ||
            take_header(source, dialect, place, &top, &header->body) < 0)
            return -1;
        after = below;
        if (!fd_next_row(dialect, &after, &row) || row.extent <= top.width)
            break;
        row_names = top.extent == top.width && has_row_names(dialect, &top, below);
        if (row_names || lines > 1)
            break;
    }
    fd_cursor start = {source->bytes + place.offset, top.cursor.end, false, 0};
    fd_label line = fd_line_at(dialect, &start);
    header->line = (fd_label){fd_copy_text(arena, line.bytes, line.size), line.size};
    header->dated = row.columns[FD_STAMP] & 1;
    header->padded = top.width > top.extent && row.width == top.width;
    if (read_names(arena, dialect, &top, row_names, header) < 0)
        return -1;
    if (!row.filled)
        return 0;
    int has_levels = join_levels(arena, dialect, &row, header);
    if (has_levels > 0)
        header->body = place_of(source, &after);
    return has_levels < 0 ? -1 : read_index_name(arena, source, dialect, has_levels, header);
}
