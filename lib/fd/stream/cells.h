/* The cells of a keyed line, which a person may have typed. */
#ifndef FD_STREAM_CELLS_H
#define FD_STREAM_CELLS_H

#include "fd/num/base.h"

/* What is left of one line. */
typedef struct {
    const char *at, *end;
    bool tabbed; /* the line has tabs, so a space inside a word belongs to it */
} fd_cells;

/* line has no newline. */
fd_cells fd_cells_of(fd_label line);
/* The bytes up to the next space or tab; none at the end of the line or at a # comment. */
fd_label fd_cells_token(fd_cells *cells);
/* False, with nothing consumed, unless the next token is a finite number. */
bool fd_cells_number(fd_cells *cells, double *number);
/*
 * Copies the next word and a NUL to out, which has room for the rest of the line and 1 more.
 * 1 if there was one, 0 at the end, -1 if its quotes are wrong.
 */
int fd_cells_word(fd_cells *cells, char *out);
/* Appends a tab and the word; where need be in double quotes, with \t \n \r \" and \\ inside. */
void fd_append_word(fd_buffer *out, const char *word);

#endif
