/*
 * The leading principal components of the weighted rows Y, by a few steps of subspace iteration on
 * Y'Y from a seeded start (Halko, Martinsson and Tropp). The last few may be mixed with their
 * neighbours, which a frame does not mind: its variances are those along the axes that it has.
 */
#include "fd/num/linalg.h"
#include "fd/num/threads.h"
#include "hmm/emission/gauss/preprocess.h"

#include <math.h>
#include <string.h>

enum { STEPS = 3, SPARE = 4, STRIP = 96 };

typedef struct {
    fd_arena scratch;
    size_t rows, width, size; /* size is that of the subspace */
    double *y, *roots;        /* padded rows, and the roots of the weights */
    double *vectors, *transposed, *scores;
} iteration;

/* Sums are taken about each column's first value, so that a constant has no variance at all. */
static void find_centre(const fd_gauss_columns *s, const double *values, size_t rows,
                        double *centre, double *sums, double *seen)
{
    for (size_t j = 0; j < s->width; j++) {
        size_t row = 0;
        while (row + 1 < rows && isnan(values[row * s->width + j]))
            row++;
        centre[j] = values[row * s->width + j];
    }
    for (size_t row = 0; row < rows; row++, values += s->width)
        fd_gauss_kernels()->add_present(values, s->width, centre, sums, seen);
    for (size_t j = 0; j < s->width; j++) {
        centre[j] = seen[j] > 0 ? centre[j] + sums[j] / seen[j] : NAN;
        sums[j] = 0;
    }
    fd_bridge_gaps(s->layout, sums, centre);
}

static void weigh_rows(iteration *it, const fd_gauss_columns *s, const double *values, size_t rows,
                       fd_basis *basis)
{
    size_t width = it->width;
    for (size_t j = 0; j < width; j++)
        it->roots[j] = sqrt(s->weights[j]);
    for (size_t row = 0; row < rows; row++) {
        double *y = it->y + it->rows * fd_padded(width);
        if (!fd_centre_row(s->layout, basis->mean, values + row * width, y))
            continue;
        for (size_t j = 0; j < width; j++)
            y[j] *= it->roots[j];
        basis->total += fd_dot(y, y, width);
        it->rows++;
    }
    basis->total /= (double)FD_MAX(it->rows - 1, (size_t)1);
}

static int multiply_strip(void *context, size_t index, size_t thread)
{
    (void)thread;
    fd_product strip = *(const fd_product *)context;
    strip.rows = FD_MIN(strip.rows - index * STRIP, (size_t)STRIP);
    strip.a += index * STRIP * strip.a_row;
    strip.c += index * STRIP * strip.c_row;
    fd_kernels()->multiply(&strip);
    return 0;
}

void fd_gauss_multiply(fd_product product)
{
    fd_parallel((product.rows + STRIP - 1) / STRIP, multiply_strip, &product);
}

/* scores = Y vectors'. */
static void project(const iteration *it, size_t count)
{
    size_t stride = fd_padded(it->width), narrow = fd_padded(it->size);
    fd_transpose(it->vectors, count, it->width, stride, it->transposed, narrow);
    fd_gauss_multiply((fd_product){it->rows, it->width, count, it->y, stride, 1, it->transposed,
                                   narrow, it->scores, narrow, false});
}

/* Leaves an orthonormal basis of the subspace in `vectors`, and the rows' scores on it. */
static void find_subspace(const iteration *it)
{
    size_t size = it->size, width = it->width, stride = fd_padded(width), narrow = fd_padded(size);
    fd_random random = fd_random_new(1, 0);
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < width; j++)
            it->vectors[i * stride + j] = size == width ? i == j : fd_random_uniform(&random) - 0.5;
    project(it, size);
    for (size_t step = 0; size < width && step < STEPS; step++) {
        fd_gauss_multiply((fd_product){width, it->rows, size, it->y, 1, stride, it->scores, narrow,
                                       it->transposed, narrow, false});
        fd_transpose(it->transposed, width, size, narrow, it->vectors, stride);
        fd_orthonormalize(it->vectors, size, width, stride);
        project(it, size);
    }
}

