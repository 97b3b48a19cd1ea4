/* The ways in which people write a table as text. */
#ifndef FD_STREAM_TEXT_DIALECT_H
#define FD_STREAM_TEXT_DIALECT_H

#include "fd/stream/stream.h"

typedef struct {
    char separator; /* a space stands for any run of spaces and tabs */
    char newline;
    char point;            /* the decimal mark */
    bool assumed;          /* no number showed which mark it is, so 1.5 may still be met */
    bool grouped;          /* the other mark is known to set off thousands */
    bool doubts_points;    /* 1.234 could be either */
    bool guessed_points;   /* 1.234 is taken for a fraction, which a value of 987 would belie */
    const char *missing;   /* --na, or NULL */
    double missing_number; /* its value, or NaN */
} fd_dialect;

/* Fields: the cells of a row. */

typedef struct {
    fd_label text; /* without its quotes and the spaces around it */
    bool quoted;
    bool escaped; /* text still holds doubled quotes */
    bool last;    /* of its row */
} fd_field;

typedef struct {
    const char *at, *end;
    bool ended;   /* the file ends at `end` */
    size_t lines; /* newlines passed */
} fd_cursor;

/* Moves past one field and what ends it: 1; 0 if more bytes are needed; -1 if it is malformed. */
int fd_next_field(const fd_dialect *dialect, fd_cursor *cursor, fd_field *field);
/* Copies text with its doubled quotes made single, and returns the size. */
size_t fd_unescape(fd_label text, char *out);
/* The line at the cursor, without its ending. */
fd_label fd_line_at(const fd_dialect *dialect, const fd_cursor *cursor);
/* Moves to the next line; false, without moving, if more bytes are needed. */
bool fd_skip_line(const fd_dialect *dialect, fd_cursor *cursor);
/* Fails if this is the line with which a failed filter ends its output. */
int fd_refuse_error_mark(fd_label line);
#define fd_refuse_long_line() fd_fail("a line is longer than the limit of %d bytes", FD_MAX_LINE)

/* Numerals: what a field says. */

fd_label fd_trimmed(fd_label text);
bool fd_is_missing(const fd_dialect *dialect, fd_label text);
/* The ways in which text can be read as a number: a set of these, or 0 if there is none. */
enum { FD_WITH_POINT = 1, FD_WITH_COMMA = 2, FD_WITH_GROUPS = 4 };
unsigned fd_readings(fd_label text, double *likeliest);
/* How numbers are read until the file shows otherwise. */
fd_dialect fd_dialect_of(const fd_read_options *options);
/* NaN if it is missing; may be infinite. */
int fd_read_numeral(const fd_dialect *dialect, fd_label text, double *value);

#endif
