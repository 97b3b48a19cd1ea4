#include "hmm/emission/regression/transform.h"

#include "fd/num/kernels.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SORTED = 1 << 14 };

static const char *const names[] = {"none", "log", "sqrt"};

int fd_parse_transform(const char *name, fd_transform_kind *kind)
{
    for (size_t i = 0; i < FD_COUNT(names); i++) {
        *kind = (fd_transform_kind)i;
        if (!name || strcmp(name, names[i]) == 0)
            return 0;
    }
    return fd_misuse("there is no transform \"%s\"; choose log or sqrt", name);
}

const char *fd_transform_name(fd_transform_kind kind)
{
    return names[kind];
}

/*
 * The shift is the positive value that has as large a share of them below it as the zeros have of
 * all, so that many zeros do not stand far from the rest. `sorted` has room for MOST_SORTED.
 */
static void learn_component(const fd_component *component, const fd_subsample *sample,
                            fd_transform *transform, double *sorted)
{
    size_t every = sample->rows * component->points / MOST_SORTED + 1;
    size_t zeros = 0, positives = 0, count = 0;
    double least = INFINITY, shift = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        for (size_t i = 0; i < component->points; i++) {
            double value = sample->values[row * transform->width + component->columns[i]];
            zeros += value == 0;
            if (value > 0 && positives++ % every == 0)
                sorted[count++] = value;
            least = value > 0 && value < least ? value : least;
        }
    }
    if (zeros && count) {
        qsort(sorted, count, sizeof *sorted, fd_compare_doubles);
        shift = sorted[FD_MIN(count * zeros / (zeros + positives), count / 2)];
    }
    for (size_t i = 0; i < component->points; i++) {
        transform->shifts[component->columns[i]] = shift;
        transform->zeros[component->columns[i]] = count ? fmax(least / 2, DBL_MIN) : 1;
    }
}

int fd_learn_transform(fd_arena *arena, const fd_layout *layout, const fd_subsample *sample,
                       fd_transform *transform)
{
    transform->width = layout->width;
    if (!transform->kind)
        return 0;
    double *sorted = fd_doubles(arena, MOST_SORTED);
    transform->shifts = fd_doubles(arena, layout->width);
    transform->zeros = fd_doubles(arena, layout->width);
    for (size_t c = 0; !arena->failed && c < layout->components; c++)
        learn_component(&layout->component[c], sample, transform, sorted);
    return arena->failed ? -1 : 0;
}

int fd_transform_keys(fd_keys *keys, fd_transform *transform)
{
    const char *name = names[transform->kind];
    if (!fd_keys_has(keys, "transform", transform->kind != FD_NO_TRANSFORM))
        return 0;
    fd_keys_word(keys, "transform", &name);
    fd_keys_vector(keys, "transform-shift", &transform->shifts, transform->width);
    fd_keys_vector(keys, "transform-zero", &transform->zeros, transform->width);
    if (fd_keys_failed(keys) || !fd_keys_reading(keys))
        return fd_keys_failed(keys) ? -1 : 0;
    if (fd_parse_transform(name, &transform->kind) < 0)
        return fd_keys_reject(keys, "transform", 0, "%s", fd_error());
    for (size_t j = 0; j < transform->width; j++) {
        if (transform->shifts[j] < 0)
            return fd_keys_reject(keys, "transform-shift", 0, "they must not be negative");
        if (transform->zeros[j] <= 0)
            return fd_keys_reject(keys, "transform-zero", 0, "they must be positive");
    }
    return 0;
}

int fd_check_transform(const fd_transform *transform, const fd_columns *columns, fd_tile *tile)
{
    for (size_t i = 0; transform->kind && i < tile->rows * columns->values; i++) {
        if (!(tile->values[i] < 0))
            continue;
        tile->bad_row = i / columns->values;
        return fd_fail(
            "column %s: %g is negative, so it has no %s; if it means \"missing\" give it "
            "to " FD_SETTING("missing") ", or else fit without " FD_SETTING("transform"),
            columns->value_names[i % columns->values], tile->values[i], names[transform->kind]);
    }
    return 0;
}

void fd_transform_row(const fd_transform *transform, const double *row, double *out)
{
    size_t width = transform->width;
    if (!transform->kind) {
        memmove(out, row, width * sizeof *out);
        return;
    }
    for (size_t j = 0; j < width; j++) {
        double shifted = row[j] + transform->shifts[j];
        out[j] = row[j] < 0 ? NAN : shifted == 0 ? transform->zeros[j] : shifted;
    }
    if (transform->kind == FD_LOG)
        fd_kernels()->log(out, out, width);
    for (size_t j = 0; transform->kind == FD_SQRT && j < width; j++)
        out[j] = sqrt(out[j]);
}

double fd_log_jacobian(const fd_transform *transform, const double *transformed)
{
    double sum = 0, product = 1;
    for (size_t j = 0; transform->kind && j < transform->width; j++) {
        if (isnan(transformed[j]))
            continue;
        if (transform->kind == FD_LOG)
            sum += transformed[j];
        else
            product *= 2 * transformed[j];
        if (product > 1e100 || product < 1e-100) {
            sum += log(product);
            product = 1;
        }
    }
    return product == 1 ? -sum : -sum - log(product);
}

double fd_untransform(const fd_transform *transform, size_t column, double x)
{
    return fd_untransformed_mean(transform, column, x, 0);
}

double fd_untransformed_mean(const fd_transform *transform, size_t column, double mean,
                             double variance)
{
    if (!transform->kind)
        return mean;
    double shifted = transform->kind == FD_LOG ? exp(mean + variance / 2)
                                               : (mean > 0 ? mean * mean : 0) + variance;
    double value = shifted - transform->shifts[column];
    return value < 0 ? 0 : value;
}
