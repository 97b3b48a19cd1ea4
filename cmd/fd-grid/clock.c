#include "clock.h"
#include "fd/stream/number.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { ENOUGH_DATES = 64 };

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
    clock->year = FD_YEAR_KNOWN;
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

/* Takes note of a row's date, and says whether that settles the question. */
typedef bool witness(fd_clock *clock, const char *text);

static bool look_through(fd_clock *clock, const fd_block *block, size_t row, witness *settles)
{
    for (; row < block->rows; row++) {
        char text[FD_STAMP_SIZE];
        spell(clock, block, row, text);
        if (settles(clock, text))
            return true;
    }
    return false;
}

/*
 * The rest of the block, and then the whole table if that can be read twice. What goes wrong here
 * is left for the main reader to meet in its turn.
 */
static void look_ahead(fd_clock *clock, const fd_block *block, size_t row, witness *settles)
{
    fd_input ahead = *clock->table;
    if (look_through(clock, block, row, settles))
        return;
    for (size_t i = 0; i < ahead.count; i++)
        if (!strcmp(ahead.paths[i], "-"))
            return;
    ahead.options.idle = NULL;
    if (!ahead.count || !fd_input_is_stored(&ahead) || fd_input_open(&ahead))
        return;
    clock->travel = (fd_travel){0};
    for (fd_block next; fd_read(ahead.reader, &next) > 0;)
        if (look_through(clock, &next, 0, settles))
            break;
    fd_reader_close(ahead.reader);
}

static bool narrow_orders(fd_clock *clock, const char *text)
{
    fd_meanings meanings;
    if (fd_scan_date(text, clock->orders, &meanings) && meanings.orders & clock->orders)
        clock->orders &= meanings.orders;
    return is_settled(clock->orders);
}

/* Sets *day only if all these orders give the same: a copy of the clock reads on after a doubt. */
static bool agree(unsigned orders, const fd_meanings *meanings, int *day)
{
    int first = meanings->day[__builtin_ctz(orders)];
    for (int order = 0; order < FD_ORDERS; order++)
        if (orders >> order & 1 && meanings->day[order] != first)
            return false;
    *day = first;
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
    if (!(clock->orders & ~meanings->orders) && agree(clock->orders, meanings, &clock->day))
        return 0;
    if (clock->is_copy)
        return -1;
    if (!(clock->orders & meanings->orders))
        return refuse(clock, block, row,
                      clock->orders >> FD_DAY_FIRST & 1
                          ? "is no date with the day first, as the column is read"
                          : "is no date in the order in which the column is read");
    clock->orders &= meanings->orders;
    if (agree(clock->orders, meanings, &clock->day))
        return 0;
    look_ahead(clock, block, row, narrow_orders);
    if (agree(clock->orders, meanings, &clock->day))
        return 0;
    return refuse(clock, block, row,
                  clock->orders >> FD_YEAR_FIRST & 1
                      ? "could be read in several orders: give --date-format dmy, mdy or ymd"
                      : "could have the day or the month first: give --date-format dmy or mdy");
}

static bool follow_travel(fd_clock *clock, const char *text)
{
    fd_travel *travel = &clock->travel;
    const fd_meanings *before = &travel->latest;
    fd_meanings now;
    if (!fd_scan_date(text, 1U << FD_YEAR_FIRST, &now) || now.orders == 1U << FD_YEAR_FIRST)
        return false;
    if (!(now.orders >> FD_YEAR_FIRST & 1)) {
        travel->first = INFINITY;
        return true;
    }
    int day = now.day[FD_YEAR_FIRST], step = abs(day - before->day[FD_YEAR_FIRST]), other = INT_MAX;
    for (int order = 0; order < FD_YEAR_FIRST; order++)
        if ((now.orders & before->orders) >> order & 1)
            other = FD_MIN(other, abs(now.day[order] - before->day[order]));
    if (other != INT_MAX && step) {
        travel->first += step;
        travel->last += other;
        travel->turns |=
            step <= 7 && fd_date_of(day).month != fd_date_of(before->day[FD_YEAR_FIRST]).month;
        travel->dates++;
    }
    travel->latest = now;
    return travel->dates >= ENOUGH_DATES;
}

static int check_year_last(const fd_clock *clock, const fd_block *block, size_t row)
{
    return clock->travel.last <= 1.5 * clock->travel.first
               ? 0
               : refuse(clock, block, row,
                        "could have the year first or last: give --date-format ymd, dmy or mdy");
}

/*
 * A year of two digits stands where the dates then lie closer together. It takes more to put it
 * first, since 01/01/13, 01/01/14 may well be a year apart.
 */
static int place_year(fd_clock *clock, const fd_block *block, size_t row, const char *text)
{
    const fd_travel *travel = &clock->travel;
    fd_meanings meanings;
    int day;
    if (clock->year == FD_YEAR_ASSUMED) {
        clock->year = follow_travel(clock, text) ? FD_YEAR_KNOWN : FD_YEAR_ASSUMED;
        return check_year_last(clock, block, row);
    }
    clock->year = FD_YEAR_KNOWN;
    if (is_settled(clock->orders) || !fd_scan_date(text, 1U << FD_YEAR_FIRST, &meanings) ||
        !(meanings.orders >> FD_YEAR_FIRST & 1) || agree(meanings.orders, &meanings, &day))
        return 0;
    look_ahead(clock, block, row, follow_travel);
    if (travel->turns && travel->last > 10 * travel->first) {
        clock->orders = 1U << FD_YEAR_FIRST;
    } else if (travel->first > 1.5 * travel->last) {
        clock->orders &= ~(1U << FD_YEAR_FIRST);
    } else {
        if (check_year_last(clock, block, row))
            return -1;
        clock->year = FD_YEAR_ASSUMED;
        clock->travel = (fd_travel){.latest = meanings};
    }
    return 0;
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
        bool is_first = clock->year == FD_YEAR_UNSEEN;
        if (clock->year != FD_YEAR_KNOWN && (clock->is_copy || place_year(clock, block, row, text)))
            return -1;
        fd_meanings meanings;
        rest = is_epoch         ? NULL
               : *clock->format ? fd_scan_formatted(text, clock->format, &meanings, &second)
                                : fd_scan_date(text, clock->orders, &meanings);
        if (!rest)
            return refuse(clock, block, row, why_unread(clock, text));
        if (choose_day(clock, block, row, &meanings))
            return -1;
        if (is_first && clock->year == FD_YEAR_ASSUMED && clock->orders != 1U << FD_YEAR_FIRST)
            fd_tell(FD_NOTICE,
                    "%s: taking the year in \"%.*s\" to stand last, not first; --date-format "
                    "settles it",
                    block->file, (int)(rest - text), text);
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
        if (clock->is_copy || is_missing(clock, block, row))
            return 0;
        clock->kind = kind_of(clock, block, row);
    }
    int status = read_moment(clock, block, row, moment);
    return status < 0 && is_missing(clock, block, row) ? 0 : status;
}
