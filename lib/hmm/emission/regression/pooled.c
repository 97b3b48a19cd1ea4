/*
 * The pooled regression applied to rows. A feature that is unknown, because its row or column is
 * missing, is replaced by its expectation given the others, as if all were jointly Gaussian. What
 * that leaves uncertain widens the row's covariance by one factor, which is exact for one column.
 * Wild features widen it too, so fast that one wild value has no leverage on the slopes.
 */
#include "fd/num/linalg.h"
#include "hmm/emission/regression/regression.h"

#include <math.h>
#include <string.h>

#define MOST_WIDENING 1e200

static int take_room(fd_arena *arena, fd_regression *self)
{
    size_t count = self->features.count, rank = self->features.scoring.rank;
    self->joined = fd_doubles(arena, count * fd_joined_stride(self));
    if (!self->precision) {
        self->precision = fd_doubles(arena, count * fd_padded(count));
        self->whitened = fd_doubles(arena, count * fd_padded(rank));
        self->deviations = fd_doubles(arena, self->features.scoring.width);
        self->whitener = fd_doubles(arena, rank * fd_padded(rank));
    }
    return arena->failed ? -1 : 0;
}

/* Padded rows of L^-1, where L L' is the matrix. */
static bool invert_root(const double *matrix, size_t n, double *root)
{
    for (size_t i = 0; i < n; i++)
        memcpy(root + i * fd_padded(n), matrix + i * n, n * sizeof *root);
    if (!fd_cholesky(root, n, fd_padded(n)))
        return false;
    fd_invert_lower(root, n, fd_padded(n));
    return true;
}

static void find_deviations(const fd_regression *self)
{
    const fd_scoring *scoring = &self->features.scoring;
    size_t rank = scoring->rank, width = scoring->width;
    for (size_t j = 0; j < width; j++) {
        double variance = 0;
        for (size_t a = 0; scoring->projects && a < rank; a++)
            for (size_t b = 0; b < rank; b++)
                variance += scoring->curves[a * width + j] * self->residual[a * rank + b] *
                            scoring->curves[b * width + j];
        self->deviations[j] = scoring->projects
                                  ? sqrt(variance)
                                  : scoring->units[j] * sqrt(self->residual[j * rank + j]);
    }
}

static int fill(fd_regression *self, const char **key, double *root)
{
    const fd_scoring *scoring = &self->features.scoring;
    size_t count = self->features.count, width = scoring->width, rank = scoring->rank;
    size_t stride = fd_joined_stride(self), padded = fd_padded(count), scores = fd_padded(rank);
    *key = "feature-cov";
    if (!invert_root(self->covariance, count, root))
        return fd_fail("the covariance is not positive definite");
    fd_kernels()->multiply(&(fd_product){count, count, count, root, 1, padded, root, padded,
                                         self->precision, padded, false});
    *key = "residual-cov";
    if (!invert_root(self->residual, rank, root))
        return fd_fail("the covariance is not positive definite");
    find_deviations(self);
    fd_transpose(root, rank, rank, scores, self->whitener, scores);
    for (size_t i = 0; i < count; i++) {
        double *row =
            memcpy(self->joined + i * stride, self->pooled + i * width, width * sizeof *row);
        for (size_t d = 0; d < self->regressors; d++)
            row[fd_padded(width) + d] = self->directions[d * count + i];
        fd_score_rows(scoring, row, 1, rank, root, 0);
        fd_kernels()->multiply(&(fd_product){1, rank, rank, root, 0, 1, self->whitener, scores,
                                             self->whitened + i * scores, 0, false});
    }
    return 0;
}

int fd_regression_prepare(fd_arena *arena, fd_regression *self, const char **key)
{
    size_t most = fd_padded(FD_MAX(self->features.count, self->features.scoring.rank));
    fd_arena scratch = {0};
    double *root = fd_doubles(&scratch, most * most);
    *key = NULL;
    int status = root && take_room(arena, self) == 0 ? fill(self, key, root) : -1;
    fd_arena_free(&scratch);
    return status;
}

