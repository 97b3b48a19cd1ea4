/* Atomic output: write beside the target, then rename over it. */
#include "cli/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, MAX_ATTEMPTS = 1000 };

static int failed(const cli_file *file)
{
    return fd_fail("%s: cannot write: %s", file->name, strerror(errno));
}

static int folder_size(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* out = the folder of path, then name; out may be path. */
static int beside(const char *path, const char *name, char out[PATH_MAX])
{
    size_t kept = name[0] == '/' ? 0 : (size_t)folder_size(path), size = strlen(name) + 1;
    if (kept + size > PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memmove(out, path, kept);
    memcpy(out + kept, name, size);
    return 0;
}

/* The descriptor that a path such as /dev/fd/3 stands for, or -1. */
static int named_descriptor(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < FD_COUNT(folders); i++) {
        size_t size = strlen(folders[i]);
        if (strncmp(path, folders[i], size) != 0)
            continue;
        char *end;
        long number = strtol(path + size, &end, 10);
        if (end > path + size && !*end && number >= 0 && number <= INT_MAX)
            return (int)number;
    }
    return -1;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static int follow_links(char path[PATH_MAX])
{
    for (int links = 0; links < MAX_LINKS; links++) {
        char link[PATH_MAX];
        ssize_t size = named_descriptor(path) < 0 ? readlink(path, link, sizeof link - 1) : -1;
        if (size < 0)
            return 0;
        link[size] = '\0';
        if (beside(path, link, path))
            return -1;
    }
    errno = ELOOP;
    return -1;
}

bool cli_identify_file(const char *path, int standard, cli_file_id *id)
{
    char target[PATH_MAX], folder[PATH_MAX];
    struct stat status;
    *id = (cli_file_id){0};
    if (beside("", path, target) || follow_links(target))
        return false;
    int descriptor = strcmp(path, "-") == 0 ? standard : named_descriptor(target);
    if ((descriptor < 0 ? stat(path, &status) : fstat(descriptor, &status)) == 0) {
        if (!S_ISREG(status.st_mode))
            return false;
    } else {
        if (descriptor >= 0 || beside(target, ".", folder) || stat(folder, &status))
            return false;
        snprintf(id->name, sizeof id->name, "%.*s", NAME_MAX, target + folder_size(target));
    }
    id->device = status.st_dev;
    id->inode = status.st_ino;
    id->replaceable = descriptor < 0;
    return true;
}

static int create_temporary(cli_file *file)
{
    file->descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL, 0666);
    return file->descriptor < 0 ? -1 : 0;
}

static int link_temporary(cli_file *file)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file->descriptor);
    return linkat(AT_FDCWD, path, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW);
}

/* Tries names beside the target until `claim` finds one free. */
static int name_temporary(cli_file *file, int (*claim)(cli_file *))
{
    cli_catch_interrupts();
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        char name[64];
        snprintf(name, sizeof name, ".fdhmm-%ld-%d", (long)getpid(), attempt);
        if (beside(file->target, name, file->temporary))
            return -1;
        file->has_a_name = claim(file) == 0;
        if (file->has_a_name || errno != EEXIST)
            break;
    }
    return file->has_a_name ? 0 : -1;
}

/* Where the system allows it the file has no name yet, so that even SIGKILL leaves nothing. */
static int open_temporary(cli_file *file)
{
#ifdef O_TMPFILE
    char folder[PATH_MAX];
    if (beside(file->target, ".", folder) == 0 && access("/proc/self/fd", X_OK) == 0)
        file->descriptor = open(folder, O_WRONLY | O_TMPFILE, 0666);
    if (file->descriptor >= 0)
        return 0;
#endif
    return name_temporary(file, create_temporary);
}

static int open_replacement(cli_file *file, const struct stat *old)
{
    if ((old && access(file->target, W_OK)) || open_temporary(file))
        return -1;
    if (!old)
        return 0;
    /* The group's rights are not handed to another group. Some file systems have no modes. */
    bool same_group = fchown(file->descriptor, old->st_uid, old->st_gid) == 0 ||
                      fchown(file->descriptor, (uid_t)-1, old->st_gid) == 0;
    fchmod(file->descriptor, old->st_mode & (same_group ? 0777 : 0707));
    return 0;
}

static int open_path(cli_file *file, const char *path)
{
    if (beside("", path, file->target) || follow_links(file->target))
        return -1;
    struct stat old;
    int inherited = named_descriptor(file->target);
    bool exists = stat(path, &old) == 0;
    if (inherited < 0 && (exists ? S_ISREG(old.st_mode) : errno == ENOENT && *path))
        return open_replacement(file, exists ? &old : NULL);
    file->target[0] = '\0';
    file->descriptor = inherited < 0 ? open(path, O_WRONLY | O_NOCTTY) : dup(inherited);
    return file->descriptor < 0 ? -1 : 0;
}

int cli_file_open(cli_file *file, const char *path)
{
    bool standard = !path || strcmp(path, "-") == 0;
    file->name = standard ? "standard output" : path;
    file->descriptor = standard ? STDOUT_FILENO : -1;
    file->target[0] = '\0';
    if (standard)
        return 0;
    if (open_path(file, path))
        return failed(file);
    /* In the place of a closed standard error, the file would receive the messages. */
    if (file->descriptor <= STDERR_FILENO) {
        int low = file->descriptor;
        file->descriptor = fcntl(low, F_DUPFD, STDERR_FILENO + 1);
        close(low);
    }
    file->owned = file->descriptor >= 0;
    return file->owned ? 0 : failed(file);
}

int cli_file_close(cli_file *file)
{
    if (file->target[0] && !file->has_a_name && name_temporary(file, link_temporary))
        return failed(file);
    /* Network file systems report a full disk here. Closing a copy asks without giving it up. */
    int descriptor = file->owned ? file->descriptor : dup(file->descriptor);
    file->owned = false;
    return descriptor < 0 || (close(descriptor) && errno != EINTR) ? failed(file) : 0;
}

int cli_file_commit(cli_file *file)
{
    if (file->has_a_name && rename(file->temporary, file->target))
        return failed(file);
    file->has_a_name = false;
    return 0;
}

void cli_file_discard(cli_file *file)
{
    if (file->has_a_name)
        unlink(file->temporary);
    if (file->owned)
        close(file->descriptor);
    file->has_a_name = file->owned = false;
}
