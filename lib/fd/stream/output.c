/* Bytes to a descriptor. */
#include "fd/stream/encoder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Atomics and not a lock, since a signal handler stops the writes, perhaps from within one. */
static atomic_bool stopped;
static atomic_int writers;
static _Thread_local atomic_int is_writer;

static ssize_t write_unless_stopped(int descriptor, const struct iovec *pieces, size_t count)
{
    is_writer = 1;
    writers++;
    bool allowed = !stopped;
    ssize_t result = allowed ? writev(descriptor, pieces, (int)count) : 0;
    writers--;
    is_writer = 0;
    if (!allowed)
        for (;;)
            pause();
    return result;
}

int fd_write_pieces(int descriptor, const char *name, struct iovec *pieces, size_t count)
{
    for (size_t written = 0;;) {
        for (; count && written >= pieces->iov_len; pieces++, count--)
            written -= pieces->iov_len;
        if (!count)
            return 0;
        *pieces = fd_piece((char *)pieces->iov_base + written, pieces->iov_len - written);
        ssize_t result = write_unless_stopped(descriptor, pieces, count);
        if (result < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (result < 0 && errno != EINTR)
            return fd_fail("%s: %s", name, strerror(errno));
        written = result < 0 ? 0 : (size_t)result;
    }
}

void fd_stop_writing(void)
{
    stopped = true;
    while (writers > is_writer)
        poll(NULL, 0, 1);
}

int fd_write_all(int descriptor, const char *name, const void *bytes, size_t size)
{
    struct iovec piece = fd_piece(bytes, size);
    return fd_write_pieces(descriptor, name, &piece, 1);
}

int fd_temporary_file(void)
{
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder)
        folder = "/tmp";
    fd_buffer path = {0};
    fd_appendf(&path, "%s/fdhmm.XXXXXX", folder);
    int descriptor = path.failed ? -1 : mkstemp(path.bytes);
    if (descriptor < 0)
        fd_set_error(false, "no temporary file in %s: %s; set TMPDIR", folder, strerror(errno));
    else
        unlink(path.bytes);
    if (descriptor >= 0)
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    free(path.bytes);
    return descriptor;
}
