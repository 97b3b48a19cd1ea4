/* The fast way to read a time: from a row that is spelt as the last one was. */
#include "clock_parts.h"

#include "fd/stream/number.h"

#include <math.h>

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

void fd_clock_remember(fd_clock *clock, const char *text, size_t size, const fd_moment *moment)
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
    if (!cell.size || cell.size > 15 || !fd_is_digit(*cell.bytes) || fd_is_padded_time(cell))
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

void fd_clock_remember_number(fd_clock *clock, fd_label cell, double number)
{
    double plain;
    if (number != floor(number))
        clock->has_points = read_plain_number(cell, true, &plain) && plain == number;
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
