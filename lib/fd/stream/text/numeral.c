/* Numbers as people write them: either decimal mark, thousands set off, words for "missing". */
#include "fd/stream/number.h"
#include "fd/stream/text/dialect.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NUMERAL = 128 };

static const char no_break_space[] = "\xc2\xa0", minus_sign[] = "\xe2\x88\x92";

bool fd_is_missing(const fd_dialect *dialect, fd_label text)
{
    static const char *const words[] = {"NA",   "NaN",  "nan",  "NAN", "-nan",
                                        "null", "NULL", "Null", "#N/A"};
    if (text.size == 0)
        return true;
    if (text.size <= 4 && strchr("Nn-#", text.bytes[0]))
        for (size_t i = 0; i < FD_COUNT(words); i++)
            if (fd_same_label(text, fd_label_of(words[i])))
                return true;
    return dialect && dialect->missing && fd_same_label(text, fd_label_of(dialect->missing));
}

fd_label fd_trimmed(fd_label text)
{
    while (fd_starts_with(text, " ") || fd_starts_with(text, no_break_space))
        text = fd_label_after(text, *text.bytes == ' ' ? 1 : 2);
    while (text.size && text.bytes[text.size - 1] == ' ')
        text.size--;
    while (text.size >= 2 && fd_starts_with(fd_label_after(text, text.size - 2), no_break_space))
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
    while (count < text.size && fd_is_digit(text.bytes[count]))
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
        text = fd_label_after(text, *text.bytes == '-' ? 1 : strlen(minus_sign));
    }
    size_t digits = leading_digits(text);
    bool may_group = digits >= 1 && digits <= 3 && *text.bytes != '0';
    for (size_t mark; may_group && (mark = group_mark(fd_label_after(text, digits), point));
         groups++) {
        memcpy(plain + size, text.bytes, digits);
        size += digits;
        text = fd_label_after(text, digits + mark);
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
    const char *end = text.bytes + text.size;
    /* Most numbers are plain, and have no room for doubt. */
    if (text.size && fd_scan_number(text.bytes, end, '.', likeliest) == end &&
        (text.size < 5 || text.size > 8 || end[-4] != '.'))
        return FD_WITH_POINT | (memchr(text.bytes, '.', text.size) ? 0 : FD_WITH_COMMA);
    text = fd_trimmed(text);
    int point = read_with(text, '.', likeliest), comma = read_with(text, ',', &comma_value);
    if (comma && (!point || comma < point))
        *likeliest = comma_value;
    if (!point && !comma && fd_parse_number(text.bytes, text.size, likeliest))
        point = comma = 1; /* infinity */
    bool differ = point != comma;
    return (point ? FD_WITH_POINT : 0) | (comma ? FD_WITH_COMMA : 0) |
           (differ && FD_MAX(point, comma) == 2 ? FD_WITH_GROUPS : 0);
}

fd_dialect fd_dialect_of(const fd_read_options *options)
{
    fd_dialect dialect = {.point = options->decimal == ',' ? ',' : '.',
                          .grouped = options->decimal,
                          .missing = options->missing};
    if (!options->missing || !fd_readings(fd_label_of(options->missing), &dialect.missing_number))
        dialect.missing_number = NAN;
    return dialect;
}

static int read_unusual(const fd_dialect *dialect, fd_label text, double *value)
{
    char shown[FD_SHOWN_SIZE];
    fd_shown(text, shown);
    unsigned readings = fd_readings(text, value);
    if (!readings)
        return fd_fail("\"%s\" is not a number%s", shown,
                       *shown == '#' || (text.size <= 4 && strpbrk(shown, "/-?."))
                           ? "; if it means missing, give it to --na"
                           : "");
    if (readings == (FD_WITH_POINT | FD_WITH_COMMA | FD_WITH_GROUPS)) {
        int reading = read_with(text, dialect->point, value);
        if (dialect->grouped || (reading == 1 && !dialect->doubts_points))
            return 0;
        return fd_fail("\"%s\" may have a decimal mark or a thousands separator; "
                       "give --decimal point or --decimal comma",
                       shown);
    }
    bool has_points = dialect->point == '.';
    if (readings & (has_points ? FD_WITH_POINT : FD_WITH_COMMA) ||
        (dialect->assumed && readings == FD_WITH_POINT))
        return 0;
    return fd_fail("\"%s\" is not a number with a decimal %s; see --decimal", shown,
                   has_points ? "point" : "comma");
}

int fd_read_numeral(const fd_dialect *dialect, fd_label text, double *value)
{
    const char *end = text.bytes + text.size;
    bool usual = text.size && !dialect->doubts_points &&
                 fd_scan_number(text.bytes, end, dialect->point, value) == end;
    if (!usual && fd_is_missing(dialect, text = fd_trimmed(text)))
        *value = NAN;
    else if (!usual && read_unusual(dialect, text, value) < 0)
        return -1;
    if (*value == dialect->missing_number)
        *value = NAN;
    return 0;
}
