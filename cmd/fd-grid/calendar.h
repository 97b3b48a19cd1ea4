/* The Gregorian calendar. Days count from 1970-01-01. */
#ifndef FD_GRID_CALENDAR_H
#define FD_GRID_CALENDAR_H

#include "fd/num/base.h"

enum { FD_DAY_SECONDS = 86400 };

typedef struct {
    int year, month, day;
} fd_date;

bool fd_day_of(fd_date date, int *day); /* false if there is no such date */
fd_date fd_date_of(int day);
int fd_weekday(int day); /* Monday is 0 */
/* The labels of --calendar. They are words, so that they count as categories. */
enum { FD_CALENDAR_LABELS = 2, FD_NO_DATE_WORD = 7 + 12 };
extern const char *const fd_calendar_names[FD_CALENDAR_LABELS];
extern const fd_label fd_calendar_words[FD_NO_DATE_WORD + 1];
/* Gives the places of the day's labels among the words. */
void fd_calendar_picks(int day, uint32_t picks[FD_CALENDAR_LABELS]);

/* Do clocks show this hour twice as daylight saving ends, in most places that have it? */
bool fd_hour_may_repeat(int day, double hour);

/* Beside minutes east of UTC, a zone may be one of these. */
enum {
    FD_NO_ZONE = 10000,
    FD_NAMED_ZONE,     /* such as IST, which says nothing reliable */
    FD_REPEATING_ZONE, /* the clock may show this time twice */
};

/* A time as it is written. Plain numbers stand in `second`. */
typedef struct {
    int day;
    int zone;
    double second;
    bool is_leap_second;
} fd_moment;

/* Timestamps as seconds that never go back, where they have a zone; numbers as they are. */
static inline double fd_instant(const fd_moment *moment)
{
    int shift = moment->zone >= FD_NO_ZONE ? 0 : moment->zone * 60;
    return ((double)moment->day * FD_DAY_SECONDS - shift) + moment->second;
}

#endif
