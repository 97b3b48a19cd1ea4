/* Checks for the unit programs. The first one that fails says where, and exits with status 1. */
#ifndef FD_TESTS_CHECK_H
#define FD_TESTS_CHECK_H

#include "fd.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))
/* The tolerance is relative where |wanted| is above 1, else absolute. NaN never passes. */
#define CHECK_CLOSE(got, wanted, tolerance)                                                        \
    check_close(got, wanted, tolerance, 1, #got, __FILE__, __LINE__)
/* The tolerance is relative however small `wanted` is. */
#define CHECK_RELATIVE(got, wanted, tolerance)                                                     \
    check_close(got, wanted, tolerance, 0, #got, __FILE__, __LINE__)

static inline _Noreturn void check_failed(const char *what, const char *file, int line)
{
    fprintf(stderr, "%s:%d: failed: %s (libfd's last error: \"%s\")\n", file, line, what,
            fd_error());
    exit(1);
}

static inline void check_close(double got, double wanted, double tolerance, double least_scale,
                               const char *what, const char *file, int line)
{
    double allowed = isfinite(wanted) ? tolerance * fmax(least_scale, fabs(wanted)) : 0;
    if (got == wanted || fabs(got - wanted) <= allowed)
        return;
    fprintf(stderr, "%s:%d: %s is %.17g, not %.17g\n", file, line, what, got, wanted);
    exit(1);
}

#endif
