#include "fd/stream/source.h"

#include "fd/num/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 1 << 16,
    PIPE_CAPACITY = 1 << 20,
    RELEASE_STEP = 1 << 22, /* a multiple of every page size */
    WORD = sizeof(double),
};

static int system_failure(const fd_source *source)
{
    return fd_fail("%s: %s", source->name, strerror(errno));
}

/*
 * A file that cannot be mapped, or would crowd a limited address space, is read like a pipe.
 * Standard input may be part way through.
 */
static void try_mapping(fd_source *source, off_t size)
{
    off_t offset = lseek(source->descriptor, 0, SEEK_CUR);
    if (offset < 0 || offset >= size || (uint64_t)size > fd_address_space() / 8)
        return;
    char *memory = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, source->descriptor, 0);
    if (memory == MAP_FAILED)
        return;
    lseek(source->descriptor, size, SEEK_SET);
    source->memory = memory;
    source->capacity = (size_t)size;
    source->bytes = memory + offset;
    source->size = (size_t)(size - offset);
    source->mapped = source->ended = true;
}

int fd_source_open(fd_source *source, const char *path, const fd_read_options *options)
{
    bool named = strcmp(path, "-") != 0;
    *source = (fd_source){.name = named ? path : "stdin", .bytes = "", .options = options};
    source->descriptor = named ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    source->owns_descriptor = named && source->descriptor >= 0;
    struct stat status;
    if (source->descriptor < 0 || fstat(source->descriptor, &status) != 0)
        return system_failure(source);
    if (S_ISDIR(status.st_mode))
        return fd_fail("%s: %s", source->name, strerror(EISDIR));
    source->regular = S_ISREG(status.st_mode);
    if (source->regular)
        try_mapping(source, status.st_size);
    return 0;
}

/* Leaves free room after the unread bytes, moving them only when that frees as much as it moves. */
static int make_room(fd_source *source, size_t count)
{
    size_t start = source->memory ? (size_t)(source->bytes - source->memory) : 0;
    if (start >= WORD && start >= source->size) {
        memmove(source->memory + start % WORD, source->bytes, source->size);
        start %= WORD;
    }
    size_t used = start + source->size;
    size_t wanted = used + FD_MIN(count - source->size, (size_t)FIRST_CAPACITY);
    int status = fd_reserve(&source->memory, &source->capacity, FD_MAX(wanted, FIRST_CAPACITY), 1);
    if (source->memory)
        source->bytes = source->memory + start;
    return status;
}

static bool readable(const fd_source *source, int timeout)
{
    struct pollfd request = {.fd = source->descriptor, .events = POLLIN};
    return source->regular || poll(&request, 1, timeout) > 0;
}

/* Little more than is wanted is read, since what is left over has to be moved later. */
static int read_once(fd_source *source, size_t count)
{
    size_t used = (size_t)(source->bytes - source->memory) + source->size;
    size_t most = FD_MIN(source->capacity - used, count - source->size + FIRST_CAPACITY);
    ssize_t got = read(source->descriptor, source->memory + used, most);
    if (got < 0)
        return errno == EINTR || errno == EAGAIN ? 0 : system_failure(source);
#ifdef F_SETPIPE_SZ
    /* A deep pipe lets bulk data run on while a batch is parsed. A refusal only costs time. */
    if (got >= FIRST_CAPACITY / 2 && !source->deepened) {
        fcntl(source->descriptor, F_SETPIPE_SZ, PIPE_CAPACITY);
        source->deepened = true;
    }
#endif
    source->size += (size_t)got;
    source->ended = got == 0;
    return 0;
}

int fd_source_gather(fd_source *source, size_t count)
{
    while (source->size < count && !source->ended && readable(source, 0))
        if (make_room(source, count) < 0 || read_once(source, count) < 0)
            return -1;
    return source->size >= count;
}

int fd_source_need(fd_source *source, size_t count)
{
    const fd_read_options *options = source->options;
    int status;
    while ((status = fd_source_gather(source, count)) == 0 && !source->ended) {
        if (options && options->idle && options->idle(options->idle_context) < 0)
            return -1;
        readable(source, -1);
    }
    return status;
}

void fd_source_skip(fd_source *source, size_t count)
{
    source->bytes += count;
    source->size -= count;
}

void fd_source_release(fd_source *source)
{
    if (!source->mapped)
        return;
    size_t behind = (size_t)(source->bytes - source->memory) / RELEASE_STEP * RELEASE_STEP;
    if (behind <= source->released)
        return;
    fd_release_pages(source->memory + source->released, behind - source->released);
    source->released = behind;
}

void fd_source_detach(fd_source *source)
{
    if (source->owns_descriptor)
        close(source->descriptor);
    source->owns_descriptor = false;
}

void fd_source_close(fd_source *source)
{
    fd_source_detach(source);
    if (source->mapped)
        munmap(source->memory, source->capacity);
    else
        free(source->memory);
    *source = (fd_source){0};
}
