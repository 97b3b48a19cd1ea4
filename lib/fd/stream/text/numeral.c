/* Numbers as people write them: either decimal mark, thousands set off, words for "missing". */
#include "fd/stream/number.h"
#include "fd/stream/text/dialect.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NUMERAL = 128 };

static const char no_break_space[] = FD_NO_BREAK_SPACE, minus_sign[] = "\xe2\x88\x92";

bool fd_is_given_missing(const fd_dialect *dialect, fd_label text)
{
    for (const char *at = dialect ? dialect->missing : NULL; at && *at; at += *at == '\n') {
        fd_label spelling = {at, strcspn(at, "\n")};
        if (fd_same_label(text, spelling))
            return true;
        at += spelling.size;
    }
    return false;
}

static bool spells_missing(const fd_dialect *dialect, fd_label text)
{
    static const char *const words[] = {"NA",   "NaN",  "nan",  "NAN", "-nan",
                                        "null", "NULL", "Null", "#N/A"};
    if (text.size == 0)
        return true;
    if (text.size <= 4 && strchr("Nn-#", text.bytes[0]))
        for (size_t i = 0; i < FD_COUNT(words); i++)
            if (fd_same_label(text, fd_label_of(words[i])))
                return true;
    return fd_is_given_missing(dialect, text);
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
    /* Most numbers are plain, and can be read only one way. */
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

/* It has a date, such as 2024-01-31 or 1/2/24, at its start, or a time of day such as 9:30. */
static bool is_stamp(fd_label text)
{
    size_t digits = leading_digits(text);
    if (!digits || digits > 8 || digits + 1 >= text.size)
        return false;
    char mark = text.bytes[digits];
    fd_label rest = fd_label_after(text, digits + 1);
    size_t more = leading_digits(rest);
    if (mark == ':')
        return digits <= 2 && more == 2;
    if (digits == 8)
        return (mark == 'T' || mark == ' ') && more >= 2;
    if (!mark || !strchr("-/.", mark) || digits > 4)
        return false;
    size_t size = more ? more : 3; /* of a month's number or name */
    return (size + 1 < rest.size && rest.bytes[size] == mark &&
            fd_is_digit(rest.bytes[size + 1])) ||
           (digits == 4 && more == 2 && rest.size == 2);
}

fd_cell_kind fd_kind_of(const fd_dialect *dialect, fd_label text, double *number)
{
    if (spells_missing(dialect, text))
        return FD_MISSING;
    if (!fd_readings(text, number))
        return is_stamp(text) ? FD_STAMP : FD_WORD;
    if (dialect)
        fd_clear_codes(dialect, number, 1);
    return isnan(*number) ? FD_MISSING : FD_NUMBER;
}

bool fd_is_missing(const fd_dialect *dialect, fd_label text)
{
    return dialect && dialect->codes ? fd_kind_of(dialect, text, &(double){0}) == FD_MISSING
                                     : spells_missing(dialect, text);
}

int fd_dialect_of(fd_arena *arena, const fd_read_options *options, fd_dialect *dialect)
{
    const char *at = options->missing ? options->missing : "";
    *dialect = (fd_dialect){.point = options->decimal,
                            .grouped = options->decimal,
                            .missing = options->missing,
                            .code = fd_doubles(arena, strlen(at) + 1)};
    for (; dialect->code && *at; at += *at == '\n') {
        fd_label spelling = {at, strcspn(at, "\n")};
        dialect->codes += fd_readings(spelling, &dialect->code[dialect->codes]) != 0;
        at += spelling.size;
    }
    return dialect->code ? 0 : -1;
}

bool fd_has_new_mark(const fd_dialect *dialect, fd_label text)
{
    if (dialect->grouped || dialect->groups_settled)
        return false;
    bool marked = (dialect->point != '.' && memchr(text.bytes, '.', text.size)) ||
                  (dialect->point != ',' && memchr(text.bytes, ',', text.size));
    return marked && fd_kind_of(dialect, text, &(double){0}) == FD_NUMBER;
}

int fd_refuse_either_mark(const char *shown)
{
    return fd_fail("\"%s\" may have a decimal mark or a thousands separator; give " FD_SETTING(
                       "decimal") " point or " FD_SETTING("decimal") " comma",
                   shown);
}

static int read_unusual(const fd_dialect *dialect, fd_label text, double *value)
{
    char shown[FD_SHOWN_SIZE];
    fd_shown(text, shown);
    unsigned readings = fd_readings(text, value);
    if (!readings && (*shown == '#' || (text.size <= 7 && !strpbrk(shown, "0123456789"))))
        return fd_fail(
            "\"%s\" is not a number; if it means missing, give it to " FD_SETTING("missing"),
            shown);
    if (!readings)
        return fd_fail("\"%s\" is not a number", shown);
    if (readings == (FD_WITH_POINT | FD_WITH_COMMA | FD_WITH_GROUPS)) {
        int reading = read_with(text, fd_point_of(dialect), value);
        return dialect->grouped || reading == 1 ? 0 : fd_refuse_either_mark(shown);
    }
    bool has_points = dialect->point == '.';
    if (!dialect->point || readings & (has_points ? FD_WITH_POINT : FD_WITH_COMMA) ||
        fd_is_missing(dialect, text))
        return 0;
    return fd_fail("\"%s\" is not a number with a decimal %s; see " FD_SETTING("decimal"), shown,
                   has_points ? "point" : "comma");
}

int fd_read_numeral(const fd_dialect *dialect, fd_label text, double *value)
{
    const char *end = text.bytes + text.size;
    char point = fd_point_of(dialect);
    bool usual = text.size && fd_scan_number(text.bytes, end, point, value) == end;
    if (!usual && spells_missing(dialect, text = fd_trimmed(text)))
        *value = NAN;
    else if (!usual && read_unusual(dialect, text, value) < 0)
        return -1;
    fd_clear_codes(dialect, value, 1);
    return 0;
}
