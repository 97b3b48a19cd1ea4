/* How much memory and how many processors the process may count on. */
#ifndef FD_NUM_MEMORY_H
#define FD_NUM_MEMORY_H

#include <stddef.h>

/* The least of what the system has free, its control groups allow and its own limits allow. */
size_t fd_available_memory(void);
size_t fd_address_space(void);
/* Lets pages of a mapped file leave memory. They can still be read. */
void fd_release_pages(void *pages, size_t size);

/* What Linux's control groups allow, or SIZE_MAX. `root` holds proc and sys: "" but in tests. */
size_t fd_group_memory(const char *root);
size_t fd_group_cpus(const char *root);

#endif
