#include "calendar.h"

#include "fd/stream/label.h"
#include "fd/stream/number.h"

#include <string.h>
#include <strings.h>
#include <time.h>

enum { EVERY_ORDER = (1 << FD_ORDERS) - 1, DAYS_BEFORE_1970 = 719162 };

static bool is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

/* The first of a month, where month 13 is the next January. */
static int first_of(int year, int month)
{
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int past = year - 1;
    return past * 365 + past / 4 - past / 100 + past / 400 - DAYS_BEFORE_1970 + before[month - 1] +
           (month > 2 && is_leap(year));
}

bool fd_day_of(fd_date date, int *day)
{
    if (date.year < 1 || date.year > 9999 || date.month < 1 || date.month > 12 || date.day < 1)
        return false;
    *day = first_of(date.year, date.month) + date.day - 1;
    return *day < first_of(date.year, date.month + 1);
}

fd_date fd_date_of(int day)
{
    fd_date date = {.year = (int)((day + DAYS_BEFORE_1970) / 365.2425) + 2, .month = 12};
    while (first_of(date.year, 1) > day)
        date.year--;
    while (first_of(date.year, date.month) > day)
        date.month--;
    date.day = day - first_of(date.year, date.month) + 1;
    return date;
}

int fd_weekday(int day)
{
    return (day + DAYS_BEFORE_1970) % 7;
}

const char *const fd_calendar_names[FD_CALENDAR_LABELS] = {"weekday", "month"};

void fd_calendar_labels(int day, fd_label labels[FD_CALENDAR_LABELS])
{
    static const char weekdays[][4] = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
    static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    labels[0] = fd_label_of(weekdays[fd_weekday(day)]);
    labels[1] = fd_label_of(months[fd_date_of(day).month - 1]);
}

bool fd_hour_may_repeat(int day, double hour)
{
    if (hour < 1 || hour >= 4 || fd_weekday(day) != 6)
        return false;
    fd_date date = fd_date_of(day);
    switch (date.month) {
    case 4: /* Australia and New Zealand */
        return date.day <= 7 && hour >= 2 && hour < 3;
    case 10: /* Europe's three zones, and North America until 2006 */
        return date.day >= 25;
    case 11: /* North America */
        return date.day <= 7 && hour < 2;
    default:
        return false;
    }
}

static size_t count_digits(const char *at)
{
    size_t count = 0;
    while (fd_is_digit(at[count]))
        count++;
    return count;
}

static size_t count_letters(const char *at)
{
    size_t count = 0;
    while ((at[count] | 32) >= 'a' && (at[count] | 32) <= 'z')
        count++;
    return count;
}

static int take_digits(const char **at, size_t count)
{
    int number = 0;
    while (count--)
        number = number * 10 + *(*at)++ - '0';
    return number;
}

/* The number from 1 of the name that the word spells or abbreviates, or 0. */
static int take_name(const char **at, const char *const *names)
{
    size_t size = count_letters(*at);
    for (int i = 0; size >= 3 && names[i]; i++)
        if (!strncasecmp(*at, names[i], size)) {
            *at += size;
            return i + 1;
        }
    return 0;
}

typedef struct {
    int number;
    size_t digits; /* 0 for a month's name */
} date_part;

static bool take_part(const char **text, date_part *part)
{
    const char *at = *text + strspn(*text, " \t-/.,");
    part->digits = count_digits(at);
    if (part->digits > 4 || at[part->digits] == ':')
        return false;
    part->number = part->digits ? take_digits(&at, part->digits) : take_name(&at, fd_month_names);
    if (!part->digits && !part->number)
        return false;
    if (part->digits && count_letters(at) == 2 && strchr("snrt", *at))
        at += 2; /* 1st, 2nd */
    *text = at;
    return true;
}

static bool read_parts(date_part year, date_part month, date_part day, int *result)
{
    if (year.digits == 2)
        year.number += year.number < 69 ? 2000 : 1900;
    return (year.digits == 2 || year.digits == 4) && month.digits <= 2 && day.digits &&
           day.digits <= 2 && fd_day_of((fd_date){year.number, month.number, day.number}, result);
}

static bool one_meaning(fd_meanings *meanings, int day)
{
    meanings->orders = EVERY_ORDER;
    for (int order = 0; order < FD_ORDERS; order++)
        meanings->day[order] = day;
    return true;
}

static bool read_orders(const date_part part[3], bool year_may_lead, fd_meanings *meanings)
{
    static const int where[FD_ORDERS][3] = {{2, 1, 0}, {2, 0, 1}, {0, 1, 2}};
    bool named = !part[0].digits || !part[1].digits, long_year = part[0].digits == 4;
    meanings->orders = 0;
    for (int order = 0; order < FD_ORDERS; order++) {
        const int *at = where[order];
        if (order == FD_YEAR_FIRST && !long_year && (named || !year_may_lead))
            break;
        if (!read_parts(part[at[0]], part[at[1]], part[at[2]], &meanings->day[order]))
            continue;
        if (named || long_year)
            return one_meaning(meanings, meanings->day[order]);
        meanings->orders |= 1U << order;
    }
    return meanings->orders != 0;
}

