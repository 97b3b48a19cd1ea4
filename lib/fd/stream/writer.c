#include "fd/stream/encoder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_PIPE = 1 << 16, DEEP_PIPE = 1 << 20 };

static const fd_encoder *const encoders[] = {
    [FD_TEXT] = &fd_text_encoder,
    [FD_BINARY] = &fd_binary_encoder,
    [FD_NPY] = &fd_npy_encoder,
    [FD_NPY_FLOAT32] = &fd_npy_encoder,
};

static void release(fd_writer *writer)
{
    if (writer->state)
        writer->encoder->release(writer);
    fd_arena_free(&writer->arena);
}

static int prepare(fd_writer *writer, const fd_columns *columns)
{
    size_t count = columns->labels + columns->values;
    if ((size_t)writer->options.encoding >= FD_COUNT(encoders))
        return fd_misuse("%s: unknown encoding", writer->name);
    if (!count || count > FD_MAX_COLUMNS)
        return fd_fail("%s: cannot write %zu columns; a stream has from 1 to %d", writer->name,
                       count, FD_MAX_COLUMNS);
    if (writer->options.encoding != FD_TEXT && isatty(writer->descriptor))
        return fd_misuse("binary is not written to a terminal; use a file or a pipe");
    struct stat status;
    if (fstat(writer->descriptor, &status) == 0) {
        writer->regular = S_ISREG(status.st_mode);
        writer->shallow_pipe = S_ISFIFO(status.st_mode);
    }
    if (fd_copy_columns(&writer->arena, columns, &writer->columns) ||
        fd_make_names_distinct(&writer->arena, &writer->columns))
        return -1;
    writer->encoder = encoders[writer->options.encoding];
    writer->state = fd_take(&writer->arena, 1, writer->encoder->state_size);
    return writer->state ? writer->encoder->open(writer) : -1;
}

fd_writer *fd_writer_open(int descriptor, const char *name, const fd_columns *columns,
                          const fd_write_options *options)
{
    fd_arena arena = {0};
    fd_writer *writer = fd_take(&arena, 1, sizeof *writer);
    if (!writer)
        return NULL;
    writer->arena = arena;
    writer->descriptor = descriptor;
    writer->name = fd_copy_text(&writer->arena, name, strlen(name));
    if (options)
        writer->options = *options;
    if (writer->name && !prepare(writer, columns))
        return writer;
    release(writer);
    return NULL;
}

int fd_writer_send(fd_writer *writer, struct iovec *pieces, size_t count)
{
#ifdef F_SETPIPE_SZ
    /* Users have a quota of deep pipes, so ask only for bulk data. A refusal only costs time. */
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += pieces[i].iov_len;
    if (writer->shallow_pipe && size > USUAL_PIPE) {
        fcntl(writer->descriptor, F_SETPIPE_SZ, DEEP_PIPE);
        writer->shallow_pipe = false;
    }
#endif
    return fd_write_pieces(writer->descriptor, writer->name, pieces, count);
}

static int check_sound(const fd_writer *writer)
{
    return writer->failed ? fd_fail("%s: an earlier write failed", writer->name) : 0;
}

int fd_write(fd_writer *writer, const fd_block *block)
{
    writer->failed = check_sound(writer) || (block->rows && writer->encoder->write(writer, block));
    return writer->failed ? -1 : 0;
}

int fd_writer_flush(fd_writer *writer)
{
    writer->failed = check_sound(writer) || writer->encoder->flush(writer);
    return writer->failed ? -1 : 0;
}

/* Leaves the thread's error as it was: that is why the stream is being given up. */
static void spoil(fd_writer *writer)
{
    fd_saved_error reason;
    fd_save_error(&reason);
    writer->encoder->finish(writer, false);
    (void)fd_restore_error(&reason);
}

int fd_writer_close(fd_writer *writer, bool complete)
{
    if (!writer)
        return 0;
    int status = complete ? check_sound(writer) : 0;
    if (complete && !status)
        status = writer->encoder->finish(writer, true);
    else
        spoil(writer);
    release(writer);
    return status;
}
