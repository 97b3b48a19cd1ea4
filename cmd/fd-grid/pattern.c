#include "pattern.h"

#include "fd/stream/label.h"
#include "fd/stream/number.h"

#include <string.h>

#define DATE_LETTERS "YCymdjbaVUWuw"
#define TIME_LETTERS "HIMS"

/* The directives that stand for numbers. */
typedef enum {
    YEAR,
    CENTURY,
    SHORT_YEAR,
    MONTH,
    DAY,
    YEAR_DAY,
    ISO_WEEK,
    SUNDAY_WEEK,
    MONDAY_WEEK,
    ISO_WEEKDAY,
    WEEKDAY,
    HOUR,
    HALF_DAY_HOUR,
    MINUTE,
    SECOND,
    FIELDS
} field;

static const char field_letters[] = "YCymdjVUWuwHIMS";
static const struct {
    size_t digits;
    int least, most;
} limits[FIELDS] = {
    [YEAR] = {4, 1, 9999},        [CENTURY] = {2, 0, 99},     [SHORT_YEAR] = {2, 0, 99},
    [MONTH] = {2, 1, 12},         [DAY] = {2, 1, 31},         [YEAR_DAY] = {3, 1, 366},
    [ISO_WEEK] = {2, 1, 53},      [SUNDAY_WEEK] = {2, 0, 53}, [MONDAY_WEEK] = {2, 0, 53},
    [ISO_WEEKDAY] = {1, 1, 7},    [WEEKDAY] = {1, 0, 6},      [HOUR] = {2, 0, 24},
    [HALF_DAY_HOUR] = {2, 0, 12}, [MINUTE] = {2, 0, 59},      [SECOND] = {2, 0, 60},
};

typedef struct {
    int number[FIELDS]; /* -1 where the pattern has none */
    double fraction;    /* in seconds */
    const char *half_day;
} fields;

/* Where the first of these directives stands, or NULL. */
static const char *find_directive(const char *format, const char *letters)
{
    for (const char *at = format; *at; at++)
        if (*at == '%' && at[1] && strchr(letters, *++at))
            return at - 1;
    return NULL;
}

static const char *spelt_out(char letter)
{
    static const char *const same[][2] = {
        {"F", "%Y-%m-%d"}, {"Dx", "%m/%d/%y"},   {"TX", "%H:%M:%S"},
        {"R", "%H:%M"},    {"r", "%I:%M:%S %p"}, {"c", "%a %b %d %H:%M:%S %Y"},
        {"Bh", "%b"},      {"A", "%a"},          {"e", "%d"},
        {"k", "%H"},       {"l", "%I"},          {"P", "%p"},
        {"Z", "%z"},       {"N", "%f"},          {"G", "%Y"},
        {"g", "%y"},       {"nt", " "},
    };
    for (size_t i = 0; i < FD_COUNT(same); i++)
        if (strchr(same[i][0], letter))
            return same[i][1];
    return NULL;
}

int fd_pattern_parse(const char *format, fd_pattern *pattern)
{
    char *end = pattern->text;
    for (const char *at = format; *at; at++) {
        char own[3] = {*at};
        const char *piece = NULL;
        if (*at == '%') {
            at += 1 + strspn(at + 1, "-_:EO0123456789"); /* these matter only in writing */
            piece = *at ? spelt_out(*at) : NULL;
            if (!piece && (!*at || !strchr(DATE_LETTERS TIME_LETTERS "fpz%", *at)))
                return fd_misuse("--date-format: \"%s\" cannot have %%%.1s", format, at);
            own[1] = *at;
        }
        piece = piece ? piece : own;
        if (strlen(piece) >= (size_t)(pattern->text + sizeof pattern->text - end))
            return fd_misuse("--date-format: the pattern is too long");
        end = stpcpy(end, piece);
    }
    pattern->has_date = find_directive(pattern->text, DATE_LETTERS);
    pattern->has_time = find_directive(pattern->text, TIME_LETTERS);
    if (pattern->has_date ? !find_directive(pattern->text, "Yy") : !pattern->has_time)
        return fd_misuse("--date-format: \"%s\" is not dmy, mdy, ymd, %%s or a pattern with a "
                         "year, such as %%d/%%m/%%Y",
                         format);
    return 0;
}

bool fd_pattern_drop_date(fd_pattern *pattern)
{
    const char *time = find_directive(pattern->text, TIME_LETTERS);
    if (!time || find_directive(time, DATE_LETTERS))
        return false;
    memmove(pattern->text, time, strlen(time) + 1);
    pattern->has_date = false;
    return true;
}

/* The field of the directive that begins here, or FIELDS. */
static field field_at(const char *format)
{
    const char *found = *format == '%' ? strchr(field_letters, format[1]) : NULL;
    return found ? (field)(found - field_letters) : FIELDS;
}

