#include "clock.h"

#include "fd/stream/number.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_HELD_ROWS = 1 << 22 }; /* of a pipe, while a date waits to be settled */

static int take_format(fd_clock *clock, const char *format)
{
    static const char *const orders[FD_ORDERS] = {"dmy", "mdy", "ymd"};
    clock->has_format = true;
    for (int order = 0; order < FD_ORDERS; order++)
        if (!strcasecmp(format, orders[order])) {
            clock->orders = 1U << order;
            return 0;
        }
    clock->counts_from_1970 = !strcmp(format, "%s") || !strcmp(format, "%s.%f");
    return clock->counts_from_1970 ? 0 : fd_pattern_parse(format, &clock->pattern);
}

static bool is_named(const fd_clock *clock, size_t pick, const char *start)
{
    const char *name = clock->table->columns->label_names[clock->picks.column[pick]];
    return !strncasecmp(name, start, strlen(start));
}

int fd_clock_start(fd_clock *clock, fd_input *table, fd_picks picks, const char *format)
{
    *clock = (fd_clock){.table = table, .picks = picks, .orders = FD_EVERY_ORDER};
    if (picks.count >= 3 && is_named(clock, 0, "day") && is_named(clock, 1, "mon"))
        clock->orders = 1U << FD_DAY_FIRST;
    if (picks.count >= 3 && is_named(clock, 0, "mon") && is_named(clock, 1, "day"))
        clock->orders = 1U << FD_MONTH_FIRST;
    if (picks.count >= 3 && (is_named(clock, 0, "y") || is_named(clock, 0, "#y")))
        clock->orders = 1U << FD_YEAR_FIRST;
    return format ? take_format(clock, format) : 0;
}

/* Joins the row's cells with tabs. What is empty or does not fit spoils the text. */
static size_t spell(const fd_input *table, fd_picks picks, size_t row, char *text)
{
    size_t size = 0;
    for (size_t i = 0; i < picks.count; i++) {
        fd_label cell = fd_cell(table, row, picks.column[i]);
        if (!cell.size || size + cell.size + 4 > FD_STAMP_SIZE ||
            memchr(cell.bytes, 0, cell.size)) {
            memcpy(text + size, "?", 2);
            return size + 1;
        }
        memcpy(text + size, cell.bytes, cell.size);
        size += cell.size;
        text[size++] = '\t';
    }
    size -= size > 0;
    text[size] = '\0';
    return size;
}

static int refuse(const fd_clock *clock, size_t row, const char *why)
{
    char text[FD_STAMP_SIZE];
    spell(clock->table, clock->picks, row, text);
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
    return fd_fail_at(&clock->table->block, row, "column %s: \"%s\" %s",
                      clock->table->columns->label_names[clock->picks.column[0]], text, why);
}

/* Learns from a row's text, and says whether that settles the question. */
typedef bool question(fd_clock *clock, const char *text);

