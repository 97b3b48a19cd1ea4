/* The frame of wide rows, learnt with the gaps filled by draws from it. */
#include "hmm/emission/gauss/preprocess.h"

#include "fd/num/linalg.h"
#include "fd/num/robust.h"
#include "fd/num/threads.h"

#include <math.h>
#include <string.h>

#define LEAST_RESIDUAL 0.1 /* of the mean one, added to each column's */

enum {
    RARE = 100,         /* one row in so many may have more gaps than there is room for */
    FILL_ROUNDS = 11,   /* times the root of the share that is missing */
    FILL_COLUMNS = 256, /* over the width: more rounds than that did not help held-out rows */
    AXES = 64,          /* of a frame at most, or as many as hold AXIS_VALUES */
    AXIS_VALUES = 1 << 16,
};

/*
 * Weighs each column by the inverse of the variance that the leading components leave in it, as
 * factor analysis does, so that the noise is about as large in every column.
 */
static void weigh_by_residuals(fd_gauss_columns *s, const fd_gauss_findings *found,
                               const double *residuals)
{
    double mean = 0, known = 0;
    for (size_t j = 0; j < s->width; j++)
        if (!fd_gauss_is_unknown(s, found, j))
            mean += (residuals[j] - mean) / ++known;
    double least = LEAST_RESIDUAL * mean + fd_gauss_least_variance(s);
    for (size_t j = 0; j < s->width; j++) {
        double own =
            fd_gauss_is_unknown(s, found, j) ? s->weights[j] * s->variances[j] : residuals[j];
        s->weights[j] *= (mean + least) / (own + least);
    }
}

/*
 * Ends the axes at the first that white noise could have made: it is under the Marchenko-Pastur
 * edge for the directions that remain. Returns the mean variance of those directions.
 */
static double drop_noise(const fd_gauss_columns *s, size_t kept, fd_basis *basis)
{
    double rest = basis->total;
    size_t count = 0;
    for (; count < basis->count; count++) {
        double left = (double)(s->width - count), edge = 1 + sqrt(left / (double)s->present);
        if (count >= kept && (basis->variances[count] < edge * edge * rest / left ||
                              basis->variances[count] < fd_gauss_least_variance(s)))
            break;
        rest -= basis->variances[count];
    }
    basis->count = count;
    return fmax(rest / (double)(s->width - count), fd_gauss_least_variance(s));
}

/* What the components leave out has variance `rest`. */
static int frame_from_basis(const fd_gauss_columns *s, const fd_basis *basis, double rest,
                            size_t kept, fd_frame *frame)
{
    size_t width = basis->width;
    *frame = (fd_frame){.width = width,
                        .count = basis->count,
                        .kept = kept,
                        .centre = basis->mean,
                        .units = fd_doubles(s->arena, width),
                        .variances = fd_doubles(s->arena, basis->count),
                        .axes = fd_doubles(s->arena, basis->count * width)};
    if (s->arena->failed)
        return -1;
    for (size_t j = 0; j < width; j++) {
        double root = sqrt(s->weights[j]);
        frame->units[j] = sqrt(rest) / root;
        for (size_t i = 0; i < basis->count; i++)
            frame->axes[i * width + j] = basis->functions[i * width + j] * root;
    }
    for (size_t i = 0; i < basis->count; i++)
        frame->variances[i] = fmax(basis->variances[i] / rest, 1);
    return fd_frame_prepare(s->arena, frame);
}

static int make_frame(fd_gauss_columns *s, const fd_rows *rows, size_t axes, size_t scores,
                      fd_frame *frame)
{
    fd_basis *basis = &s->basis;
    if (fd_gauss_find_axes(s->arena, s, rows->values, rows->count, axes, basis, NULL) < 0)
        return -1;
    if (basis->count == 0) { /* all rows are the same, so any axis will do */
        basis->count = 1;
        basis->variances = fd_doubles(s->arena, 1);
        if (!(basis->functions = fd_doubles(s->arena, s->width)) || !basis->variances)
            return -1;
        basis->functions[0] = 1 / sqrt(s->weights[0]);
    }
    size_t kept = s->like ? s->like->frame.kept : FD_MAX(s->present / 8, (size_t)2);
    kept = FD_MIN(FD_MIN((size_t)FD_SCORES, basis->count), kept);
    fd_basis useful = *basis;
    double rest = drop_noise(s, kept, &useful);
    return frame_from_basis(s, &useful, rest, FD_MIN(kept, scores), frame);
}

