/* Reads each row's time from one label column or several. */
#ifndef FD_GRID_CLOCK_H
#define FD_GRID_CLOCK_H

#include "input.h"
#include "pattern.h"

typedef enum { FD_CLOCK_UNKNOWN, FD_CLOCK_NUMBERS, FD_CLOCK_TIMES, FD_CLOCK_DATES } fd_clock_kind;

/* The last time that was read in full. Most rows differ from it only in hh:mm:ss, if at all. */
typedef struct {
    char text[FD_STAMP_SIZE];
    fd_moment moment;
    size_t size, date_size;             /* 0 where the text or the date cannot be used again */
    size_t cell_at, time_at, time_size; /* the last cell, and hh:mm:ss in it */
} fd_last_stamp;

typedef struct {
    fd_input *table;
    fd_picks picks;
    fd_clock_kind kind; /* the first row settles it, unless it is set before */
    bool whole;         /* did the last date have a day of the month? */
    /* --date-format. */
    bool has_format, counts_from_1970;
    fd_pattern pattern;
    /* What the column has shown so far. */
    unsigned orders; /* of day, month and year that fit */
    fd_meanings previous;
    bool decimal_hours;
    bool has_points; /* a number has had a decimal point */
    bool is_copy;    /* for a thread: it fails at any row from which there is something to learn */
    fd_last_stamp last;
} fd_clock;

/* format is that of --date-format, or NULL. */
int fd_clock_start(fd_clock *clock, fd_input *table, fd_picks picks, const char *format);
/* Could this row be read as a date? Plain numbers are none, but for those like 20240131. */
bool fd_clock_sees_date(const fd_clock *clock, size_t row);
/*
 * 1, or 0 where the time is missing, or -1. Where the row can be read in two ways, the rows below
 * it decide, which may extend the table's block.
 */
int fd_clock_read(fd_clock *clock, size_t row, fd_moment *moment);
/*
 * The fast way through the rows below one that was just read. It takes up to `most` that have the
 * same day and zone in the same spelling, gives their `second`, and returns how many they are.
 */
size_t fd_clock_read_alike(const fd_clock *clock, size_t row, size_t most, double *seconds);

#endif
