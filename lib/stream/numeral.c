/* Numbers as people write them: either decimal mark, thousands set off, words for "missing". */
#include "stream/dialect.h"
#include "stream/number.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NUMERAL = 128, ENOUGH_EVIDENCE = 64, EVIDENCE_BYTES = 1 << 20 };

static const char no_break_space[] = "\xc2\xa0", minus_sign[] = "\xe2\x88\x92";

static bool equals(fd_label text, const char *word)
{
    return text.size == strlen(word) && fd_starts_with(text, word);
}

bool fd_is_missing(const fd_dialect *dialect, fd_label text)
{
    static const char *const words[] = {"NA",   "NaN",  "nan",  "NAN", "-nan",
                                        "null", "NULL", "Null", "#N/A"};
    if (text.size == 0)
        return true;
    if (text.size <= 4 && strchr("Nn-#", text.bytes[0]))
        for (size_t i = 0; i < FD_COUNT(words); i++)
            if (equals(text, words[i]))
                return true;
    return dialect && dialect->missing && equals(text, dialect->missing);
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static fd_label after(fd_label text, size_t count)
{
    return (fd_label){text.bytes + count, text.size - count};
}

static fd_label trimmed(fd_label text)
{
    while (fd_starts_with(text, " ") || fd_starts_with(text, no_break_space))
        text = after(text, *text.bytes == ' ' ? 1 : 2);
    while (text.size && text.bytes[text.size - 1] == ' ')
        text.size--;
    while (text.size >= 2 && equals(after(text, text.size - 2), no_break_space))
        text.size -= 2;
    return text;
}

/* The size of the thousands separator that text starts with, or 0. */
static size_t group_mark(fd_label text, char point)
{
    const char *const marks[] = {point == '.' ? "," : ".", " ",           "'", no_break_space,
                                 "\xe2\x80\xaf",           "\xe2\x80\x99"};
    for (size_t i = 0; i < FD_COUNT(marks); i++)
        if (fd_starts_with(text, marks[i]))
            return strlen(marks[i]);
    return 0;
}

static size_t leading_digits(fd_label text)
{
    size_t count = 0;
    while (count < text.size && is_digit(text.bytes[count]))
        count++;
    return count;
}

/* Reads text with this decimal mark: 0 if it cannot be, 1 as it stands, 2 with groups of three. */
static int read_with(fd_label text, char point, double *value)
{
    if (!text.size)
        return 0;
    if (fd_scan_number(text.bytes, text.bytes + text.size, point, value) == text.bytes + text.size)
        return 1;
    char plain[LONGEST_NUMERAL];
    size_t size = 0, groups = 0;
    if (text.size > sizeof plain)
        return 0;
    if (*text.bytes == '-' || fd_starts_with(text, minus_sign)) {
        plain[size++] = '-';
        text = after(text, *text.bytes == '-' ? 1 : strlen(minus_sign));
    }
    size_t digits = leading_digits(text);
    bool may_group = digits >= 1 && digits <= 3 && *text.bytes != '0';
    for (size_t mark; may_group && (mark = group_mark(after(text, digits), point)); groups++) {
        memcpy(plain + size, text.bytes, digits);
        size += digits;
        text = after(text, digits + mark);
        if ((digits = leading_digits(text)) != 3)
            return 0;
    }
    memcpy(plain + size, text.bytes, text.size);
    size += text.size;
    if (fd_scan_number(plain, plain + size, point, value) != plain + size)
        return 0;
    return groups ? 2 : 1;
}

unsigned fd_readings(fd_label text, double *likeliest)
{
    double comma_value;
    text = trimmed(text);
    int point = read_with(text, '.', likeliest), comma = read_with(text, ',', &comma_value);
    if (comma && (!point || comma < point))
        *likeliest = comma_value;
    if (!point && !comma && fd_parse_number(text.bytes, text.size, likeliest))
        point = comma = 1; /* infinity */
    bool differ = point != comma;
    return (point ? FD_WITH_POINT : 0) | (comma ? FD_WITH_COMMA : 0) |
           (differ && FD_MAX(point, comma) == 2 ? FD_WITH_GROUPS : 0);
}

double fd_missing_number(const fd_read_options *options)
{
    const char *text = options->missing;
    double value;
    return text && fd_readings((fd_label){text, strlen(text)}, &value) ? value : NAN;
}

static int read_unusual(const fd_dialect *dialect, fd_label text, double *value)
{
    char shown[FD_EXCERPT_SIZE];
    unsigned readings = fd_readings(text, value);
    if (!readings)
        return fd_fail("\"%s\" is not a number", fd_excerpt(text, shown));
    if (readings == (FD_WITH_POINT | FD_WITH_COMMA | FD_WITH_GROUPS)) {
        int reading = read_with(text, dialect->point, value);
        if (dialect->grouped || (reading == 1 && !dialect->doubts_points))
            return 0;
        return fd_fail("\"%s\" may have a decimal mark or a thousands separator; "
                       "give --decimal point or --decimal comma",
                       fd_excerpt(text, shown));
    }
    bool has_points = dialect->point == '.';
    if (readings & (has_points ? FD_WITH_POINT : FD_WITH_COMMA) ||
        (dialect->assumed && readings == FD_WITH_POINT))
        return 0;
    return fd_fail("\"%s\" is not a number with a decimal %s; see --decimal",
                   fd_excerpt(text, shown), has_points ? "point" : "comma");
}

int fd_read_numeral(const fd_dialect *dialect, fd_label text, double *value)
{
    const char *end = text.bytes + text.size;
    bool usual = text.size && !dialect->doubts_points &&
                 fd_scan_number(text.bytes, end, dialect->point, value) == end;
    if (!usual && fd_is_missing(dialect, text = trimmed(text)))
        *value = NAN;
    else if (!usual && read_unusual(dialect, text, value) < 0)
        return -1;
    if (*value == dialect->missing_number)
        *value = NAN;
    return 0;
}

/* Counts of fields by what they say of the decimal mark. */
typedef struct {
    size_t points, commas;             /* 1.5 and 1,5 */
    size_t points_grouped;             /* 1,234.5 */
    size_t commas_grouped;             /* 1.234,5 */
    size_t maybe_points, maybe_commas; /* 1.234 and 1,234 */
    size_t small;                      /* 987, which is how 1.234 would go on were it thousands */
} tally;

static void count_field(const fd_dialect *dialect, fd_label text, tally *seen)
{
    double value;
    unsigned readings = fd_is_missing(dialect, text) ? 0 : fd_readings(text, &value);
    if (!readings || value == dialect->missing_number)
        return;
    bool groups = readings & FD_WITH_GROUPS;
    if (!(readings & FD_WITH_COMMA)) {
        seen->points++;
        seen->points_grouped += groups;
    } else if (!(readings & FD_WITH_POINT)) {
        seen->commas++;
        seen->commas_grouped += groups;
    } else if (groups) {
        ++*(memchr(text.bytes, ',', text.size) ? &seen->maybe_commas : &seen->maybe_points);
    } else {
        seen->small += fabs(value) < 1000;
    }
}

static tally count_fields(const fd_dialect *dialect, fd_cursor cursor, const bool *trusted,
                          size_t columns)
{
    tally seen = {0};
    fd_field field;
    for (size_t column = 0; cursor.at < cursor.end && seen.points + seen.commas < ENOUGH_EVIDENCE &&
                            fd_next_field(dialect, &cursor, &field) > 0;) {
        if (column < columns && (!trusted || trusted[column]))
            count_field(dialect, field.text, &seen);
        column = field.last ? 0 : column + 1;
    }
    return seen;
}

/* Semicolons go with decimal commas, unless the only marks to be seen are points. */
static void follow_custom(const char *file, fd_dialect *dialect, const tally *seen)
{
    if (seen->maybe_points && !seen->maybe_commas) {
        dialect->doubts_points = seen->small > 0;
        if (!dialect->doubts_points)
            fd_tell(FD_NOTICE,
                    "%s: taking points as decimal marks, not thousands separators; "
                    "--decimal settles it",
                    file);
        return;
    }
    dialect->point = ',';
    dialect->assumed = true;
    if (seen->maybe_commas && seen->small)
        fd_tell(FD_NOTICE,
                "%s: taking commas as decimal marks, not thousands separators; "
                "--decimal settles it",
                file);
}

void fd_settle_point(const char *file, fd_dialect *dialect, fd_cursor cursor, const bool *trusted,
                     size_t columns, const fd_read_options *options)
{
    dialect->point = '.';
    if (options->decimal) {
        dialect->point = options->decimal;
        dialect->grouped = true;
        return;
    }
    if (cursor.end - cursor.at > EVIDENCE_BYTES)
        cursor = (fd_cursor){cursor.at, cursor.at + EVIDENCE_BYTES, false, 0};
    /* The usual file has no comma that could be part of a number. */
    char sign = dialect->separator == ',' ? '"' : ',';
    size_t glance = FD_MIN((size_t)(cursor.end - cursor.at), (size_t)EVIDENCE_BYTES / 16);
    if (dialect->separator != ';' && !memchr(cursor.at, sign, glance))
        return;
    tally seen = count_fields(dialect, cursor, trusted, columns);
    if (options->table && !seen.points && !seen.commas)
        seen = count_fields(dialect, cursor, NULL, columns);
    if (seen.commas > seen.points)
        dialect->point = ',';
    dialect->grouped = (dialect->point == ',' ? seen.commas_grouped : seen.points_grouped) > 0;
    if (dialect->separator == ';' && !seen.points && !seen.commas)
        follow_custom(file, dialect, &seen);
}
