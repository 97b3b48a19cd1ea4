/* The kernels, against libm and plain loops. FDHMM_ISA picks the set. */
#include "check.h"

#include "fd/curve/distance.h"
#include "fd/num/kernels.h"
#include "fd/num/random.h"

static fd_random random_source = {1};

static double *draw(fd_arena *arena, size_t count, double offset)
{
    double *values = fd_doubles(arena, count);
    CHECK(values);
    for (size_t i = 0; i < count; i++)
        values[i] = offset + fd_random_normal(&random_source);
    return values;
}

static void check_exp_and_log(void)
{
    enum { COUNT = 13 };
    for (int round = 0; round < 5000; round++) {
        double in[COUNT], out[COUNT], back[COUNT];
        for (size_t i = 0; i < COUNT; i++)
            in[i] = (fd_random_uniform(&random_source) - 0.5) * (round % 2 ? 1400 : 0.01);
        fd_kernels()->exp(in, out, COUNT);
        fd_kernels()->log(out, back, COUNT);
        for (size_t i = 0; i < COUNT; i++) {
            CHECK_RELATIVE(out[i], exp(in[i]), 5e-16);
            CHECK_RELATIVE(back[i], log(out[i]), 5e-16);
        }
    }
    double out[6];
    fd_kernels()->exp((double[]){-INFINITY, -800, 0, 710, INFINITY, NAN}, out, 6);
    CHECK(out[0] == 0 && out[1] == 0 && out[2] == 1 && isinf(out[3]) && isinf(out[4]) &&
          isnan(out[5]));
    fd_kernels()->log((double[]){0, 5e-324, 1, INFINITY, -1, NAN}, out, 6);
    CHECK(out[0] == -INFINITY && out[2] == 0 && out[3] == INFINITY && isnan(out[4]) &&
          isnan(out[5]));
    CHECK_RELATIVE(out[1], log(5e-324), 5e-16);
}

static void check_product(size_t rows, size_t inner, size_t columns, bool transposed)
{
    fd_arena arena = {0};
    fd_product p = {rows,
                    inner,
                    columns,
                    draw(&arena, rows * inner, 0),
                    transposed ? 1 : inner,
                    transposed ? rows : 1,
                    draw(&arena, inner * columns, 0),
                    columns,
                    fd_doubles(&arena, rows * fd_padded(columns)),
                    fd_padded(columns),
                    false};
    CHECK(p.c);
    fd_kernels()->multiply(&p);
    p.add = true;
    fd_kernels()->multiply(&p);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++) {
            double sum = 0;
            for (size_t k = 0; k < inner; k++)
                sum += p.a[i * p.a_row + k * p.a_inner] * p.b[k * columns + j];
            CHECK_CLOSE(p.c[i * p.c_row + j], 2 * sum, 1e-12);
        }
    fd_arena_free(&arena);
}

/* Rows 0 and 1 all but equal a target, row 2 is wholly missing, and odd rows have gaps. */
static void check_distances(size_t count, size_t width, double offset)
{
    enum { ROWS = 75 };
    fd_arena arena = {0};
    double *weights = draw(&arena, width, 9), *points = draw(&arena, count * width, offset);
    double *values = draw(&arena, ROWS * width, offset);
    for (size_t i = 0; i < ROWS * width; i++) {
        values[i] = i / width < 2 ? points[i % width] + 1e-7 : values[i];
        if (i / width == 2 || (i / width % 2 && i % width % 3 == 1))
            values[i] = NAN;
    }
    fd_targets *targets = fd_targets_new(&arena, count, width, weights);
    CHECK(targets);
    fd_targets_set(targets, points);
    double *squares = draw(&arena, ROWS * fd_padded(count), 0);
    fd_distances(targets, values, ROWS, squares, draw(&arena, fd_distances_work(targets), 0));
    double norm, least, *again = draw(&arena, fd_padded(count), 0),
                        *work = draw(&arena, fd_distances_work(targets), 0);
    for (size_t row = 3; row < ROWS; row++) {
        fd_row_norms(targets, values + row * width, 1, &norm);
        fd_nearest_by_norms(targets, values + row * width, &norm, 1, again, &least, work);
        for (size_t k = 0; k < count; k++)
            CHECK(again[k] == squares[row * fd_padded(count) + k] && least <= again[k]);
    }
    for (size_t row = 0; row < ROWS; row++)
        for (size_t k = 0; k < count; k++) {
            double sum = 0, seen = 0, total = 0, got = squares[row * fd_padded(count) + k];
            for (size_t j = 0; j < width; j++) {
                double gap = values[row * width + j] - points[k * width + j];
                total += weights[j];
                seen += isnan(gap) ? 0 : weights[j];
                sum += isnan(gap) ? 0 : weights[j] * gap * gap;
            }
            if (row == 2)
                CHECK(isnan(got));
            else
                CHECK_RELATIVE(got, sum * total / seen, 1e-10);
        }
    fd_arena_free(&arena);
}

int main(void)
{
    static const size_t sizes[] = {1, 2, 3, 7, 8, 9, 17, 33, 140};
    check_exp_and_log();
    for (size_t i = 0; i < FD_COUNT(sizes); i++)
        for (size_t j = 0; j < FD_COUNT(sizes); j++) {
            check_product(sizes[i], sizes[(i + j) % FD_COUNT(sizes)], sizes[j], j % 2);
            check_distances(sizes[i], sizes[j], i % 2 ? 1e6 : 0);
        }
    return 0;
}
