#include "hmm/gauss/frame.h"

#include "num/linalg.h"

#include <math.h>
#include <string.h>

enum { MAX_BATCH = 32, BATCH_VALUES = 1 << 16, MAX_AXES = 1024 };

static int prepare(fd_arena *arena, fd_frame *frame)
{
    size_t width = frame->width, stride = fd_padded(frame->count);
    frame->origin = fd_doubles(arena, fd_padded(width));
    frame->inverse_units = fd_doubles(arena, fd_padded(width));
    frame->loadings = fd_doubles(arena, width * stride);
    frame->shrink = fd_doubles(arena, stride);
    frame->excess = fd_doubles(arena, stride);
    if (arena->failed)
        return -1;
    fd_transpose(frame->axes, frame->count, width, width, frame->loadings, stride);
    frame->log_det = 0;
    for (size_t j = 0; j < width; j++) {
        frame->origin[j] = frame->centre[j];
        frame->inverse_units[j] = 1 / frame->units[j];
        frame->log_det += 2 * log(frame->units[j]);
    }
    for (size_t i = 0; i < frame->count; i++) {
        frame->shrink[i] = 1 / sqrt(frame->variances[i]);
        frame->excess[i] = sqrt(frame->variances[i] - 1);
        frame->log_det += log(frame->variances[i]);
    }
    return 0;
}

int fd_frame_from_basis(fd_arena *arena, const fd_basis *basis, const double *weights, double rest,
                        size_t kept, fd_frame *frame)
{
    size_t width = basis->width;
    *frame = (fd_frame){.width = width,
                        .count = basis->count,
                        .kept = kept,
                        .centre = basis->mean,
                        .units = fd_doubles(arena, width),
                        .variances = fd_doubles(arena, basis->count),
                        .axes = fd_doubles(arena, basis->count * width)};
    if (arena->failed)
        return -1;
    for (size_t j = 0; j < width; j++) {
        double root = sqrt(weights[j]);
        frame->units[j] = sqrt(rest) / root;
        for (size_t i = 0; i < basis->count; i++)
            frame->axes[i * width + j] = basis->functions[i * width + j] * root;
    }
    for (size_t i = 0; i < basis->count; i++)
        frame->variances[i] = fmax(basis->variances[i] / rest, 1);
    return prepare(arena, frame);
}

static int check(fd_keys *keys, const fd_frame *frame)
{
    size_t width = frame->width;
    for (size_t j = 0; j < width; j++)
        if (!(frame->units[j] > 0))
            return fd_keys_reject(keys, "units", 0, "units must be positive");
    for (size_t i = 0; i < frame->count; i++) {
        if (frame->variances[i] < 1)
            return fd_keys_reject(keys, "axis-variances", 0, "each must be at least 1");
        for (size_t k = 0; k <= i; k++)
            if (!(fabs(fd_dot(frame->axes + i * width, frame->axes + k * width, width) - (i == k)) <
                  1e-6))
                return fd_keys_reject(keys, "axis", i + 1, "the axes must be orthonormal");
    }
    return 0;
}

int fd_frame_keys(fd_keys *keys, size_t width, fd_frame *frame)
{
    frame->width = width;
    fd_keys_count(keys, "axes", &frame->count, 1, FD_MIN(width, (size_t)MAX_AXES));
    if (fd_keys_failed(keys))
        return -1;
    fd_keys_count(keys, "scores", &frame->kept, 1, FD_MIN(frame->count, width - 1));
    fd_keys_vector(keys, "centre", &frame->centre, width);
    fd_keys_vector(keys, "units", &frame->units, width);
    fd_keys_vector(keys, "axis-variances", &frame->variances, frame->count);
    fd_keys_matrix(keys, "axis", &frame->axes, frame->count, width);
    if (fd_keys_failed(keys) || !fd_keys_reading(keys))
        return fd_keys_failed(keys) ? -1 : 0;
    return check(keys, frame) < 0 ? -1 : prepare(fd_keys_arena(keys), frame);
}

static size_t batch_of(const fd_frame *frame)
{
    return FD_MIN((size_t)MAX_BATCH, BATCH_VALUES / frame->width + 1);
}