typedef struct {
    const fd_gauss_columns *s;
    const fd_frame *frame;
    double *filled, *work;
    double *mirrored; /* the same with each draw's sign turned; NULL once the frame is final */
    size_t round;
} filling;

/*
 * A frame is surer than it should be of the rows that it was learnt from. And the starts, which get
 * the last draws, must see a noisy row as noisy in its gaps too.
 */
static double widening(const filling *f, const fd_view *view)
{
    if (f->mirrored)
        return 1 + (double)f->frame->count / (double)f->s->present;
    double square = fmax(view->outside + fd_dot(view->point, view->point, f->frame->kept), 0);
    return sqrt((FD_START_DF + square) / (FD_START_DF + (double)view->observed));
}

static int fill_row(void *context, size_t index, size_t thread)
{
    const filling *f = context;
    const fd_frame *frame = f->frame;
    size_t width = frame->width;
    const double *row = f->s->values + index * width;
    double *out = f->filled + index * width, *work = f->work + thread * fd_frame_work(frame);
    size_t missing = fd_count_missing(row, width);
    memcpy(out, row, width * sizeof *out);
    if (f->mirrored)
        memcpy(f->mirrored + index * width, row, width * sizeof *out);
    if (missing == 0 || missing == width)
        return 0;
    fd_conditioned given = fd_frame_condition(frame, row, &work);
    fd_random random = fd_random_new(f->round, index);
    double *deviations = fd_carve(&work, width), stretch = widening(f, &given.view);
    fd_frame_draw(frame, &given, &random, deviations, work);
    for (size_t i = 0; i < missing; i++) {
        size_t j = given.columns[i];
        double mean = frame->centre[j] + frame->units[j] * fd_frame_expect(frame, &given, j);
        double deviation = stretch * frame->units[j] * deviations[i];
        out[j] = mean + deviation;
        if (f->mirrored)
            f->mirrored[index * width + j] = mean - deviation;
    }
    return 0;
}

static int fill_rows(filling *f)
{
    fd_arena scratch = {0};
    f->work = fd_doubles(&scratch, fd_threads() * fd_frame_work(f->frame));
    int status = f->work ? fd_parallel(f->s->rows, fill_row, f) : -1;
    fd_arena_free(&scratch);
    return status;
}

/* Draws the gaps from a frame of these rows, which is then let go. */
static int redraw(filling f, const fd_rows *rows, size_t axes)
{
    fd_arena scratch = {0};
    fd_gauss_columns draft = *f.s;
    fd_frame frame = {0};
    draft.arena = &scratch;
    f.frame = &frame;
    f.mirrored = f.filled + draft.rows * draft.width;
    int status = make_frame(&draft, rows, axes, 1, &frame) < 0 ? -1 : fill_rows(&f);
    fd_arena_free(&scratch);
    return status;
}

/*
 * Straight lines across long gaps would end up among the axes, so the gaps are drawn from the frame
 * and the frame is learnt again, the more often the more is missing. Each draw counts with both
 * signs, or the frame would learn to predict it. Last, the sample is completed for the starts.
 */
static int learn_frame(fd_gauss_columns *s, size_t axes, fd_gauss_findings *found)
{
    size_t count = s->rows, size = count * s->width;
    size_t missing = fd_count_missing(s->values, size) - (count - s->present) * s->width;
    size_t rounds = (size_t)(FILL_ROUNDS * sqrt((double)missing / (double)(s->present * s->width)));
    rounds = FD_MIN(rounds, 1 + FILL_COLUMNS / s->width);
    fd_frame *frame = &found->form.frame;
    fd_rows rows = {.values = s->values, .count = count};
    filling f = {.s = s, .frame = frame};
    if (s->gappy && !(found->completed = f.filled = fd_doubles(s->arena, (rounds ? 2 : 1) * size)))
        return -1;
    for (; f.round < rounds; f.round++) {
        if (redraw(f, &rows, axes) < 0)
            return -1;
        rows = (fd_rows){.values = f.filled, .count = 2 * count};
    }
    if (make_frame(s, &rows, axes, FD_SCORES, frame) < 0)
        return -1;
    return s->gappy && !(s->like && rounds) ? fill_rows(&f) : 0;
}

