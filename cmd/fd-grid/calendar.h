/* Dates and times of day as people spell them. Days count from 1970-01-01. */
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
/* The labels of --calendar. They are words, such as Mon and Jan, so that they count as categories.
 */
enum { FD_CALENDAR_LABELS = 2 };
extern const char *const fd_calendar_names[FD_CALENDAR_LABELS];
void fd_calendar_labels(int day, fd_label labels[FD_CALENDAR_LABELS]);
/* Do clocks show this hour twice as daylight saving ends, in most places that have it? */
bool fd_hour_may_repeat(int day, double hour);

typedef enum { FD_DAY_FIRST, FD_MONTH_FIRST, FD_YEAR_FIRST, FD_ORDERS } fd_date_order;

/* The days that a spelling could mean. */
typedef struct {
    unsigned orders; /* a bit for each order that gives a date; all, if the order is no question */
    int day[FD_ORDERS];
    bool whole; /* false for a year and a month alone */
} fd_meanings;

/* Each of these reads from NUL-terminated text, where a tab parts the cells of several columns. */

/* Both return what follows the date, or NULL. The format is strptime's. */
const char *fd_scan_date(const char *text, unsigned likely_orders, fd_meanings *meanings);
const char *fd_scan_formatted(const char *text, const char *format, fd_meanings *meanings,
                              double *second);

enum { FD_NO_ZONE = 10000 };
/* All the text, which may be empty for midnight. zone is minutes east of UTC, or FD_NO_ZONE. */
bool fd_scan_time(const char *text, double *second, int *zone);

#endif