size_t fd_frame_work(const fd_frame *frame)
{
    size_t stride = fd_padded(frame->count);
    return frame->count ? batch_of(frame) * (fd_padded(frame->width) + stride) +
                              (2 * frame->count + 3 * frame->kept + 8) * stride
                        : 0;
}

/* y, with 0 in its gaps, and its products with the axes. Returns each row's |y|^2 in norms. */
static void standardise(const fd_frame *frame, const double *values, size_t rows, double *y,
                        double *products, double *norms, bool *gappy)
{
    size_t width = frame->width, stride = fd_padded(frame->count);
    fd_kernels()->standardise(values, rows, width, frame->origin, frame->inverse_units, y, norms,
                              gappy);
    fd_kernels()->multiply(&(fd_product){rows, width, frame->count, y, fd_padded(width), 1,
                                         frame->loadings, stride, products, stride, false});
}

void fd_frame_project(const fd_frame *frame, const double *values, size_t rows, double *out,
                      size_t stride, double *work)
{
    size_t batch = batch_of(frame), padded = fd_padded(frame->count);
    double *y = fd_carve(&work, batch * fd_padded(frame->width)), norms[MAX_BATCH];
    bool gappy[MAX_BATCH];
    for (size_t first = 0; first < rows; first += batch) {
        size_t count = FD_MIN(batch, rows - first);
        standardise(frame, values + first * frame->width, count, y, work, norms, gappy);
        for (size_t row = 0; row < count; row++, out += stride) {
            double *products = work + row * padded;
            double outside = norms[row] - fd_dot(products, products, frame->count);
            for (size_t i = 0; i < frame->count; i++)
                products[i] *= frame->shrink[i];
            memcpy(out, products, frame->kept * sizeof *out);
            products += frame->kept;
            outside = (outside < 0 ? 0 : outside) +
                      fd_dot(products, products, frame->count - frame->kept);
            out[frame->kept] = gappy[row] ? NAN : outside;
        }
    }
}

void fd_frame_curve(const fd_frame *frame, const double *scores, double *row)
{
    memset(row, 0, frame->width * sizeof *row);
    for (size_t i = 0; i < frame->kept; i++) {
        double amount = scores[i] / frame->shrink[i];
        for (size_t j = 0; j < frame->width; j++)
            row[j] += amount * frame->axes[i * frame->width + j];
    }
    for (size_t j = 0; j < frame->width; j++)
        row[j] = frame->centre[j] + frame->units[j] * row[j];
}

/* G = the sum of loading loading' over the missing columns, a run of them at a time. */
static void sum_missing(const fd_frame *frame, const double *row, double *gram, fd_view *view)
{
    size_t count = frame->count, stride = fd_padded(count);
    memset(gram, 0, count * stride * sizeof *gram);
    for (size_t first = 0, end; first < frame->width; first = end + 1) {
        for (end = first; end < frame->width && (!row || isnan(row[end])); end++)
            view->log_det -= 2 * log(frame->units[end]);
        const double *run = frame->loadings + first * stride;
        if (end > first)
            fd_kernels()->multiply(&(fd_product){count, end - first, count, run, 1, stride, run,
                                                 stride, gram, stride, true});
        view->observed -= end - first;
    }
}

/* Pivoted Cholesky: rows h with sum h h' = the semidefinite v, which is used up. Counts them. */
static size_t factor_spread(double *v, size_t n, size_t most, double *rows)
{
    size_t stride = fd_padded(n), found = 0;
    for (; found < most; found++, rows += stride) {
        size_t pivot = 0;
        for (size_t i = 1; i < n; i++)
            pivot = v[i * stride + i] > v[pivot * stride + pivot] ? i : pivot;
        if (!(v[pivot * stride + pivot] > 1e-15))
            break;
        double scale = 1 / sqrt(v[pivot * stride + pivot]), *negated = v + n * stride;
        for (size_t i = 0; i < stride; i++) {
            rows[i] = i < n ? v[pivot * stride + i] * scale : 0;
            negated[i] = -rows[i];
        }
        fd_kernels()->multiply(&(fd_product){n, 1, n, negated, 1, 0, rows, 0, v, stride, true});
    }
    return found;
}

