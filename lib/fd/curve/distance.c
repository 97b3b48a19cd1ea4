/*
 * |x - m|^2 = |x|^2 - 2 x.m + |m|^2 turns distances into one matrix product. That form cancels, so
 * targets that lie far from 0 are centred on their mean, with the rows, and a distance that is
 * still tiny beside its terms is taken again directly. For a row with gaps, |m|^2 over its own
 * points is a second product.
 */
#include "fd/curve/distance.h"

#include "fd/num/kernels.h"

#include <math.h>
#include <string.h>

#define CANCELS_BELOW 1e-4
#define FAR 1000 /* times the squared distances that are expected */

enum { MAX_BATCH = 64, BATCH_VALUES = 2048 };

struct fd_targets {
    size_t count, width;
    size_t batch; /* rows that are centred together: few enough to stay in the first cache */
    double total_weight, usual;
    double *weights, *centre, *zeros;
    const double *origin; /* the centre, or zeros */
    double *points;       /* padded rows */
    double *factors;      /* width x padded count: -2 weight (point - centre) */
    double *terms;        /* shaped like factors: weight (point - centre)^2 */
    double *norms;        /* infinite in the padding */
    double largest_norm;  /* infinite if a point has a gap */
};

fd_targets *fd_targets_new(fd_arena *arena, size_t count, size_t width, const double *weights)
{
    fd_targets *targets = fd_take(arena, 1, sizeof *targets);
    if (!targets)
        return NULL;
    size_t stride = fd_padded(width);
    *targets = (fd_targets){.count = count,
                            .width = width,
                            .weights = fd_doubles(arena, stride),
                            .centre = fd_doubles(arena, stride),
                            .zeros = fd_doubles(arena, stride),
                            .points = fd_doubles(arena, count * stride),
                            .factors = fd_doubles(arena, width * fd_padded(count)),
                            .terms = fd_doubles(arena, width * fd_padded(count)),
                            .norms = fd_doubles(arena, fd_padded(count))};
    if (arena->failed)
        return NULL;
    targets->batch =
        FD_MIN(FD_MAX(BATCH_VALUES / FD_MAX(stride, 1) / 24, 1) * 24, (size_t)MAX_BATCH);
    for (size_t j = 0; j < width; j++)
        targets->total_weight += targets->weights[j] = weights ? weights[j] : 1;
    for (size_t k = count; k < fd_padded(count); k++)
        targets->norms[k] = INFINITY;
    return targets;
}

void fd_targets_expect(fd_targets *targets, double usual)
{
    targets->usual = usual;
}

static void measure_from(fd_targets *targets, const double *origin)
{
    size_t width = targets->width, stride = fd_padded(targets->count);
    targets->origin = origin;
    targets->largest_norm = 0;
    for (size_t k = 0; k < targets->count; k++) {
        double norm = 0;
        for (size_t j = 0; j < width; j++) {
            double offset = targets->points[k * fd_padded(width) + j] - origin[j];
            targets->factors[j * stride + k] = -2 * targets->weights[j] * offset;
            norm += targets->terms[j * stride + k] = targets->weights[j] * offset * offset;
        }
        targets->norms[k] = norm;
        targets->largest_norm = isnan(norm) ? INFINITY : FD_MAX(targets->largest_norm, norm);
    }
}

void fd_targets_set(fd_targets *targets, const double *points)
{
    size_t count = targets->count, width = targets->width;
    memset(targets->centre, 0, width * sizeof(double));
    for (size_t k = 0; k < count; k++) {
        memcpy(targets->points + k * fd_padded(width), points + k * width, width * sizeof(double));
        for (size_t j = 0; j < width; j++)
            targets->centre[j] += points[k * width + j] * (1 / (double)count);
    }
    double offset = 0;
    for (size_t j = 0; j < width; j++)
        offset += targets->weights[j] * targets->centre[j] * targets->centre[j];
    measure_from(targets, targets->zeros);
    double spread = -offset;
    for (size_t k = 0; k < count; k++)
        spread += targets->norms[k] / (double)count;
    if (!(offset < FAR * FD_MAX(spread, targets->usual)))
        measure_from(targets, targets->centre);
}

void fd_row_norms(const fd_targets *targets, const double *values, size_t rows, double *norms)
{
    fd_kernels()->centre(&(fd_centring){.rows = rows,
                                        .width = targets->width,
                                        .in = values,
                                        .centre = targets->zeros,
                                        .weights = targets->weights,
                                        .norms = norms});
}

size_t fd_distances_work(const fd_targets *targets)
{
    return targets->batch * (2 * fd_padded(targets->width) + fd_padded(targets->count));
}

static double direct_square(const fd_targets *targets, const double *row, size_t k, double *work)
{
    double square, observed;
    bool gappy;
    fd_kernels()->centre(&(fd_centring){.rows = 1,
                                        .width = targets->width,
                                        .in = row,
                                        .centre = targets->points + k * fd_padded(targets->width),
                                        .weights = targets->weights,
                                        .out = work,
                                        .norms = &square,
                                        .gappy = &gappy,
                                        .observed = &observed});
    if (!gappy)
        return square;
    return observed > 0 ? square * (targets->total_weight / observed) : NAN;
}

