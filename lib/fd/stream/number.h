/* Numbers as text, in any locale. */
#ifndef FD_STREAM_NUMBER_H
#define FD_STREAM_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

enum { FD_NUMBER_SIZE = 48 };

static inline bool fd_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* True if all the bytes are one decimal number, which is rounded as strtod would; or [+-]inf. */
bool fd_parse_number(const char *bytes, size_t size, double *value);
/*
 * Reads the longest decimal number at `at` and returns where it ended, or NULL if none is there.
 * `point` is '.', ',' or 0 for none. It takes no spaces and no "inf", but overflow gives infinity.
 * Nothing from `end` on is touched; it is fastest when `end` is the end of the buffer and not of
 * the cell.
 */
const char *fd_scan_number(const char *at, const char *end, char point, double *value);
/*
 * The fast way through a row: reads up to `count` cells that each hold one finite number and
 * nothing else, and are followed by `separator`, '\n' or '\r'. Stops after a cell that ends a line,
 * and before any other kind of cell. Returns how many it read; if any, *at is left on the byte that
 * follows the last of them.
 */
size_t fd_scan_numbers(const char **at, const char *end, char point, char separator, double *values,
                       size_t count);
/*
 * Writes value to out, which holds FD_NUMBER_SIZE bytes, and returns the length; adds no NUL.
 * digits 0, or 17 and above, is the shortest form that reads back exactly. NaN is NA, infinity Inf.
 */
size_t fd_format_number(double value, int digits, char *out);
/* The same for many, with a tab after each. Returns their end. */
char *fd_format_numbers(const double *values, size_t count, int digits, char *out);

#endif