const char *fd_scan_date(const char *text, unsigned likely_orders, fd_meanings *meanings)
{
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    date_part part[3];
    size_t count = 0, lead = count_digits(text);
    /* Spreadsheets write 01/02/24 and 01.02.24 with the year last; 24-01-02 could be anything. */
    bool year_may_lead =
        likely_orders == 1U << FD_YEAR_FIRST || (text[lead] != '/' && text[lead] != '.');
    take_name(&text, weekdays);
    for (; lead >= 8 && count < 3; count++) { /* 20240131 */
        part[count].digits = count ? 2 : 4;
        part[count].number = take_digits(&text, part[count].digits);
    }
    while (count < 3 && take_part(&text, &part[count]))
        count++;
    meanings->whole = count == 3;
    if (count == 2 && !*text && (part[0].digits == 4 || part[1].digits == 4)) {
        int year = part[1].digits == 4, day;
        bool valid = read_parts(part[year], part[!year], (date_part){1, 1}, &day);
        return valid && one_meaning(meanings, day) ? text : NULL;
    }
    return count == 3 && read_orders(part, year_may_lead, meanings) ? text : NULL;
}

const char *fd_scan_formatted(const char *text, const char *format, fd_meanings *meanings,
                              double *second)
{
    struct tm parts = {.tm_year = -1900, .tm_yday = -1};
    const char *rest = strptime(text, format, &parts);
    fd_date date = {parts.tm_year + 1900, parts.tm_mon + 1, FD_MAX(parts.tm_mday, 1)};
    int day;
    if (!rest || !fd_day_of(date, &day))
        return NULL;
    if (!parts.tm_mday && parts.tm_yday >= 0 && strstr(format, "%j")) /* musl stops there */
        day += parts.tm_yday;
    *second = parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec;
    meanings->whole = parts.tm_mday != 0;
    one_meaning(meanings, day);
    return rest;
}

static double take_fraction(const char **at)
{
    if ((**at != '.' && **at != ',') || !fd_is_digit((*at)[1]))
        return 0;
    double digits = 0, scale = 1;
    for (++*at; fd_is_digit(**at); ++*at)
        if (scale < 1e15) {
            digits = digits * 10 + (**at - '0');
            scale *= 10;
        }
    return digits / scale;
}

/* 5, 5.5, 05:30, 05:30:15.25, 05.30.15, 0530, 053015, or a column each. */
static bool take_clock(const char **text, bool is_cell, double *second)
{
    const char *at = *text;
    size_t digits = count_digits(at);
    bool packed = (digits == 4 || digits == 6) && at[digits] != ':';
    if (digits > (packed ? 6U : at[digits] == ':' ? 5U : 2U))
        return false;
    double unit = 3600;
    *second = take_digits(&at, packed ? 2 : digits) * unit;
    /* 5.30 after a date is half past five; in a column of its own it is a number of hours. */
    bool dotted = *at == '.' && (!is_cell || at[1 + count_digits(at + 1)] == '.');
    while (unit > 1) {
        bool parted =
            !packed && (*at == ':' || *at == '\t' || *at == ' ' || (dotted && *at == '.'));
        digits = packed || parted ? count_digits(at + parted) : 0;
        if (!digits)
            break;
        at += parted;
        int number = take_digits(&at, FD_MIN(digits, 2));
        unit /= 60;
        if (number > 59)
            return false;
        *second += number * unit;
    }
    *second += take_fraction(&at) * unit;
    *text = at;
    return true;
}

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static bool take_half_day(const char **at, double *second)
{
    const double noon = 12 * 3600;
    size_t size = !strcasecmp(*at + 1, "m") || !strncasecmp(*at + 1, "m ", 2) ? 2
                  : !strncasecmp(*at + 1, ".m.", 3)                           ? 4
                                                                              : 0;
    char half = (char)(**at | 32);
    if (!size || (half != 'a' && half != 'p'))
        return true;
    if (*second >= noon + 3600)
        return false;
    *second += (half == 'p' ? noon : 0) - (*second >= noon ? noon : 0);
    *at = skip_blanks(*at + size);
    return true;
}

/* Z, UTC, +01, +0100, GMT+01:00. Other names, such as CEST, say nothing reliable. */
static bool read_zone(const char *at, int *zone)
{
    size_t letters = count_letters(at);
    if ((letters == 1 && *at == 'Z') || !strncmp(at, "UTC", 3) || !strncmp(at, "GMT", 3))
        *zone = 0;
    else if (letters && (letters < 3 || letters > 5 || *at > 'Z'))
        return false;
    at += letters;
    if (*at != '+' && *at != '-')
        return !*at;
    int sign = *at++ == '-' ? -1 : 1;
    size_t digits = count_digits(at);
    int hours = take_digits(&at, FD_MIN(digits, 2));
    at += *at == ':';
    int minutes = count_digits(at) == 2 ? take_digits(&at, 2) : 0;
    *zone = sign * (hours * 60 + minutes);
    return digits && !*at && hours <= 14 && minutes < 60;
}

bool fd_scan_time(const char *text, double *second, int *zone)
{
    bool is_cell = *text == '\t';
    const char *at = skip_blanks(text + (*text == 'T' || *text == '_' || *text == ','));
    *second = 0;
    *zone = FD_NO_ZONE;
    if (fd_is_digit(*at) && !take_clock(&at, is_cell, second))
        return false;
    at = skip_blanks(at);
    return !*at || (take_half_day(&at, second) && read_zone(at, zone));
}