/* Takes again each distance that is not above `trusted`, and returns the least. */
static double redo_row(const fd_targets *targets, const double *row, double trusted,
                       double *squares, double *work)
{
    double least = NAN;
    for (size_t k = 0; k < targets->count; k++) {
        if (!(squares[k] > trusted))
            squares[k] = direct_square(targets, row, k, work);
        least = squares[k] < least || isnan(least) ? squares[k] : least;
    }
    for (size_t k = targets->count; k < fd_padded(targets->count); k++)
        squares[k] = INFINITY;
    return least;
}

static void multiply(const fd_targets *targets, const double *left, size_t rows, size_t left_row,
                     const double *right, double *out)
{
    size_t stride = fd_padded(targets->count);
    fd_kernels()->multiply(&(fd_product){.rows = rows,
                                         .inner = targets->width,
                                         .columns = targets->count,
                                         .a = left,
                                         .a_row = left_row,
                                         .a_inner = 1,
                                         .b = right,
                                         .b_row = stride,
                                         .c = out,
                                         .c_row = stride});
}

/* Swaps the targets' whole norms for those over each gappy row's points, and scales up. */
static void allow_for_gaps(const fd_targets *targets, const fd_centring *batch, double *products)
{
    size_t stride = fd_padded(targets->count);
    double *partial = batch->present + targets->batch * fd_padded(targets->width);
    multiply(targets, batch->present, batch->rows, fd_padded(targets->width), targets->terms,
             partial);
    for (size_t row = 0; row < batch->rows; row++) {
        if (!batch->gappy[row])
            continue;
        double scale = targets->total_weight / batch->observed[row];
        for (size_t k = 0, at = row * stride; k < targets->count; k++, at++)
            products[at] = (products[at] + partial[at]) * scale - targets->norms[k];
        batch->norms[row] *= scale;
    }
}

/* From products to distances. */
static void finish_rows(const fd_targets *targets, const fd_centring *batch, double *squares,
                        double *least)
{
    size_t stride = fd_padded(targets->count);
    double share = isfinite(targets->largest_norm) ? CANCELS_BELOW : NAN;
    fd_kernels()->add_norms(squares, batch->rows, targets->count, batch->norms, targets->norms,
                            least);
    for (size_t row = 0; row < batch->rows; row++) {
        double terms =
            batch->norms[row] + (batch->gappy && batch->gappy[row] ? targets->largest_norm : 0);
        if (!(least[row] > share * terms))
            least[row] = redo_row(targets, batch->in + row * targets->width, share * terms,
                                  squares + row * stride, batch->out);
    }
}

static bool measure_batch(const fd_targets *targets, const double *values, size_t rows,
                          double *squares, double *least, double *work)
{
    size_t stride = fd_padded(targets->width);
    double norms[MAX_BATCH], observed[MAX_BATCH], unwanted[MAX_BATCH];
    bool gappy[MAX_BATCH];
    fd_centring batch = {.rows = rows,
                         .width = targets->width,
                         .in = values,
                         .centre = targets->origin,
                         .weights = targets->weights,
                         .out = work,
                         .norms = norms,
                         .gappy = gappy,
                         .observed = observed,
                         .present = work + targets->batch * stride};
    bool any_gaps = fd_kernels()->centre(&batch);
    multiply(targets, work, rows, stride, targets->factors, squares);
    if (any_gaps)
        allow_for_gaps(targets, &batch, squares);
    finish_rows(targets, &batch, squares, least ? least : unwanted);
    return any_gaps;
}

bool fd_nearest(const fd_targets *targets, const double *values, size_t rows, double *squares,
                double *least, double *work)
{
    bool gaps = false;
    for (size_t row = 0; row < rows; row += targets->batch)
        gaps |= measure_batch(
            targets, values + row * targets->width, FD_MIN(targets->batch, rows - row),
            squares + row * fd_padded(targets->count), least ? least + row : NULL, work);
    return gaps;
}

bool fd_nearest_by_norms(const fd_targets *targets, const double *values, const double *norms,
                         size_t rows, double *squares, double *least, double *work)
{
    if (targets->origin != targets->zeros || isnan(fd_kernels()->sum(norms, 1, rows)))
        return fd_nearest(targets, values, rows, squares, least, work);
    multiply(targets, values, rows, targets->width, targets->factors, squares);
    finish_rows(targets,
                &(fd_centring){.rows = rows, .in = values, .out = work, .norms = (double *)norms},
                squares, least);
    return false;
}

void fd_distances(const fd_targets *targets, const double *values, size_t rows, double *squares,
                  double *work)
{
    fd_nearest(targets, values, rows, squares, NULL, work);
}
