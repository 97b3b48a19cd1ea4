/*
 * Numbers such as -999 and 9999.9 often stand for "missing". One that lies far from the other
 * values of its column could be either, and is refused.
 */
#include "fd/stream/number.h"
#include "fd/stream/text/text.h"

#include <inttypes.h>
#include <math.h>

/* A column's range is that of its first rows, and of one in STRIDE after them. */
enum { FIRST_ROWS = 1024, FIRST_VALUES = 1 << 16, LEAST_ROWS = 16, STRIDE = 32 };

/* The low 5 bits of a double's exponent and the first 7 of its fraction, for 2^power <= whole. */
#define KEY(whole, power) ((1023 + (power)) % 32 * 128 + (128L * (whole) >> (power)) - 128)
/* The same for whole * 2^shift. */
#define SHIFTED_KEY(whole, power, shift) ((KEY(whole, power) + 128L * (shift)) % (32L * 128))

enum { CONVENTIONAL = 1 };

/* The power of ten that a number with this key may be just below, or CONVENTIONAL, or 0. */
static inline int decade_of(const double *value)
{
    static const uint8_t decades[32 * 128] = {[KEY(99, 6)] = 2,
                                              [KEY(99, 6) + 1] = 2,
                                              [KEY(999, 9)] = 3,
                                              [KEY(9999, 13)] = 4,
                                              [KEY(99999, 16)] = 5,
                                              [KEY(999999, 19)] = 6,
                                              [KEY(9999999, 23)] = 7,
                                              [KEY(6999, 12)] = CONVENTIONAL,
                                              [KEY(7777, 12)] = CONVENTIONAL,
                                              [KEY(7999, 12)] = CONVENTIONAL,
                                              [KEY(8888, 13)] = CONVENTIONAL,
                                              [KEY(32767, 14)] = CONVENTIONAL,
                                              [KEY(32768, 15)] = CONVENTIONAL,
                                              [KEY(65535, 15)] = CONVENTIONAL,
                                              [SHIFTED_KEY(15, 3, 119)] = CONVENTIONAL};
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    return decades[bits >> 45 & (FD_COUNT(decades) - 1)];
}

/* Loggers' codes, the limits of 16 bits, and netCDF's fill value to three digits or more. */
static bool is_conventional(double value)
{
    return value == -6999 || value == -7777 || value == -7999 || value == -8888 ||
           fabs(value) == 32767 || value == -32768 || value == 65535 ||
           (fabs(value) >= 9.9692e36 && fabs(value) <= 9.97e36);
}

/* 99.9 is too usual a percentage to be one. */
static inline bool is_code(double value)
{
    static const double tens[] = {0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    int decade = decade_of(&value);
    if (decade == CONVENTIONAL)
        return is_conventional(value);
    double ten = tens[decade], size = fabs(value);
    if (ten == 0 || (ten == 100 && value > 0))
        return false;
    return size == ten - 1 || size == (10 * ten - 1) / 10 || size == (100 * ten - 1) / 100 ||
           size == (1000 * ten - 1) / 1000;
}

/*
 * Signals of whole numbers pass through -99 too often for its size to tell. A loud one is clipped
 * at the limits of 16 bits, so those must lie farther out than nines.
 */
static bool is_far(const fd_code_column *column, double code)
{
    double times = is_conventional(code) ? 20 : 3;
    return (code < 0 && !column->has_negative) ||
           (code != -99 && column->has_values && fabs(code) > times * column->largest);
}

/* Ranges only grow, so a code that is near its column now will always be. */
bool fd_has_code(const fd_text *text, const double *values, size_t rows)
{
    enum { GROUP = 8 };
    size_t width = text->selection->columns.values, count = rows * width;
    for (size_t first = 0; first < count; first += GROUP) {
        int near = first + GROUP > count;
        if (!near)
#pragma GCC unroll 8
            for (size_t i = 0; i < GROUP; i++)
                near |= decade_of(&values[first + i]);
        for (size_t i = first; near && i < FD_MIN(first + GROUP, count); i++) {
            if (!is_code(values[i]))
                continue;
            const fd_code_column *column = &text->codes[i % width];
            if (!column->has_values || is_far(column, values[i]))
                return true;
        }
    }
    return false;
}

int fd_refuse_codes(fd_text *text)
{
    const fd_columns *columns = &text->selection->columns;
    for (size_t i = 0; i < columns->values; i++) {
        fd_code_column *column = &text->codes[i];
        char code[FD_NUMBER_SIZE + 1] = "";
        if (column->code != 0 && is_far(column, column->code)) {
            code[fd_format_number(column->code, 0, code)] = '\0';
            return fd_fail("%s:%" PRIu64 ": column %s: %s looks like a code for a missing value; "
                           "give " FD_SETTING("missing") " %s if it is, or " FD_SETTING(
                               "missing") " none if it is real",
                           text->source->name, column->line, columns->value_names[i], code, code);
        }
        column->code = 0;
    }
    return 0;
}

int fd_check_codes(fd_text *text, fd_block *block, bool has_code)
{
    size_t width = text->selection->columns.values;
    uint64_t first = FD_MAX(FD_MIN(FIRST_VALUES / (width + 1), FIRST_ROWS), LEAST_ROWS);
    for (size_t row = 0; row < block->rows; row++) {
        uint64_t index = text->rows + row;
        bool sampled = index < first || index % STRIDE == 0, found = index + 1 == first;
        if (!sampled && !has_code) {
            row += STRIDE - 1 - index % STRIDE;
            continue;
        }
        for (size_t i = 0; i < width; i++) {
            fd_code_column *column = &text->codes[i];
            double value = block->values[row * width + i];
            if (is_code(value) && text->seeks_codes) {
                found = true;
                if (fabs(value) > fabs(column->code)) {
                    column->code = value;
                    column->line = block->lines[row];
                }
            } else if (sampled && !isnan(value)) {
                column->has_values = true;
                column->has_negative |= value < 0;
                column->largest = FD_MAX(column->largest, fabs(value));
            }
        }
        if (found && index + 1 >= first && fd_refuse_codes(text) < 0) {
            block->rows = row;
            return -1;
        }
    }
    return 0;
}
