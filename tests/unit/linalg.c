/* Factorisations, checked by multiplying them out again. */
#include "fd/num/linalg.h"
#include "check.h"
#include "fd/num/base.h"
#include "fd/num/random.h"

#include <string.h>

typedef enum { RANDOM, LOW_RANK, GRADED, IDENTITY, ZERO, PAIRED, SHAPES } shape;

static fd_arena arena;

static double entry(shape kind, size_t i, size_t j, size_t n, fd_random *random)
{
    double x = (double)i, y = (double)j;
    switch (kind) {
    case RANDOM:
        return fd_random_normal(random);
    case LOW_RANK:
        return cos(x - y);
    case GRADED:
        return fd_random_normal(random) * pow(0.01, x + y);
    case PAIRED: /* Wilkinson's matrix, whose eigenvalues come in very close pairs */
        return i == j ? fabs(x - (double)(n - 1) / 2) : i == j + 1;
    default:
        return kind == IDENTITY && i == j;
    }
}

static void check_eigenpairs(const double *a, size_t n, size_t stride, size_t count, double *values)
{
    double *vectors = memcpy(fd_doubles(&arena, n * stride), a, n * stride * sizeof *a);
    CHECK(fd_leading_eigen(vectors, n, stride, count, values) == 0);
    double size = fmax(fabs(values[0]), fabs(values[count - 1]));
    for (size_t k = 0; k < count; k++) {
        const double *v = vectors + k * stride;
        CHECK(k == 0 || values[k] <= values[k - 1]);
        for (size_t i = 0; i < n; i++)
            CHECK(fabs(fd_dot(a + i * stride, v, n) - values[k] * v[i]) <= 1e-12 * size);
        for (size_t l = 0; l <= k; l++)
            CHECK_CLOSE(fd_dot(v, vectors + l * stride, n), k == l, 1e-12);
    }
}

static void check_shape(shape kind, size_t n, double scale)
{
    fd_random random = fd_random_new(n, kind);
    size_t stride = n + 3;
    double *a = fd_doubles(&arena, n * stride);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            a[i * stride + j] = a[j * stride + i] = scale * entry(kind, i, j, n, &random);
    check_eigenpairs(a, n, stride, n, fd_doubles(&arena, n));
}

/* The eigenvalues of min(i, j) are known. */
static void check_leading(size_t n, size_t count)
{
    double *a = fd_doubles(&arena, n * n), *values = fd_doubles(&arena, count);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            a[i * n + j] = (double)FD_MIN(i, j) + 1;
    check_eigenpairs(a, n, n, count, values);
    for (size_t k = 0; k < count; k++) {
        double sine = sin((double)(2 * k + 1) * M_PI / (double)(4 * n + 2));
        CHECK_RELATIVE(values[k], 1 / (4 * sine * sine), 1e-10);
    }
}

/* min(i, j) is L L' for an L of ones, whose inverse takes differences. Here row i is scaled too. */
static void check_cholesky(void)
{
    enum { N = 11, STRIDE = 13 };
    double a[N][STRIDE], x[N], indefinite[] = {1, 2, 2, 1};
    for (int i = 0; i < N; i++) {
        x[i] = (i + 2) * (i + 1);
        for (int j = 0; j < N; j++)
            a[i][j] = (FD_MIN(i, j) + 1) * (i + 2) * (j + 2);
    }
    double *lower = (double *)a;
    CHECK(fd_cholesky(lower, N, STRIDE) && !fd_cholesky(indefinite, 2, 2));
    fd_solve_lower(lower, N, STRIDE, x);
    fd_solve_upper(lower, N, STRIDE, x);
    fd_invert_lower(lower, N, STRIDE);
    for (int i = 0; i < N; i++) {
        CHECK_CLOSE(x[i], (i == N - 1) / (i + 2.0), 1e-13);
        for (int j = 0; j < N; j++)
            CHECK_CLOSE(a[i][j], ((i == j) - (i == j + 1)) / (j + 2.0), 1e-13);
    }
}

int main(void)
{
    static const size_t sizes[] = {1, 2, 3, 8, 21, 67};
    for (shape kind = 0; kind < SHAPES; kind++)
        for (size_t i = 0; i < FD_COUNT(sizes); i++)
            for (int power = -200; power <= 200; power += 200)
                check_shape(kind, sizes[i], pow(10, power));
    check_leading(100, 7);
    check_leading(1030, 5);
    check_cholesky();
    fd_arena_free(&arena);
    return 0;
}
