/* Reading one file of text. */
#ifndef FD_STREAM_TEXT_TEXT_H
#define FD_STREAM_TEXT_TEXT_H

#include "fd/stream/decoder.h"
#include "fd/stream/text/layout.h"

/* What becomes of one column's fields. */
typedef struct {
    int32_t value, label; /* places in the row, or -1 */
    uint32_t run;         /* how many columns from this one on are values in consecutive places */
    bool is_seq;
    uint8_t held; /* what its numbers showed while the decimal mark was unknown */
} fd_role;

/* A value column's range, and a number in it that may be a code for "missing". */
typedef struct {
    bool has_values, has_negative;
    double largest, code; /* code is 0 if there is none */
    uint64_t line;
} fd_code_column;

typedef struct {
    fd_source *source;
    fd_dialect dialect;
    fd_text_header header;
    const fd_selection *selection;
    fd_role *roles;
    bool numeric_names; /* a header of this kind would pass for a row */
    bool keeps_blank;   /* a row of empty cells is a missing observation */
    bool seeks_summary, seeks_codes;
    size_t marks; /* in a row, where every number with a mark was like 1.230; else 0 */
    fd_code_column *codes;
    uint64_t lines, rows; /* so far */
    size_t chunks;        /* in the next batch */
} fd_text;

/* Reads the header. `lines` have gone before it in the source. */
int fd_text_open(fd_text *text, fd_arena *arena, fd_source *source, uint64_t lines);
int fd_text_plan(fd_text *text, fd_arena *arena, const fd_selection *selection);
/* As a decoder's `read`. Labels that the file lacks are left unset. On failure the block holds the
 * rows before the fault. */
int fd_text_read(fd_text *text, fd_row_arrays *rows, fd_block *block);

/* One row. */

typedef enum {
    FD_ROW_BAD = -1,
    FD_ROW_INCOMPLETE,
    FD_ROW_NEW_FILE,
    FD_ROW_NEW_MARK, /* it cannot be read until fd_settle_point has been called */
    FD_ROW_SUMMARY,
    FD_ROW_SKIPPED, /* a comment, or blank */
    FD_ROW_READ,
    FD_ROW_ESCAPED, /* read, but with labels to unescape: their sizes have FD_ESCAPED set */
} fd_row_kind;

#define FD_ESCAPED (SIZE_MAX / 2 + 1)

/* Leaves the cursor alone unless the kind is FD_ROW_SKIPPED or later. */
fd_row_kind fd_parse_row(const fd_text *text, fd_cursor *cursor, double *values, fd_label *labels);

/* Is the row labelled as a total is, or with a word where the others have dates? */
bool fd_is_summary(const fd_text *text, fd_cursor cursor);
/* For the next line, which is no row: 1 to read on, 0 if the file's table has ended, or -1. */
int fd_pass_extras(fd_text *text, fd_row_kind kind, fd_cursor cursor, fd_row_arrays *rows);

/* Settles what the mark in the next row means. */
int fd_settle_point(fd_text *text);
/* Where the mark is unknown, refuses a row that has been read if it has 987 below 1.230. */
int fd_check_point(const fd_text *text, fd_cursor cursor, const double *values);

/* Might these rows hold a code for "missing" that is to be refused? */
bool fd_has_code(const fd_text *text, const double *values, size_t rows);
/* Notes a block's ranges and codes. On failure the block is cut short. */
int fd_check_codes(fd_text *text, fd_block *block, bool has_code);
/* Judges the codes that were noted before the ranges were known. */
int fd_refuse_codes(fd_text *text);

#endif
