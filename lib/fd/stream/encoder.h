/* What an encoding does to turn rows into bytes. */
#ifndef FD_STREAM_ENCODER_H
#define FD_STREAM_ENCODER_H

#include "fd/stream/stream.h"

#include <sys/uio.h>

typedef struct fd_encoder fd_encoder;

struct fd_writer {
    fd_arena arena;
    int descriptor;
    const char *name;
    bool regular;      /* a file, as against a pipe or a terminal */
    bool shallow_pipe; /* that is yet to be enlarged */
    bool failed;
    fd_columns columns; /* with distinct names */
    fd_write_options options;
    const fd_encoder *encoder;
    void *state; /* the encoder's, zeroed at first */
};

struct fd_encoder {
    size_t state_size;
    int (*open)(fd_writer *writer);
    int (*write)(fd_writer *writer, const fd_block *block);
    int (*flush)(fd_writer *writer);
    int (*finish)(fd_writer *writer, bool complete);
    void (*release)(fd_writer *writer); /* even if `open` failed */
};

extern const fd_encoder fd_text_encoder, fd_binary_encoder, fd_npy_encoder;

/* Counts through the labels, then the values. */
static inline const char *fd_column_name(const fd_columns *columns, size_t index)
{
    return index < columns->labels ? columns->label_names[index]
                                   : columns->value_names[index - columns->labels];
}

static inline struct iovec fd_piece(const void *bytes, size_t size)
{
    return (struct iovec){.iov_base = (void *)bytes, .iov_len = size};
}

/* Both use up the pieces. */
int fd_write_pieces(int descriptor, const char *name, struct iovec *pieces, size_t count);
int fd_writer_send(fd_writer *writer, struct iovec *pieces, size_t count);

/* Renames the columns of a copy made by fd_copy_columns until no two have one name. */
int fd_make_names_distinct(fd_arena *arena, fd_columns *columns);

#endif