/* Leaves the components in `vectors`. */
static int rotate_to_components(iteration *it, size_t most, fd_basis *basis)
{
    size_t size = it->size, stride = fd_padded(it->width), narrow = fd_padded(size);
    double *small = fd_doubles(&it->scratch, size * narrow);
    double *components = fd_doubles(&it->scratch, most * stride);
    if (it->scratch.failed)
        return -1;
    fd_gauss_multiply((fd_product){size, it->rows, size, it->scores, 1, narrow, it->scores, narrow,
                                   small, narrow, false});
    if (fd_leading_eigen(small, size, narrow, most, basis->variances) < 0)
        return -1;
    for (size_t i = 0; i < most; i++) {
        basis->variances[i] /= (double)(it->rows - 1);
        basis->count += basis->variances[i] > FD_RANK_FLOOR * basis->variances[0];
    }
    fd_gauss_multiply((fd_product){basis->count, size, it->width, small, narrow, 1, it->vectors,
                                   stride, components, stride, false});
    it->vectors = components;
    for (size_t i = 0; i < basis->count; i++)
        for (size_t j = 0; j < it->width; j++)
            basis->functions[i * it->width + j] = components[i * stride + j] / it->roots[j];
    return 0;
}

/* Of the values that are there, since a bridge has no noise. It uses up Y. */
static void find_residuals(const iteration *it, const fd_gauss_columns *s, const double *values,
                           size_t rows, size_t count, double *residuals)
{
    size_t width = it->width, stride = fd_padded(width);
    project(it, count);
    for (size_t i = 0; i < count * stride; i++)
        it->vectors[i] = -it->vectors[i];
    fd_gauss_multiply((fd_product){it->rows, count, width, it->scores, fd_padded(it->size), 1,
                                   it->vectors, stride, it->y, stride, true});
    const double *y = it->y;
    for (size_t row = 0; row < rows; row++, values += width) {
        if (fd_count_missing(values, width) == width)
            continue;
        for (size_t j = 0; j < width; j++)
            residuals[j] += (double)!isnan(values[j]) * (y[j] * y[j]);
        y += stride;
    }
    for (size_t j = 0; j < width; j++)
        residuals[j] /= fmax(s->seen[j], 1);
}

static int find_axes(iteration *it, const fd_gauss_columns *s, const double *values, size_t rows,
                     size_t most, fd_basis *basis)
{
    size_t stride = fd_padded(it->width), narrow = fd_padded(it->size);
    double *sums = fd_doubles(&it->scratch, stride), *seen = fd_doubles(&it->scratch, stride);
    it->y = fd_doubles(&it->scratch, rows * stride);
    it->roots = fd_doubles(&it->scratch, stride);
    it->vectors = fd_doubles(&it->scratch, it->size * stride);
    it->transposed = fd_doubles(&it->scratch, it->width * narrow);
    it->scores = fd_doubles(&it->scratch, rows * narrow);
    if (it->scratch.failed)
        return -1;
    find_centre(s, values, rows, basis->mean, sums, seen);
    weigh_rows(it, s, values, rows, basis);
    if (it->rows < 2)
        return 0;
    find_subspace(it);
    return rotate_to_components(it, FD_MIN(most, it->rows - 1), basis);
}

int fd_gauss_find_axes(fd_arena *arena, const fd_gauss_columns *s, const double *values,
                       size_t rows, size_t most, fd_basis *basis, double *residuals)
{
    size_t width = s->width, size = fd_padded(most + SPARE);
    iteration it = {.width = width, .size = 2 * size > width ? width : size};
    *basis = (fd_basis){.width = width,
                        .mean = fd_doubles(arena, fd_padded(width)),
                        .variances = fd_doubles(arena, fd_padded(most)),
                        .functions = fd_doubles(arena, most * width)};
    int status = arena->failed ? -1 : find_axes(&it, s, values, rows, most, basis);
    if (status == 0 && residuals && basis->count)
        find_residuals(&it, s, values, rows, basis->count, residuals);
    fd_arena_free(&it.scratch);
    return status;
}
