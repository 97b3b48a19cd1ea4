/* Saving a basis, and projecting rows onto it. */
#include "fd/curve/pca.h"

#include "fd/num/kernels.h"

#include <math.h>
#include <string.h>

enum { MAX_BATCH = 32, BATCH_VALUES = 1 << 16 };

struct fd_projector {
    fd_layout layout;
    size_t count, batch;
    double *mean;
    double *factors; /* width x padded count: weight times function */
    double *negated; /* count x padded width: minus each function; NULL without a residual */
};

int fd_basis_keys(fd_keys *keys, size_t width, fd_basis *basis)
{
    basis->width = width;
    fd_keys_count(keys, "components", &basis->count, 1, width);
    if (fd_keys_failed(keys))
        return -1;
    fd_keys_vector(keys, "centre", &basis->mean, width);
    fd_keys_number(keys, "total-variance", &basis->total);
    fd_keys_vector(keys, "eigenvalues", &basis->variances, basis->count);
    fd_keys_matrix(keys, "eigenfunction", &basis->functions, basis->count, width);
    if (fd_keys_failed(keys))
        return -1;
    if (!(basis->total > 0))
        return fd_keys_reject(keys, "total-variance", 0, "a variance must be positive");
    for (size_t k = 0; k < basis->count; k++)
        if (!(basis->variances[k] > 0))
            return fd_keys_reject(keys, "eigenvalues", 0, "eigenvalues must be positive");
    return 0;
}

bool fd_centre_row(const fd_layout *layout, const double *centre, const double *row, double *out)
{
    double norm, observed;
    bool gappy;
    fd_centring centring = {.rows = 1,
                            .width = layout->width,
                            .in = row,
                            .centre = centre,
                            .weights = layout->weights,
                            .out = out,
                            .norms = &norm,
                            .gappy = &gappy,
                            .observed = &observed};
    if (!fd_kernels()->centre(&centring))
        return true;
    memcpy(out, row, layout->width * sizeof *out);
    fd_bridge_gaps(layout, centre, out);
    for (size_t j = 0; j < layout->width; j++)
        out[j] -= centre[j];
    return observed > 0;
}

fd_projector *fd_projector_new(fd_arena *arena, const fd_layout *layout, const fd_basis *basis,
                               bool residual)
{
    size_t width = layout->width, stride = fd_padded(width), count = basis->count;
    fd_projector *projector = fd_take(arena, 1, sizeof *projector);
    if (!projector)
        return NULL;
    *projector = (fd_projector){.layout = *layout,
                                .count = count,
                                .batch = FD_MIN(BATCH_VALUES / stride + 1, (size_t)MAX_BATCH),
                                .mean = fd_doubles(arena, stride),
                                .factors = fd_doubles(arena, width * fd_padded(count)),
                                .negated = residual ? fd_doubles(arena, count * stride) : NULL};
    if (arena->failed)
        return NULL;
    memcpy(projector->mean, basis->mean, width * sizeof(double));
    for (size_t k = 0; k < count; k++)
        for (size_t j = 0; j < width; j++) {
            double value = basis->functions[k * width + j];
            projector->factors[j * fd_padded(count) + k] = layout->weights[j] * value;
            if (residual)
                projector->negated[k * stride + j] = -value;
        }
    return projector;
}

size_t fd_project_work(const fd_projector *projector)
{
    return projector->batch * (fd_padded(projector->layout.width) + fd_padded(projector->count));
}

static double *project_batch(const fd_projector *p, const double *values, size_t rows, double *out,
                             double *work)
{
    size_t width = p->layout.width, stride = fd_padded(width), padded = fd_padded(p->count);
    size_t rest = p->negated ? width : 0;
    double *centred = work, *scores = work + rows * stride;
    bool observed[MAX_BATCH];
    for (size_t row = 0; row < rows; row++)
        observed[row] =
            fd_centre_row(&p->layout, p->mean, values + row * width, centred + row * stride);
    fd_kernels()->multiply(&(fd_product){rows, width, p->count, centred, stride, 1, p->factors,
                                         padded, scores, padded, false});
    if (rest)
        fd_kernels()->multiply(&(fd_product){rows, p->count, width, scores, padded, 1, p->negated,
                                             stride, centred, stride, true});
    for (size_t row = 0; row < rows; row++, out += p->count + rest) {
        memcpy(out, scores + row * padded, p->count * sizeof *out);
        memcpy(out + p->count, centred + row * stride, rest * sizeof *out);
        for (size_t j = 0; !observed[row] && j < p->count + rest; j++)
            out[j] = NAN;
    }
    return out;
}

void fd_project(const fd_projector *projector, const double *values, size_t rows, double *out,
                double *work)
{
    for (size_t row = 0; row < rows; row += projector->batch)
        out = project_batch(projector, values + row * projector->layout.width,
                            FD_MIN(projector->batch, rows - row), out, work);
}
