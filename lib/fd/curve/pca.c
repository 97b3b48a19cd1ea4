/*
 * With Z the centred rows times the roots of the weights, the components are the eigenvectors of
 * Z'Z. Where points outnumber rows they are Z'u instead, for the eigenvectors u of the smaller ZZ'.
 * One pass finds a centre, and a second takes products about it.
 */
#include "fd/curve/pca.h"

#include "fd/num/kernels.h"
#include "fd/num/linalg.h"
#include "fd/num/threads.h"

#include <math.h>
#include <string.h>

enum { BATCH = 128, STRIP = 24, MAX_LANES = 16, LANE_ROWS = 1024, LANE_VALUES = 1 << 21 };

typedef struct {
    fd_arena scratch;
    const fd_layout *layout;
    size_t width, stride;
    size_t rows;            /* that have a value */
    double *roots;          /* of the weights */
    double *centre, *drift; /* the mean is their sum */
    double *seen;           /* values in each column */
    double *held;           /* for the ZZ' form: every row */
    size_t held_rows;
    /* Lanes are partial sums. Which rows go to which never depends on the number of threads. */
    size_t lanes;
    double *products, *batches; /* a lane has width + 1 rows of products: the last is plain sums */
    const double *values;
    size_t value_rows;
} analysis;

/* Sums are taken about each column's first value, so that a constant has no variance at all. */
static int survey_rows(void *context, const double *values, size_t rows)
{
    analysis *a = context;
    double *restrict centre = a->centre, *restrict drift = a->drift, *restrict seen = a->seen;
    for (size_t row = 0; row < rows; row++, values += a->width) {
        bool any = false;
        for (size_t j = 0; j < a->width; j++) {
            if (isnan(values[j]))
                continue;
            if (seen[j]++ == 0)
                centre[j] = values[j];
            drift[j] += values[j] - centre[j];
            any = true;
        }
        a->rows += any;
    }
    return 0;
}

static void settle_centre(analysis *a)
{
    for (size_t j = 0; j < a->width; j++) {
        a->centre[j] = a->seen[j] > 0 ? a->centre[j] + a->drift[j] / a->seen[j] : NAN;
        a->drift[j] = 0;
    }
    fd_bridge_gaps(a->layout, a->drift, a->centre);
}

/* Returns how many rows were not wholly missing. */
static size_t centre_rows(const analysis *a, const double *values, size_t rows, double *out)
{
    size_t kept = 0;
    for (size_t row = 0; row < rows; row++)
        kept +=
            fd_centre_row(a->layout, a->centre, values + row * a->width, out + kept * a->stride);
    return kept;
}

static int add_strip(void *context, size_t index, size_t thread)
{
    (void)thread;
    fd_product strip = *(const fd_product *)context;
    size_t first = index * STRIP;
    strip.rows = FD_MIN(strip.rows - first, (size_t)STRIP);
    strip.columns = first + strip.rows;
    strip.a += first;
    strip.c += first * strip.c_row;
    fd_kernels()->multiply(&strip);
    return 0;
}

/* Adds z'z, for padded rows of `width` values, to the lower half of products. */
static void add_products(const double *z, size_t rows, size_t width, double *products)
{
    size_t stride = fd_padded(width);
    fd_product whole = {width, rows, width, z, 1, stride, z, stride, products, stride, true};
    fd_parallel((width + STRIP - 1) / STRIP, add_strip, &whole);
}

static void add_sums(const analysis *a, const double *z, size_t rows, double *sums)
{
    const double one = 1;
    fd_kernels()->multiply(
        &(fd_product){1, rows, a->width, &one, 0, 0, z, a->stride, sums, 0, true});
}

static int fill_lane(void *context, size_t lane, size_t thread)
{
    const analysis *a = context;
    double *z = a->batches + thread * BATCH * a->stride;
    double *products = a->products + lane * (a->width + 1) * a->stride;
    for (size_t row = lane * BATCH; row < a->value_rows; row += a->lanes * BATCH) {
        size_t rows = FD_MIN(a->value_rows - row, (size_t)BATCH);
        rows = centre_rows(a, a->values + row * a->width, rows, z);
        add_products(z, rows, a->width, products);
        add_sums(a, z, rows, products + a->width * a->stride);
    }
    return 0;
}

static int fill_lanes(void *context, const double *values, size_t rows)
{
    analysis *a = context;
    a->values = values;
    a->value_rows = rows;
    return fd_parallel(a->lanes, fill_lane, a);
}

/* Z'Z. */
static int products_of_columns(analysis *a, const fd_rows *rows)
{
    size_t size = (a->width + 1) * a->stride;
    a->lanes = 1;
    while (a->lanes < MAX_LANES && a->lanes * LANE_ROWS < a->rows &&
           a->lanes * size < LANE_VALUES / 2)
        a->lanes *= 2;
    a->products = fd_doubles(&a->scratch, a->lanes * size);
    a->batches = fd_doubles(&a->scratch, (a->lanes > 1 ? fd_threads() : 1) * BATCH * a->stride);
    if (a->scratch.failed || fd_visit_rows(rows, fill_lanes, a))
        return -1;
    for (size_t lane = 1; lane < a->lanes; lane++)
        for (size_t i = 0; i < size; i++)
            a->products[i] += a->products[lane * size + i];
    const double *sums = a->products + a->width * a->stride;
    for (size_t i = 0; i < a->width; i++) {
        double *row = a->products + i * a->stride;
        a->drift[i] = sums[i] / (double)a->rows;
        for (size_t j = 0; j <= i; j++)
            row[j] = (row[j] - a->drift[i] * sums[j]) * a->roots[i] * a->roots[j];
    }
    return 0;
}

