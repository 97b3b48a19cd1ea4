#include "curve/grid/clock.h"
#include "stream/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Where the first of these directives stands in a format, or its end. */
static size_t find_directive(const char *format, const char *letters)
{
    size_t at = 0;
    for (; format[at]; at++)
        if (format[at] == '%' && format[at + 1] && strchr(letters, format[++at]))
            return at - 1;
    return at;
}

static int take_format(fd_clock *clock, const char *format)
{
    static const char *const orders[FD_ORDERS] = {"dmy", "mdy", "ymd"};
    clock->kind = FD_CLOCK_DATES;
    clock->dates_seen = 2; /* the place of the year is no question */
    for (int order = 0; order < FD_ORDERS; order++)
        if (!strcasecmp(format, orders[order])) {
            clock->orders = 1U << order;
            return 0;
        }
    size_t size = strlen(format), time = find_directive(format, "HIklRTr");
    if (size >= FD_STAMP_SIZE ||
        (find_directive(format, "YyFDc") == size && strcmp(format, "%s") != 0))
        return fd_misuse("--date-format: \"%s\" is not dmy, mdy, ymd, %%s or a pattern with a "
                         "year, such as %%d/%%m/%%Y",
                         format);
    /* A time that follows the date is read as usual, for strptime knows no fractions. */
    if (!format[time + find_directive(format + time, "YyFDdejmbB")])
        size = time;
    while (size && format[size - 1] == ' ')
        size--;
    memcpy(clock->format, format, size);
    return 0;
}

static bool is_named(const fd_clock *clock, size_t pick, const char *start)
{
    const char *name = clock->table->columns->label_names[clock->picks.column[pick]];
    return !strncasecmp(name, start, strlen(start));
}

int fd_clock_start(fd_clock *clock, const fd_input *table, fd_picks picks, const char *format)
{
    *clock = (fd_clock){.table = table, .picks = picks, .orders = (1U << FD_ORDERS) - 1};
    if (picks.count >= 3 && is_named(clock, 0, "day") && is_named(clock, 1, "mon"))
        clock->orders = 1U << FD_DAY_FIRST;
    if (picks.count >= 3 && is_named(clock, 0, "mon") && is_named(clock, 1, "day"))
        clock->orders = 1U << FD_MONTH_FIRST;
    return format ? take_format(clock, format) : 0;
}

/* Joins the row's cells with tabs. What does not fit is cut and spoilt. */
static void spell(const fd_clock *clock, const fd_block *block, size_t row, char *text)
{
    size_t size = 0;
    for (size_t i = 0; i < clock->picks.count; i++) {
        fd_label cell = fd_cell(clock->table, block, row, clock->picks.column[i]);
        if (!cell.size || size + cell.size + 4 > FD_STAMP_SIZE) {
            memcpy(text + size, "?", 2);
            return;
        }
        memcpy(text + size, cell.bytes, cell.size);
        size += cell.size;
        text[size++] = '\t';
    }
    text[size ? size - 1 : 0] = '\0';
}

static bool is_settled(unsigned orders)
{
    return (orders & (orders - 1)) == 0;
}

static void narrow_orders(fd_clock *clock, const fd_block *block, size_t row)
{
    for (; row < block->rows && !is_settled(clock->orders); row++) {
        char text[FD_STAMP_SIZE];
        fd_meanings meanings;
        spell(clock, block, row, text);
        if (fd_scan_date(text, clock->orders, &meanings) && meanings.orders & clock->orders)
            clock->orders &= meanings.orders;
    }
}

/* What goes wrong here is left for the main reader to meet in its turn. */
static void read_ahead(fd_clock *clock)
{
    fd_input ahead = *clock->table;
    for (size_t i = 0; i < ahead.count; i++)
        if (!strcmp(ahead.paths[i], "-"))
            return;
    ahead.options.idle = NULL;
    if (!ahead.count || !fd_input_is_stored(&ahead) || fd_input_open(&ahead))
        return;
    fd_block block;
    while (!is_settled(clock->orders) && fd_read(ahead.reader, &block) > 0)
        narrow_orders(clock, &block, 0);
    fd_reader_close(ahead.reader);
}

