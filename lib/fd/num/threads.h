/* The one parallel loop. */
#ifndef FD_NUM_THREADS_H
#define FD_NUM_THREADS_H

#include <stddef.h>

size_t fd_threads(void);

/*
 * Runs task(context, index, thread) for each index below count; thread is below fd_threads() and
 * picks scratch memory. A loop inside a task runs on that task's thread, as thread 0. On failure
 * the caller gets the error of the lowest index that failed, as a serial loop would give.
 */
typedef int fd_task(void *context, size_t index, size_t thread);
int fd_parallel(size_t count, fd_task *task, void *context);

#endif
