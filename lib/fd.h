/* libfd: hidden Markov models for sequences of curves. libfd(3) is the manual. */
#ifndef FD_H
#define FD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FD_VERSION "1.0.0"

/* Errors. A function that fails returns -1 or NULL and leaves its reason with the thread. */

const char *fd_error(void);
bool fd_error_is_misuse(void); /* the options were at fault, not the data */

typedef enum { FD_NOTICE, FD_DETAIL, FD_PROGRESS, FD_TABLE_ROW } fd_level;
/* Receives remarks that are not failures, one at a time. Without a listener they are dropped. */
void fd_set_listener(void (*listener)(fd_level level, const char *message));
/* 0, the default, means every CPU that the process may use. Results never depend on it. */
void fd_set_threads(size_t threads);

/* Streams. A row is some labels, of which the first is always `seq`, and some values. */

typedef struct {
    const char *bytes; /* not NUL-terminated */
    size_t size;
} fd_label;

typedef struct {
    size_t labels;
    const char *const *label_names;
    size_t values;
    const char *const *value_names; /* [component:]position, or the name of a plain vector entry */
} fd_columns;

typedef struct {
    size_t rows;
    const double *values;   /* rows x columns.values; NaN is missing */
    const fd_label *labels; /* rows x columns.labels */
    const uint8_t *begins;  /* 1 for each row that begins a sequence, else 0 */
    /* Where the rows came from, for messages. */
    const char *file;
    bool counts_rows;      /* binary input has rows where text has lines */
    uint64_t first_line;   /* of row 0 */
    const uint64_t *lines; /* of each row, or NULL where they are consecutive */
    bool mapped;           /* values lie in a mapped file and last until the reader closes */
} fd_block;

typedef enum { FD_HEADER_DETECT, FD_HEADER_PRESENT, FD_HEADER_ABSENT } fd_header;

/* All zeros is the default. */
typedef struct {
    const char *columns;        /* value columns, spelt as for -c */
    const fd_columns *wanted;   /* or: these value columns, in this order (a model's) */
    const char *wanted_by;      /* for messages, if not "the model" */
    const fd_columns *fallback; /* read instead if the input lacks `wanted` and has these */
    const char *seq;            /* the column whose changes begin sequences */
    size_t seq_length;          /* or: a new sequence after this many rows */
    const char *missing;        /* more spellings of NA, with newlines between them */
    char decimal;               /* '.' or ','; 0 lets the numbers show which */
    fd_header header;
    bool table; /* not curves: every column outside `columns` is a label, whatever its name */
    int (*idle)(void *context); /* called before the reader waits for input; -1 fails the read */
    void *idle_context;
    size_t skip;       /* lines to pass over at the start of each text file */
    const char *named; /* labels that the header must have, spelt as `columns` is */
    const char *whole; /* a component of which the input may have only the wanted points */
    bool keep_seq;     /* `seq` and `seq_length` apply only to files with no seq column */
    bool keep_blank;   /* a row of empty cells is a missing observation, even among labels */
    bool any_order;    /* rows whose dates run backwards are no error */
    const char *also;  /* components or grid points to read besides `columns`, if they are there */
} fd_read_options;

typedef struct fd_reader fd_reader;

/* Reads the files in turn; none, or "-", is standard input. options may be NULL. */
fd_reader *fd_reader_open(const char *const *paths, size_t count, const fd_read_options *options);
const fd_columns *fd_reader_columns(const fd_reader *reader);
/* 1 with at least one row, which lasts until the next call; 0 at the end; -1 on failure. */
int fd_read(fd_reader *reader, fd_block *block);
void fd_reader_close(fd_reader *reader);

typedef enum { FD_TEXT, FD_BINARY, FD_NPY, FD_NPY_FLOAT32 } fd_encoding;

typedef struct {
    fd_encoding encoding;
    int digits; /* significant digits in text; 0 is the shortest that reads back exactly */
} fd_write_options;

