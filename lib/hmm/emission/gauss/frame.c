#include "hmm/emission/gauss/frame.h"

#include "fd/num/linalg.h"
#include "hmm/emission/gauss/kernels.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { MAX_BATCH = 32, BATCH_VALUES = 1 << 16, MAX_TABLED = 512 };

void fd_frame_precision(const fd_frame *frame, const double *loadings, size_t n, double *out,
                        size_t out_stride, double *work)
{
    size_t stride = fd_padded(frame->count), padded = fd_padded(n);
    for (size_t k = 0; k < frame->count; k++) {
        double factor = -frame->signal[k] * frame->signal[k];
        for (size_t i = 0; i < padded; i++)
            work[k * padded + i] = i < n ? factor * loadings[i * stride + k] : 0;
    }
    fd_kernels()->multiply(&(fd_product){n, frame->count, n, loadings, stride, 1, work, padded, out,
                                         out_stride, false});
    for (size_t i = 0; i < n; i++)
        out[i * out_stride + i] += 1;
}

static int tabulate_precision(fd_arena *arena, fd_frame *frame)
{
    size_t width = frame->width, padded = fd_padded(width);
    fd_arena scratch = {0};
    double *work = fd_doubles(&scratch, frame->count * padded);
    frame->precision = work ? fd_doubles(arena, width * padded) : NULL;
    if (frame->precision)
        fd_frame_precision(frame, frame->loadings, width, frame->precision, padded, work);
    fd_arena_free(&scratch);
    return frame->precision ? 0 : -1;
}

static int tabulate_outside(fd_arena *arena, fd_frame *frame)
{
    size_t width = frame->width, padded = fd_padded(width), narrow = fd_padded(frame->kept);
    fd_arena scratch = {0};
    double *negated = fd_doubles(&scratch, frame->kept * padded);
    double *table = frame->outside_table = negated ? fd_doubles(arena, width * padded) : NULL;
    for (size_t j = 0; table && j < width; j++)
        for (size_t i = 0; i < frame->kept; i++)
            negated[i * padded + j] = -frame->score_loadings[j * narrow + i];
    if (table)
        fd_kernels()->multiply(&(fd_product){
            width, frame->kept, width, frame->score_loadings, narrow, 1, negated, padded,
            memcpy(table, frame->precision, width * padded * sizeof *table), padded, true});
    fd_arena_free(&scratch);
    return table ? 0 : -1;
}

static void tabulate_scores(const fd_frame *frame)
{
    size_t count = frame->count, narrow = fd_padded(frame->kept);
    for (size_t a = 0; a < count; a++)
        for (size_t i = 0; i < frame->kept; i++)
            frame->to_scores[a * narrow + i] =
                frame->shrink[a] * (frame->rotation ? frame->rotation[i * count + a] : a == i);
    fd_kernels()->multiply(&(fd_product){frame->width, count, frame->kept, frame->loadings,
                                         fd_padded(count), 1, frame->to_scores, narrow,
                                         frame->score_loadings, narrow, false});
    for (size_t j = 0; j < frame->width; j++) {
        const double *scores = frame->score_loadings + j * narrow;
        double precision = 1 - fd_dot(scores, scores, frame->kept);
        for (size_t a = 0; a < count; a++) {
            double loading = frame->signal[a] * frame->loadings[j * fd_padded(count) + a];
            precision -= loading * loading;
        }
        frame->outside_precisions[j] = fmax(precision, 0);
    }
}

int fd_frame_prepare(fd_arena *arena, fd_frame *frame)
{
    size_t width = frame->width, stride = fd_padded(frame->count);
    frame->origin = fd_doubles(arena, fd_padded(width));
    frame->inverse_units = fd_doubles(arena, fd_padded(width));
    frame->log_units = fd_doubles(arena, width);
    frame->loadings = fd_doubles(arena, width * stride);
    frame->shrink = fd_doubles(arena, stride);
    frame->signal = fd_doubles(arena, stride);
    frame->outside_precisions = fd_doubles(arena, width);
    frame->to_scores = fd_doubles(arena, frame->count * fd_padded(frame->kept));
    frame->score_loadings = fd_doubles(arena, width * fd_padded(frame->kept));
    if (arena->failed)
        return -1;
    fd_transpose(frame->axes, frame->count, width, width, frame->loadings, stride);
    frame->log_det = 0;
    for (size_t j = 0; j < width; j++) {
        frame->origin[j] = frame->centre[j];
        frame->inverse_units[j] = 1 / frame->units[j];
        frame->log_units[j] = log(frame->units[j]);
        frame->log_det += 2 * frame->log_units[j];
    }
    for (size_t i = 0; i < frame->count; i++) {
        frame->shrink[i] = 1 / sqrt(frame->variances[i]);
        frame->signal[i] = sqrt(1 - 1 / frame->variances[i]);
        frame->log_det += log(frame->variances[i]);
    }
    tabulate_scores(frame);
    if (width <= MAX_TABLED && tabulate_precision(arena, frame) < 0)
        return -1;
    return width <= UCHAR_MAX + 1 ? tabulate_outside(arena, frame) : 0;
}

