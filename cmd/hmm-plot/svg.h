/* Text, axes and lines in SVG. Lengths are pixels, and y runs downwards. */
#ifndef FD_HMM_PLOT_SVG_H
#define FD_HMM_PLOT_SVG_H

#include "fd/num/base.h"

enum { FD_SVG_LETTER = 7 }; /* a generous width for a character */

typedef struct {
    double x, y, width, height;
} fd_box;

/* Appends a whole document around the body, which it frees. */
void fd_svg_document(fd_buffer *out, double width, double height, const char *title,
                     fd_buffer *body);

/* Appends at most `most` characters, well-formed whatever the bytes are. Returns how many. */
size_t fd_svg_escape(fd_buffer *out, const char *text, size_t most);
/* The width that fd_svg_text will take. */
double fd_svg_width(const char *text, size_t most);
void fd_svg_text(fd_buffer *out, double x, double y, const char *attributes, const char *text,
                 size_t most);
void fd_svg_rect(fd_buffer *out, fd_box box, const char *colour, double opacity);

typedef struct {
    double low, high; /* start with FD_NO_RANGE */
    bool whole;       /* ticks fall on whole numbers */
    bool unmarked;    /* there are no ticks */
} fd_range;

#define FD_NO_RANGE ((fd_range){.low = INFINITY, .high = -INFINITY})
/* Widens the range to hold the value, if that is finite. */
void fd_range_add(fd_range *range, double value);
/* Adds a margin on both sides. */
fd_range fd_range_padded(fd_range range);

typedef struct {
    fd_box area;
    fd_range x, y;
} fd_axes;

/* Draws a grid with round ticks in the box, at least `indent` from its left side. */
fd_axes fd_svg_axes(fd_buffer *out, fd_box box, fd_range x, fd_range y, double indent);
double fd_axes_x(const fd_axes *axes, double x);
double fd_axes_y(const fd_axes *axes, double y);
/* Appends `command` and a point, held within the axes; or returns false if it is not finite. */
bool fd_svg_point(fd_buffer *out, const fd_axes *axes, char command, double x, double y);

#endif
