#include "fd/num/threads.h"

#include "fd/num/base.h"
#include "fd/num/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* Waking a sleeper takes about as long as a small loop, so a worker polls this long first. */
#define POLL_SECONDS 1e-4

enum {
    MAX_THREADS = 1024,
    STACK_BYTES = 1 << 20, /* the usual 8 MB each would soon fill a limited address space */
};

static struct {
    pthread_mutex_t in_use, lock;
    pthread_cond_t changed;
    size_t workers;
    atomic_size_t numbered, round, inside, sleepers;
    atomic_bool open;
    /* The present loop. */
    fd_task *task;
    void *context;
    size_t threads;
    atomic_size_t next, failed_index;
    char error[FD_MESSAGE_SIZE];
    bool misuse;
} pool = {.in_use = PTHREAD_MUTEX_INITIALIZER,
          .lock = PTHREAD_MUTEX_INITIALIZER,
          .changed = PTHREAD_COND_INITIALIZER};

static atomic_size_t thread_limit;

void fd_set_threads(size_t threads)
{
    thread_limit = FD_MIN(threads, (size_t)MAX_THREADS);
}

static size_t usable_cpus(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
#ifdef _SC_NPROCESSORS_ONLN
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    if (online > 0)
        return (size_t)online;
#endif
    return 1;
}

size_t fd_threads(void)
{
    if (thread_limit == 0) {
        size_t cpus = usable_cpus(), quota = fd_group_cpus("");
        fd_set_threads(FD_MIN(cpus, quota));
    }
    return thread_limit;
}

static void wait_for_change(atomic_size_t *value, size_t from)
{
    for (double since = fd_seconds(); fd_seconds() - since < POLL_SECONDS; sched_yield())
        if (*value != from)
            return;
    pthread_mutex_lock(&pool.lock);
    pool.sleepers++;
    while (*value == from)
        pthread_cond_wait(&pool.changed, &pool.lock);
    pool.sleepers--;
    pthread_mutex_unlock(&pool.lock);
}

static void announce_change(void)
{
    if (pool.sleepers == 0)
        return;
    pthread_mutex_lock(&pool.lock);
    pthread_cond_broadcast(&pool.changed);
    pthread_mutex_unlock(&pool.lock);
}

static void run_tasks(size_t thread)
{
    for (size_t index; (index = pool.next++) < pool.failed_index;) {
        if (pool.task(pool.context, index, thread) >= 0)
            continue;
        pthread_mutex_lock(&pool.lock);
        if (index < pool.failed_index) {
            pool.failed_index = index;
            memcpy(pool.error, fd_error(), sizeof pool.error);
            pool.misuse = fd_error_is_misuse();
        }
        pthread_mutex_unlock(&pool.lock);
    }
}

static void *worker(void *unused)
{
    size_t thread = ++pool.numbered;
    for (;;) {
        size_t round = pool.round;
        /* Entering before looking keeps the loop's fields still while they are read. */
        pool.inside++;
        if (pool.open && thread < pool.threads)
            run_tasks(thread);
        pool.inside--;
        announce_change();
        wait_for_change(&pool.round, round);
    }
    return unused;
}

/* Fewer workers than asked for only cost time, so a refused thread is no error. */
static void start_workers(size_t wanted)
{
    pthread_attr_t attributes;
    if (pool.workers >= wanted || pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t handle;
    while (pool.workers < wanted && pthread_create(&handle, &attributes, worker, NULL) == 0) {
        pthread_detach(handle);
        pool.workers++;
    }
    pthread_attr_destroy(&attributes);
}

int fd_parallel(size_t count, fd_task *task, void *context)
{
    if (count < 2 || fd_threads() < 2 || pthread_mutex_trylock(&pool.in_use) != 0) {
        for (size_t index = 0; index < count; index++)
            if (task(context, index, 0) < 0)
                return -1;
        return 0;
    }
    pool.task = task;
    pool.context = context;
    pool.threads = FD_MIN(fd_threads(), count);
    pool.next = 0;
    pool.failed_index = count;
    pool.open = true;
    pool.round++;
    announce_change();
    start_workers(pool.threads - 1);
    run_tasks(0);
    pool.open = false;
    for (size_t inside; (inside = pool.inside) != 0;)
        wait_for_change(&pool.inside, inside);
    bool failed = pool.failed_index < count;
    if (failed)
        fd_set_error(pool.misuse, "%s", pool.error);
    pthread_mutex_unlock(&pool.in_use);
    return failed ? -1 : 0;
}