static int check(fd_keys *keys, const fd_frame *frame)
{
    size_t width = frame->width;
    double products[FD_MAX_AXES];
    for (size_t j = 0; j < width; j++)
        if (!(frame->units[j] > 0))
            return fd_keys_reject(keys, "units", 0, "units must be positive");
    for (size_t i = 0; i < frame->count; i++) {
        if (frame->variances[i] < 1)
            return fd_keys_reject(keys, "axis-variances", 0, "each must be at least 1");
        fd_kernels()->multiply(&(fd_product){1, width, i + 1, frame->axes + i * width, 0, 1,
                                             frame->loadings, fd_padded(frame->count), products, 0,
                                             false});
        for (size_t k = 0; k <= i; k++)
            if (!(fabs(products[k] - (i == k)) < 1e-6))
                return fd_keys_reject(keys, "axis", i + 1, "the axes must be orthonormal");
    }
    for (size_t i = 0, n = frame->count; frame->rotation && i < frame->kept; i++)
        for (size_t k = 0; k <= i; k++)
            if (!(fabs(fd_dot(frame->rotation + i * n, frame->rotation + k * n, n) - (i == k)) <
                  1e-6))
                return fd_keys_reject(keys, "rotation", i + 1, "its rows must be orthonormal");
    return 0;
}

int fd_frame_keys(fd_keys *keys, size_t width, fd_frame *frame)
{
    frame->width = width;
    fd_keys_count(keys, "axes", &frame->count, 1, FD_MIN(width, (size_t)FD_MAX_AXES));
    if (fd_keys_failed(keys))
        return -1;
    fd_keys_count(keys, "scores", &frame->kept, 1, FD_MIN(frame->count, width - 1));
    fd_keys_vector(keys, "centre", &frame->centre, width);
    fd_keys_vector(keys, "units", &frame->units, width);
    fd_keys_vector(keys, "axis-variances", &frame->variances, frame->count);
    fd_keys_matrix(keys, "axis", &frame->axes, frame->count, width);
    if (!fd_keys_failed(keys) && fd_keys_has(keys, "rotation", frame->rotation != NULL))
        fd_keys_matrix(keys, "rotation", &frame->rotation, frame->kept, frame->count);
    if (fd_keys_failed(keys) || !fd_keys_reading(keys))
        return fd_keys_failed(keys) ? -1 : 0;
    return fd_frame_prepare(fd_keys_arena(keys), frame) < 0 ? -1 : check(keys, frame);
}

static size_t batch_of(const fd_frame *frame)
{
    return FD_MIN((size_t)MAX_BATCH, BATCH_VALUES / frame->width + 1);
}

size_t fd_frame_work(const fd_frame *frame)
{
    size_t stride = fd_padded(frame->count);
    return frame->count ? batch_of(frame) * (fd_padded(frame->width) + 2 * stride) +
                              2 * fd_padded(frame->width) +
                              (5 * frame->count + 3 * frame->kept + FD_GATHERED + 32) * stride
                        : 0;
}

void fd_frame_standardise(const fd_frame *frame, const double *values, size_t rows, double *y,
                          double *products, double *norms, bool *gappy)
{
    size_t width = frame->width, stride = fd_padded(frame->count);
    fd_gauss_kernels()->standardise(values, rows, width, frame->origin, frame->inverse_units, y,
                                    norms, gappy);
    fd_kernels()->multiply(&(fd_product){rows, width, frame->count, y, fd_padded(width), 1,
                                         frame->loadings, stride, products, stride, false});
}

