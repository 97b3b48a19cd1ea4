/* Registration of a stream's curves, as fd-align(1) does it. */
#ifndef FD_ALIGN_ALIGN_H
#define FD_ALIGN_ALIGN_H

#include "fd/curve/layout.h"
#include "fd/stream/replay.h"
#include "match.h"

#define FD_TEMPLATE_FORMAT "fdhmm-template"

/* In the units of the positions. */
typedef struct {
    double shift, band; /* 0 for none; a negative band is the default share of the grid */
    double penalty;
} fd_movement;

/* Start with zeros and a movement, and end with fd_alignment_free. */
typedef struct {
    fd_arena arena;
    fd_movement movement;
    fd_columns columns;
    fd_layout layout;
    fd_component *curves; /* the layout's components that are curves */
    double step;
    double *scales; /* of each curve */
    double *zeros;  /* one row */
    fd_matcher matcher;
    fd_replay *rows; /* that it was learnt from, if it was */
} fd_alignment;

int fd_alignment_learn(fd_alignment *a, fd_reader *reader, size_t templates, size_t memory);
int fd_alignment_read(fd_alignment *a, const char *path);
int fd_alignment_print(fd_alignment *a, fd_buffer *out);
/* Aligns the rows that it was learnt from, or else the reader's. */
int fd_align(fd_alignment *a, fd_reader *reader, bool displacements, const fd_sink *sink);
void fd_alignment_free(fd_alignment *a);

#endif
