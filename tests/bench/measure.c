/*
 * usage: measure MILLISECONDS command ...
 * Runs the command again and again for that long, at least once, with its output thrown away.
 * Prints the least time in ms, and the largest peak resident size of any of its processes in MB.
 */
#include "clock.h"

#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: measure MILLISECONDS command ...");
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0))
        errx(1, "out of memory");
    double least = INFINITY, deadline = milliseconds() + strtod(argv[1], NULL);
    do {
        double start = milliseconds();
        pid_t child;
        int status;
        if (posix_spawnp(&child, argv[2], &actions, NULL, argv + 2, environ) ||
            waitpid(child, &status, 0) < 0 || status != 0)
            errx(1, "%s failed", argv[2]);
        least = fmin(least, milliseconds() - start);
    } while (milliseconds() < deadline);
    posix_spawn_file_actions_destroy(&actions);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("%.4f %.1f\n", least, (double)usage.ru_maxrss * 1024 / 1e6);
    return 0;
}
