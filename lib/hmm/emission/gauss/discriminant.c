/*
 * Scores that tell classes apart. Principal components need not see what does: it may be one point
 * of a thousand. With R the labelled rows' y less their class means, and D the differences between
 * those means, Fisher's discriminants under a shrunk covariance are
 *
 *     (R'R + ridge I)^-1 D  =  (D - R' (R R' + ridge I)^-1 R D) / ridge,
 *
 * where the second form is the smaller if columns outnumber rows. They join the frame's axes, with
 * the variance of its white noise, and become its first scores.
 */
#include "fd/num/linalg.h"
#include "hmm/emission/gauss/preprocess.h"

#include <math.h>
#include <string.h>

#define IN_SPAN 1e-16 /* the share of its square that rounding leaves of a vector in the span */

/* Principal components fill the scores up, for the states' covariances and their substates. */
enum { LEAST_COMPONENTS = 8 };

typedef struct {
    fd_arena scratch;
    size_t width, stride, rows, count;
    double *residuals;  /* R */
    double *directions; /* count padded rows: D, and then the discriminants */
} fisher;

static bool is_labelled(const fd_gauss_findings *found, const int32_t *classes, size_t row)
{
    size_t dims = found->form.dims;
    return classes[row] >= 0 && !isnan(found->points[row * (dims + 1) + dims]);
}

static int take_residuals(fisher *f, const fd_gauss_findings *found, const int32_t *classes,
                          size_t count)
{
    const fd_frame *frame = &found->form.frame;
    size_t width = f->width, labelled = 0;
    for (size_t row = 0; row < found->rows; row++)
        labelled += is_labelled(found, classes, row);
    double *means = fd_doubles(&f->scratch, count * width);
    f->residuals = fd_doubles(&f->scratch, labelled * f->stride);
    f->directions = fd_doubles(&f->scratch, f->count * f->stride);
    if (f->scratch.failed ||
        fd_group_means(found->values, found->rows, width, classes, count, means) < 0)
        return -1;
    for (size_t row = 0; row < found->rows; row++) {
        if (!is_labelled(found, classes, row))
            continue;
        const double *x = found->values + row * width, *mean = means + (size_t)classes[row] * width;
        for (size_t j = 0; j < width; j++)
            f->residuals[f->rows * f->stride + j] = (x[j] - mean[j]) / frame->units[j];
        f->rows++;
    }
    for (size_t k = 0; k < f->count; k++)
        for (size_t j = 0; j < width; j++)
            f->directions[k * f->stride + j] =
                (means[(k + 1) * width + j] - means[j]) / frame->units[j];
    return 0;
}

/* The Cholesky factor of M'M + ridge I, for the padded rows M. */
static double *factor_products(fisher *f, const double *m, size_t rows, size_t order)
{
    size_t stride = fd_padded(order);
    double *root = fd_doubles(&f->scratch, order * stride), trace = 0;
    if (!root)
        return NULL;
    fd_gauss_multiply(
        (fd_product){order, rows, order, m, 1, stride, m, stride, root, stride, false});
    for (size_t i = 0; i < order; i++)
        trace += root[i * stride + i];
    /* Where the rows have no noise, the ridge must still stand above rounding. */
    for (size_t i = 0; i < order; i++)
        root[i * stride + i] += fmax(fd_gauss_ridge(f->width, (double)f->rows), 1e-12 * trace);
    if (fd_cholesky(root, order, stride))
        return root;
    fd_set_error(false, "the values are too large or too small to take their covariance");
    return NULL;
}

