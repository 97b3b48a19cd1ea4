/* Where each sequence stands after its last value, and the rows appended to it without any. */
#ifndef FD_HMM_FORECAST_SEQUEL_H
#define FD_HMM_FORECAST_SEQUEL_H

#include "hmm/chain/evidence.h"
#include "hmm/lags.h"

typedef struct {
    fd_label seq;
    const double *chances; /* of the nodes in the last row before the appended ones; NULL if none */
    fd_lagged *history;    /* up to that row; the taker may add to it */
    double widening;       /* of the bands, after that row */
    size_t rows;           /* appended */
    const fd_label *labels;
    size_t label_count, stride;
    const double *numbers; /* `stride` a row: the emission's covariates, then the transitions' */
} fd_sequel;

/* A row's covariates, or NULL if it lies beyond the appended rows. */
static inline const double *fd_sequel_given(const fd_sequel *sequel, size_t row)
{
    return row < sequel->rows && sequel->stride ? sequel->numbers + row * sequel->stride : NULL;
}

static inline const double *fd_sequel_trans_given(const fd_sequel *sequel, size_t row)
{
    const fd_design *design = sequel->history->design;
    return row < sequel->rows && design->trans.count
               ? fd_sequel_given(sequel, row) + design->given.count
               : NULL;
}

/* The first covariate that a row ahead cannot do without, or NULL. A `by` label is pooled over. */
const char *fd_needed_covariate(const fd_model *model);
/* Fails if the model needs covariates, and the sequence has not so many rows of them appended. */
int fd_check_sequel(const fd_model *model, const fd_sequel *sequel, size_t rows);

typedef int fd_sequel_taker(void *context, const fd_sequel *sequel);
/* Keeps at most `most` appended rows. With 0, rows without values are a part of the past. */
int fd_read_sequels(fd_evidence *evidence, size_t most, bool has_bands, fd_sequel_taker *take,
                    void *context);

#endif
