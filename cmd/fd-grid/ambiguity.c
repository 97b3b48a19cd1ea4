/* Dates and times that can be read in two ways. The rest of their column decides, or nothing does.
 */
#include "clock_parts.h"

#include <stdlib.h>

enum { MOST_HELD_ROWS = 1 << 22 }; /* of a pipe, while a date waits to be settled */

/* Learns from a row's text, and says whether that settles the question. */
typedef bool question(fd_clock *clock, const char *text);

static bool ask_rows(fd_clock *clock, const fd_input *table, size_t row, question *settles)
{
    for (; row < table->block.rows; row++) {
        char text[FD_STAMP_SIZE];
        fd_clock_spell(table, clock->picks, row, text);
        if (settles(clock, text))
            return true;
    }
    return false;
}

static bool can_reopen(const fd_input *table)
{
    for (size_t i = 0; i < table->count; i++)
        if (!strcmp(table->paths[i], "-"))
            return false;
    return table->count && fd_input_is_stored(table);
}

/* Asks the rows from this one on. Files are read a second time; a pipe's rows are held. */
static int look_ahead(fd_clock *clock, size_t row, question *settles)
{
    fd_input *table = clock->table;
    int status = 1;
    if (!can_reopen(table)) {
        while (status > 0 && !ask_rows(clock, table, row, settles)) {
            row = table->block.rows;
            status = row < MOST_HELD_ROWS ? fd_input_extend(table) : 0;
        }
    } else if (!ask_rows(clock, table, row, settles)) {
        fd_input again = {.paths = table->paths, .count = table->count, .options = table->options};
        clock->previous.orders = 0;
        status = fd_input_open(&again);
        while (status >= 0 && (status = fd_input_read(&again)) > 0 &&
               !ask_rows(clock, &again, 0, settles))
            ;
        fd_input_close(&again);
    }
    return status < 0 ? -1 : 0;
}

/*
 * Keeps the orders in which every date is valid. Nearly all dates like 13/01/24 are valid with the
 * year first too, so that question is settled by two that are consecutive days. With the year
 * first these must cross a month's end, since 01/01/13 and 01/01/14 may well be a year apart.
 */
static bool narrow_orders(fd_clock *clock, const char *text)
{
    const unsigned year_first = 1U << FD_YEAR_FIRST;
    fd_meanings now;
    if (!fd_scan_date(text, &now) || !(now.orders & clock->orders))
        return false;
    clock->orders &= now.orders;
    unsigned both = now.orders == FD_EVERY_ORDER && now.day[0] == now.day[FD_YEAR_FIRST]
                        ? 0
                        : clock->orders & clock->previous.orders;
    for (int order = 0; order < FD_ORDERS; order++) {
        if (!(both >> order & 1) || abs(now.day[order] - clock->previous.day[order]) != 1)
            continue;
        if (order != FD_YEAR_FIRST) {
            clock->orders &= ~year_first;
            break;
        }
        if (fd_date_of(FD_MAX(now.day[order], clock->previous.day[order])).day == 1)
            clock->orders = year_first;
    }
    clock->previous = now;
    return (clock->orders & (clock->orders - 1)) == 0;
}

/* Sets *day if all these orders give the same. */
static bool agree(unsigned orders, const fd_meanings *meanings, int *day)
{
    int first = meanings->day[__builtin_ctz(orders)];
    for (int order = 0; order < FD_ORDERS; order++)
        if (orders >> order & 1 && meanings->day[order] != first)
            return false;
    *day = first;
    return true;
}

int fd_choose_day(fd_clock *clock, size_t row, const fd_meanings *meanings, int *day)
{
    if (!(clock->orders & ~meanings->orders) && agree(clock->orders, meanings, day))
        return 0;
    if (clock->is_copy)
        return -1;
    if (!(clock->orders & meanings->orders))
        return fd_clock_refuse(clock, row,
                               clock->orders >> FD_DAY_FIRST & 1
                                   ? "is no date with the day first, as the column is read"
                                   : "is no date in the order in which the column is read");
    clock->orders &= meanings->orders;
    if (!agree(clock->orders, meanings, day) && look_ahead(clock, row, narrow_orders))
        return -1;
    if (agree(clock->orders, meanings, day))
        return 0;
    return fd_clock_refuse(
        clock, row,
        clock->orders >> FD_YEAR_FIRST & 1
            ? "could have the year first or last: give --date-format ymd, dmy or mdy"
            : "could have the day or the month first: give --date-format dmy or mdy");
}

/* The last cell, if it is like 5.15, which may be a quarter past five or 5.15 hours. */
static const char *find_dotted(const char *text)
{
    const char *tab = strrchr(text, '\t'), *cell = tab ? tab + 1 : text;
    size_t digits = fd_count_digits(cell);
    return digits && digits <= 2 && cell[digits] == '.' ? cell + digits + 1 : NULL;
}

/* Minutes have two digits and stay below 60. Spreadsheets drop the 0 of 5.30, so 5.5 shows nothing.
 */
static bool shows_decimal_hours(fd_clock *clock, const char *text)
{
    const char *minutes = find_dotted(text);
    size_t digits = minutes ? fd_count_digits(minutes) : 0;
    clock->decimal_hours = digits && (digits > 2 || *minutes > '5');
    return clock->decimal_hours;
}

int fd_check_dotted(fd_clock *clock, size_t row, const char *cell)
{
    const char *minutes = clock->decimal_hours || strchr(cell, '\t') ? NULL : find_dotted(cell);
    if (!minutes || fd_count_digits(minutes) != 2 || minutes[2] == '.' ||
        !strncmp(minutes, "00", 2))
        return 0;
    if (clock->is_copy || look_ahead(clock, row, shows_decimal_hours))
        return -1;
    return clock->decimal_hours
               ? 0
               : fd_clock_refuse(clock, row,
                                 "could be hours and minutes, or a number of hours: give "
                                 "--date-format, with %H.%M or %H for the time");
}