typedef struct fd_writer fd_writer;

/* name is for messages. A column whose name an earlier one has gets a suffix. */
fd_writer *fd_writer_open(int descriptor, const char *name, const fd_columns *columns,
                          const fd_write_options *options);
int fd_write(fd_writer *writer, const fd_block *block);
/* Sends the rows that are held back; but binary to a regular file, and .npy, wait for more. */
int fd_writer_flush(fd_writer *writer);
/* Frees the writer. Unless `complete`, the stream is left so that every reader refuses it. */
int fd_writer_close(fd_writer *writer, bool complete);

/* Takes blocks of results as they become known; -1 stops the work. */
typedef struct {
    int (*open)(void *context, const fd_columns *columns); /* called once, before any block */
    int (*write)(void *context, const fd_block *block);
    void *context;
} fd_sink;

/* Data: rows held for many passes. */

typedef struct fd_model fd_model;
typedef struct fd_fit_options fd_fit_options;

typedef struct {
    const char *labels;        /* the column that holds rows in named states */
    const char *by;            /* the column that chooses each row's transition matrix */
    size_t memory;             /* bytes to keep resident; 0 is a safe share of what is available */
    const fd_model *model;     /* that will be refitted: its covariates and words are read */
    const fd_fit_options *fit; /* for a new model: the settings that name covariates and lags */
    bool reports_unused; /* name, in a notice, the labels that hold numbers and play no part */
} fd_data_options;

typedef struct fd_data fd_data;

/* Reads to the end. Close the reader only after the data is freed. options may be NULL. */
fd_data *fd_data_load(fd_reader *reader, const fd_data_options *options);
void fd_data_free(fd_data *data);

/* Models. */

fd_model *fd_model_read(const char *path);
int fd_model_write(const fd_model *model, int descriptor, const char *name);
size_t fd_model_states(const fd_model *model);
const fd_columns *fd_model_columns(const fd_model *model);
double fd_model_loglik(const fd_model *model); /* NaN unless it was fitted */
void fd_model_free(fd_model *model);

/* Fitting. */

typedef enum { FD_BIC, FD_AIC, FD_ICL, FD_HELDOUT } fd_criterion;
enum { FD_FIX_START = 1, FD_FIX_TRANS = 2, FD_FIX_MEAN = 4, FD_FIX_COV = 8 };

struct fd_fit_options {
    /* Spelt as hmm-bw(1) spells them; NULL or 0 is the default. */
    const char *emission, *metric, *covariance, *margins;
    double df;
    size_t states, most_states; /* a range where most_states is larger */
    fd_criterion select;
    size_t restarts;
    bool left_right, skip_last;
    unsigned fixed;
    /* fd_fit_defaults sets these. */
    size_t max_iterations;
    double tolerance;
    uint64_t seed;
    /* Called after each update of the fit that is returned, with the loglik from before it. */
    int (*trace)(void *context, size_t iteration, double loglik);
    /* Called now and then with a model from which fd_refit can carry on. */
    int (*checkpoint)(void *context, const fd_model *model);
    void *context;
    bool no_prior; /* maximum likelihood */
    /* NULL, or any other options of hmm-bw(1), such as "lags=1,7", and then NULL. */
    const char *const *settings;
};

fd_fit_options fd_fit_defaults(void);
fd_model *fd_fit(fd_data *data, const fd_fit_options *options);
/* The starting values of the best start, before any iteration. */
fd_model *fd_init(fd_data *data, const fd_fit_options *options);
/* Baum-Welch from the given model, in place. */
int fd_refit(fd_model *model, fd_data *data, const fd_fit_options *options);

/* One sequence in memory: values is rows x the model's columns. */

int fd_viterbi(const fd_model *model, const double *values, size_t rows, size_t *states);
int fd_posterior(const fd_model *model, const double *values, size_t rows, double *posterior,
                 double *loglik);

#ifdef __cplusplus
}
#endif

#endif
