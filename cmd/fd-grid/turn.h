/* Wide tables that have the newest row first. */
#ifndef FD_GRID_TURN_H
#define FD_GRID_TURN_H

#include "clock.h"

/* The first label column in which the table's first row has a date, or 0. */
size_t fd_find_dates(const fd_clock *clock);
/*
 * Call it with the table's first block at hand, and a clock on that column. If its dates, or else
 * the numbers in a column called year, fall and never rise, the block becomes the whole table with
 * the oldest row first.
 */
int fd_turn_around(const fd_clock *dates);

#endif