static bool agree(unsigned orders, const fd_meanings *meanings, int *day)
{
    *day = meanings->day[__builtin_ctz(orders)];
    for (int order = 0; order < FD_ORDERS; order++)
        if (orders >> order & 1 && meanings->day[order] != *day)
            return false;
    return true;
}

static int refuse(const fd_clock *clock, const fd_block *block, size_t row, const char *why)
{
    char text[FD_STAMP_SIZE], *tab;
    spell(clock, block, row, text);
    while ((tab = strchr(text, '\t')))
        *tab = ' ';
    return fd_fail_at(block, row, "column %s: \"%s\" %s",
                      clock->table->columns->label_names[clock->picks.column[0]], text, why);
}

static int choose_day(fd_clock *clock, const fd_block *block, size_t row,
                      const fd_meanings *meanings)
{
    if (!(clock->orders & meanings->orders))
        return refuse(clock, block, row,
                      clock->orders >> FD_DAY_FIRST & 1
                          ? "is no date with the day first, as the column is read"
                          : "is no date in the order in which the column is read");
    clock->orders &= meanings->orders;
    if (agree(clock->orders, meanings, &clock->day))
        return 0;
    narrow_orders(clock, block, row);
    if (!is_settled(clock->orders))
        read_ahead(clock);
    if (agree(clock->orders, meanings, &clock->day))
        return 0;
    return refuse(clock, block, row,
                  clock->orders >> FD_YEAR_FIRST & 1
                      ? "could be read in several orders: give --date-format dmy, mdy or ymd"
                      : "could have the day or the month first: give --date-format dmy or mdy");
}

/* 24/01/13 has the year last, unless that puts the second date years away and the other way days.
 */
static bool year_seems_first(fd_clock *clock, const char *text, int day_before)
{
    fd_meanings other;
    if (clock->dates_seen >= 2 || (clock->dates_seen && clock->day == day_before))
        return false;
    if (!fd_scan_date(text, 1U << FD_YEAR_FIRST, &other) || !(other.orders >> FD_YEAR_FIRST & 1)) {
        clock->dates_seen = 2;
        return false;
    }
    int step = other.day[FD_YEAR_FIRST] - clock->other_day;
    clock->other_day = other.day[FD_YEAR_FIRST];
    return clock->dates_seen++ && abs(step) <= 31 && abs(clock->day - day_before) > 300;
}

/* Seconds or milliseconds since 1970. Unasked, only from 2001 to 2030: 19... could be a date. */
static bool read_epoch(const char *text, bool asked, fd_moment *moment)
{
    double seconds;
    if ((!asked && (text[0] != '1' || strspn(text, "0123456789") < 10)) ||
        !fd_parse_number(text, strlen(text), &seconds))
        return false;
    double unit = seconds >= 1e12 ? 1000 : 1, day = floor(seconds / unit / FD_DAY_SECONDS);
    if (asked ? !(fabs(day) < 5e5) : seconds / unit >= 1.9e9)
        return false;
    /* Microseconds are all that a double holds of such a number. */
    double second = round((seconds / unit - day * FD_DAY_SECONDS) * 1e6) / 1e6;
    *moment = (fd_moment){.day = (int)day, .second = second};
    return true;
}

static const char *why_unread(const fd_clock *clock, const char *text)
{
    if (*clock->format)
        return "is no date that fits --date-format";
    if (strspn(text, "0123456789") == 5)
        return "is a number, perhaps a spreadsheet's for a date; save the column as dates, or "
               "give a number for --period";
    return "is no date in a known spelling; --date-format takes a pattern such as %d/%m/%Y, or "
           "%s for seconds since 1970";
}

