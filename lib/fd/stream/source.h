/* Where bytes come from. */
#ifndef FD_STREAM_SOURCE_H
#define FD_STREAM_SOURCE_H

#include "fd/stream/stream.h"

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
void fd_source_skip(fd_source *source, size_t count);
/* Lets skipped pages of a mapped file leave memory. They can still be read. */
void fd_source_release(fd_source *source);
/* Gives back the descriptor; a mapping stays. */
void fd_source_detach(fd_source *source);
void fd_source_close(fd_source *source);

#endif
