/* Quadratic forms and sums of products: the work of a Gaussian. */
#include "fd/num/kernel/vector.h"
#include "hmm/emission/gauss/kernels.h"

enum { ROWS = 4, VECTORS = LANES == 8 ? 4 : 2, STRIP = 8 };

void KERNEL(standardise)(const double *in, size_t rows, size_t width, const double *centre,
                         const double *factors, double *out, double *norms, bool *gappy)
{
    for (size_t row = 0; row < rows; row++, in += width, out += fd_padded(width)) {
        vector sum = splat(0), gaps = splat(0);
        for (size_t j = 0; j < width; j += LANES) {
            vector x = load_first(in + j, width - j);
            mask present = (mask)(x <= INFINITY);
            x = choose(present, (x - load(centre + j)) * load(factors + j), splat(0));
            store(out + j, x);
            sum += x * x;
            gaps = choose(present, gaps, splat(1));
        }
        norms[row] = across(plus, sum)[0];
        gappy[row] = across(plus, gaps)[0] > 0;
    }
}

void KERNEL(add_present)(const double *row, size_t width, const double *centre, double *sums,
                         double *counts)
{
    for (size_t j = 0; j < width; j += LANES) {
        vector x = load_first(row + j, width - j);
        mask present = (mask)(x <= INFINITY);
        store(sums + j, load(sums + j) + choose(present, x - load(centre + j), splat(0)));
        store(counts + j, load(counts + j) + choose(present, splat(1), splat(0)));
    }
}

void KERNEL(diagonal_squares)(const double *in, size_t rows, size_t width, const double *centre,
                              const double *weights, double *squares)
{
    for (size_t row = 0; row < rows; row++, in += width) {
        vector sum = splat(0);
        for (size_t j = 0; j < width; j += LANES) {
            vector x = load_first(in + j, width - j) - load(centre + j);
            sum += x * load(weights + j) * x;
        }
        squares[row] = across(plus, sum)[0];
    }
}

/* Adds the squares of whitened coordinates first .. first + rows of VECTORS vectors of points. */
INLINE void add_whitened(const double *centred, const double *lower, size_t stride, size_t first,
                         size_t rows, vector *squares)
{
    vector sums[ROWS][VECTORS] = {0};
    lower += first * stride;
    for (size_t k = 0; k < first + rows; k++, centred += (size_t)VECTORS * LANES)
        UNROLLED (size_t i = 0; i < rows; i++)
            UNROLLED (size_t j = 0; j < VECTORS; j++)
                sums[i][j] += splat(lower[i * stride + k]) * load(centred + j * LANES);
    UNROLLED (size_t i = 0; i < rows; i++)
        UNROLLED (size_t j = 0; j < VECTORS; j++)
            squares[j] += sums[i][j] * sums[i][j];
}

void KERNEL(whitened_squares)(const double *panel, size_t width, const double *centre,
                              const double *lower, double *squares, double *work)
{
    for (size_t at = 0; at < FD_PANEL; at += (size_t)VECTORS * LANES) {
        vector sums[VECTORS] = {0};
        for (size_t k = 0; k < width; k++)
            UNROLLED (size_t j = 0; j < VECTORS; j++)
                store(work + (k * VECTORS + j) * LANES,
                      load(panel + k * FD_PANEL + at + j * LANES) - centre[k]);
        UNROLLED (size_t rows = 1; rows < ROWS; rows++)
            if (rows == width % ROWS)
                add_whitened(work, lower, fd_padded(width), 0, rows, sums);
        for (size_t first = width % ROWS; first < width; first += ROWS)
            add_whitened(work, lower, fd_padded(width), first, ROWS, sums);
        UNROLLED (size_t j = 0; j < VECTORS; j++)
            store(squares + at + j * LANES, sums[j]);
    }
}

void KERNEL(scatter)(const fd_scatter *s)
{
    size_t width = s->width, stride = fd_padded(width), rows = s->rows;
    double *plain = s->work, *weighted = s->work + (s->diagonal ? 0 : rows * stride);
    for (size_t j = 0; j < stride; j += LANES) {
        vector centre = load(s->centre + j), sum = splat(0), squares = splat(0);
        for (size_t row = 0; row < rows; row++) {
            vector x = j < width ? load_first(s->points[row] + j, width - j) - centre : splat(0);
            x = choose((mask)(x <= INFINITY), x, splat(0));
            vector scaled = x * s->weights[row];
            sum += scaled;
            squares += scaled * x;
            if (!s->diagonal) {
                store(plain + row * stride + j, x);
                store(weighted + row * stride + j, scaled);
            }
        }
        store(s->sums + j, load(s->sums + j) + sum);
        if (s->diagonal)
            store(s->products + j, load(s->products + j) + squares);
    }
    for (size_t first = 0; !s->diagonal && rows && first < width; first += STRIP) {
        size_t count = width - first < STRIP ? width - first : STRIP;
        KERNEL(multiply)
        (&(fd_product){count, rows, first + count, weighted + first, 1, stride, plain, stride,
                       s->products + first * stride, stride, true});
    }
}

void KERNEL(deviations)(const fd_deviations *d)
{
    size_t width = d->width, count = d->count, stride = fd_padded(width), padded = fd_padded(count);
    size_t size = stride + padded, rows = d->rows;
    double *joined = d->joined, *weighted = d->weighted;
    for (size_t row = 0; row < rows; row++) {
        for (size_t j = 0; j < stride; j += LANES)
            store(joined + row * size + j,
                  j < width ? load(d->location + j) - load_first(d->points[row] + j, width - j)
                            : splat(0));
        for (size_t i = 0; i < padded; i += LANES) {
            vector x = i < count ? load_first(d->x[row] + i, count - i) : splat(0);
            store(joined + row * size + stride + i, x);
            store(weighted + row * padded + i, x * d->weights[row]);
        }
    }
    fd_product shifts = {rows,   count - 1, width, joined + stride + 1, size, 1, d->slopes, stride,
                         joined, size,      true};
    KERNEL(multiply)(&shifts);
    for (size_t row = 0; row < rows; row++) {
        for (size_t j = 0; j < stride; j += LANES) {
            vector e = -load(joined + row * size + j);
            store(joined + row * size + j, choose((mask)(e <= INFINITY), e, splat(0)));
        }
    }
}

/* Given the negated row i, less what rows before `first` explain. */
static void finish_row(double *rows, size_t first, size_t i, size_t stride)
{
    double *row = rows + i * stride, pivot = -row[i];
    for (size_t k = first; k < i; k++)
        pivot -= rows[k * stride + i] * rows[k * stride + i];
    double scale = pivot > 0 ? -1 / sqrt(pivot) : NAN;
    for (size_t j = first / FD_PAD * FD_PAD; j < stride; j += LANES) {
        vector sum = load(row + j);
        for (size_t k = first; k < i; k++)
            sum += rows[k * stride + i] * load(rows + k * stride + j);
        store(row + j, scale * sum);
    }
}

void KERNEL(eliminate)(double *rows, size_t n, size_t stride)
{
    for (size_t first = 0; first < n; first += ROWS) {
        size_t count = n - first < ROWS ? n - first : ROWS, left = first / FD_PAD * FD_PAD;
        double *block = rows + first * stride;
        for (size_t j = 0; j < count * stride; j += LANES)
            store(block + j, -load(block + j));
        fd_product earlier = {count,       first,  stride - left, rows + first, 1,   stride,
                              rows + left, stride, block + left,  stride,       true};
        if (first > 0)
            KERNEL(multiply)(&earlier);
        for (size_t i = first; i < first + count; i++)
            finish_row(rows, first, i, stride);
    }
}
