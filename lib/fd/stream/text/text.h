/* Reading one file of text. */
#ifndef FD_STREAM_TEXT_TEXT_H
#define FD_STREAM_TEXT_TEXT_H

#include "fd/stream/decoder.h"
#include "fd/stream/select.h"
#include "fd/stream/text/header.h"

/* What becomes of one column's fields. */
typedef struct {
    int32_t value, label; /* places in the row, or -1 */
    uint32_t run;         /* how many columns from this one on are values in consecutive places */
    bool is_seq;
} fd_role;

typedef struct {
    fd_source *source;
    const fd_read_options *options;
    fd_dialect dialect;
    fd_text_header header;
    const fd_selection *selection;
    fd_role *roles;
    bool numeric_names; /* a header of this kind would pass for a row */
    bool has_labels, settled, ends_with_total;
    uint64_t lines, blank_rows; /* so far */
    size_t chunks;              /* in the next batch */
} fd_text;

/* Reads the header. `lines` have gone before it in the source. */
int fd_text_open(fd_text *text, fd_arena *arena, fd_source *source, const fd_read_options *options,
                 uint64_t lines);
int fd_text_plan(fd_text *text, fd_arena *arena, const fd_selection *selection);
/* As a decoder's `read`. Labels that the file lacks are left unset. */
int fd_text_read(fd_text *text, fd_row_arrays *rows, fd_block *block);

/* One row. */

typedef enum {
    FD_ROW_BAD = -1,
    FD_ROW_INCOMPLETE,
    FD_ROW_NEW_FILE,
    FD_ROW_COMMENT,
    FD_ROW_BLANK,
    FD_ROW_READ,
    FD_ROW_ESCAPED, /* read, but with labels to unescape: their sizes have FD_ESCAPED set */
} fd_row_kind;

#define FD_ESCAPED (SIZE_MAX / 2 + 1)

/* Leaves the cursor alone unless the kind is FD_ROW_COMMENT or later. */
fd_row_kind fd_parse_row(const fd_text *text, fd_cursor *cursor, double *values, fd_label *labels);

#endif
