#include "spelling.h"

#include "fd/stream/label.h"
#include "fd/stream/number.h"

#include <string.h>
#include <strings.h>

const char *const fd_weekday_names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday",    NULL};

size_t fd_count_digits(const char *at)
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

int fd_take_digits(const char **at, size_t count)
{
    int number = 0;
    while (count--)
        number = number * 10 + *(*at)++ - '0';
    return number;
}

int fd_take_name(const char **at, const char *const *names)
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
    part->digits = fd_count_digits(at);
    if (part->digits > 4 || at[part->digits] == ':')
        return false;
    part->number =
        part->digits ? fd_take_digits(&at, part->digits) : fd_take_name(&at, fd_month_names);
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

static bool read_orders(const date_part part[3], fd_meanings *meanings)
{
    static const int where[FD_ORDERS][3] = {{2, 1, 0}, {2, 0, 1}, {0, 1, 2}};
    bool named = !part[0].digits || !part[1].digits, long_year = part[0].digits == 4;
    meanings->orders = 0;
    for (int order = 0; order < FD_ORDERS; order++) {
        const int *at = where[order];
        if (order == FD_YEAR_FIRST && !long_year && named)
            break;
        if (!read_parts(part[at[0]], part[at[1]], part[at[2]], &meanings->day[order]))
            continue;
        if (named || long_year)
            return fd_one_meaning(meanings, meanings->day[order]);
        meanings->orders |= 1U << order;
    }
    return meanings->orders != 0;
}

const char *fd_scan_date(const char *text, fd_meanings *meanings)
{
    date_part part[3];
    size_t count = 0, lead = fd_count_digits(text);
    fd_take_name(&text, fd_weekday_names);
    for (; lead >= 8 && count < 3; count++) { /* 20240131 */
        part[count].digits = count ? 2 : 4;
        part[count].number = fd_take_digits(&text, part[count].digits);
    }
    while (count < 3 && take_part(&text, &part[count]))
        count++;
    meanings->whole = count == 3;
    if (count == 2 && !*text && (part[0].digits == 4 || part[1].digits == 4)) {
        int year = part[1].digits == 4, day;
        bool valid = read_parts(part[year], part[!year], (date_part){1, 1}, &day);
        return valid && fd_one_meaning(meanings, day) ? text : NULL;
    }
    return count == 3 && read_orders(part, meanings) ? text : NULL;
}

double fd_take_fraction(const char **at)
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
static bool take_clock(const char **text, bool is_cell, fd_moment *moment)
{
    const char *at = *text;
    size_t digits = fd_count_digits(at);
    bool packed = (digits == 4 || digits == 6) && at[digits] != ':';
    if (digits > (packed ? 6U : at[digits] == ':' ? 5U : 2U))
        return false;
    double unit = 3600;
    moment->second = fd_take_digits(&at, packed ? 2 : digits) * unit;
    /* 5.30 after a date is half past five; in a column of its own it is a number of hours. */
    bool dotted = *at == '.' && fd_count_digits(at + 1) == 2 && (!is_cell || at[3] == '.');
    if (*at == '.' && !dotted && !is_cell)
        return false;
    while (unit > 1) {
        bool parted =
            !packed && (*at == ':' || *at == '\t' || *at == ' ' || (dotted && *at == '.'));
        digits = packed || parted ? fd_count_digits(at + parted) : 0;
        if (!digits)
            break;
        at += parted;
        int number = fd_take_digits(&at, FD_MIN(digits, 2));
        unit /= 60;
        moment->is_leap_second = number == 60 && unit == 1;
        if (number > 59 && !moment->is_leap_second)
            return false;
        moment->second += number * unit;
    }
    moment->second += fd_take_fraction(&at) * unit;
    *text = at;
    return true;
}

