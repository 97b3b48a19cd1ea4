#include "period.h"

#include <math.h>

#include <string.h>
#include <strings.h>

enum { FIRST_MONDAY = 4, LEAP_YEAR = 2000 };

int fd_period_parse(const char *text, fd_period *period)
{
    static const char *const names[] = {"hour", "day", "week", "year"};
    static const double lengths[] = {60, 24, 168, 366};
    for (fd_period_kind kind = FD_HOUR; kind < FD_NUMERIC; kind++)
        if (!strcasecmp(text, names[kind])) {
            *period = (fd_period){kind, lengths[kind]};
            return 0;
        }
    period->kind = FD_NUMERIC;
    if (fd_parse_number(text, strlen(text), &period->length) && period->length > 1e-100 &&
        period->length < 1e100)
        return 0;
    return fd_misuse("--period: \"%s\" is not hour, day, week, year or a number above 0", text);
}

/* Decimal times lose digits in binary; rounding gives 0.1 for both 0.1 and 1000.1 - 1000. */
static bool place_number(double length, double time, double *number, double *position)
{
    *number = floor(time / length);
    *position = time - *number * length;
    if (time != floor(time) || length != floor(length)) {
        double reach = FD_MAX(fabs(time) * 1e-15, length * 1e-10), scale = 1;
        while (scale * reach <= 0.1)
            scale *= 10;
        if ((length - *position) * scale < 0.5) {
            ++*number;
            *position = 0;
        }
        *position = FD_MAX(rint(*position * scale) / scale, 0);
    }
    *number += 0.0; /* never -0 */
    return fabs(*number) < 1e14;
}

/* Every year has a 29 February here, so that a date has the same position in each. */
static int day_in_year(fd_date date)
{
    int day = 0, first = 0;
    fd_day_of((fd_date){LEAP_YEAR, date.month, date.day}, &day);
    fd_day_of((fd_date){LEAP_YEAR, 1, 1}, &first);
    return day - first;
}

static size_t place_numbers(double length, double *times, size_t count, double *first)
{
    for (size_t i = 0; i < count; i++) {
        double number, position;
        if (!place_number(length, times[i], &number, &position) || (i && number != *first))
            return i;
        *first = number;
        times[i] = position;
    }
    return count;
}

size_t fd_period_place(const fd_period *period, int day, double *times, size_t count,
                       double *number)
{
    double start = 0, unit = 3600;
    int hour = period->kind == FD_HOUR ? (int)times[0] / 3600 : 0;
    switch (period->kind) {
    case FD_HOUR:
        *number = day * 24.0 + hour;
        for (size_t i = 0; i < count; i++) {
            if ((int)times[i] / 3600 != hour)
                return i;
            times[i] = (times[i] - hour * 3600) / 60;
        }
        return count;
    case FD_DAY:
        *number = day;
        break;
    case FD_WEEK:
        *number = (day - fd_weekday(day) - FIRST_MONDAY) / 7.0;
        start = fd_weekday(day) * 24;
        break;
    case FD_YEAR:
        *number = fd_date_of(day).year;
        start = day_in_year(fd_date_of(day));
        unit = FD_DAY_SECONDS;
        break;
    default:
        return place_numbers(period->length, times, count, number);
    }
    for (size_t i = 0; i < count; i++)
        times[i] = start + times[i] / unit;
    return count;
}

double fd_period_day(const fd_period *period, double number)
{
    int day = 0;
    switch (period->kind) {
    case FD_HOUR:
        return floor(number / 24);
    case FD_DAY:
        return number;
    case FD_WEEK:
        return number * 7 + FIRST_MONDAY;
    case FD_YEAR:
        fd_day_of((fd_date){(int)number, 1, 1}, &day);
        return day;
    default:
        return NAN;
    }
}

double fd_period_hours(const fd_period *period, double number, double position)
{
    if (period->kind == FD_HOUR)
        return number + position / 60;
    double hours = 24 * fd_period_day(period, number);
    if (period->kind != FD_YEAR)
        return hours + position;
    bool skips_day = position >= 60 && !fd_day_of((fd_date){(int)number, 2, 29}, &(int){0});
    return hours + 24 * (position - skips_day);
}

static char *put_two_digits(char *at, int number)
{
    *at++ = (char)('0' + number / 10);
    *at++ = (char)('0' + number % 10);
    return at;
}

fd_label fd_period_name(const fd_period *period, double number, char text[FD_NUMBER_SIZE])
{
    if (period->kind == FD_NUMERIC || period->kind == FD_YEAR) {
        double start = period->kind == FD_YEAR ? number : number * period->length;
        return (fd_label){text, fd_format_number(start, start == floor(start) ? 0 : 15, text)};
    }
    double day = fd_period_day(period, number);
    fd_date date = fd_date_of((int)day);
    char *end = put_two_digits(put_two_digits(text, date.year / 100), date.year % 100);
    end = put_two_digits(stpcpy(end, "-"), date.month);
    end = put_two_digits(stpcpy(end, "-"), date.day);
    if (period->kind == FD_HOUR)
        end = stpcpy(put_two_digits(stpcpy(end, "T"), (int)(number - day * 24)), ":00");
    return (fd_label){text, (size_t)(end - text)};
}
