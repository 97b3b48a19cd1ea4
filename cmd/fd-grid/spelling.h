/*
 * Dates and times of day as people spell them. The text ends with a NUL, and a tab parts the cells
 * of several columns.
 */
#ifndef FD_GRID_SPELLING_H
#define FD_GRID_SPELLING_H

#include "calendar.h"

enum { FD_STAMP_SIZE = 128 };

enum { FD_DAY_FIRST, FD_MONTH_FIRST, FD_YEAR_FIRST, FD_ORDERS };
enum { FD_EVERY_ORDER = (1 << FD_ORDERS) - 1 };

/* The days that a spelling could mean. */
typedef struct {
    unsigned orders; /* a bit for each order that gives a date; all, if the order is no question */
    int day[FD_ORDERS];
    bool whole; /* false for a year and a month alone */
} fd_meanings;

/* Returns what follows the date, or NULL. */
const char *fd_scan_date(const char *text, fd_meanings *meanings);
/* All the text, which may be empty for midnight. is_cell says that no date shares its column. */
bool fd_scan_time(const char *text, bool is_cell, fd_moment *moment);
/* All the text: AM or PM, a zone, and the end of an interval, each of which may be absent. */
bool fd_scan_after_time(const char *text, fd_moment *moment);

/* Each of these moves *at past what it reads. */

int fd_take_digits(const char **at, size_t count);
double fd_take_fraction(const char **at); /* 0 if there is none */
/* The number from 1 of the name that the word spells or abbreviates, or 0. */
int fd_take_name(const char **at, const char *const *names);
/* AM or PM, which is applied to a time of day. */
bool fd_take_half_day(const char **at, double *second);
/* Z, UTC, +01, +0100, GMT+01:00, CEST or Europe/Paris, and a remark in brackets. */
bool fd_take_zone(const char **text, int *zone);

size_t fd_count_digits(const char *at);
extern const char *const fd_weekday_names[];

static inline const char *fd_skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static inline bool fd_one_meaning(fd_meanings *meanings, int day)
{
    meanings->orders = FD_EVERY_ORDER;
    for (int order = 0; order < FD_ORDERS; order++)
        meanings->day[order] = day;
    return true;
}

#endif