bool fd_take_half_day(const char **at, double *second)
{
    const double noon = 12 * 3600;
    char half = (char)(**at | 32);
    if (half != 'a' && half != 'p')
        return false;
    size_t size = count_letters(*at) == 2 && ((*at)[1] | 32) == 'm' ? 2
                  : !strncasecmp(*at + 1, ".m.", 3)                 ? 4
                                                                    : 0;
    if (!size || *second >= noon + 3600)
        return false;
    *second += (half == 'p' ? noon : 0) - (*second >= noon ? noon : 0);
    *at += size;
    return true;
}

static bool take_offset(const char **text, int *zone)
{
    const char *at = *text;
    int sign = *at++ == '-' ? -1 : 1;
    size_t digits = fd_count_digits(at);
    int hours = fd_take_digits(&at, digits > 2 ? FD_MIN(digits - 2, 2) : digits);
    at += *at == ':';
    int minutes = fd_count_digits(at) == 2 ? fd_take_digits(&at, 2) : 0;
    *zone = sign * (hours * 60 + minutes);
    *text = at;
    return hours <= 14 && minutes < 60 && !fd_is_digit(*at) && *at != ':';
}

static bool take_zone_name(const char **at, int *zone)
{
    size_t letters = count_letters(*at);
    bool is_utc =
        (letters == 1 && **at == 'Z') || !strncmp(*at, "UTC", 3) || !strncmp(*at, "GMT", 3);
    if (!is_utc && (letters < 3 || **at > 'Z' || (letters > 5 && (*at)[letters] != '/')))
        return false;
    for (*at += letters; !is_utc && (**at == '/' || **at == '_') && count_letters(*at + 1);)
        *at += 1 + count_letters(*at + 1);
    if (*zone == FD_NO_ZONE)
        *zone = is_utc ? 0 : FD_NAMED_ZONE;
    return true;
}

bool fd_take_zone(const char **text, int *zone)
{
    const char *at = *text;
    if ((count_letters(at) && !take_zone_name(&at, zone)) ||
        ((*at == '+' || *at == '-') && fd_is_digit(at[1]) && !take_offset(&at, zone)) ||
        at == *text)
        return false;
    const char *remark = fd_skip_blanks(at), *end = strpbrk(remark, ")]");
    *text = end && (*remark == '(' || *remark == '[') ? end + 1 : at;
    return true;
}

/* What joins the ends of an interval, and then a date or a time. */
static bool is_interval_end(const char *at)
{
    static const char *const joints[] = {"/", "--", "-", "~", "to", "\xe2\x80\x93"};
    fd_meanings meanings;
    for (size_t i = 0; i < FD_COUNT(joints); i++)
        if (!strncmp(at, joints[i], strlen(joints[i]))) {
            at = fd_skip_blanks(at + strlen(joints[i]));
            size_t digits = fd_count_digits(at);
            return (digits && digits <= 2 && (at[digits] == ':' || at[digits] == '.')) ||
                   fd_scan_date(at, &meanings) ||
                   (*at == 'P' && (at[1] == 'T' || fd_is_digit(at[1]))); /* a duration, as PT1H */
        }
    return false;
}

bool fd_scan_after_time(const char *text, fd_moment *moment)
{
    const char *at = fd_skip_blanks(text);
    if (fd_take_half_day(&at, &moment->second))
        at = fd_skip_blanks(at);
    const char *rest = at;
    int zone = moment->zone;
    if (*at && fd_take_zone(&rest, &zone)) {
        rest = fd_skip_blanks(rest);
        if (!*rest || is_interval_end(rest)) {
            moment->zone = zone;
            return true;
        }
    }
    return !*at || is_interval_end(at);
}

bool fd_scan_time(const char *text, bool is_cell, fd_moment *moment)
{
    const char *start = fd_skip_blanks(text + (*text == 'T' || *text == '_' || *text == ','));
    const char *at = start;
    moment->second = 0;
    moment->zone = FD_NO_ZONE;
    if (fd_is_digit(*at) && !take_clock(&at, is_cell, moment))
        return false;
    /* 08:00-09:00 in a column of its own is an interval, and no offset from UTC. */
    if (is_cell && at - start <= 5 && at > start && *at == '-' && is_interval_end(at))
        return true;
    return fd_scan_after_time(at, moment);
}