static int read_date(fd_clock *clock, const fd_block *block, size_t row, const char *text,
                     fd_moment *moment)
{
    const char *rest = text + clock->known_size;
    double second = 0;
    if (!clock->known_size || strncmp(text, clock->known, clock->known_size) != 0 ||
        fd_is_digit(*rest)) {
        bool is_epoch = !strcmp(clock->format, "%s");
        if ((is_epoch || !*clock->format) && read_epoch(text, is_epoch, moment))
            return 1;
        fd_meanings meanings;
        rest = is_epoch         ? NULL
               : *clock->format ? fd_scan_formatted(text, clock->format, &meanings, &second)
                                : fd_scan_date(text, clock->orders, &meanings);
        if (!rest)
            return refuse(clock, block, row, why_unread(clock, text));
        int day_before = clock->day;
        if (choose_day(clock, block, row, &meanings))
            return -1;
        if (year_seems_first(clock, text, day_before))
            return refuse(clock, block, row,
                          "could have the year first or last: give --date-format ymd, dmy or mdy");
        clock->whole = meanings.whole;
        clock->known_size = meanings.whole && second == 0 ? (size_t)(rest - text) : 0;
        memcpy(clock->known, text, clock->known_size);
    }
    if (!fd_scan_time(rest, &moment->second, &moment->zone) || moment->second > FD_DAY_SECONDS)
        return refuse(clock, block, row, "has no time of day after its date");
    moment->second += second;
    moment->day = clock->day; /* even at 24:00 */
    return 1;
}

static bool is_missing(const fd_clock *clock, const fd_block *block, size_t row)
{
    const fd_input *table = clock->table;
    for (size_t i = 0; i < clock->picks.count; i++)
        if (fd_label_is_missing(table->reader, fd_cell(table, block, row, clock->picks.column[i])))
            return true;
    return false;
}

static int read_moment(fd_clock *clock, const fd_block *block, size_t row, fd_moment *moment)
{
    *moment = (fd_moment){.zone = FD_NO_ZONE};
    if (clock->kind == FD_CLOCK_NUMBERS) {
        size_t column = clock->picks.column[0];
        if (fd_label_number(clock->table->reader, block, row, column, &moment->second))
            return -1;
        return isfinite(moment->second) ? 1 : refuse(clock, block, row, "is not a time");
    }
    char text[FD_STAMP_SIZE];
    spell(clock, block, row, text);
    if (clock->kind == FD_CLOCK_DATES)
        return read_date(clock, block, row, text, moment);
    return fd_scan_time(text, &moment->second, &moment->zone)
               ? 1
               : refuse(clock, block, row, "is not a time of day");
}

static fd_clock_kind kind_of(const fd_clock *clock, const fd_block *block, size_t row)
{
    char text[FD_STAMP_SIZE];
    fd_meanings meanings;
    fd_moment moment;
    if (clock->picks.count == 1 &&
        !fd_label_number(clock->table->reader, block, row, clock->picks.column[0], &moment.second))
        return FD_CLOCK_NUMBERS;
    spell(clock, block, row, text);
    bool is_time = fd_is_digit(*text) && fd_scan_time(text, &moment.second, &moment.zone);
    if (fd_scan_date(text, clock->orders, &meanings) &&
        !(is_time && strlen(text) <= 8 && clock->picks.count > 1))
        return FD_CLOCK_DATES;
    return is_time                                         ? FD_CLOCK_TIMES
           : clock->picks.count == 1 && !strchr(text, ':') ? FD_CLOCK_NUMBERS
                                                           : FD_CLOCK_DATES;
}

int fd_clock_read(fd_clock *clock, const fd_block *block, size_t row, fd_moment *moment)
{
    if (clock->kind == FD_CLOCK_UNKNOWN) {
        if (is_missing(clock, block, row))
            return 0;
        clock->kind = kind_of(clock, block, row);
    }
    int status = read_moment(clock, block, row, moment);
    return status < 0 && is_missing(clock, block, row) ? 0 : status;
}
