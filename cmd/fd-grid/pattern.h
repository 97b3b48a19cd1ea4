/* The patterns of --date-format. POSIX's strptime has no offsets, ISO weeks or fractions. */
#ifndef FD_GRID_PATTERN_H
#define FD_GRID_PATTERN_H

#include "spelling.h"

typedef struct {
    char text[FD_STAMP_SIZE]; /* with abbreviations such as %F spelt out; empty for none */
    bool has_date, has_time;
} fd_pattern;

int fd_pattern_parse(const char *format, fd_pattern *pattern);
/* Leaves the part from the hour on. False if that is no pattern of a time alone. */
bool fd_pattern_drop_date(fd_pattern *pattern);
/*
 * Returns what follows the part that fits, or NULL. Sets the day and the time as far as the pattern
 * has them, and *whole if it gives a day of the month.
 */
const char *fd_pattern_scan(const fd_pattern *pattern, const char *text, fd_moment *moment,
                            bool *whole);

#endif
