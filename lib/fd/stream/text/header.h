/* What the first rows of a text file show: its dialect, its titles and its header. */
#ifndef FD_STREAM_TEXT_HEADER_H
#define FD_STREAM_TEXT_HEADER_H

#include "fd/stream/source.h"
#include "fd/stream/text/dialect.h"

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

/* Such as id or date. */
bool fd_is_usual_name(fd_label text);
/* 1 if the row is a header, 0 if it is data, -1 if there is no telling. */
int fd_judge_header(const char *file, const fd_dialect *dialect, const fd_sample *sample,
                    const fd_read_options *options, bool *numeric);
int fd_read_header(fd_arena *arena, fd_source *source, const fd_read_options *options,
                   fd_dialect *dialect, fd_text_header *header);
/* Sets the decimal mark from the numbers at the cursor, trusting first the columns marked. */
void fd_settle_point(const char *file, fd_dialect *dialect, fd_cursor cursor, const bool *trusted,
                     size_t columns, const fd_read_options *options);

#endif