/*
 * In y. Where a lone column's values come in steps, a narrower Gaussian would give one of them a
 * chance above 1.
 */
static const double *floor_columns(const fd_gauss_columns *s, const fd_frame *frame, double floor)
{
    double *floors = fd_doubles(s->arena, s->width + 1);
    for (size_t j = 0; floors && j <= s->width; j++)
        floors[j] = fmin(1, floor);
    for (size_t c = 0; floors && c < s->layout->components; c++) {
        const fd_component *part = &s->layout->component[c];
        for (size_t point = 0; !part->is_curve && point < part->points; point++) {
            size_t j = part->columns[point];
            double step = fd_robust_column(s->values + j, s->rows, s->width).step / frame->units[j];
            floors[j] += step * step / (2 * M_PI);
        }
    }
    return floors;
}

/* The most missing values that any but rare rows have, up to the number of scores; 0 if few. */
static size_t usual_gaps(const fd_frame *frame, const double *values, size_t rows)
{
    size_t counts[FD_MAX_AXES + 1] = {0}, most = frame->kept;
    for (size_t row = 0; row < rows; row++) {
        size_t missing = fd_count_missing(values + row * frame->width, frame->width);
        counts[FD_MIN(missing, most)] += missing < frame->width && !fd_frame_fills(frame, missing);
    }
    for (size_t beyond = counts[most]; most && beyond <= rows / RARE;)
        beyond += counts[--most];
    return most;
}

void fd_gauss_expect_gaps(fd_model *model, const fd_subsample *sample)
{
    fd_gauss_form *form = &((fd_gauss_model *)model->parameters)->form;
    if (form->frame.count)
        form->usual_gaps = usual_gaps(&form->frame, sample->values, sample->rows);
}

int fd_gauss_score_in_frame(fd_arena *arena, fd_gauss_findings *found)
{
    fd_gauss_form *form = &found->form;
    const fd_frame *frame = &form->frame;
    size_t dims = form->dims = frame->kept;
    form->floors = fd_doubles(arena, dims + 1);
    found->points = fd_doubles(arena, found->rows * (dims + 1));
    double *work = fd_doubles(arena, fd_frame_work(frame));
    if (arena->failed)
        return -1;
    fd_frame_project(frame, found->values, found->rows, found->points, dims + 1, work);
    for (size_t j = 0; j < frame->width; j++)
        for (size_t i = 0; i < dims; i++) {
            double loading = frame->score_loadings[j * fd_padded(dims) + i];
            form->floors[i] += loading * loading * found->floors[j];
        }
    form->floors[dims] = found->floors[frame->width];
    return 0;
}

int fd_gauss_learn_frame(fd_gauss_columns *s, fd_gauss_findings *found)
{
    fd_gauss_form *form = &found->form;
    size_t most = FD_MAX((size_t)AXES, AXIS_VALUES / s->width),
           rows = FD_MAX(s->present / 6, (size_t)2);
    size_t axes = FD_MIN(FD_MIN(most, s->width - 1), s->like ? s->like->frame.count : rows);
    fd_basis leading;
    double *residuals = fd_doubles(s->arena, s->width), *weights = fd_doubles(s->arena, s->width);
    size_t count =
        FD_MIN(FD_MIN(FD_MAX(s->present / 8, (size_t)2), (size_t)FD_SCORES), s->width / 2);
    if (s->arena->failed ||
        fd_gauss_find_axes(s->arena, s, s->values, s->rows, count, &leading, residuals) < 0)
        return -1;
    memcpy(weights, s->weights, s->width * sizeof *weights);
    weigh_by_residuals(s, found, residuals);
    if (learn_frame(s, axes, found) < 0)
        return -1;
    double floor = fd_gauss_least_variance(s);
    double rest = form->frame.units[0] * s->weights[0] * form->frame.units[0];
    form->usual_gaps = usual_gaps(&form->frame, s->values, s->rows);
    form->flat = rest < 2 * floor ? s->width - form->frame.count : 0;
    form->flat = FD_MAX(form->flat, fd_gauss_count_flat(s, axes));
    found->values = found->completed ? found->completed : s->values;
    found->floors = floor_columns(s, &form->frame, floor / rest);
    if (!found->floors || fd_gauss_score_in_frame(s->arena, found) < 0)
        return -1;
    return fd_gauss_find_features(s, &leading, weights, found);
}
