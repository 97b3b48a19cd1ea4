/* How much memory the process may count on. */
#ifndef FD_NUM_MEMORY_H
#define FD_NUM_MEMORY_H

#include <stddef.h>

/* The least of what the system has free, its control groups allow and its own limit allows. */
size_t fd_available_memory(void);

#endif
