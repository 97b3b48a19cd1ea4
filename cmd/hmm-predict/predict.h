/* The tasks of hmm-predict, and the output that they share. */
#ifndef HMM_PREDICT_PREDICT_H
#define HMM_PREDICT_PREDICT_H

#include "fd/stream/report.h"
#include "hmm/chain/evidence.h"
#include "hmm/forecast/horizon.h"

/* output.c */

typedef struct {
    fd_report report;
    fd_evidence *evidence;
    const fd_model *model;
    const fd_chain *chain;
    /* Set these before opening. With a band, its edges are the first two chances. */
    const double *chances;
    size_t levels;
    bool has_band;
    /* Set by opening. */
    size_t size;    /* of a forecast */
    size_t skipped; /* numbers at its start that are not written */
    size_t numbers, words;
    size_t batch, task_rows; /* rows to take at once, and on one thread */
    double *forecasts;       /* batch x size */
    fd_label *labels;
    size_t added;
} output;

/* The first `passed` labels of the input, then these, then the model's columns of words. */
int output_open(output *out, size_t passed, const char *const *added, size_t count,
                bool shows_states);
/* Writes the batch's first forecasts with the block's labels. Each row has the same added ones. */
int output_rows(output *out, const fd_block *block, const fd_label *added);
/* So many, one for each thread. */
fd_horizon **output_horizons(output *out, size_t count);

/* ahead.c. `rows` is 0 for those that are appended, or else one. contexts may be NULL. */
int predict_ahead(output *out, size_t rows, const char *contexts);
/* rolling.c. The label `ahead` is written if it is `labelled`. */
int predict_rolling(output *out, size_t ahead, bool labelled);
/* fill.c. lag may be FD_WHOLE_SEQUENCE. */
int predict_missing(output *out, size_t lag, size_t memory);
int predict_rest(output *out, const char *position);

#endif
