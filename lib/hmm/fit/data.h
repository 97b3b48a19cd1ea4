/* Rows held for many passes: in a mapped file, in memory, or in a temporary file. */
#ifndef FD_HMM_FIT_DATA_H
#define FD_HMM_FIT_DATA_H

#include "fd/stream/store.h"
#include "hmm/emission/emission.h"
#include "hmm/input.h"

#include <stdatomic.h>

/* A label column kept as a number a row: 0 for NA, else 1 + the value's place in `values`. */
typedef struct {
    const char *name; /* NULL if there is no such column */
    fd_dictionary values;
    fd_store codes; /* uint32_t */
} fd_coded;

struct fd_data {
    fd_arena arena;
    fd_reader *reader; /* or NULL */
    fd_columns columns;
    fd_design design;
    fd_reading_record reading;
    size_t rows, sequences;
    uint64_t name_hash; /* of the sequences' names, which tell equal rows apart */
    fd_coded labels;
    fd_store derived; /* empty unless fd_data_derive found room */
    /* Private. */
    fd_input *input; /* that read the rows and owns the columns, or NULL */
    fd_store values, given, trans_given, pieces, starts, origins;
    double *spare; /* for a row that is being copied in */
    const char *last_file;
    uint64_t next_line;
    bool last_in_place, overflows;
    fd_budget budget;
    atomic_size_t touched;
};

/* Building. columns must outlive the data. Values of a `mapped` block are used in place. */
fd_data *fd_data_new(const fd_columns *columns, size_t memory);
int fd_data_append(fd_data *data, const fd_observations *rows, const uint32_t *labels);
/* Empty data in memory, for copies of rows of `from`, which must outlive it. */
fd_data *fd_data_like(const fd_data *from);
/* The row keeps its label, covariates and earlier rows; and its values, if `values` is NULL. */
int fd_data_copy_row(fd_data *to, fd_data *from, size_t row, bool begins, const double *values);
int fd_data_seal(fd_data *data);
void fd_data_clear(fd_data *data);

/* The first row of a sequence; for `sequences`, the number of rows. */
static inline size_t fd_data_start(const fd_data *data, size_t sequence)
{
    return ((const size_t *)(const void *)data->starts.bytes)[sequence];
}

static inline size_t fd_data_given_width(const fd_data *data)
{
    return fd_given_width(&data->design, data->columns.values);
}

size_t fd_data_sequence_of(const fd_data *data, size_t row);

/* NULL if the rows have no such codes. */
static inline const uint32_t *fd_codes(const fd_coded *column, size_t row)
{
    return column->codes.size ? (const uint32_t *)(const void *)column->codes.bytes + row : NULL;
}

/* Consecutive rows: in place; or if they lie apart or on disk, copied to `spare`, or else NULL. */
const double *fd_data_rows(const fd_data *data, size_t first, size_t rows, double *spare);
/* Rows of fd_given_width numbers, in place or in `spare`; NULL if that is 0. */
const double *fd_data_given(const fd_data *data, size_t first, size_t rows, double *spare);
/* The transitions' covariates from this row on; NULL if there are none. */
static inline const double *fd_data_trans_given(const fd_data *data, size_t row)
{
    size_t width = data->design.trans.count;
    return width ? (const double *)(const void *)data->trans_given.bytes + row * width : NULL;
}

/* A block of no rows that says where this row came from. */
fd_block fd_data_origin(const fd_data *data, size_t row);
/* As fd_locate_error. */
int fd_data_locate_error(const fd_data *data, size_t row);
/* Says that so many rows were read, so that pages can be let go before they outgrow the budget. */
void fd_data_touched(fd_data *data, size_t rows);

/* Keeps what the model's form derives from each row, if there is room. */
int fd_data_derive(fd_data *data, const fd_model *model);

#endif
