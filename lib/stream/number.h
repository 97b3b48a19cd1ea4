/* Numbers as text, in any locale. */
#ifndef FD_STREAM_NUMBER_H
#define FD_STREAM_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

enum { FD_NUMBER_SIZE = 48 };

/* True if all the bytes are one decimal number, which is rounded as strtod would; or [+-]inf. */
bool fd_parse_number(const char *bytes, size_t size, double *value);
/*
 * Writes value to out, which holds FD_NUMBER_SIZE bytes, and returns the length; adds no NUL.
 * digits 0 is the shortest form that reads back exactly. NaN is NA, infinity Inf.
 */
size_t fd_format_number(double value, int digits, char *out);

#endif
