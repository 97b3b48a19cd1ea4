#include "hmm/emission/regression/ridge.h"

#include "fd/num/kernels.h"
#include "fd/num/linalg.h"

#include <math.h>
#include <string.h>

#define LEAST_PENALTY 1e-10 /* enough to solve for regressors that depend on one another */
#define MOST_PENALTY 100.0  /* the coefficients are then as good as 0, but can come back */

size_t fd_ridge_work(size_t count, size_t width)
{
    return count * (fd_padded(count) + fd_padded(width));
}

bool fd_solve_ridge(const fd_ridge *ridge, const double *penalties, double *work)
{
    size_t count = ridge->count, stride = fd_padded(count), padded = fd_padded(ridge->width);
    double *root = memcpy(work, ridge->gram, count * stride * sizeof *work);
    double *half = root + count * stride;
    for (size_t i = 0; i < count; i++)
        root[i * stride + i] += penalties[i];
    if (!fd_cholesky(root, count, stride))
        return false;
    fd_invert_lower(root, count, stride);
    fd_kernels()->multiply(&(fd_product){count, count, ridge->width, root, stride, 1, ridge->cross,
                                         padded, half, padded, false});
    fd_kernels()->multiply(&(fd_product){count, count, ridge->width, root, 1, stride, half, padded,
                                         ridge->coefficients, padded, false});
    for (size_t i = 0; i < count; i++) {
        ridge->shares[i] = 1;
        for (size_t j = 0; j <= i; j++)
            ridge->shares[j] -= penalties[j] * root[i * stride + j] * root[i * stride + j];
    }
    return true;
}

int fd_ridge_failure(void)
{
    return fd_fail("the lags or covariates are too large to compute with; check their units, or "
                   "give a code for \"missing\" to " FD_SETTING("missing"));
}

double fd_next_penalty(double shares, double squares, double scale)
{
    double penalty = squares > 0 && shares > 0 ? shares / squares : INFINITY;
    return fmax(fmin(penalty, MOST_PENALTY * scale), LEAST_PENALTY * scale);
}
