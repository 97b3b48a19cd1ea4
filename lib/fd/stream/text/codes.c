/*
 * Numbers such as -999 and 9999.9 often stand for "missing". One that lies far from the other
 * values of its column could be either, and is refused.
 */
#include "fd/stream/number.h"
#include "fd/stream/text/text.h"

#include <inttypes.h>
#include <math.h>

/* A column's range is that of its first rows, and of one in STRIDE after them. */
enum { FIRST_ROWS = 1024, FIRST_VALUES = 1 << 16, LEAST_ROWS = 16, STRIDE = 16, TIMES_LARGER = 3 };

static inline bool is_code(double value)
{
    /* The power of ten, if any, that has each binary exponent, modulo 32. */
    static const double tens[32] = {
        [5] = 1e2, [8] = 1e3, [12] = 1e4, [15] = 1e5, [18] = 1e6, [22] = 1e7};
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    double ten = tens[bits >> 52 & 31], size = fabs(value);
    if (__builtin_expect(!(fabs(ten - 0.5 - size) <= 0.5), 1) || ten == 0 ||
        (ten == 100 && value > 0))
        return false;
    return size == ten - 1 || size == (10 * ten - 1) / 10 || size == (100 * ten - 1) / 100 ||
           size == (1000 * ten - 1) / 1000;
}

bool fd_has_code(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_code(values[i]))
            return true;
    return false;
}

/* Signals of whole numbers pass through -99 too often for its size to tell. */
static bool is_far(const fd_code_column *column)
{
    return (column->code < 0 && !column->has_negative) ||
           (column->code != -99 && column->has_values &&
            fabs(column->code) > TIMES_LARGER * column->largest);
}

int fd_refuse_codes(fd_text *text)
{
    const fd_columns *columns = &text->selection->columns;
    for (size_t i = 0; i < columns->values; i++) {
        fd_code_column *column = &text->codes[i];
        char code[FD_NUMBER_SIZE + 1] = "";
        if (column->code != 0 && is_far(column)) {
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
            if (has_code && is_code(value)) {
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
