/*
 * The decimal mark. Whole numbers need none, so it is settled at the first value that has one, from
 * the lines that begin there. Most numbers show it at once; 1.234 and 1,234 do not.
 */
#include "fd/stream/text/text.h"

#include <math.h>

/* What a column has held. Thousands would leave both; no way of printing decimals leaves both. */
enum { HAS_SMALL = 1, HAS_PADDED = 2 };

typedef struct {
    char point;   /* as a number such as 1,5 shows it */
    bool grouped; /* a number such as 1.234,5 was seen */
    char padded[FD_SHOWN_SIZE];
} evidence;

static bool is_small(fd_label text, double value)
{
    return value != 0 && fabs(value) < 1000 && !memchr(text.bytes, '.', text.size) &&
           !memchr(text.bytes, ',', text.size);
}

static void note_value(const fd_text *text, fd_label cell, fd_role *role, evidence *seen)
{
    const fd_dialect *dialect = &text->dialect;
    double value;
    if (fd_kind_of(dialect, cell, &value) != FD_NUMBER)
        return;
    unsigned readings = fd_readings(cell, &value);
    bool dotted = memchr(cell.bytes, '.', cell.size), groups = readings & FD_WITH_GROUPS;
    /* Neither our own filters nor those who separate with commas set off thousands with points. */
    if (!dialect->point && dotted && readings & FD_WITH_POINT &&
        (text->header.ours || dialect->separator == ',')) {
        groups &= !(readings & FD_WITH_COMMA);
        readings = FD_WITH_POINT;
    }
    if (!(readings & FD_WITH_POINT) || !(readings & FD_WITH_COMMA)) {
        char point = readings & FD_WITH_POINT ? '.' : ',';
        if (!seen->point)
            seen->point = point;
        seen->grouped |= groups && point == seen->point;
    } else if (groups && cell.bytes[cell.size - 1] == '0') {
        role->held |= HAS_PADDED;
        if (!*seen->padded)
            fd_shown(cell, seen->padded);
    } else if (is_small(cell, value)) {
        role->held |= HAS_SMALL;
    }
}

static int gather(fd_text *text, bool seeks_groups, evidence *seen)
{
    fd_source *source = text->source;
    fd_place end = {0, text->lines};
    size_t column = 0, done = 0;
    for (size_t lines = 0; lines < FD_PREFIX_LINES && done <= FD_PREFIX_BYTES; lines++) {
        fd_cursor cursor;
        fd_field field;
        int status = fd_next_line(source, text->dialect.newline, &end, &cursor);
        if (status <= 0)
            return status;
        if (lines && !column && *cursor.at == '#')
            done = end.offset;
        cursor.at = source->bytes + done;
        while (cursor.at < cursor.end && fd_next_field(&text->dialect, &cursor, &field) > 0) {
            if (column < text->header.count && text->roles[column].value >= 0)
                note_value(text, field.text, &text->roles[column], seen);
            column = field.last ? 0 : column + 1;
            done = (size_t)(cursor.at - source->bytes);
            if (seeks_groups ? seen->grouped : seen->point)
                return 0;
        }
    }
    return 0;
}

int fd_settle_point(fd_text *text)
{
    fd_dialect *dialect = &text->dialect;
    evidence seen = {.point = dialect->point};
    dialect->groups_settled = dialect->point;
    if (gather(text, dialect->groups_settled, &seen) < 0)
        return -1;
    dialect->grouped = seen.grouped;
    if (dialect->groups_settled)
        return 0;
    dialect->point = seen.point;
    dialect->point = fd_point_of(dialect);
    fd_cursor rest = {text->source->bytes, text->source->bytes + text->source->size, false, 0};
    size_t marks = fd_count_byte(rest.at, fd_line_at(dialect, &rest).size, dialect->point);
    for (size_t column = 0; !seen.point && column < text->header.count; column++) {
        const fd_role *role = &text->roles[column];
        if (!(role->held & HAS_PADDED))
            continue;
        text->marks = marks;
        /* All the values above were whole. */
        if (role->held & HAS_SMALL || text->codes[role->value].largest > 0) {
            fd_refuse_either_mark(seen.padded);
            return fd_fail_on_line(text->source, text->lines);
        }
    }
    return 0;
}

int fd_check_point(const fd_text *text, fd_cursor cursor, const double *values)
{
    fd_field field;
    for (size_t column = 0; column < text->header.count; column++) {
        const fd_role *role = &text->roles[column];
        fd_next_field(&text->dialect, &cursor, &field);
        if (role->held & HAS_PADDED && is_small(field.text, values[role->value]))
            return fd_fail("column %s: %g has no decimal mark, so those above may set off "
                           "thousands; give " FD_SETTING("decimal") " point or " FD_SETTING(
                               "decimal") " comma",
                           text->header.names[column], values[role->value]);
    }
    return 0;
}
