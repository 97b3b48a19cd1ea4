/*
 * usage: latency command ... <rows.tsv
 * Gives a filter one line at a time and waits for its line in answer.
 * Prints the median and the 99th percentile of the waits, in ms.
 */
#include "clock.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* The first lines go at once, as a header alone need not be answered. */
enum { OPENING_LINES = 4, MAX_WAITS = 10000, LINE_SIZE = 1 << 16, PATIENCE_SECONDS = 30 };

static FILE *to_filter, *from_filter;

static void start_filter(char **command)
{
    int in[2], out[2];
    pid_t child;
    if (pipe(in) || pipe(out) || fcntl(in[1], F_SETFD, FD_CLOEXEC) ||
        fcntl(out[0], F_SETFD, FD_CLOEXEC) || (child = fork()) < 0)
        err(1, "cannot start %s", *command);
    if (child == 0) {
        if (dup2(in[0], STDIN_FILENO) >= 0 && dup2(out[1], STDOUT_FILENO) >= 0)
            execvp(*command, command);
        err(1, "%s", *command);
    }
    close(in[0]);
    close(out[1]);
    if (!(to_filter = fdopen(in[1], "w")) || !(from_filter = fdopen(out[0], "r")))
        err(1, "fdopen");
}

/* The time from sending some lines to having as many back, or -1 at the end of the input. */
static double exchange(int lines)
{
    static char line[LINE_SIZE];
    for (int i = 0; i < lines; i++)
        if (!fgets(line, sizeof line, stdin) || fputs(line, to_filter) < 0)
            return -1;
    double start = milliseconds();
    fflush(to_filter);
    for (int i = 0; i < lines; i++)
        if (!fgets(line, sizeof line, from_filter))
            errx(1, "the filter gave no answer");
    return milliseconds() - start;
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

int main(int argc, char **argv)
{
    static double waits[MAX_WAITS];
    if (argc < 2)
        errx(2, "usage: latency command ... <rows.tsv");
    start_filter(argv + 1);
    alarm(PATIENCE_SECONDS);
    exchange(OPENING_LINES);
    size_t count = 0;
    while (count < MAX_WAITS && (waits[count] = exchange(1)) >= 0) {
        count++;
        usleep(1000); /* so that the filter has gone to sleep, as it would on a live feed */
    }
    fclose(to_filter);
    int status;
    if (wait(&status) < 0 || status != 0 || count == 0)
        errx(1, "%s failed, or had too few rows", argv[1]);
    qsort(waits, count, sizeof *waits, ascending);
    printf("%.3f %.3f\n", waits[count / 2], waits[count * 99 / 100]);
    return 0;
}