static int solve(fisher *f)
{
    size_t width = f->width, rows = f->rows, order = FD_MIN(rows, width), stride = fd_padded(order);
    double *amounts = fd_doubles(&f->scratch, stride);
    double *m = rows < width ? fd_doubles(&f->scratch, width * stride) : f->residuals;
    if (f->scratch.failed)
        return -1;
    if (rows < width)
        fd_transpose(f->residuals, rows, width, f->stride, m, stride);
    const double *root = factor_products(f, m, FD_MAX(rows, width), order);
    for (size_t k = 0; root && k < f->count; k++) {
        double *direction = f->directions + k * f->stride, *x = rows < width ? amounts : direction;
        for (size_t i = 0; rows < width && i < rows; i++)
            x[i] = fd_dot(f->residuals + i * f->stride, direction, width);
        fd_solve_lower(root, order, stride, x);
        fd_solve_upper(root, order, stride, x);
        for (size_t j = 0; rows < width && j < width; j++)
            direction[j] -= fd_dot(m + j * stride, x, rows);
    }
    return root ? 0 : -1;
}

/* Makes an axis of what the others leave of the direction, if anything. */
static void add_axis(fd_frame *frame, const double *direction)
{
    size_t width = frame->width;
    double *axis = memcpy(frame->axes + frame->count * width, direction, width * sizeof *axis);
    for (size_t pass = 0; pass < 2; pass++)
        for (size_t a = 0; a < frame->count; a++) {
            double along = fd_dot(axis, frame->axes + a * width, width);
            for (size_t j = 0; j < width; j++)
                axis[j] -= along * frame->axes[a * width + j];
        }
    double square = fd_dot(axis, axis, width);
    if (!(square > IN_SPAN * fd_dot(direction, direction, width)))
        return;
    for (size_t j = 0; j < width; j++)
        axis[j] /= sqrt(square);
    frame->variances[frame->count++] = 1;
}

static int turn_frame(fd_arena *arena, const fisher *f, fd_frame *frame)
{
    const fd_frame old = *frame;
    size_t width = f->width, room = old.count + f->count;
    frame->axes = fd_doubles(arena, room * width);
    frame->variances = fd_doubles(arena, room);
    frame->rotation = fd_doubles(arena, (old.kept + f->count) * room);
    if (arena->failed)
        return -1;
    memcpy(frame->axes, old.axes, old.count * width * sizeof *old.axes);
    memcpy(frame->variances, old.variances, old.count * sizeof *old.variances);
    for (size_t k = 0; k < f->count; k++)
        add_axis(frame, f->directions + k * f->stride);
    size_t count = frame->count;
    size_t components = FD_MIN(old.kept, FD_MAX(FD_SCORES, f->count + LEAST_COMPONENTS) - f->count);
    frame->kept = FD_MIN(f->count + components, FD_MIN(count, width - 1));
    for (size_t i = 0; i < frame->kept; i++)
        for (size_t a = 0; a < count; a++)
            frame->rotation[i * count + a] =
                i >= f->count
                    ? a == i - f->count
                    : sqrt(frame->variances[a]) *
                          fd_dot(frame->axes + a * width, f->directions + i * f->stride, width);
    fd_orthonormalize(frame->rotation, frame->kept, count, count);
    return fd_frame_prepare(arena, frame);
}

const void *fd_gauss_discriminate(fd_arena *arena, const void *form, const int32_t *classes,
                                  size_t count)
{
    const fd_gauss_findings *given = form;
    const fd_frame *frame = &given->form.frame;
    if (!frame->count || count < 2)
        return form;
    size_t most = FD_MIN(frame->width - 1, FD_MAX_AXES - frame->count);
    fisher f = {
        .width = frame->width, .stride = fd_padded(frame->width), .count = FD_MIN(count - 1, most)};
    fd_gauss_findings *found = fd_take(arena, 1, sizeof *found);
    if (!found)
        return NULL;
    *found = *given;
    int status = take_residuals(&f, given, classes, count) < 0 || solve(&f) < 0 ||
                         turn_frame(arena, &f, &found->form.frame) < 0
                     ? -1
                     : fd_gauss_score_in_frame(arena, found);
    fd_arena_free(&f.scratch);
    found->form.usual_gaps =
        given->form.usual_gaps < given->form.dims ? given->form.usual_gaps : found->form.dims;
    found->form.usual_gaps = FD_MIN(found->form.usual_gaps, found->form.dims);
    return status < 0 ? NULL : found;
}
