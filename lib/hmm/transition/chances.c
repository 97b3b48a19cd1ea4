#include "hmm/transition/chances.h"

#include <math.h>

#define TYPED_ERROR 2e-3 /* in the sum of chances that were typed to three digits */
#define ROUNDING_ERROR 1e-12

static size_t count_allowed(const double *chances, size_t count)
{
    size_t allowed = 0;
    for (size_t k = 0; k < count; k++)
        allowed += chances[k] > 0;
    return allowed;
}

void fd_shrink_chances(double *chances, const double *counts, const double *target, double weight,
                       size_t width)
{
    double even = 1 / (double)count_allowed(chances, width), total = 0;
    for (size_t k = 0; k < width; k++)
        total += chances[k] > 0 ? counts[k] + weight * (target ? target[k] : even) : 0;
    for (size_t k = 0; total > FD_LEAST_COUNT && k < width; k++)
        if (chances[k] > 0)
            chances[k] =
                fmax((counts[k] + weight * (target ? target[k] : even)) / total, FD_LEAST_CHANCE);
}

void fd_estimate_chances(const fd_model *model, double *chances, const double *counts, size_t width)
{
    fd_shrink_chances(chances, counts, NULL, model->uses_prior ? 1 : 0, width);
}

double fd_chances_log_prior(const double *chances, size_t rows, size_t width)
{
    double sum = 0;
    for (size_t row = 0; row < rows; row++, chances += width) {
        double allowed = (double)count_allowed(chances, width);
        for (size_t k = 0; k < width; k++)
            sum += chances[k] > 0 ? log(allowed * chances[k]) / allowed : 0;
    }
    return sum;
}

size_t fd_free_chances(const double *chances, size_t rows, size_t width)
{
    return count_allowed(chances, rows * width) - rows;
}

/* Rows typed to a few digits are scaled to sum to 1; rows that a fit wrote are left exact. */
static void check_row(fd_keys *keys, const char *key, size_t line, double *row, size_t width)
{
    double sum = 0;
    for (size_t k = 0; k < width; k++) {
        if (row[k] < 0)
            fd_keys_reject(keys, key, line, "%g is negative, so it is no probability", row[k]);
        sum += row[k];
    }
    if (!(fabs(sum - 1) <= TYPED_ERROR))
        fd_keys_reject(keys, key, line, "the probabilities sum to %g; make them sum to 1", sum);
    else if (fabs(sum - 1) > ROUNDING_ERROR)
        for (size_t k = 0; k < width; k++)
            row[k] /= sum;
}

void fd_chance_keys(fd_keys *keys, const char *key, double **chances, size_t width)
{
    fd_keys_vector(keys, key, chances, width);
    if (fd_keys_reading(keys) && !fd_keys_failed(keys))
        check_row(keys, key, 0, *chances, width);
}

void fd_chance_matrix_keys(fd_keys *keys, const char *key, double **chances, size_t rows,
                           size_t width)
{
    fd_keys_matrix(keys, key, chances, rows, width);
    for (size_t row = 0; fd_keys_reading(keys) && !fd_keys_failed(keys) && row < rows; row++)
        check_row(keys, key, row + 1, *chances + row * width, width);
}
