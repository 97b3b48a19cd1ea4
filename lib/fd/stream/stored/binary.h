/* The layout of a binary stream, which fdhmm-binary(5) describes. Version 1 never changes. */
#ifndef FD_STREAM_STORED_BINARY_H
#define FD_STREAM_STORED_BINARY_H

#include <stddef.h>
#include <stdint.h>

#define FD_BINARY_MAGIC "\211FDHMM\r\n"
#define FD_BINARY_ROWS "ROWS"
#define FD_BINARY_DONE "DONE"

enum {
    FD_BINARY_VERSION = 1,
    FD_BINARY_ALIGNMENT = 64,
    FD_BINARY_MAX_LABELS = 1 << 22, /* rows x label columns in a block */
    FD_BINARY_MAX_PART = 1 << 28,   /* bytes of labels in a block, and bytes of values */
};

/* Followed by the names, each with a NUL, and padding. */
typedef struct {
    char magic[8];
    uint32_t version, labels, values, name_bytes;
} fd_binary_header;

/* ROWS is followed by labels, padding, values and padding; DONE by padding. */
typedef struct {
    char tag[4];
    uint32_t label_bytes;
    uint64_t rows; /* in the block; for DONE, in the stream */
} fd_binary_mark;

static inline size_t fd_binary_padding(size_t size)
{
    return -size % FD_BINARY_ALIGNMENT;
}

#endif
