/* The periods into which a continuous series is cut, numbered in order. */
#ifndef FD_GRID_PERIOD_H
#define FD_GRID_PERIOD_H

#include "clock.h"
#include "fd/stream/number.h"

typedef enum { FD_HOUR, FD_DAY, FD_WEEK, FD_YEAR, FD_NUMERIC } fd_period_kind;

typedef struct {
    fd_period_kind kind;
    double length; /* in the unit of positions: minutes for an hour, days for a year, else hours */
} fd_period;

int fd_period_parse(const char *text, fd_period *period);
/*
 * Turns seconds of a day, or plain numbers, into positions, for as long as they lie in the same
 * period. Gives its number, and returns how many did: 0 if periods cannot be told apart there.
 */
size_t fd_period_place(const fd_period *period, int day, double *times, size_t count,
                       double *number);
/* The day on which the period begins, or NaN if it is numeric. */
double fd_period_day(const fd_period *period, double number);
/* The hours from 1970 to a position in a period of the calendar. */
double fd_period_hours(const fd_period *period, double number, double position);
/* The period's start, spelt in text. */
fd_label fd_period_name(const fd_period *period, double number, char text[FD_NUMBER_SIZE]);

#endif
