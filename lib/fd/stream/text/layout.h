/*
 * Where the table of a text file is, and how its cells are separated. Everything here is a function
 * of the options and of a prefix of whole lines whose end depends only on the bytes before it. It
 * waits for those lines and looks at no others, so the timing of a pipe cannot matter.
 */
#ifndef FD_STREAM_TEXT_LAYOUT_H
#define FD_STREAM_TEXT_LAYOUT_H

#include "fd/stream/select.h"
#include "fd/stream/source.h"
#include "fd/stream/text/dialect.h"

/* The prefix that is read where the start of a file is ambiguous. */
enum { FD_PREFIX_LINES = 1000, FD_PREFIX_BYTES = 1 << 18 };

/* The start of a line. Unlike a cursor, it survives a wait for more input. */
typedef struct {
    size_t offset; /* from the source's first unread byte */
    size_t lines;  /* newlines before it */
} fd_place;

/* Waits for the line at *place and moves past it: 1, or 0 at the end of the file, or -1. */
int fd_next_line(fd_source *source, char newline, fd_place *place, fd_cursor *line);
/* Waits for so many lines that are neither blank nor comments, or for FD_PREFIX_BYTES of them. */
int fd_take_lines(fd_source *source, char newline, fd_place from, size_t count, fd_cursor *text);
/* Refuses what is no text, finds the newline, and passes a byte order mark and skipped lines. */
int fd_find_start(fd_source *source, fd_dialect *dialect, fd_place *start);
/* Puts the file and the line before the thread's error, and returns -1. */
int fd_fail_on_line(const fd_source *source, uint64_t lines);

/* What the cells of a row hold. Only the first FD_CELLS_JUDGED that are not empty are looked at. */
enum { FD_CELLS_JUDGED = 256 };

typedef struct {
    fd_cursor cursor; /* at its start */
    size_t width;     /* cells */
    size_t extent;    /* cells up to the last that is not empty */
    size_t filled;    /* cells that are not empty */
    size_t count[FD_CELL_KINDS];
    uint64_t columns[FD_CELL_KINDS]; /* a bit for each of the first 64 */
} fd_shape;

/* Moves past one row; returns as fd_next_field does. */
int fd_measure_row(const fd_dialect *dialect, fd_cursor *cursor, fd_shape *row);
/* The next row that is neither blank nor a comment. A malformed line counts as one word. */
bool fd_next_row(const fd_dialect *dialect, fd_cursor *cursor, fd_shape *row);
/* Numbers and timestamps. */
static inline size_t fd_figures(const fd_shape *row)
{
    return row->count[FD_NUMBER] + row->count[FD_STAMP];
}

/* The rows of a table from its first on. */
typedef struct {
    const fd_dialect *dialect;
    const fd_shape *row;
    size_t rows, extent;
} fd_rows;

typedef enum { FD_IS_DATA, FD_IS_HEADER, FD_IS_EITHER } fd_verdict;

/* Is a first row that holds numbers a header? -1 on failure. */
int fd_judge_first_row(const fd_rows *table, const fd_read_options *options, fd_verdict *verdict);
/* Such as id or date. */
bool fd_is_usual_name(fd_label text);
/* How many rows from the first have a first cell that counts up from a whole number. */
size_t fd_counted_rows(const fd_rows *table);
/* Marks the columns of a table with no header that hold numbers. */
int fd_find_numeric(const fd_source *source, const fd_rows *table, bool *numeric);

typedef struct {
    size_t count;
    const char **names;
    bool *numeric;  /* only where there is no header: which columns hold numbers */
    fd_label line;  /* a copy of the header as it was written, or nothing */
    fd_label title; /* likewise, of the file's first line if that is above the header */
    bool padded;    /* each row ends with a separator */
    bool dated;     /* the row below it starts with a timestamp */
    bool ours;      /* it starts as the filters start theirs */
    bool by_name;   /* it was found by the names that the caller gave */
    fd_place body;
} fd_text_header;

/* Sets the dialect's newline and separator. Consumes nothing. */
int fd_find_table(fd_arena *arena, fd_source *source, fd_dialect *dialect, fd_text_header *header);
/* 1 with the place of the line that has the names in the options, 0 if there is none, or -1. */
int fd_find_named_header(fd_source *source, fd_dialect *dialect, fd_place *place);
/* Has this line those names, at any separator? 1, 0 or -1. */
int fd_has_names(const fd_source *source, fd_dialect dialect, fd_cursor line);
/* Would this row, as a header, give the caller its columns? 1, 0 or -1. */
int fd_names_columns(const fd_source *source, const fd_dialect *dialect, const fd_shape *row);
/* Reads the header at a place, and what belongs to it in the lines below. */
int fd_read_header(fd_arena *arena, fd_source *source, const fd_dialect *dialect, fd_place place,
                   fd_text_header *header);

#endif
