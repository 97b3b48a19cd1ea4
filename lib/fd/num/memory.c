#include "fd/num/memory.h"

#include "fd/num/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LINE_SIZE = 1024 };

/* The number after `prefix` on a line of the file, times `unit`; else SIZE_MAX. */
static size_t number_in(const char *path, const char *prefix, size_t unit)
{
    FILE *file = fopen(path, "r");
    size_t found = SIZE_MAX, skipped = strlen(prefix);
    for (char line[LINE_SIZE], *end; file && fgets(line, sizeof line, file);) {
        if (strncmp(line, prefix, skipped) != 0)
            continue;
        unsigned long long number = strtoull(line + skipped, &end, 10);
        if (end != line + skipped && number < SIZE_MAX / unit)
            found = (size_t)number * unit;
    }
    if (file)
        fclose(file);
    return found;
}

static size_t number_in_group(const char *folder, const char *name)
{
    char path[4 * LINE_SIZE];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return number_in(path, "", 1);
}

/* Past memory.high a group is not killed, but slowed to a crawl. */
static size_t memory_of(const char *folder, int version)
{
    if (version == 1)
        return number_in_group(folder, "memory.limit_in_bytes");
    size_t most = number_in_group(folder, "memory.max"),
           high = number_in_group(folder, "memory.high");
    return FD_MIN(most, high);
}

/* A quota of processor time in each period, rounded up to whole processors. */
static size_t cpus_of(const char *folder, int version)
{
    size_t quota, period;
    if (version == 1) {
        quota = number_in_group(folder, "cpu.cfs_quota_us"); /* -1, for none, reads as too large */
        period = number_in_group(folder, "cpu.cfs_period_us");
    } else {
        char both[LINE_SIZE];
        quota = number_in_group(folder, "cpu.max"); /* "QUOTA PERIOD", or "max PERIOD" */
        if (quota == SIZE_MAX)
            return SIZE_MAX;
        char path[4 * LINE_SIZE];
        snprintf(path, sizeof path, "%s/cpu.max", folder);
        snprintf(both, sizeof both, "%zu ", quota);
        period = number_in(path, both, 1);
    }
    bool limited = quota != SIZE_MAX && quota && period != SIZE_MAX && period;
    return limited ? (quota - 1) / period + 1 : SIZE_MAX;
}

static bool lists(const char *list, const char *controller)
{
    for (size_t size; *list; list += size + (list[size] == ',')) {
        size = strcspn(list, ",");
        if (size == strlen(controller) && strncmp(list, controller, size) == 0)
            return true;
    }
    return false;
}

/* The least limit of our groups and their ancestors, each of which binds us too. */
static size_t group_limit(const char *root, const char *controller,
                          size_t (*limit_of)(const char *folder, int version))
{
    char path[3 * LINE_SIZE];
    snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
    FILE *file = fopen(path, "r");
    size_t least = SIZE_MAX;
    /* Each line is NUMBER:CONTROLLERS:GROUP, and version 2 names no controllers. */
    for (char line[LINE_SIZE]; file && fgets(line, sizeof line, file);) {
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        int version = *controllers ? 1 : 2;
        if (version == 1 && !lists(controllers, controller))
            continue;
        for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
            *end = '\0';
            snprintf(path, sizeof path, "%s/sys/fs/cgroup/%s%s", root,
                     version == 1 ? controller : "", group);
            size_t limit = limit_of(path, version);
            least = FD_MIN(least, limit);
        }
    }
    if (file)
        fclose(file);
    return least;
}

size_t fd_group_memory(const char *root)
{
    return group_limit(root, "memory", memory_of);
}

size_t fd_group_cpus(const char *root)
{
    return group_limit(root, "cpu", cpus_of);
}

static size_t own_limit(int resource)
{
    struct rlimit own;
    return getrlimit(resource, &own) == 0 && own.rlim_cur < SIZE_MAX ? (size_t)own.rlim_cur
                                                                     : SIZE_MAX;
}

size_t fd_address_space(void)
{
    return own_limit(RLIMIT_AS);
}

size_t fd_available_memory(void)
{
    size_t least = number_in("/proc/meminfo", "MemAvailable:", 1024);
#ifdef _SC_PHYS_PAGES
    if (least == SIZE_MAX)
        least = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
#endif
    /* An array that grows takes up to twice its size in addresses. */
    const size_t limits[] = {fd_group_memory(""), own_limit(RLIMIT_DATA), fd_address_space() / 2};
    for (size_t i = 0; i < FD_COUNT(limits); i++)
        least = FD_MIN(least, limits[i]);
    return least;
}

void fd_release_pages(void *pages, size_t size)
{
#ifdef MADV_DONTNEED /* glibc's posix_madvise ignores this advice */
    madvise(pages, size, MADV_DONTNEED);
#else
    posix_madvise(pages, size, POSIX_MADV_DONTNEED);
#endif
}
