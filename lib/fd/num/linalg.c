#include "fd/num/linalg.h"

#include "fd/num/random.h"

#include <math.h>

double fd_dot(const double *x, const double *y, size_t n)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += x[i + lane] * y[i + lane];
    double sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for (; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

static void subtract_multiple(double *restrict x, double factor, const double *restrict y, size_t n)
{
    size_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            x[i + lane] -= factor * y[i + lane];
    for (; i < n; i++)
        x[i] -= factor * y[i];
}

void fd_solve_lower(const double *lower, size_t n, size_t stride, double *x)
{
    for (size_t i = 0; i < n; i++, lower += stride)
        x[i] = (x[i] - fd_dot(lower, x, i)) / lower[i];
}

void fd_solve_upper(const double *lower, size_t n, size_t stride, double *x)
{
    for (size_t i = n; i--;) {
        x[i] /= lower[i * stride + i];
        subtract_multiple(x, x[i], lower + i * stride, i);
    }
}

bool fd_cholesky(double *a, size_t n, size_t stride)
{
    for (size_t i = 0; i < n; i++) {
        double *row = a + i * stride;
        fd_solve_lower(a, i, stride, row);
        double pivot = row[i] - fd_dot(row, row, i);
        if (!(pivot > 0 && isfinite(pivot)))
            return false;
        row[i] = sqrt(pivot);
        for (size_t j = i + 1; j < n; j++)
            row[j] = 0;
    }
    return true;
}

void fd_invert_lower(double *lower, size_t n, size_t stride)
{
    for (size_t i = 0; i < n; i++) {
        double *row = lower + i * stride;
        row[i] = 1 / row[i];
        for (size_t k = 0; k < i; k++) {
            double factor = row[k] * row[i];
            row[k] = 0;
            subtract_multiple(row, factor, lower + k * stride, k + 1);
        }
    }
}

/* Scales x to length 1, and returns the length that it had. */
static double normalize(double *x, size_t n)
{
    double length = sqrt(fd_dot(x, x, n)), scale = length > 0 ? 1 / length : 0;
    for (size_t i = 0; i < n; i++)
        x[i] *= scale;
    return length;
}

void fd_orthonormalize(double *rows, size_t count, size_t n, size_t stride)
{
    fd_random random = fd_random_new(1, 0);
    for (size_t i = 0; i < count && i < n; i++) {
        double *row = rows + i * stride, kept = normalize(row, n);
        /* A pass that cancels most of the row leaves its own rounding errors to be removed. */
        size_t passes = 0;
        do {
            /* They can lie in the span every time, as they do where all entries are equal. */
            bool dependent = kept == 0 || ++passes % 4 == 0;
            for (size_t j = 0; dependent && j < n; j++)
                row[j] = fd_random_uniform(&random) - 0.5;
            for (size_t k = 0; k < i; k++)
                subtract_multiple(row, fd_dot(row, rows + k * stride, n), rows + k * stride, n);
            kept = normalize(row, n);
        } while (kept < 0.5);
    }
}

void fd_transpose(const double *from, size_t rows, size_t columns, size_t from_stride, double *to,
                  size_t to_stride)
{
    enum { BAND = 8 }; /* rows that fill a cache line of the result */
    size_t banded = rows - rows % BAND;
    for (size_t first = 0; first < banded; first += BAND)
        for (size_t j = 0; j < columns; j++) {
            const double *in = from + first * from_stride + j;
            double *out = to + j * to_stride + first;
#pragma GCC unroll 8
            for (size_t i = 0; i < BAND; i++)
                out[i] = in[i * from_stride];
        }
    for (size_t i = banded; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            to[j * to_stride + i] = from[i * from_stride + j];
}

static void swap(double *a, double *b, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

/* Gaussian elimination with partial pivoting. */
bool fd_solve_general(double *a, size_t n, double *x)
{
    for (size_t k = 0; k < n; k++) {
        size_t pivot = k;
        for (size_t i = k + 1; i < n; i++)
            pivot = fabs(a[i * n + k]) > fabs(a[pivot * n + k]) ? i : pivot;
        swap(a + k * n, a + pivot * n, n);
        swap(x + k, x + pivot, 1);
        for (size_t i = k + 1; i < n; i++) {
            double factor = a[i * n + k] / a[k * n + k];
            for (size_t j = k; j < n; j++)
                a[i * n + j] -= factor * a[k * n + j];
            x[i] -= factor * x[k];
        }
    }
    for (size_t k = n; k-- > 0;) {
        x[k] = (x[k] - fd_dot(a + k * n + k + 1, x + k + 1, n - k - 1)) / a[k * n + k];
        if (!isfinite(x[k]))
            return false;
    }
    return true;
}