size_t fd_regress_work(const fd_regression *self)
{
    const fd_features *features = &self->features;
    size_t stride = features->stride;
    return FD_TILE * (stride + fd_joined_stride(self) + fd_padded(features->scoring.width)) +
           fd_features_work(features) + stride * (stride + 3 + fd_padded(features->scoring.rank));
}

/* With P the precision, the unknowns u given the rest k have mean -P_uu^-1 P_uk f_k. */
static double infer_unknowns(const fd_regression *self, double *row, fd_fitted *out, double *work)
{
    size_t count = self->features.count, padded = fd_padded(count), n = 0;
    size_t rank = self->features.scoring.rank, scores = fd_padded(rank);
    for (size_t i = 0; i < count; i++) {
        out->unknowns[n] = i;
        n += isnan(row[i]) != 0;
        row[i] = isnan(row[i]) ? 0 : row[i];
    }
    double *root = out->root, *pull = fd_carve(&work, n), *moved = fd_carve(&work, n * scores);
    for (size_t a = 0; a < n; a++) {
        const double *precision = self->precision + out->unknowns[a] * padded;
        pull[a] = -fd_dot(precision, row, count);
        for (size_t b = 0; b < n; b++)
            root[a * n + b] = precision[out->unknowns[b]];
    }
    if (!fd_cholesky(root, n, n))
        return 1;
    fd_solve_lower(root, n, n, pull);
    fd_solve_upper(root, n, n, pull);
    fd_invert_lower(root, n, n);
    out->unknown_count = n;
    for (size_t a = 0; a < n; a++) {
        row[out->unknowns[a]] = pull[a];
        memcpy(moved + a * scores, self->whitened + out->unknowns[a] * scores,
               scores * sizeof *moved);
    }
    double added = 0;
    for (size_t a = 0; a < n; a++) {
        fd_kernels()->multiply(
            &(fd_product){1, a + 1, rank, root + a * n, 0, 1, moved, scores, work, 0, false});
        added += fd_dot(work, work, rank);
    }
    return 1 + added / (double)rank;
}

static void add_unknown_covariance(const fd_fitted *fitted, size_t count, double weight)
{
    size_t n = fitted->unknown_count;
    for (size_t k = 0; k < n; k++) {
        const double *factor = fitted->root + k * n;
        for (size_t a = 0; a <= k; a++) {
            double *sums = fitted->unknown_sums + fitted->unknowns[a] * count,
                   own = weight * factor[a];
            for (size_t b = 0; b <= a; b++)
                sums[fitted->unknowns[b]] += own * factor[b];
        }
    }
}

void fd_regress(const fd_regression *self, const double *given, size_t rows, fd_fitted *out,
                double **work)
{
    const fd_features *features = &self->features;
    size_t count = features->count, stride = features->stride, joined = fd_joined_stride(self);
    size_t padded = fd_padded(features->scoring.width);
    out->features = fd_carve(work, rows * stride);
    out->fitted = fd_carve(work, rows * joined);
    out->unknowns = (size_t *)(void *)fd_carve(work, stride);
    out->root = fd_carve(work, count * count);
    double *scratch = *work, *own = fd_carve(&scratch, rows * padded);
    fd_find_features(features, given, rows, out->features, own, scratch);
    for (size_t row = 0; row < rows; row++) {
        double *x = out->features + row * stride, *fitted = out->fitted + row * joined;
        for (size_t i = 0; i < count; i++)
            x[i] -= self->means[i];
        out->unknown_count = 0;
        out->widenings[row] =
            fd_count_missing(x, count) ? infer_unknowns(self, x, out, scratch) : 1;
        double excess =
            self->wild > 0 && count ? fd_dot(x, x, count) / (double)count / self->wild : 0;
        if (excess > 1)
            out->widenings[row] *= fmin(excess * excess, MOST_WIDENING);
        if (out->unknown_sums)
            add_unknown_covariance(out, count, 1 / out->widenings[row]);
        memcpy(fitted, own + row * padded, padded * sizeof *own);
        memset(fitted + padded, 0, (joined - padded) * sizeof *fitted);
    }
    fd_kernels()->multiply(&(fd_product){rows, count, joined, out->features, stride, 1,
                                         self->joined, joined, out->fitted, joined, true});
}