static bool ask_rows(fd_clock *clock, const fd_input *table, size_t row, question *settles)
{
    for (; row < table->block.rows; row++) {
        char text[FD_STAMP_SIZE];
        spell(table, clock->picks, row, text);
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

static int choose_day(fd_clock *clock, size_t row, const fd_meanings *meanings, int *day)
{
    if (!(clock->orders & ~meanings->orders) && agree(clock->orders, meanings, day))
        return 0;
    if (clock->is_copy)
        return -1;
    if (!(clock->orders & meanings->orders))
        return refuse(clock, row,
                      clock->orders >> FD_DAY_FIRST & 1
                          ? "is no date with the day first, as the column is read"
                          : "is no date in the order in which the column is read");
    clock->orders &= meanings->orders;
    if (!agree(clock->orders, meanings, day) && look_ahead(clock, row, narrow_orders))
        return -1;
    if (agree(clock->orders, meanings, day))
        return 0;
    return refuse(clock, row,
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

/* Fails if the time could be hours and minutes as well as a number of hours. */
static int check_dotted(fd_clock *clock, size_t row, const char *cell)
{
    const char *minutes = clock->decimal_hours || strchr(cell, '\t') ? NULL : find_dotted(cell);
    if (!minutes || fd_count_digits(minutes) != 2 || minutes[2] == '.' ||
        !strncmp(minutes, "00", 2))
        return 0;
    if (clock->is_copy || look_ahead(clock, row, shows_decimal_hours))
        return -1;
    return clock->decimal_hours ? 0
                                : refuse(clock, row,
                                         "could be hours and minutes, or a number of hours: give "
                                         "--date-format, with %H.%M or %H for the time");
}

/*
 * Seconds since 1970, or their thousandths, millionths or billionths. Unasked, only from 2001 to
 * 2030, as 19... could be a date.
 */
static bool read_epoch(const char *text, bool asked, fd_moment *moment)
{
    double count, unit = 1;
    if ((!asked && text[0] != '1') || !fd_parse_number(text, strlen(text), &count))
        return false;
    while (fabs(count) / unit >= 1e11 && unit < 1e9)
        unit *= 1000;
    double day = floor(count / unit / FD_DAY_SECONDS);
    if (asked ? !(fabs(day) < 5e5) : count / unit < 1e9 || count / unit >= 1.9e9)
        return false;
    /* Microseconds are all that a double holds of such a number. */
    double second = round((count - day * FD_DAY_SECONDS * unit) / unit * 1e6) / 1e6;
    *moment = (fd_moment){.day = (int)day, .second = second};
    return true;
}

static const char *why_unread(const fd_clock *clock, const char *text)
{
    if (*clock->pattern.text || clock->counts_from_1970)
        return "does not fit --date-format";
    if (fd_count_digits(text) == 5)
        return "is a number, perhaps a spreadsheet's for a date; save the column as dates, or "
               "give a number for --period";
    return "is no date in a known spelling; --date-format takes a pattern such as %d/%m/%Y, or "
           "%s for seconds since 1970";
}

/* Returns what follows the date, or what follows the time if the pattern has one; NULL on failure.
 */
static const char *read_day(fd_clock *clock, size_t row, const char *text, fd_moment *moment)
{
    fd_last_stamp *last = &clock->last;
    if (last->date_size && !strncmp(text, last->text, last->date_size) &&
        !fd_is_digit(text[last->date_size])) {
        moment->day = last->moment.day;
        return text + last->date_size;
    }
    fd_meanings meanings = {0};
    bool has_pattern = *clock->pattern.text;
    const char *rest = clock->counts_from_1970 ? NULL
                       : has_pattern
                           ? fd_pattern_scan(&clock->pattern, text, moment, &meanings.whole)
                           : fd_scan_date(text, &meanings);
    last->size = last->date_size = 0;
    if (rest ? !has_pattern && choose_day(clock, row, &meanings, &moment->day)
             : refuse(clock, row, why_unread(clock, text)))
        return NULL;
    clock->whole = meanings.whole;
    if (meanings.whole && !has_pattern)
        last->date_size = (size_t)(rest - text);
    return rest;
}

static int read_stamp(fd_clock *clock, size_t row, const char *text, fd_moment *moment)
{
    bool is_date = clock->kind == FD_CLOCK_DATES, has_pattern = *clock->pattern.text;
    if (is_date && has_pattern && !clock->pattern.has_date)
        return refuse(clock, row, "needs a date in --date-format too, such as '%d.%m.%Y %H.%M'");
    const char *rest = is_date || has_pattern ? read_day(clock, row, text, moment) : text;
    if (!rest)
        return -1;
    bool is_cell = rest == text || *rest == '\t';
    if (clock->pattern.has_time || moment->second > 0) {
        if (!fd_scan_after_time(rest, moment))
            return refuse(clock, row, "goes on where --date-format ends");
    } else {
        int zone = moment->zone;
        if (is_cell && check_dotted(clock, row, fd_skip_blanks(rest)))
            return -1;
        if (!fd_scan_time(rest, is_cell, moment))
            return refuse(clock, row,
                          is_date ? "has no time of day after its date; --date-format takes a "
                                    "pattern such as '%Y-%m-%d %H%M'"
                                  : "is not a time of day");
        moment->zone = moment->zone == FD_NO_ZONE ? zone : moment->zone;
    }
    return is_date && moment->second > FD_DAY_SECONDS + moment->is_leap_second
               ? refuse(clock, row, "is past the end of its day")
               : 0;
}

/* Two digits, or a number too large for any part of a time. */
static unsigned two_digits(const char *at)
{
    unsigned tens = (unsigned char)at[0] - '0', ones = (unsigned char)at[1] - '0';
    return tens < 10 && ones < 10 ? tens * 10 + ones : 100;
}

/* hh:mm, hh:mm:ss or hh:mm:ss.fff, of exactly this size. */
static inline bool read_plain_time(const char *at, size_t size, double *second)
{
    unsigned hour = two_digits(at), minute = two_digits(at + 3),
             seconds = size > 5 ? two_digits(at + 6) : 0;
    if (hour > 23 || minute > 59 || seconds > 59 || at[2] != ':' || (size > 5 && at[5] != ':'))
        return false;
    *second = hour * 3600 + minute * 60 + seconds;
    if (size <= 8)
        return true;
    double digits = 0, scale = 1;
    for (size_t i = 9; i < size; i++) {
        if (!fd_is_digit(at[i]))
            return false;
        digits = digits * 10 + (at[i] - '0');
        scale *= 10;
    }
    *second += digits / scale;
    return at[8] == '.';
}

static void remember(fd_clock *clock, const char *text, size_t size, const fd_moment *moment)
{
    fd_last_stamp *last = &clock->last;
    memcpy(last->text, text, size + 1);
    last->moment = *moment;
    last->size = 0;
    const char *colon = strchr(text, ':');
    if (!colon || colon < text + 2 || fd_count_digits(colon + 1) != 2 || strpbrk(colon, "\tMm") ||
        (colon > text + 2 && !strchr(" \tT", colon[-3])) ||
        (clock->pattern.has_time &&
         (!strstr(clock->pattern.text, "%H:%M") || strstr(clock->pattern.text, "%p"))))
        return;
    size_t length = colon[3] == ':' && fd_count_digits(colon + 4) == 2 ? 8 : 5;
    if (length == 8 && colon[6] == '.')
        length += 1 + fd_count_digits(colon + 7);
    double second;
    if (read_plain_time(colon - 2, length, &second) && second == moment->second) {
        last->size = size;
        last->time_at = (size_t)(colon - 2 - text);
        last->time_size = length;
        last->cell_at = strchr(text, '\t') ? (size_t)(strrchr(text, '\t') + 1 - text) : 0;
    }
}

/* Does the row have the last stamp's cells, apart from its last? */
static bool repeats_first_cells(const fd_clock *clock, size_t row)
{
    for (size_t i = 0, at = 0; i + 1 < clock->picks.count; i++) {
        fd_label cell = fd_cell(clock->table, row, clock->picks.column[i]);
        if (at + cell.size >= clock->last.time_at || clock->last.text[at + cell.size] != '\t' ||
            !fd_same_bytes(cell.bytes, clock->last.text + at, cell.size))
            return false;
        at += cell.size + 1;
    }
    return true;
}

/* Digits with at most one point, few enough that dividing by a power of ten rounds correctly. */
static inline bool read_plain_number(fd_label cell, bool may_have_point, double *number)
{
    int64_t digits = 0, scale = 0;
    if (!cell.size || cell.size > 15 || !fd_is_digit(*cell.bytes) ||
        (cell.size == 5 && *cell.bytes == '0' && cell.bytes[2] == '.'))
        return false;
    for (size_t i = 0; i < cell.size; i++)
        if (fd_is_digit(cell.bytes[i])) {
            digits = digits * 10 + (cell.bytes[i] - '0');
            scale *= 10;
        } else if (cell.bytes[i] == '.' && !scale && may_have_point) {
            scale = 1;
        } else {
            return false;
        }
    *number = scale ? (double)digits / (double)scale : (double)digits;
    return true;
}

size_t fd_clock_read_alike(const fd_clock *clock, size_t row, size_t most, double *seconds)
{
    const fd_last_stamp *last = &clock->last;
    size_t count = 0, width = clock->table->columns->labels, picks = clock->picks.count;
    const fd_label *cell =
        clock->table->block.labels + row * width + clock->picks.column[picks - 1];
    if (clock->kind == FD_CLOCK_NUMBERS) {
        for (; count < most && read_plain_number(*cell, clock->has_points, &seconds[count]);
             cell += width)
            count++;
        return count;
    }
    if (!last->size)
        return 0;
    const char *text = last->text + last->cell_at;
    size_t size = last->size - last->cell_at, lead = last->time_at - last->cell_at;
    size_t time_size = last->time_size, tail = lead + time_size;
    for (; count < most; count++, cell += width)
        if (cell->size != size || !fd_same_bytes(cell->bytes, text, lead) ||
            !fd_same_bytes(cell->bytes + tail, text + tail, size - tail) ||
            !read_plain_time(cell->bytes + lead, time_size, &seconds[count]) ||
            (picks > 1 && !repeats_first_cells(clock, row + count)))
            break;
    return count;
}

static int read_number(fd_clock *clock, size_t row, double *number)
{
    const fd_input *table = clock->table;
    fd_label cell = fd_cell(table, row, clock->picks.column[0]);
    if (read_plain_number(cell, clock->has_points, number))
        return 0;
    /* Numbers have no leading zero, but 05.15 may be a time of day. */
    bool is_padded = cell.size == 5 && *cell.bytes == '0' && cell.bytes[2] == '.';
    if (is_padded && check_dotted(clock, row, memcpy((char[6]){0}, cell.bytes, cell.size)))
        return -1;
    if (fd_label_number(table->reader, &table->block, row, clock->picks.column[0], number))
        return -1;
    double plain;
    clock->has_points = *number != floor(*number) && !is_padded &&
                        read_plain_number(cell, true, &plain) && plain == *number;
    return isfinite(*number) ? 0 : refuse(clock, row, "is not a time");
}

static int read_moment(fd_clock *clock, size_t row, fd_moment *moment)
{
    char text[FD_STAMP_SIZE];
    *moment = (fd_moment){.zone = FD_NO_ZONE};
    if (clock->kind == FD_CLOCK_NUMBERS)
        return read_number(clock, row, &moment->second);
    size_t size = spell(clock->table, clock->picks, row, text);
    if (clock->kind == FD_CLOCK_DATES && !*clock->pattern.text &&
        read_epoch(text, clock->counts_from_1970, moment)) {
        clock->whole = true;
        clock->last.size = 0;
        return 0;
    }
    if (read_stamp(clock, row, text, moment)) {
        clock->last.size = clock->last.date_size = 0;
        return -1;
    }
    remember(clock, text, size, moment);
    return 0;
}

static bool is_missing(const fd_clock *clock, size_t row)
{
    const fd_input *table = clock->table;
    for (size_t i = 0; i < clock->picks.count; i++)
        if (fd_label_is_missing(table->reader, fd_cell(table, row, clock->picks.column[i])))
            return true;
    return false;
}

static bool fits(const fd_pattern *pattern, const char *text)
{
    bool whole;
    return fd_pattern_scan(pattern, text, &(fd_moment){0}, &whole);
}

bool fd_clock_sees_date(const fd_clock *clock, size_t row)
{
    char text[FD_STAMP_SIZE];
    fd_meanings meanings;
    double number;
    size_t size = spell(clock->table, clock->picks, row, text);
    if (clock->pattern.has_date)
        return fits(&clock->pattern, text);
    if (clock->counts_from_1970)
        return read_epoch(text, true, &(fd_moment){0});
    if (fd_parse_number(text, size, &number) &&
        (fd_count_digits(text) < 8 || (strncmp(text, "19", 2) != 0 && strncmp(text, "20", 2) != 0)))
        return false;
    return fd_scan_date(text, &meanings);
}

/* In a long table, the date of --date-format may be the id's. Then it is dropped here. */
static fd_clock_kind kind_of(fd_clock *clock, size_t row)
{
    char text[FD_STAMP_SIZE];
    fd_meanings meanings;
    fd_moment moment = {0};
    const fd_input *table = clock->table;
    size_t size = spell(table, clock->picks, row, text);
    if (clock->has_format && fd_clock_sees_date(clock, row))
        return FD_CLOCK_DATES;
    fd_pattern time = clock->pattern;
    if (fd_pattern_drop_date(&time) && (!clock->pattern.has_date || fits(&time, text))) {
        clock->pattern = time;
        return FD_CLOCK_TIMES;
    }
    bool is_one = clock->picks.count == 1;
    if (is_one &&
        !fd_label_number(table->reader, &table->block, row, clock->picks.column[0], &moment.second))
        return FD_CLOCK_NUMBERS;
    bool is_time = fd_is_digit(*text) && fd_scan_time(text, true, &moment);
    if (fd_scan_date(text, &meanings) && !(is_time && size <= 8 && !is_one))
        return FD_CLOCK_DATES;
    if (!is_time)
        return is_one && !clock->has_format && !strchr(text, ':') ? FD_CLOCK_NUMBERS
                                                                  : FD_CLOCK_DATES;
    clock->pattern = (fd_pattern){0};
    return FD_CLOCK_TIMES;
}

int fd_clock_read(fd_clock *clock, size_t row, fd_moment *moment)
{
    *moment = clock->last.moment;
    if (clock->last.size && fd_clock_read_alike(clock, row, 1, &moment->second))
        return 1;
    if (clock->kind == FD_CLOCK_UNKNOWN) {
        if (clock->is_copy || is_missing(clock, row))
            return 0;
        clock->kind = kind_of(clock, row);
    }
    return !read_moment(clock, row, moment) ? 1 : is_missing(clock, row) ? 0 : -1;
}