/* Counts a row's gaps. If they are few, lists them, fills them in y, and mends its norm. */
static size_t fill_few(const fd_frame *frame, const double *values, double *y, double *norm,
                       double *facts)
{
    _Static_assert(FD_FEW_GAPS <= (FD_DERIVED - FD_GAP_COLUMNS) * sizeof(double), "the list fits");
    size_t width = frame->width, missing = 0;
    if (!frame->outside_table)
        return fd_count_missing(values, width);
    unsigned char columns[UCHAR_MAX + 2], *listed = (unsigned char *)(facts + FD_GAP_COLUMNS);
    for (size_t j = 0; j < width; j++) {
        columns[missing] = (unsigned char)j;
        missing += isnan(values[j]) != 0;
    }
    if (!fd_frame_fills(frame, missing))
        return missing;
    /* Gaussian elimination on the missing columns' precision, beside the pull of the others. */
    double system[FD_FEW_GAPS][FD_FEW_GAPS], pulls[FD_FEW_GAPS];
    memset(listed, 0, FD_FEW_GAPS);
    for (size_t i = 0; i < missing; i++) {
        const double *precision = frame->precision + columns[i] * fd_padded(width);
        listed[i] = columns[i];
        pulls[i] = -fd_dot(precision, y, width);
        for (size_t j = i; j < missing; j++)
            system[i][j] = precision[columns[j]];
    }
    for (size_t p = 0; p < missing; p++) {
        system[p][p] = 1 / system[p][p];
        for (size_t i = p + 1; i < missing; i++) {
            double amount = system[p][i] * system[p][p];
            for (size_t j = i; j < missing; j++)
                system[i][j] -= amount * system[p][j];
            pulls[i] -= amount * pulls[p];
        }
    }
    for (size_t i = missing; i--;) {
        for (size_t j = i + 1; j < missing; j++)
            pulls[i] -= system[i][j] * pulls[j];
        y[columns[i]] = pulls[i] *= system[i][i];
        *norm += pulls[i] * pulls[i];
    }
    return missing;
}

static void project(const fd_frame *frame, const double *values, size_t rows, bool derives,
                    double *out, size_t stride, double *work)
{
    size_t batch = batch_of(frame), padded = fd_padded(frame->count), width = frame->width;
    size_t kept = frame->kept, narrow = fd_padded(kept);
    double *y = fd_carve(&work, batch * fd_padded(frame->width)), norms[MAX_BATCH];
    double *scores = fd_carve(&work, batch * narrow);
    bool gappy[MAX_BATCH];
    for (size_t first = 0; first < rows; first += batch) {
        size_t count = FD_MIN(batch, rows - first);
        fd_gauss_kernels()->standardise(values + first * width, count, width, frame->origin,
                                        frame->inverse_units, y, norms, gappy);
        for (size_t row = 0; derives && row < count; row++) {
            double *facts = out + row * stride + kept;
            size_t missing = gappy[row] ? fill_few(frame, values + (first + row) * width,
                                                   y + row * fd_padded(width), norms + row, facts)
                                        : 0;
            facts[FD_OBSERVED] = (double)(width - missing);
            gappy[row] &= !fd_frame_fills(frame, missing);
        }
        fd_kernels()->multiply(&(fd_product){count, width, frame->count, y, fd_padded(width), 1,
                                             frame->loadings, padded, work, padded, false});
        fd_kernels()->multiply(&(fd_product){count, frame->count, kept, work, padded, 1,
                                             frame->to_scores, narrow, scores, narrow, false});
        for (size_t row = 0; row < count; row++, out += stride) {
            double *products = work + row * padded;
            double across = norms[row] - fd_dot(products, products, frame->count);
            for (size_t i = 0; i < frame->count; i++)
                products[i] *= frame->shrink[i];
            memcpy(out, scores + row * narrow, kept * sizeof *out);
            double along = fd_dot(products, products, frame->count) - fd_dot(out, out, kept);
            out[kept] = gappy[row] ? NAN : (across < 0 ? 0 : across) + (along < 0 ? 0 : along);
        }
    }
}

void fd_frame_project(const fd_frame *frame, const double *values, size_t rows, double *out,
                      size_t stride, double *work)
{
    project(frame, values, rows, false, out, stride, work);
}

void fd_frame_derive(const fd_frame *frame, const double *values, size_t rows, double *out,
                     size_t stride, double *work)
{
    project(frame, values, rows, true, out, stride, work);
}

void fd_frame_shift(const fd_frame *frame, const double *scores, double *row)
{
    memset(row, 0, frame->width * sizeof *row);
    for (size_t i = 0; i < frame->count; i++) {
        double amount = frame->variances[i] *
                        fd_dot(frame->to_scores + i * fd_padded(frame->kept), scores, frame->kept);
        for (size_t j = 0; amount != 0 && j < frame->width; j++)
            row[j] += amount * frame->axes[i * frame->width + j];
    }
    for (size_t j = 0; j < frame->width; j++)
        row[j] *= frame->units[j];
}

void fd_frame_curve(const fd_frame *frame, const double *scores, double *row)
{
    fd_frame_shift(frame, scores, row);
    for (size_t j = 0; j < frame->width; j++)
        row[j] += frame->centre[j];
}
