/* A model and its data as hmm-plot(1) draws them. */
#ifndef FD_HMM_PLOT_PLOT_H
#define FD_HMM_PLOT_PLOT_H

#include "sketch.h"
#include "svg.h"

/* Appends an SVG document. evidence and title may be NULL. */
int fd_plot(const fd_model *model, fd_evidence *evidence, const char *title, uint64_t seed,
            fd_buffer *out);

/* The parts of the picture. */

enum { FD_PLOT_PAGE = 960, FD_PLOT_MARGIN = 28, FD_PLOT_INDENT = 40 };

const char *fd_state_colour(size_t state);
/* Attributes for a state's line: its colour, and a dash pattern once colours are many. */
void fd_state_stroke(fd_buffer *out, size_t state);
/* Writes a heading at the top of the box, and returns the rest of the box. */
fd_box fd_plot_heading(fd_buffer *out, fd_box box, const char *first, const char *joint,
                       const char *second);

void fd_plot_curves(fd_buffer *out, fd_box box, const fd_sketch *sketch, const fd_strand *curve);
/* Without `across`, against the number of the row. */
void fd_plot_scatter(fd_buffer *out, fd_box box, const fd_sketch *sketch, const fd_strand *across,
                     const fd_strand *up);
void fd_plot_timeline(fd_buffer *out, fd_box box, const fd_sketch *sketch);
void fd_plot_shares(fd_buffer *out, fd_box box, const fd_sketch *sketch);
void fd_plot_stays(fd_buffer *out, fd_box box, const fd_sketch *sketch);
void fd_plot_transitions(fd_buffer *out, fd_box box, const fd_sketch *sketch, size_t context);

#endif
