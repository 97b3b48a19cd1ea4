/*
 * Symmetric eigenproblems. Householder reflections make the matrix tridiagonal, and implicit QL
 * rotations make that diagonal. Both are recorded and then played backwards on just the unit
 * vectors that are wanted, so that eigenvectors cost in proportion to their number.
 */
#include "fd/num/linalg.h"

#include "fd/num/base.h"
#include "fd/num/kernels.h"
#include "fd/num/threads.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SWEEPS = 100, ITERATE_FROM = 1024, MAX_ITERATIONS = 100, PANEL = 96 };

typedef struct {
    double value;
    size_t place;
} ranked;

typedef struct {
    size_t n, stride;
    double *matrix;         /* row m ends as the v of the reflection I - v v' of the first m axes */
    double *diagonal, *off; /* off[i] joins i and i + 1 */
    double *work;           /* 4 padded rows */
    ranked *order;
    fd_rotation *turns;
    size_t turn_count, turn_capacity;
} solver;

/* out = v' a, for the first `rows` rows and `columns` columns of a. */
static void combine_rows(const double *v, const double *a, size_t rows, size_t columns,
                         size_t stride, double *out)
{
    fd_kernels()->multiply(&(fd_product){1, rows, columns, v, 0, 1, a, stride, out, 0, false});
}

/* Clears row m before its last entry left of the diagonal, and applies that to the rows above. */
static void reflect(solver *s, size_t m)
{
    size_t stride = s->stride;
    double *v = s->matrix + m * stride, last = v[m - 1], rest = fd_dot(v, v, m - 1);
    s->diagonal[m] = v[m];
    s->off[m - 1] = last;
    if (rest < 0x1p-200) {
        memset(v, 0, m * sizeof *v);
        return;
    }
    double length = copysign(sqrt(rest + last * last), last);
    double scale = 1 / sqrt(length * (length + last));
    s->off[m - 1] = -length;
    v[m - 1] += length;
    for (size_t j = 0; j < m; j++)
        v[j] *= scale;
    /* With w = A v - (v' A v / 2) v, the reflected matrix is A - v w' - w v'. */
    double *left = s->work, *right = left + 2 * stride;
    combine_rows(v, s->matrix, m, m, stride, left);
    double half = fd_dot(left, v, m) / 2;
    for (size_t j = 0; j < fd_padded(m); j++) {
        left[stride + j] = j < m ? v[j] : 0;
        left[j] = j < m ? left[j] - half * v[j] : 0;
        right[j] = -left[stride + j];
        right[stride + j] = -left[j];
    }
    fd_kernels()->multiply(
        &(fd_product){m, 2, m, left, 1, stride, right, stride, s->matrix, stride, true});
}

/* One QL step with Wilkinson's shift, on the unreduced block from `first` to `last`. */
static void sweep(solver *s, size_t first, size_t last)
{
    double *d = s->diagonal, *e = s->off;
    double g = (d[first + 1] - d[first]) / (2 * e[first]), sine = 1, cosine = 1, moved = 0;
    g = d[last] - d[first] + e[first] / (g + copysign(sqrt(g * g + 1), g));
    for (size_t i = last; i-- > first;) {
        double bulge = sine * e[i], kept = cosine * e[i], r = sqrt(bulge * bulge + g * g);
        if (r < 0x1p-500)
            r = hypot(bulge, g);
        e[i + 1] = r;
        sine = r > 0 ? bulge / r : 0;
        cosine = r > 0 ? g / r : 1;
        g = d[i + 1] - moved;
        r = (d[i] - g) * sine + 2 * cosine * kept;
        moved = sine * r;
        d[i + 1] = g + moved;
        g = cosine * r - kept;
        s->turns[s->turn_count++] = (fd_rotation){i, cosine, sine};
    }
    d[first] -= moved;
    e[first] = g;
    e[last] = 0;
}

static int diagonalize(solver *s)
{
    double negligible = 0;
    for (size_t i = 0; i < s->n; i++)
        negligible = fmax(negligible, (fabs(s->diagonal[i]) + fabs(s->off[i])) * (DBL_EPSILON / 2));
    for (size_t first = 0, sweeps = 0; first < s->n;) {
        size_t last = first;
        while (fabs(s->off[last]) > negligible)
            last++;
        if (last == first) {
            first++;
            sweeps = 0;
            continue;
        }
        if (++sweeps > MAX_SWEEPS)
            return fd_fail("the eigenvalues of a covariance matrix did not converge");
        if (fd_reserve(&s->turns, &s->turn_capacity, s->turn_count + s->n, sizeof *s->turns))
            return -1;
        sweep(s, first, last);
    }
    return 0;
}

