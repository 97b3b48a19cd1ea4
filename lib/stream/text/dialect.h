/* The ways in which people write a table as text, and how to tell which one a file uses. */
#ifndef FD_STREAM_DIALECT_H
#define FD_STREAM_DIALECT_H

#include "stream/source.h"

typedef struct {
    char separator; /* a space stands for any run of spaces and tabs */
    char newline;
    char point;            /* the decimal mark */
    bool assumed;          /* no number showed which mark it is, so 1.5 may still be met */
    bool grouped;          /* the other mark is known to set off thousands */
    bool doubts_points;    /* 1.234 could be either */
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

/* Samples: the first rows of a file, from which all else is inferred. */

enum { FD_SAMPLE_ROWS = 64, FD_FIELDS_READ = 256 };

typedef struct {
    fd_cursor cursor; /* at its start */
    size_t width;     /* fields */
    size_t extent;    /* fields up to the last that is not empty */
    size_t filled;    /* fields that are not empty */
    size_t numbers;   /* among the first FD_FIELDS_READ of those */
    size_t words;     /* likewise: neither numbers nor missing */
    size_t points;    /* words such as load:12 */
} fd_sample_row;

typedef struct {
    size_t rows;
    fd_sample_row row[FD_SAMPLE_ROWS]; /* neither blank rows nor comments */
    fd_cursor comment;                 /* the last above row 0; `at` is NULL if there is none */
    fd_cursor failure;                 /* the mark of a failure upstream, likewise */
    size_t width, extent;              /* of the table's rows */
    size_t first;                      /* the first row below any titles */
} fd_sample;

/* Waits for the first rows and sets the separator and the newline. Consumes nothing. */
int fd_take_sample(fd_source *source, fd_dialect *dialect, fd_sample *sample);
/* Does the text start as a header that the filters write? */
bool fd_starts_as_ours(const fd_cursor *text);
int fd_measure_row(const fd_dialect *dialect, fd_cursor *cursor, fd_sample_row *row);

/* Headers. */

typedef struct {
    size_t count;
    const char **names;
    bool *numeric;  /* only where there is no header: which columns hold numbers */
    fd_label line;  /* a copy of the header as it was written, or nothing */
    fd_label title; /* likewise, of the first line above it */
    bool padded;    /* each row ends with a separator */
    fd_cursor body;
} fd_text_header;

/* 1 if the row is a header, 0 if it is data, -1 if there is no telling. */
int fd_judge_header(const char *file, const fd_dialect *dialect, const fd_sample *sample,
                    const fd_read_options *options, bool *numeric);
int fd_read_header(fd_arena *arena, fd_source *source, const fd_read_options *options,
                   fd_dialect *dialect, fd_text_header *header);
/* Sets the decimal mark from the numbers at the cursor, trusting first the columns marked. */
void fd_settle_point(const char *file, fd_dialect *dialect, fd_cursor cursor, const bool *trusted,
                     size_t columns, const fd_read_options *options);

#endif