/* Reads adjacent numbers. As one number they lose their leading zeros, so 100 fits %H%M. */
static bool take_numbers(const char **text, const char **format, fields *found)
{
    const char *at = fd_skip_blanks(*text);
    size_t width = 0, digits = fd_count_digits(at);
    for (const char *next = *format; field_at(next) < FIELDS; next += 2)
        width += limits[field_at(next)].digits;
    size_t zeros = digits < width ? width - digits : 0;
    if (!digits || (zeros && field_at(*format) == YEAR))
        return false;
    field last = FIELDS;
    for (; field_at(*format) < FIELDS; *format += 2) {
        last = field_at(*format);
        size_t lost = FD_MIN(zeros, limits[last].digits);
        int number = found->number[last] = fd_take_digits(&at, limits[last].digits - lost);
        if (number < limits[last].least || number > limits[last].most)
            return false;
        zeros -= lost;
    }
    /* The smallest unit of the time, or a day of the year, may have a fraction. */
    if ((last >= HOUR || last == YEAR_DAY) && !find_directive(*format, TIME_LETTERS "f") &&
        **format != *at)
        found->fraction = fd_take_fraction(&at) * (last == SECOND     ? 1
                                                   : last == MINUTE   ? 60
                                                   : last == YEAR_DAY ? FD_DAY_SECONDS
                                                                      : 3600);
    *text = at;
    return true;
}

static bool take_directive(const char **at, char letter, fields *found, int *zone)
{
    *at = fd_skip_blanks(*at);
    switch (letter) {
    case 'b':
        found->number[MONTH] = fd_take_name(at, fd_month_names);
        return found->number[MONTH];
    case 'a':
        found->number[ISO_WEEKDAY] = fd_take_name(at, fd_weekday_names);
        return found->number[ISO_WEEKDAY];
    case 'p':
        found->half_day = *at;
        return fd_take_half_day(at, &(double){0});
    case 'z':
        return fd_take_zone(at, zone);
    case 'f': {
        size_t digits = fd_count_digits(*at);
        for (size_t i = digits; i--;)
            found->fraction = (found->fraction + ((*at)[i] - '0')) / 10;
        *at += digits;
        return digits;
    }
    default:
        return *(*at)++ == letter;
    }
}

static bool find_day(const int *number, int *day)
{
    int year = number[YEAR], new_year, next_year;
    if (year < 0)
        year = number[SHORT_YEAR] + (number[CENTURY] >= 0      ? 100 * number[CENTURY]
                                     : number[SHORT_YEAR] < 69 ? 2000
                                                               : 1900);
    if (!fd_day_of((fd_date){year, 1, 1}, &new_year) ||
        !fd_day_of((fd_date){year + 1, 1, 1}, &next_year))
        return false;
    int first = fd_weekday(new_year); /* like `weekday`, from Monday */
    int weekday = number[ISO_WEEKDAY] > 0    ? number[ISO_WEEKDAY] - 1
                  : number[WEEKDAY] >= 0     ? (number[WEEKDAY] + 6) % 7
                  : number[SUNDAY_WEEK] >= 0 ? 6
                                             : 0;
    if (number[DAY] > 0)
        return fd_day_of((fd_date){year, FD_MAX(number[MONTH], 1), number[DAY]}, day);
    if (number[YEAR_DAY] > 0) {
        *day = new_year + number[YEAR_DAY] - 1;
        return *day < next_year;
    }
    if (number[ISO_WEEK] > 0) { /* a week belongs to the year of its Thursday */
        int thursday = new_year + (10 - first) % 7 + 7 * (number[ISO_WEEK] - 1);
        *day = thursday - 3 + weekday;
        return thursday < next_year;
    }
    if (number[MONDAY_WEEK] >= 0)
        *day = new_year + (7 - first) % 7 + 7 * (number[MONDAY_WEEK] - 1) + weekday;
    else if (number[SUNDAY_WEEK] >= 0)
        *day = new_year + 6 - first + 7 * (number[SUNDAY_WEEK] - 1) + (weekday + 1) % 7;
    else
        return fd_day_of((fd_date){year, FD_MAX(number[MONTH], 1), 1}, day);
    return true;
}

const char *fd_pattern_scan(const fd_pattern *pattern, const char *text, fd_moment *moment,
                            bool *whole)
{
    fields found = {0};
    for (field i = 0; i < FIELDS; i++)
        found.number[i] = -1;
    for (const char *format = pattern->text; *format;) {
        /* Exports often write midnight as the date alone. */
        if (!*text && !find_directive(format, DATE_LETTERS) && found.number[HOUR] < 0 &&
            found.number[HALF_DAY_HOUR] < 0 && pattern->has_date)
            break;
        if (field_at(format) < FIELDS) {
            if (!take_numbers(&text, &format, &found))
                return NULL;
        } else if (*format == '%') {
            if (!take_directive(&text, format[1], &found, &moment->zone))
                return NULL;
            format += 2;
        } else if (!strncmp(format, ".%f", 3) && *text != '.') {
            format += 3; /* Python leaves out a fraction of 0 */
        } else if (*format == ' ' || *text == '\t') {
            text = fd_skip_blanks(text);
            format++;
        } else if (*text++ != *format++) {
            return NULL;
        }
    }
    const int *number = found.number;
    moment->second = FD_MAX(FD_MAX(number[HOUR], number[HALF_DAY_HOUR]), 0) * 3600 +
                     FD_MAX(number[MINUTE], 0) * 60 + FD_MAX(number[SECOND], 0) + found.fraction;
    moment->is_leap_second = number[SECOND] == 60;
    if (found.half_day && !fd_take_half_day(&found.half_day, &moment->second) &&
        (*found.half_day | 32) == 'a')
        return NULL;
    *whole = find_directive(pattern->text, "djVUW");
    return !pattern->has_date || find_day(number, &moment->day) ? text : NULL;
}