static int compare_ranks(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* vectors, n x fd_padded(count) and zero so far, gets an eigenvector in each column. */
static void replay(solver *s, size_t count, double *vectors)
{
    size_t stride = fd_padded(count);
    for (size_t k = 0; k < count; k++)
        vectors[s->order[k].place * stride + k] = 1;
    fd_kernels()->rotate(s->turns, s->turn_count, vectors, stride);
    for (size_t m = 2; m < s->n; m++) {
        const double *v = s->matrix + m * s->stride;
        combine_rows(v, vectors, m, count, stride, s->work);
        for (size_t k = 0; k < count; k++)
            s->work[k] = -s->work[k];
        fd_kernels()->multiply(
            &(fd_product){m, 1, count, v, 1, 0, s->work, 0, vectors, stride, true});
    }
}

/* The solvers take a matrix of padded rows, scaled to about 1, and leave vectors in its rows. */
static int solve_directly(double *matrix, size_t n, size_t count, double *values)
{
    fd_arena arena = {0};
    solver s = {.n = n,
                .stride = fd_padded(n),
                .matrix = matrix,
                .diagonal = fd_doubles(&arena, n),
                .off = fd_doubles(&arena, n),
                .work = fd_doubles(&arena, 4 * fd_padded(n)),
                .order = fd_take(&arena, n, sizeof(ranked))};
    double *vectors = fd_doubles(&arena, n * fd_padded(count));
    int status = -1;
    if (!arena.failed) {
        for (size_t m = n - 1; m > 0; m--)
            reflect(&s, m);
        s.diagonal[0] = matrix[0];
        status = diagonalize(&s);
    }
    if (status == 0) {
        for (size_t i = 0; i < n; i++)
            s.order[i] = (ranked){s.diagonal[i], i};
        qsort(s.order, n, sizeof *s.order, compare_ranks);
        for (size_t k = 0; k < count; k++)
            values[k] = s.order[k].value;
        replay(&s, count, vectors);
        fd_transpose(vectors, n, count, fd_padded(count), matrix, s.stride);
    }
    free(s.turns);
    fd_arena_free(&arena);
    return status;
}

static int multiply_panel(void *context, size_t index, size_t thread)
{
    (void)thread;
    fd_product panel = *(const fd_product *)context;
    panel.columns = FD_MIN(panel.columns - index * PANEL, (size_t)PANEL);
    panel.b += index * PANEL;
    panel.c += index * PANEL;
    fd_kernels()->multiply(&panel);
    return 0;
}

/* c = a b, all of padded rows. */
static void multiply(const double *a, const double *b, size_t rows, size_t inner, size_t columns,
                     double *c)
{
    size_t stride = fd_padded(columns);
    fd_product product = {rows,   inner, columns, a,    fd_padded(inner), 1, b,
                          stride, c,     stride,  false};
    fd_parallel((columns + PANEL - 1) / PANEL, multiply_panel, &product);
}

static bool has_converged(const double *vectors, const double *images, const double *values,
                          size_t count, size_t n)
{
    for (size_t k = 0; k < count; k++)
        for (size_t j = k * fd_padded(n), end = j + n; j < end; j++)
            if (fabs(images[j] - values[k] * vectors[j]) > 1e-13 * values[0])
                return false;
    return true;
}

/* Subspace iteration with `size` vectors and a Rayleigh-Ritz step, for a semidefinite matrix. */
static int solve_iteratively(double *matrix, size_t n, size_t count, size_t size, double *values)
{
    fd_arena arena = {0};
    size_t stride = fd_padded(n), room = fd_padded(size) * stride;
    double *basis = fd_doubles(&arena, room), *images = fd_doubles(&arena, room);
    double *vectors = fd_doubles(&arena, room), *estimates = fd_doubles(&arena, size);
    double *small = fd_doubles(&arena, size * fd_padded(size));
    int status = arena.failed ? -1 : 0;
    for (size_t iteration = 1; status == 0; iteration++) {
        fd_orthonormalize(basis, size, n, stride);
        multiply(basis, matrix, size, n, n, images);
        fd_transpose(basis, size, n, stride, vectors, fd_padded(size));
        multiply(images, vectors, size, n, size, small);
        status = solve_directly(small, size, size, estimates);
        multiply(small, basis, count, size, n, vectors);
        multiply(small, images, size, size, n, basis);
        if (iteration == MAX_ITERATIONS || has_converged(vectors, basis, estimates, count, n)) {
            memcpy(matrix, vectors, count * stride * sizeof(double));
            memcpy(values, estimates, count * sizeof(double));
            break;
        }
    }
    fd_arena_free(&arena);
    return status;
}

int fd_leading_eigen(double *a, size_t n, size_t stride, size_t count, double *values)
{
    double largest = DBL_MIN;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) {
            if (!isfinite(a[i * stride + j]))
                return fd_fail("a covariance overflows; rescale the data");
            largest = FD_MAX(largest, fabs(a[i * stride + j]));
        }
    if (count == 0)
        return 0;
    fd_arena arena = {0};
    size_t padded = fd_padded(n), size = fd_padded(2 * count + 16);
    double *matrix = fd_doubles(&arena, n * padded), scale = ldexp(1, -ilogb(largest));
    if (!matrix)
        return -1;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            matrix[i * padded + j] = matrix[j * padded + i] = a[i * stride + j] * scale;
    int status = n >= ITERATE_FROM && size <= n / 16
                     ? solve_iteratively(matrix, n, count, size, values)
                     : solve_directly(matrix, n, count, values);
    for (size_t k = 0; status == 0 && k < count; k++) {
        memcpy(a + k * stride, matrix + k * padded, n * sizeof *a);
        values[k] /= scale;
    }
    fd_arena_free(&arena);
    return status;
}

int fd_eigen(double *a, size_t n, size_t stride, double *values)
{
    return fd_leading_eigen(a, n, stride, n, values);
}
