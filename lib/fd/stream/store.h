/* Bytes that are appended and then read: in memory while a budget lasts, and then on disk. */
#ifndef FD_STREAM_STORE_H
#define FD_STREAM_STORE_H

#include "fd/num/base.h"

typedef struct {
    size_t limit; /* 0 stands for a safe share of what is available */
    size_t used;
} fd_budget;

/* Counts the bytes as used if there is room for them. */
bool fd_budget_take(fd_budget *budget, size_t size);

/*
 * All zeros is empty. `bytes` may be used only once the store is sealed. A store that is read in
 * parts takes no address space while it is on disk, and its `bytes` is then NULL.
 */
typedef struct {
    char *bytes;
    size_t size;
    bool read_in_parts;
    /* Private. */
    size_t buffered, capacity;
    bool on_disk, mapped;
    int descriptor;
} fd_store;

int fd_store_append(fd_store *store, fd_budget *budget, const void *bytes, size_t size);
int fd_store_seal(fd_store *store);
/* Copies from a sealed store. */
int fd_store_read(const fd_store *store, size_t offset, size_t size, void *out);
/* Lets what was read back from disk leave memory again. */
void fd_store_release(const fd_store *store);
/* Empties the store but keeps its memory, for the next use. */
void fd_store_clear(fd_store *store, fd_budget *budget);
void fd_store_free(fd_store *store);

#endif
