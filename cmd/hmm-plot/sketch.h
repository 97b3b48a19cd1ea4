/* What a picture shows of a model and its data: of bounded size, whatever they are. */
#ifndef FD_HMM_PLOT_SKETCH_H
#define FD_HMM_PLOT_SKETCH_H

#include "fd/num/random.h"
#include "hmm/chain/evidence.h"
#include "ids.h"

enum {
    FD_SKETCH_STATES = 24,
    FD_SKETCH_CURVES = 12,
    FD_SKETCH_PLAIN = 4,    /* columns outside curves */
    FD_SKETCH_SAMPLE = 512, /* rows of each state */
    FD_SKETCH_BINS = 768,
    FD_SKETCH_BREAKS = 40,
};

/* Some points of a component: `count` of the sketch's columns, from `first`. */
typedef struct {
    const char *name;
    size_t first, count;
} fd_strand;

typedef struct {
    fd_arena arena;
    const fd_model *model;
    size_t states; /* the first of the model's */
    size_t curves, plain;
    fd_strand strands[FD_SKETCH_CURVES + FD_SKETCH_PLAIN]; /* the curves come first */
    size_t width;
    size_t *columns; /* the model's, for each of the sketch's */
    double *positions;
    double *means, *lows, *highs; /* states x width; the 10% and 90% points may be NaN */
    double *shares;               /* of the rows, or without any in the long run */

    uint64_t rows, state_rows[FD_SKETCH_STATES];
    size_t sampled[FD_SKETCH_STATES];
    double *sample;                               /* in random order; see fd_sketch_row */
    uint64_t bin_rows, (*bins)[FD_SKETCH_STATES]; /* the rows that each state has in each stretch */
    fd_row_ids *ids;                              /* of each stretch's first row */
    fd_id_finder finder;
    size_t labels;                                /* in a row */
    uint64_t sequences, breaks[FD_SKETCH_BREAKS]; /* the rows at which the first ones begin */
    fd_random random;
    bool has_values;
} fd_sketch;

/* evidence may be NULL. Free the sketch's arena afterwards, even on failure. */
int fd_sketch_make(fd_sketch *sketch, const fd_model *model, fd_evidence *evidence, uint64_t seed);

/* A sampled row's values, and then its number from 1. */
static inline double *fd_sketch_row(const fd_sketch *sketch, size_t state, size_t index)
{
    return sketch->sample + (state * FD_SKETCH_SAMPLE + index) * (sketch->width + 1);
}

#endif
