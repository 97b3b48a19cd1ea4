/* libfd.a: errors, threads and streams of curves. libfd(3) is the manual. */
#ifndef FDIO_H
#define FDIO_H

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

#ifdef __cplusplus
}
#endif

#endif
