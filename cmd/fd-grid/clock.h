/* Reads each row's time from one label column or several. */
#ifndef FD_GRID_CLOCK_H
#define FD_GRID_CLOCK_H

#include "calendar.h"
#include "input.h"

typedef enum { FD_CLOCK_UNKNOWN, FD_CLOCK_NUMBERS, FD_CLOCK_TIMES, FD_CLOCK_DATES } fd_clock_kind;

/* The time as written. Plain numbers stand in `second`. */
typedef struct {
    int day, zone;
    double second;
} fd_moment;

enum { FD_STAMP_SIZE = 128 };

/* How far a column's dates travel with the year last, and with it first, as in 24/01/13. */
typedef struct {
    int dates; /* different ones */
    fd_meanings latest;
    double last, first; /* in days */
    bool turns;         /* with the year first, a month runs into the next */
} fd_travel;

typedef struct {
    const fd_input *table;
    fd_picks picks;
    fd_clock_kind kind; /* the first row settles it, unless it is set before */
    bool whole;         /* did the last date have a day of the month? */
    char format[FD_STAMP_SIZE];
    unsigned orders; /* of day, month and year that fit the dates so far */
    enum { FD_YEAR_UNSEEN, FD_YEAR_ASSUMED, FD_YEAR_KNOWN } year; /* its place */
    fd_travel travel;
    bool is_copy; /* it fails at any date from which there is something to learn */
    /* The last date and its spelling, which most rows repeat. */
    int day;
    size_t known_size;
    char known[FD_STAMP_SIZE];
} fd_clock;

/* format is that of --date-format, or NULL. */
int fd_clock_start(fd_clock *clock, const fd_input *table, fd_picks picks, const char *format);
/* 1, or 0 where the time is missing, or -1. */
int fd_clock_read(fd_clock *clock, const fd_block *block, size_t row, fd_moment *moment);

#endif
