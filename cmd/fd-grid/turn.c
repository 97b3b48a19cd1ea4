#include "turn.h"

#include <math.h>

enum {
    MOST_TIES = 4096,  /* rows that may have the first date before any shows a direction */
    SEVERAL_FALLS = 7, /* as many as make the other commands refuse a table */
};

size_t fd_find_dates(const fd_clock *clock)
{
    fd_clock trial = *clock;
    for (size_t column = 1; column < clock->table->columns->labels; column++) {
        trial.picks = (fd_picks){1, &column};
        if (fd_clock_sees_date(&trial, 0))
            return column;
    }
    return 0;
}

typedef enum { FAILED = -1, NOT_BACKWARD, IN_EACH_SEQUENCE, THROUGHOUT } direction;

/* Reads on, and holds the rows, until a time rises within a sequence or the table ends. */
static direction find_direction(fd_clock clock)
{
    fd_input *table = clock.table;
    size_t falls = 0;
    bool rises_between = false;
    double last = NAN;
    clock.is_copy = true;
    for (size_t row = 0; falls || row < MOST_TIES; row++) {
        int status = row < table->block.rows ? 1 : fd_input_extend(table);
        if (status <= 0)
            return status          ? FAILED
                   : !falls        ? NOT_BACKWARD
                   : rises_between ? IN_EACH_SEQUENCE
                                   : THROUGHOUT;
        fd_moment moment;
        int timed = fd_clock_read(&clock, row, &moment);
        double time = timed > 0 ? fd_instant(&moment) : last;
        bool rises = time > last && !table->block.begins[row];
        if (rises && falls >= SEVERAL_FALLS)
            return fd_fail_at(
                &table->block, row,
                "the dates run backwards up to here, and then forwards; if these are several "
                "subjects name their column with --seq, or else sort the rows");
        if (timed < 0 || rises)
            return NOT_BACKWARD;
        rises_between |= time > last;
        falls += time < last && !table->block.begins[row];
        last = time;
    }
    return NOT_BACKWARD;
}

int fd_turn_around(const fd_clock *dates)
{
    fd_input *table = dates->table;
    fd_clock clock = *dates;
    size_t year = 0;
    /* A stream from another command is in order, and may be live. */
    if (fd_reader_has_seq(table->reader) && fd_reader_may_pause(table->reader))
        return 0;
    if (!clock.picks.column[0]) {
        if (!fd_find_name(table->columns->label_names, table->columns->labels, "year", &year))
            return 0;
        clock.picks.column = &year;
        clock.kind = FD_CLOCK_NUMBERS;
    }
    /* The year is first only where that is said, or 01/02/24 would fall from 31/01/24. */
    direction found = NOT_BACKWARD;
    for (int order = 0; order < FD_ORDERS && found == NOT_BACKWARD; order++) {
        clock.orders = dates->orders & 1U << order;
        if (clock.orders && (order != FD_YEAR_FIRST || clock.orders == dates->orders))
            found = find_direction(clock);
    }
    if (found <= NOT_BACKWARD)
        return found == FAILED ? -1 : 0;
    for (size_t first = 0, end; first < table->block.rows; first = end) {
        end = found == THROUGHOUT ? table->block.rows : fd_next_begin(&table->block, first);
        fd_input_reverse(table, first, end);
    }
    fd_tell(FD_NOTICE, "%s: the newest row came first, so the rows were turned around",
            table->block.file);
    return 0;
}
