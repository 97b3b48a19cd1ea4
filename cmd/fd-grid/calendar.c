#include "calendar.h"

enum { DAYS_BEFORE_1970 = 719162 };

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

/* Years that begin in March end with their leap day, and have 153 days in every five months. */
fd_date fd_date_of(int day)
{
    enum { FOUR_CENTURIES = 146097, FOUR_YEARS = 1461, MARCH_TO_JANUARY = 306 };
    int quarters = 4 * (day + DAYS_BEFORE_1970 + MARCH_TO_JANUARY) + 3,
        century = quarters / FOUR_CENTURIES;
    quarters = quarters % FOUR_CENTURIES / 4 * 4 + 3;
    int year = 100 * century + quarters / FOUR_YEARS, fifths = quarters % FOUR_YEARS / 4 * 5 + 2;
    int month = fifths / 153 + 3;
    return (fd_date){year + (month > 12), month > 12 ? month - 12 : month, fifths % 153 / 5 + 1};
}

int fd_weekday(int day)
{
    return (day + DAYS_BEFORE_1970) % 7;
}

const char *const fd_calendar_names[FD_CALENDAR_LABELS] = {"weekday", "month"};

const fd_label fd_calendar_words[FD_NO_DATE_WORD + 1] = {
    {"Mon", 3}, {"Tue", 3}, {"Wed", 3}, {"Thu", 3}, {"Fri", 3}, {"Sat", 3}, {"Sun", 3},
    {"Jan", 3}, {"Feb", 3}, {"Mar", 3}, {"Apr", 3}, {"May", 3}, {"Jun", 3}, {"Jul", 3},
    {"Aug", 3}, {"Sep", 3}, {"Oct", 3}, {"Nov", 3}, {"Dec", 3}, {"NA", 2},
};

void fd_calendar_picks(int day, uint32_t picks[FD_CALENDAR_LABELS])
{
    picks[0] = (uint32_t)fd_weekday(day);
    picks[1] = (uint32_t)(7 + fd_date_of(day).month - 1);
}

bool fd_hour_may_repeat(int day, double hour)
{
    if (fd_weekday(day) != 6 || hour < 1 || hour >= 4)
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
