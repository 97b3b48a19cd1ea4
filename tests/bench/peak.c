/*
 * usage: peak
 * Prints how many multiply-adds all threads can do in one ms, with the kernels in use.
 * The product fits the first cache and fills whole tiles, so only the multipliers limit it.
 */
#include "clock.h"
#include "fd/num/kernels.h"
#include "fd/num/threads.h"

#include <math.h>
#include <stdio.h>

enum { ROWS = 8, INNER = 96, COLUMNS = 24, PRODUCTS = 200, THREAD_TASKS = 16, PASSES = 30 };

static int multiply_often(void *context, size_t task, size_t thread)
{
    (void)context;
    (void)task;
    (void)thread;
    _Alignas(64) double a[ROWS * INNER] = {0}, b[INNER * COLUMNS] = {0}, c[ROWS * COLUMNS];
    fd_product product = {.rows = ROWS,
                          .inner = INNER,
                          .columns = COLUMNS,
                          .a = a,
                          .a_row = 1,
                          .a_inner = ROWS,
                          .b = b,
                          .b_row = COLUMNS,
                          .c = c,
                          .c_row = COLUMNS};
    for (int i = 0; i < PRODUCTS; i++)
        fd_kernels()->multiply(&product);
    return 0;
}

int main(void)
{
    size_t tasks = THREAD_TASKS * fd_threads();
    double least = INFINITY;
    for (int pass = 0; pass < PASSES; pass++) {
        double start = milliseconds();
        fd_parallel(tasks, multiply_often, NULL);
        least = fmin(least, milliseconds() - start);
    }
    printf("%.0f\n", (double)tasks * PRODUCTS * ROWS * INNER * COLUMNS / least);
    return 0;
}
