/*
 * usage: scan FILE
 * Prints the least time in ms in which all threads bring the mapped file to their processors.
 * One load from each cache line does that as fast as any instruction set can.
 */
#include "clock.h"
#include "fd/num/base.h"
#include "fd/num/threads.h"

#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { LINE = 64, PIECE = 1 << 19, PASSES = 30 };

static size_t size;

static int read_piece(void *file, size_t piece, size_t thread)
{
    (void)thread;
    const volatile char *bytes = file;
    for (size_t at = piece * PIECE, end = FD_MIN(size, at + PIECE); at < end; at += LINE)
        (void)bytes[at];
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: scan FILE");
    struct stat about;
    int descriptor = open(argv[1], O_RDONLY);
    if (descriptor < 0 || fstat(descriptor, &about))
        err(1, "%s", argv[1]);
    size = (size_t)about.st_size;
    void *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (file == MAP_FAILED)
        err(1, "%s", argv[1]);
    double least = INFINITY;
    for (int pass = 0; pass < PASSES; pass++) {
        double start = milliseconds();
        fd_parallel((size + PIECE - 1) / PIECE, read_piece, file);
        least = fmin(least, milliseconds() - start);
    }
    printf("%.4f\n", least);
    return 0;
}
