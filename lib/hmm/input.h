/* From a reader's columns to a model's: words numbered, covariates set apart, earlier rows added.
 */
#ifndef FD_HMM_INPUT_H
#define FD_HMM_INPUT_H

#include "hmm/model.h"

/* Consecutive rows, as a model sees them. */
typedef struct {
    fd_block block;            /* its values are the modelled ones */
    const double *given;       /* rows x fd_given_width; NULL if that is 0 */
    const double *trans_given; /* rows x design.trans.count; NULL if that is 0 */
} fd_observations;

/* The columns of fd_observations. */
typedef struct {
    fd_columns columns;
    size_t given, trans_given; /* numbers in a row */
} fd_widths;

fd_observations fd_observations_slice(const fd_observations *rows, const fd_widths *widths,
                                      size_t first, size_t count);

typedef struct {
    const fd_model *model;     /* whose columns are read; NULL if one is to be fitted afresh */
    const fd_fit_options *fit; /* its settings may name covariates; or NULL */
    const char *by;            /* words that choose the transitions, in place of the model's */
    bool learns;               /* open variables gain the levels that they meet */
    bool needs_columns;        /* `logb:` columns will not do */
    bool ignores_transitions;  /* their covariates need not be there */
} fd_input_options;

/* Sets the fields of `reading` that choose the value columns. They then point into the arena. */
int fd_plan_reading(fd_arena *arena, const fd_input_options *options, fd_read_options *reading);

typedef struct fd_input fd_input;

fd_input *fd_input_new(fd_reader *reader, const fd_input_options *options);
const fd_widths *fd_input_widths(const fd_input *input);
/* Only the design's counts and lags, which are known before any row is. */
const fd_design *fd_input_shape(const fd_input *input);
/* As fd_read, but with at most so many rows. */
int fd_input_read(fd_input *self, size_t most_rows, fd_observations *rows);
/* What was read, with the levels that were met. */
int fd_input_design(fd_input *self, fd_arena *arena, fd_design *design);
void fd_input_free(fd_input *input);

#endif
