/* Settles a file's decimal mark. Most numbers show it; 1.234 and 1,234 do not. */
#include "fd/stream/text/header.h"

#include <math.h>
#include <string.h>

enum { GLANCE = 1 << 16, LONG_LOOK = 1 << 20, ENOUGH = 64 };

/* What a column has held. Thousands would leave both; no way of printing decimals leaves both. */
enum { HAS_SMALL = 1, HAS_PADDED = 2 };

/* Counts of fields by what they say of the mark. */
typedef struct {
    size_t points, commas;             /* 1.5 and 1,5 */
    size_t points_grouped;             /* 1,234.5 */
    size_t commas_grouped;             /* 1.234,5 */
    size_t maybe_points, maybe_commas; /* 1.234 and 1,234 */
    size_t small;                      /* 987 */
    bool mixed;                        /* 987 and 1.230 in one column */
    uint8_t held[FD_FIELDS_READ];
} tally;

static unsigned count_field(const fd_dialect *dialect, fd_label text, tally *seen)
{
    double value;
    unsigned readings = fd_is_missing(dialect, text) ? 0 : fd_readings(text, &value);
    if (!readings || value == dialect->missing_number)
        return 0;
    bool groups = readings & FD_WITH_GROUPS;
    if (!(readings & FD_WITH_COMMA)) {
        seen->points++;
        seen->points_grouped += groups;
    } else if (!(readings & FD_WITH_POINT)) {
        seen->commas++;
        seen->commas_grouped += groups;
    } else if (groups && memchr(text.bytes, ',', text.size)) {
        seen->maybe_commas++;
    } else if (groups) {
        seen->maybe_points++;
        return text.bytes[text.size - 1] == '0' ? HAS_PADDED : 0;
    } else if (value != 0 && fabs(value) < 1000) {
        seen->small++;
        return HAS_SMALL;
    }
    return 0;
}

static tally count_fields(const fd_dialect *dialect, fd_cursor cursor, const bool *trusted,
                          size_t columns, size_t enough)
{
    tally seen = {0};
    fd_field field;
    for (size_t column = 0; cursor.at < cursor.end && seen.points + seen.commas < enough &&
                            fd_next_field(dialect, &cursor, &field) > 0;
         column = field.last ? 0 : column + 1) {
        if (column >= columns || (trusted && !trusted[column]))
            continue;
        unsigned held = count_field(dialect, field.text, &seen);
        if (column < FD_FIELDS_READ)
            seen.mixed |= (seen.held[column] |= held) == (HAS_SMALL | HAS_PADDED);
    }
    return seen;
}

static void tell_choice(const char *file, const char *marks)
{
    fd_tell(FD_NOTICE,
            "%s: taking %s as decimal marks, not thousands separators; --decimal settles it", file,
            marks);
}

/* Semicolons go with decimal commas, unless the only marks to be seen are points. */
static void follow_custom(const char *file, fd_dialect *dialect, const tally *seen)
{
    if (dialect->separator != ';') {
        dialect->doubts_points = seen->mixed;
    } else if (seen->maybe_points && !seen->maybe_commas) {
        dialect->doubts_points = seen->small > 0;
        dialect->guessed_points = !dialect->doubts_points;
        if (dialect->guessed_points)
            tell_choice(file, "points");
    } else {
        dialect->point = ',';
        dialect->assumed = true;
        if (seen->maybe_commas && seen->small)
            tell_choice(file, "commas");
    }
}

static fd_cursor first_bytes(fd_cursor cursor, size_t size)
{
    return (size_t)(cursor.end - cursor.at) <= size
               ? cursor
               : (fd_cursor){cursor.at, cursor.at + size, false, 0};
}

static bool holds(fd_cursor text, char byte)
{
    return memchr(text.at, byte, (size_t)(text.end - text.at));
}

void fd_settle_point(const char *file, fd_dialect *dialect, fd_cursor cursor, const bool *trusted,
                     size_t columns, const fd_read_options *options)
{
    if (options->decimal)
        return;
    /* The usual file has no comma that could be part of a number, and its first point decides. */
    fd_cursor glance = first_bytes(cursor, GLANCE);
    bool usual = dialect->separator != ';' && !holds(glance, dialect->separator == ',' ? '"' : ',');
    if (usual && !holds(glance, '.'))
        return;
    cursor = dialect->separator == ';' ? first_bytes(cursor, LONG_LOOK) : glance;
    tally seen = count_fields(dialect, cursor, trusted, columns, usual ? 1 : ENOUGH);
    if (options->table && !seen.points && !seen.commas) {
        tally all = count_fields(dialect, cursor, NULL, columns, usual ? 1 : ENOUGH);
        /* Labels may show the mark, but the point of a time such as 17.30 clears no 4.770. */
        if (dialect->separator != ';' || !seen.maybe_points || all.commas >= all.points)
            seen = all;
    }
    if (seen.commas > seen.points)
        dialect->point = ',';
    dialect->grouped = (dialect->point == ',' ? seen.commas_grouped : seen.points_grouped) > 0;
    if (!seen.points && !seen.commas)
        follow_custom(file, dialect, &seen);
}