/* The scores' covariance given the row is (G + T'T) / sqrt(variance variance'), T = L^-1 D G. */
static void find_directions(const fd_frame *frame, const double *gram, fd_conditioned *given,
                            double **work)
{
    size_t count = frame->count, kept = frame->kept;
    size_t stride = fd_padded(count), narrow = fd_padded(kept);
    double *directions = fd_carve(work, kept * narrow);
    double *spread = fd_carve(work, (kept + 1) * narrow);
    given->cross = fd_carve(work, count * narrow);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < narrow; j++)
            given->cross[i * narrow + j] = j < kept ? frame->excess[i] * gram[i * stride + j] : 0;
    fd_kernels()->solve_rows(given->lower, count, stride, given->cross, narrow);
    fd_kernels()->multiply(&(fd_product){kept, count, kept, given->cross, 1, narrow, given->cross,
                                         narrow, spread, narrow, false});
    for (size_t i = 0; i < kept; i++)
        for (size_t j = 0; j < kept; j++)
            spread[i * narrow + j] = (spread[i * narrow + j] + gram[i * stride + j]) *
                                     frame->shrink[i] * frame->shrink[j];
    size_t most = FD_MIN(kept, frame->width - given->view.observed);
    given->view.unknowns = factor_spread(spread, kept, most, directions);
    given->view.directions = directions;
}

/*
 * Write y = axes' a + white noise, where a has the standard deviations D = excess. By Woodbury's
 * identity the observed part is settled by L L' = I + D (I - G) D, however many columns are
 * missing.
 */
fd_conditioned fd_frame_condition(const fd_frame *frame, const double *row, double **work)
{
    size_t count = frame->count, stride = fd_padded(count);
    fd_conditioned given = {.view = {.observed = frame->width, .log_det = frame->log_det}};
    double *gram = fd_carve(work, count * stride), *point = fd_carve(work, stride), norm = 0;
    double *lower = given.lower = fd_carve(work, count * stride);
    double *amounts = given.amounts = fd_carve(work, stride);
    memset(point, 0, stride * sizeof *point);
    if (row)
        standardise(frame, row, 1, *work, point, &norm, &(bool){false});
    sum_missing(frame, row, gram, &given.view);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j <= i; j++)
            lower[i * stride + j] = (i == j ? frame->variances[i] : 0) -
                                    frame->excess[i] * gram[i * stride + j] * frame->excess[j];
        amounts[i] = frame->excess[i] * point[i];
    }
    if (!fd_cholesky(lower, count, stride))
        norm = NAN;
    fd_solve_lower(lower, count, stride, amounts);
    norm -= fd_dot(amounts, amounts, count);
    fd_solve_upper(lower, count, stride, amounts);
    for (size_t i = 0; i < count; i++) {
        amounts[i] *= frame->excess[i];
        given.view.log_det += 2 * log(lower[i * stride + i] * frame->shrink[i]);
    }
    for (size_t i = 0; i < frame->kept; i++)
        point[i] = (point[i] + fd_dot(gram + i * stride, amounts, count)) * frame->shrink[i];
    given.view.point = point;
    given.view.outside = norm - fd_dot(point, point, frame->kept);
    find_directions(frame, gram, &given, work);
    return given;
}

double fd_frame_expect(const fd_frame *frame, const fd_conditioned *given, size_t column)
{
    return fd_dot(frame->loadings + column * fd_padded(frame->count), given->amounts, frame->count);
}

double fd_frame_spread(const fd_frame *frame, const fd_conditioned *given, size_t column,
                       double *shared, double *work)
{
    size_t count = frame->count, stride = fd_padded(count);
    const double *loading = frame->loadings + column * stride;
    for (size_t i = 0; i < count; i++)
        work[i] = frame->excess[i] * loading[i];
    fd_solve_lower(given->lower, count, stride, work);
    fd_kernels()->multiply(&(fd_product){1, count, frame->kept, work, 0, 1, given->cross,
                                         fd_padded(frame->kept), shared, 0, false});
    for (size_t i = 0; i < frame->kept; i++)
        shared[i] = (shared[i] + loading[i]) * frame->shrink[i];
    return 1 + fd_dot(work, work, count);
}