static int hold_rows(void *context, const double *values, size_t rows)
{
    analysis *a = context;
    for (size_t row = 0; row < rows && a->held_rows < a->rows; row++)
        a->held_rows +=
            centre_rows(a, values + row * a->width, 1, a->held + a->held_rows * a->stride);
    return 0;
}

/* ZZ'. */
static int products_of_rows(analysis *a, const fd_rows *rows)
{
    size_t stride = fd_padded(a->rows);
    a->held = fd_doubles(&a->scratch, a->rows * a->stride);
    a->products = fd_doubles(&a->scratch, a->rows * stride);
    double *slab = fd_doubles(&a->scratch, BATCH * stride);
    if (a->scratch.failed || fd_visit_rows(rows, hold_rows, a))
        return -1;
    add_sums(a, a->held, a->rows, a->drift);
    for (size_t j = 0; j < a->width; j++)
        a->drift[j] /= (double)a->rows;
    for (double *z = a->held; z < a->held + a->rows * a->stride; z += a->stride)
        for (size_t j = 0; j < a->width; j++)
            z[j] = (z[j] - a->drift[j]) * a->roots[j];
    for (size_t first = 0; first < a->width; first += BATCH) {
        size_t columns = FD_MIN(a->width - first, (size_t)BATCH);
        fd_transpose(a->held + first, a->rows, columns, a->stride, slab, stride);
        add_products(slab, columns, a->rows, a->products);
    }
    return 0;
}

/* Z'u for each eigenvector u of ZZ'. */
static double *lift_vectors(analysis *a, size_t count)
{
    double *vectors = fd_doubles(&a->scratch, count * a->stride);
    if (!vectors)
        return NULL;
    fd_kernels()->multiply(&(fd_product){count, a->rows, a->width, a->products, fd_padded(a->rows),
                                         1, a->held, a->stride, vectors, a->stride, false});
    fd_orthonormalize(vectors, count, a->width, a->stride);
    return vectors;
}

/* The sign makes a function's first peak positive, however rounding ranks peaks of one height. */
static void make_function(const analysis *a, const double *vector, double *function)
{
    double highest = 0;
    for (size_t j = 0; j < a->width; j++) {
        function[j] = a->roots[j] > 0 ? vector[j] / a->roots[j] : 0;
        highest = FD_MAX(highest, fabs(function[j]));
    }
    size_t peak = 0;
    while (fabs(function[peak]) < 0.999 * highest)
        peak++;
    double sign = copysign(1, function[peak]);
    for (size_t j = 0; j < a->width; j++)
        function[j] *= sign;
}

static int extract_basis(fd_arena *arena, analysis *a, size_t most, fd_basis *basis)
{
    size_t order = a->held ? a->rows : a->width, count = 0;
    double divisor = (double)(a->rows - 1);
    most = FD_MIN(most, FD_MIN(a->width, a->rows - 1));
    for (size_t i = 0; i < order; i++)
        basis->total += a->products[i * fd_padded(order) + i] / divisor;
    double *variances = basis->variances = fd_doubles(arena, fd_padded(most));
    if (!variances || fd_leading_eigen(a->products, order, fd_padded(order), most, variances))
        return -1;
    for (size_t k = 0; k < most; k++) {
        variances[k] /= divisor;
        count += variances[k] > FD_RANK_FLOOR * variances[0];
    }
    const double *vectors = a->held ? lift_vectors(a, count) : a->products;
    basis->functions = fd_doubles(arena, count * a->width);
    if (!vectors || !basis->functions)
        return -1;
    for (size_t k = 0; k < count; k++)
        make_function(a, vectors + k * a->stride, basis->functions + k * a->width);
    basis->count = count;
    return 0;
}

static int analyse(fd_arena *arena, analysis *a, const fd_rows *rows, size_t most, fd_basis *basis)
{
    if (fd_visit_rows(rows, survey_rows, a))
        return -1;
    settle_centre(a);
    if (a->rows > 1 &&
        ((a->rows < a->width ? products_of_rows(a, rows) : products_of_columns(a, rows)) ||
         extract_basis(arena, a, most, basis)))
        return -1;
    for (size_t j = 0; j < a->width; j++)
        basis->mean[j] = a->centre[j] + a->drift[j];
    return 0;
}

int fd_principal_components(fd_arena *arena, const fd_layout *layout, const double *weights,
                            const fd_rows *rows, size_t most, fd_basis *basis)
{
    analysis a = {.layout = layout, .width = layout->width, .stride = fd_padded(layout->width)};
    a.roots = fd_doubles(&a.scratch, a.stride);
    a.centre = fd_doubles(&a.scratch, a.stride);
    a.drift = fd_doubles(&a.scratch, a.stride);
    a.seen = fd_doubles(&a.scratch, a.stride);
    *basis = (fd_basis){.width = a.width, .mean = fd_doubles(arena, a.stride)};
    int status = -1;
    if (basis->mean && !a.scratch.failed) {
        for (size_t j = 0; j < a.width; j++)
            a.roots[j] = sqrt((weights ? weights : layout->weights)[j]);
        status = analyse(arena, &a, rows, most, basis);
    }
    fd_arena_free(&a.scratch);
    return status;
}
