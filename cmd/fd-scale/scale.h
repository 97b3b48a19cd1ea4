/* Centring and scaling each column across rows, as fd-scale(1) does. */
#ifndef FD_SCALE_SCALE_H
#define FD_SCALE_SCALE_H

#include "fd/num/base.h"

#define FD_SCALING_FORMAT "fdhmm-scaling"

/* A value x becomes (x - centre) / scale. Start with zeros, and end by freeing the arena. */
typedef struct {
    fd_arena arena;
    fd_columns columns;
    double *centres, *scales;
    double clip; /* in scales from the centre; 0 for none */
} fd_scaling;

typedef struct {
    bool center, scale, each;
    size_t memory;
} fd_scale_options;

/* Writes the rows scaled by their own statistics, and leaves those in `scaling`. */
int fd_scaling_fit(fd_scaling *scaling, fd_reader *reader, const fd_scale_options *options,
                   const fd_sink *sink);
int fd_scaling_apply(const fd_scaling *scaling, fd_reader *reader, const fd_sink *sink);
int fd_scaling_read(fd_scaling *scaling, const char *path);
int fd_scaling_print(fd_scaling *scaling, fd_buffer *out);

#endif
