#include "clock_parts.h"

#include "fd/stream/number.h"

#include <math.h>
#include <strings.h>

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

size_t fd_clock_spell(const fd_input *table, fd_picks picks, size_t row, char *text)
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

int fd_clock_refuse(const fd_clock *clock, size_t row, const char *why)
{
    char text[FD_STAMP_SIZE];
    fd_clock_spell(clock->table, clock->picks, row, text);
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
    return fd_fail_at(&clock->table->block, row, "column %s: \"%s\" %s",
                      clock->table->columns->label_names[clock->picks.column[0]], text, why);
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
    if (rest ? !has_pattern && fd_choose_day(clock, row, &meanings, &moment->day)
             : fd_clock_refuse(clock, row, why_unread(clock, text)))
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
        return fd_clock_refuse(clock, row,
                               "needs a date in --date-format too, such as '%d.%m.%Y %H.%M'");
    const char *rest = is_date || has_pattern ? read_day(clock, row, text, moment) : text;
    if (!rest)
        return -1;
    bool is_cell = rest == text || *rest == '\t';
    if (clock->pattern.has_time || moment->second > 0) {
        if (!fd_scan_after_time(rest, moment))
            return fd_clock_refuse(clock, row, "goes on where --date-format ends");
    } else {
        int zone = moment->zone;
        if (is_cell && fd_check_dotted(clock, row, fd_skip_blanks(rest)))
            return -1;
        if (!fd_scan_time(rest, is_cell, moment))
            return fd_clock_refuse(clock, row,
                                   is_date
                                       ? "has no time of day after its date; --date-format takes a "
                                         "pattern such as '%Y-%m-%d %H%M'"
                                       : "is not a time of day");
        moment->zone = moment->zone == FD_NO_ZONE ? zone : moment->zone;
    }
    return is_date && moment->second > FD_DAY_SECONDS + moment->is_leap_second
               ? fd_clock_refuse(clock, row, "is past the end of its day")
               : 0;
}

static int read_number(fd_clock *clock, size_t row, double *number)
{
    const fd_input *table = clock->table;
    fd_label cell = fd_cell(table, row, clock->picks.column[0]);
    if (fd_clock_read_alike(clock, row, 1, number))
        return 0;
    if (fd_is_padded_time(cell) &&
        fd_check_dotted(clock, row, memcpy((char[6]){0}, cell.bytes, cell.size)))
        return -1;
    if (fd_label_number(table->reader, &table->block, row, clock->picks.column[0], number))
        return -1;
    fd_clock_remember_number(clock, cell, *number);
    return isfinite(*number) ? 0 : fd_clock_refuse(clock, row, "is not a time");
}

static int read_moment(fd_clock *clock, size_t row, fd_moment *moment)
{
    char text[FD_STAMP_SIZE];
    *moment = (fd_moment){.zone = FD_NO_ZONE};
    if (clock->kind == FD_CLOCK_NUMBERS)
        return read_number(clock, row, &moment->second);
    size_t size = fd_clock_spell(clock->table, clock->picks, row, text);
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
    fd_clock_remember(clock, text, size, moment);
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
    size_t size = fd_clock_spell(clock->table, clock->picks, row, text);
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
    size_t size = fd_clock_spell(table, clock->picks, row, text);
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
