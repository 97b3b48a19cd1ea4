/* The ways in which people write a table as text. */
#ifndef FD_STREAM_TEXT_DIALECT_H
#define FD_STREAM_TEXT_DIALECT_H

#include "fd/stream/stream.h"

#include <math.h>

typedef struct {
    char separator; /* a space stands for any run of spaces and tabs */
    char newline;
    char point;          /* the decimal mark; 0 until a value has had one */
    bool grouped;        /* the other mark is known to set off thousands */
    bool groups_settled; /* that has been looked into */
    const char *missing; /* more spellings of NA, one a line; or NULL */
    size_t codes;
    double *code; /* those of them that are numbers */
} fd_dialect;

/* In order of preference: the first are the least likely to stand inside a cell. */
#define FD_SEPARATORS "\t;,| "

/* For a table of one column, in which 1,5 could also be a ragged row. */
static inline char fd_no_separator(const fd_dialect *dialect)
{
    return dialect->point == ',' ? '\t' : ',';
}

/* The decimal mark, or while there is none the one that goes with the separator. */
static inline char fd_point_of(const fd_dialect *dialect)
{
    if (dialect->point)
        return dialect->point;
    return dialect->separator == ';' ? ',' : '.';
}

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

static inline fd_label fd_rest(const fd_cursor *cursor)
{
    return (fd_label){cursor->at, (size_t)(cursor->end - cursor->at)};
}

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
/* In order of how much a cell is like a name. */
typedef enum { FD_MISSING, FD_NUMBER, FD_STAMP, FD_WORD, FD_CELL_KINDS } fd_cell_kind;
/* dialect may be NULL. */
fd_cell_kind fd_kind_of(const fd_dialect *dialect, fd_label text, double *number);
bool fd_is_missing(const fd_dialect *dialect, fd_label text);
/* The ways in which text can be read as a number: a set of these, or 0 if there is none. */
enum { FD_WITH_POINT = 1, FD_WITH_COMMA = 2, FD_WITH_GROUPS = 4 };
unsigned fd_readings(fd_label text, double *likeliest);
/* What the options say of numbers. */
int fd_dialect_of(fd_arena *arena, const fd_read_options *options, fd_dialect *dialect);
/* Is this one of the options' spellings of NA? */
bool fd_is_given_missing(const fd_dialect *dialect, fd_label text);
/* Turns the numbers that stand for "missing" into NaN. */
static inline void fd_clear_codes(const fd_dialect *dialect, double *values, size_t count)
{
    for (size_t k = 0; k < dialect->codes; k++)
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] == dialect->code[k] ? (double)NAN : values[i];
}
/* Has it a mark whose meaning in this file is not yet settled? */
bool fd_has_new_mark(const fd_dialect *dialect, fd_label text);
int fd_refuse_either_mark(const char *shown);
/* NaN if it is missing; may be infinite. */
int fd_read_numeral(const fd_dialect *dialect, fd_label text, double *value);

#endif
