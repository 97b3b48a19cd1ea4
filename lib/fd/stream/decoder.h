/* What an encoding does to turn bytes into rows. */
#ifndef FD_STREAM_DECODER_H
#define FD_STREAM_DECODER_H

#include "fd/stream/source.h"

/* The arrays behind a block. They grow as needed and are kept from one block to the next. */
typedef struct {
    double *values;
    fd_label *labels;
    uint64_t *lines;
    size_t value_capacity, label_capacity, line_capacity;
    char *text; /* for labels that are not in the source as they stand */
    size_t text_capacity;
} fd_row_arrays;

/*
 * An encoding other than text. It gives the file's columns as they are stored; the reader picks
 * among them, makes `seq` and `begins`, refuses infinities, and puts the file's name before errors.
 */
typedef struct {
    const char *magic; /* the file's first bytes; the source is still before them at `open` */
    /* Reads the header. The state and the columns last until `close`; NULL on failure. */
    void *(*open)(fd_source *source, fd_columns *columns);
    /*
     * 1 with rows, values, labels and mapped set, which last until the next call; -1 on failure;
     * 0 at the end of this file, with the source just past it. What follows is a joined file.
     */
    int (*read)(void *state, fd_source *source, fd_block *block);
    void (*close)(void *state);
} fd_decoder;

extern const fd_decoder fd_binary_decoder, fd_npy_decoder;

/* The encoding that the source is at the start of, or NULL for text. */
int fd_find_decoder(fd_source *source, const fd_decoder **decoder);
/* Is this the start of a stream in an encoding other than text? */
bool fd_starts_encoded(fd_label bytes);

#endif
