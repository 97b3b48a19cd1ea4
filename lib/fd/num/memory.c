#include "fd/num/memory.h"

#include "fd/num/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LINE_SIZE = 1024 };

/* The number after `prefix` on a line of the file, times `unit`; else SIZE_MAX. */
static size_t number_in(const char *path, const char *prefix, size_t unit)
{
    FILE *file = fopen(path, "re");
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

/* A group is bound by each of its ancestors too. */
static size_t least_up_from(const char *root, char *group, const char *name)
{
    size_t least = SIZE_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char path[2 * LINE_SIZE];
        *end = '\0';
        snprintf(path, sizeof path, "%s%s/%s", root, group, name);
        size_t limit = number_in(path, "", 1);
        least = FD_MIN(least, limit);
    }
    return least;
}

static size_t control_group_limit(void)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    size_t least = SIZE_MAX;
    for (char line[LINE_SIZE]; file && fgets(line, sizeof line, file);) {
        char *version_1 = strstr(line, ":memory:");
        size_t limit = SIZE_MAX;
        if (strncmp(line, "0::", 3) == 0)
            limit = least_up_from("/sys/fs/cgroup", line + 3, "memory.max");
        else if (version_1)
            limit = least_up_from("/sys/fs/cgroup/memory", version_1 + 8, "memory.limit_in_bytes");
        least = FD_MIN(least, limit);
    }
    if (file)
        fclose(file);
    return least;
}

size_t fd_available_memory(void)
{
    size_t least = number_in("/proc/meminfo", "MemAvailable:", 1024), group = control_group_limit();
    if (least == SIZE_MAX)
        least = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit own;
    if (getrlimit(RLIMIT_DATA, &own) == 0 && own.rlim_cur < least)
        least = (size_t)own.rlim_cur;
    return FD_MIN(least, group);
}
