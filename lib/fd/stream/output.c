/* Bytes to a descriptor. */
#include "fd/stream/encoder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Every write in progress shares it, so whoever holds it alone knows that there is none. */
static pthread_rwlock_t writing = PTHREAD_RWLOCK_INITIALIZER;

static int write_pieces(int descriptor, const char *name, struct iovec *pieces, size_t count)
{
    for (size_t written = 0;;) {
        for (; count && written >= pieces->iov_len; pieces++, count--)
            written -= pieces->iov_len;
        if (!count)
            return 0;
        *pieces = fd_piece((char *)pieces->iov_base + written, pieces->iov_len - written);
        ssize_t result = writev(descriptor, pieces, (int)count);
        if (result < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (result < 0 && errno != EINTR)
            return fd_fail("%s: %s", name, strerror(errno));
        written = result < 0 ? 0 : (size_t)result;
    }
}

int fd_write_pieces(int descriptor, const char *name, struct iovec *pieces, size_t count)
{
    pthread_rwlock_rdlock(&writing);
    int status = write_pieces(descriptor, name, pieces, count);
    pthread_rwlock_unlock(&writing);
    return status;
}

void fd_stop_writing(void)
{
    pthread_rwlock_wrlock(&writing);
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
    int descriptor = path.failed ? -1 : mkostemp(path.bytes, O_CLOEXEC);
    if (descriptor < 0)
        fd_set_error(false, "no temporary file in %s: %s; set TMPDIR", folder, strerror(errno));
    else
        unlink(path.bytes);
    free(path.bytes);
    return descriptor;
}
