#include "fd/stream/store.h"

#include "fd/num/memory.h"
#include "fd/stream/stream.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALWAYS_FITS = 8 << 20, DISK_BUFFER = 1 << 18 };

bool fd_budget_take(fd_budget *budget, size_t size)
{
    if (budget->limit == 0 && budget->used + size > ALWAYS_FITS)
        budget->limit = FD_MAX(fd_available_memory() / 2, (size_t)ALWAYS_FITS);
    /* A quarter is left for pages that are read back from disk. */
    if (budget->limit && budget->used + size > budget->limit / 4 * 3)
        return false;
    budget->used += size;
    return true;
}

static int disk_failed(const char *cause)
{
    return fd_fail("the data exceeds memory and cannot be kept on disk (%s); raise " FD_SETTING(
                       "memory") ", or "
                                 "point TMPDIR at a folder with room",
                   cause);
}

static int write_out(const fd_store *store, const void *bytes, size_t size)
{
    return fd_write_all(store->descriptor, "temporary file", bytes, size) < 0
               ? disk_failed(fd_error())
               : 0;
}

static int flush(fd_store *store)
{
    size_t size = store->buffered;
    store->buffered = 0;
    return write_out(store, store->bytes, size);
}

static void drop_buffer(fd_store *store)
{
    free(store->bytes);
    store->bytes = NULL;
    store->capacity = 0;
}

static int move_to_disk(fd_store *store, fd_budget *budget)
{
    if ((store->descriptor = fd_temporary_file()) < 0)
        return disk_failed(fd_error());
    store->on_disk = true;
    budget->used -= store->size;
    if (flush(store) < 0)
        return -1;
    drop_buffer(store);
    return 0;
}

int fd_store_append(fd_store *store, fd_budget *budget, const void *bytes, size_t size)
{
    if (!store->on_disk && !fd_budget_take(budget, size) && move_to_disk(store, budget) < 0)
        return -1;
    store->size += size;
    if (store->on_disk && store->buffered + size > DISK_BUFFER)
        return flush(store) < 0 ? -1 : write_out(store, bytes, size);
    if (fd_reserve(&store->bytes, &store->capacity, store->buffered + size, 1) < 0)
        return -1;
    if (size)
        memcpy(store->bytes + store->buffered, bytes, size);
    store->buffered += size;
    return 0;
}

int fd_store_seal(fd_store *store)
{
    if (!store->on_disk || store->mapped || store->size == 0)
        return 0;
    if (flush(store) < 0)
        return -1;
    drop_buffer(store);
    if (store->read_in_parts)
        return 0;
    void *mapping =
        mmap(NULL, store->size, PROT_READ | PROT_WRITE, MAP_SHARED, store->descriptor, 0);
    if (mapping == MAP_FAILED)
        return disk_failed(strerror(errno));
    store->bytes = mapping;
    store->mapped = true;
    return 0;
}

int fd_store_read(const fd_store *store, size_t offset, size_t size, void *out)
{
    if (store->bytes) {
        memcpy(out, store->bytes + offset, size);
        return 0;
    }
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(store->descriptor, (char *)out + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return disk_failed(strerror(got ? errno : EIO));
    }
    return 0;
}

void fd_store_release(const fd_store *store)
{
    if (store->mapped)
        fd_release_pages(store->bytes, store->size);
}

void fd_store_clear(fd_store *store, fd_budget *budget)
{
    if (store->on_disk)
        fd_store_free(store);
    budget->used -= store->size;
    store->size = store->buffered = 0;
}

void fd_store_free(fd_store *store)
{
    if (store->mapped)
        munmap(store->bytes, store->size);
    else
        free(store->bytes);
    if (store->on_disk)
        close(store->descriptor);
    *store = (fd_store){.read_in_parts = store->read_in_parts};
}
