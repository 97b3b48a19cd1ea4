/* Where bytes come from, and what an encoding does to turn them into rows. */
#ifndef FD_STREAM_SOURCE_H
#define FD_STREAM_SOURCE_H

#include "stream/stream.h"

/* Limits on any stream. */
enum {
    FD_MAX_COLUMNS = 1 << 22,
    FD_MAX_LABEL = 1 << 20, /* bytes in a label or a column's name */
    FD_MAX_LINE = 1 << 26,  /* bytes in a row of text, or in a header */
};

/*
 * A window on a file: all of it if it could be mapped, else what has arrived. A byte's address
 * equals its offset in the file modulo 8, so doubles that are aligned there can be used in place.
 */
typedef struct {
    const char *name;
    const char *bytes; /* the first that is unread */
    size_t size;       /* how many are at hand */
    bool ended;        /* no more will follow those at hand */
    bool mapped;       /* bytes never move, and last until the source is closed */
    bool regular;      /* never has to wait, so it may be scanned ahead */
    /* Private. */
    int descriptor;
    bool owns_descriptor, deepened;
    char *memory;
    size_t capacity, released;
    const fd_read_options *options;
} fd_source;

/* "-" is standard input. options, which may be NULL, gives `idle` and must outlive the source. */
int fd_source_open(fd_source *source, const char *path, const fd_read_options *options);
/*
 * Waits until `count` bytes are at hand: 1 if they are, 0 if the file ends first, -1 on failure.
 * Memory grows with the bytes that arrive, never with `count`. Unless the source is mapped, this
 * and fd_source_gather may move the unread bytes and overwrite the skipped ones.
 */
int fd_source_need(fd_source *source, size_t count);
/* The same, but gives 0 where it would have to wait. */
int fd_source_gather(fd_source *source, size_t count);
/* Takes in what has arrived, so far as that moves nothing. */
void fd_source_top_up(fd_source *source);
void fd_source_skip(fd_source *source, size_t count);
/* Lets skipped pages of a mapped file leave memory. They can still be read. */
void fd_source_release(fd_source *source);
/* Gives back the descriptor; a mapping stays. */
void fd_source_detach(fd_source *source);
void fd_source_close(fd_source *source);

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
    /* Optional. Do the bytes at hand suffice for `read`? If absent, any byte means yes. */
    bool (*ready)(void *state, fd_source *source);
} fd_decoder;

extern const fd_decoder fd_binary_decoder, fd_npy_decoder;

#endif
