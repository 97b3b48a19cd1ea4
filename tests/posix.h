/*
 * `make lint-posix` reads this before each source, with only POSIX.1-2008 declared. What passes
 * uses nothing that Linux, macOS or a BSD lacks.
 */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stddef.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Standard since POSIX.1-2024 and C23, and on all those systems long before. */
void *memmem(const void *haystack, size_t size, const void *needle, size_t needle_size);
time_t timegm(struct tm *date);

/* In POSIX, but not in macOS. */
#pragma GCC poison clock_nanosleep fdatasync posix_fadvise posix_fallocate sem_init sem_timedwait
#pragma GCC poison pthread_barrier_init pthread_spin_init pthread_condattr_setclock
#pragma GCC poison pthread_mutex_timedlock timer_create sigqueue sigtimedwait sigwaitinfo
#pragma GCC poison st_atim st_ctim st_mtim
