/*
 * |x - m|^2 = |x|^2 - 2 x.m + |m|^2 turns distances into one matrix product. That form cancels, so
 * both sides are centred on the targets' mean, and a distance that is still tiny beside its terms
 * is taken again directly, as is any that involves a gap.
 */
#include "curve/distance.h"

#include "num/kernels.h"

#include <math.h>
#include <string.h>

#define CANCELS_BELOW 1e-4

enum { MAX_BATCH = 64, BATCH_VALUES = 2048 };

struct fd_targets {
    size_t count, width;
    size_t batch; /* rows that are centred together: few enough to stay in the first cache */
    double total_weight;
    double *weights, *centre;
    double *points;  /* padded rows */
    double *factors; /* width x padded count: -2 weight (point - centre) */
    double *norms;   /* infinite in the padding */
    bool gappy;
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
                            .points = fd_doubles(arena, count * stride),
                            .factors = fd_doubles(arena, width * fd_padded(count)),
                            .norms = fd_doubles(arena, fd_padded(count))};
    if (arena->failed)
        return NULL;
    targets->batch = FD_MIN(FD_MAX(BATCH_VALUES / FD_MAX(stride, 1) / 8, 1) * 8, (size_t)MAX_BATCH);
    for (size_t j = 0; j < width; j++)
        targets->total_weight += targets->weights[j] = weights ? weights[j] : 1;
    for (size_t k = count; k < fd_padded(count); k++)
        targets->norms[k] = INFINITY;
    return targets;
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
    targets->gappy = false;
    for (size_t k = 0; k < count; k++) {
        double norm = 0;
        for (size_t j = 0; j < width; j++) {
            double offset = points[k * width + j] - targets->centre[j];
            targets->factors[j * fd_padded(count) + k] = -2 * targets->weights[j] * offset;
            norm += targets->weights[j] * offset * offset;
        }
        targets->norms[k] = norm;
        targets->gappy |= !isfinite(norm);
    }
}

size_t fd_distances_work(const fd_targets *targets)
{
    return targets->batch * fd_padded(targets->width);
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

static void measure_batch(const fd_targets *targets, const double *values, size_t rows,
                          double *squares, double *least, double *work)
{
    const fd_kernel_set *kernels = fd_kernels();
    size_t width = targets->width, stride = fd_padded(targets->count);
    double norms[MAX_BATCH];
    bool gappy[MAX_BATCH];
    kernels->centre(&(fd_centring){.rows = rows,
                                   .width = width,
                                   .in = values,
                                   .centre = targets->centre,
                                   .weights = targets->weights,
                                   .out = work,
                                   .norms = norms,
                                   .gappy = gappy});
    kernels->multiply(&(fd_product){.rows = rows,
                                    .inner = width,
                                    .columns = targets->count,
                                    .a = work,
                                    .a_row = fd_padded(width),
                                    .a_inner = 1,
                                    .b = targets->factors,
                                    .b_row = stride,
                                    .c = squares,
                                    .c_row = stride});
    kernels->add_norms(squares, rows, targets->count, norms, targets->norms, least);
    for (size_t row = 0; row < rows; row++) {
        double trusted = gappy[row] || targets->gappy ? INFINITY : CANCELS_BELOW * norms[row];
        if (!(least[row] > trusted))
            least[row] =
                redo_row(targets, values + row * width, trusted, squares + row * stride, work);
    }
}

void fd_nearest(const fd_targets *targets, const double *values, size_t rows, double *squares,
                double *least, double *work)
{
    double unwanted[MAX_BATCH];
    for (size_t row = 0; row < rows; row += targets->batch)
        measure_batch(targets, values + row * targets->width, FD_MIN(targets->batch, rows - row),
                      squares + row * fd_padded(targets->count), least ? least + row : unwanted,
                      work);
}

void fd_distances(const fd_targets *targets, const double *values, size_t rows, double *squares,
                  double *work)
{
    fd_nearest(targets, values, rows, squares, NULL, work);
}
