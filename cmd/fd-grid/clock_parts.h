/* What clock.c, ambiguity.c and alike.c share. */
#ifndef FD_GRID_CLOCK_PARTS_H
#define FD_GRID_CLOCK_PARTS_H

#include "clock.h"

/* Joins the row's cells with tabs into FD_STAMP_SIZE bytes; an empty or huge one spoils the text.
 */
size_t fd_clock_spell(const fd_input *table, fd_picks picks, size_t row, char *text);
int fd_clock_refuse(const fd_clock *clock, size_t row, const char *why);

int fd_choose_day(fd_clock *clock, size_t row, const fd_meanings *meanings, int *day);
/* Fails if the time could be hours and minutes as well as a number of hours. */
int fd_check_dotted(fd_clock *clock, size_t row, const char *cell);

/* Each takes note of a time that was read in full, for fd_clock_read_alike. */
void fd_clock_remember(fd_clock *clock, const char *text, size_t size, const fd_moment *moment);
void fd_clock_remember_number(fd_clock *clock, fd_label cell, double number);

/* Numbers have no leading zero, but 05.15 may be a time of day. */
static inline bool fd_is_padded_time(fd_label cell)
{
    return cell.size == 5 && cell.bytes[0] == '0' && cell.bytes[2] == '.';
}

#endif
