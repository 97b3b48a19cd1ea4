#include "smooth.h"

#include "fd/stream/filter.h"

#include <math.h>

/*
 * Pairs of a grid and a pattern of gaps that each thread remembers; the stalest goes first. Most
 * patterns never come back, so most new ones count as stale and leave their cached place to the
 * next.
 */
enum { MEMOS = 8, ONE_KEPT_IN = 16 };

typedef struct {
    fd_smooth_options options;
    const fd_columns *columns;
    fd_layout layout;
    const fd_spline **splines; /* for each component that is a curve */
    size_t memo_size;
} smoother;

typedef struct {
    uint64_t clock, made, last_used[MEMOS];
    _Alignas(64) double memory[]; /* the memos, then one curve */
} workspace;

static double *find_memo(const smoother *s, workspace *work, const fd_spline *spline,
                         const double *values)
{
    size_t slot = 0, stalest = 0;
    for (; slot < MEMOS && !fd_spline_recalls(spline, work->memory + slot * s->memo_size, values);
         slot++)
        if (work->last_used[slot] < work->last_used[stalest])
            stalest = slot;
    bool is_new = slot == MEMOS;
    if (is_new) {
        slot = stalest;
        fd_spline_prepare(spline, work->memory + slot * s->memo_size, values);
    }
    if (!is_new || work->made++ % ONE_KEPT_IN == 0)
        work->last_used[slot] = ++work->clock;
    return work->memory + slot * s->memo_size;
}

/* Means are integrals over the points that have a value. A curve with no spread becomes 0. */
static void normalize(const smoother *s, const fd_component *curve, double *values)
{
    double total = 0, mean = 0, square = 0, largest = 0x1p-1000;
    for (size_t j = 0; j < curve->points; j++)
        if (!isnan(values[j])) {
            total += s->layout.weights[curve->columns[j]];
            mean += s->layout.weights[curve->columns[j]] * values[j];
            largest = FD_MAX(largest, fabs(values[j]));
        }
    mean = s->options.center ? mean / total : 0;
    for (size_t j = 0; j < curve->points; j++) {
        double share = (values[j] - mean) * (1 / largest);
        square += isnan(share) ? 0 : s->layout.weights[curve->columns[j]] * share * share;
    }
    double spread = sqrt(square / total);
    double factor = s->options.scale ? 1 / (spread * largest) : 1;
    for (size_t j = 0; j < curve->points; j++)
        if (!isnan(values[j]))
            values[j] = spread < 1e-14 ? 0 : (values[j] - mean) * factor;
}

static int smooth_curve(const smoother *s, size_t component, double *row, workspace *work)
{
    const fd_smooth_options *options = &s->options;
    const fd_component *curve = &s->layout.component[component];
    const fd_spline *spline = s->splines[component];
    double *values = work->memory + MEMOS * s->memo_size;
    bool gappy = false, keeps_values = options->lambda == 0 && options->derivative == 0;
    for (size_t j = 0; j < curve->points; j++) {
        values[j] = row[curve->columns[j]];
        gappy |= isnan(values[j]);
    }
    if ((gappy || !keeps_values) &&
        fd_spline_fit(spline, find_memo(s, work, spline, values), values))
        return fd_fail("the curve that begins at column %s: %s",
                       s->columns->value_names[curve->columns[0]], fd_error());
    for (size_t j = 0; keeps_values && gappy && j < curve->points; j++)
        if (!isnan(row[curve->columns[j]]))
            values[j] = row[curve->columns[j]];
    if (options->center || options->scale)
        normalize(s, curve, values);
    for (size_t j = 0; j < curve->points; j++)
        row[curve->columns[j]] = values[j];
    return 0;
}

static int smooth_row(const smoother *s, double *row, workspace *work)
{
    for (size_t j = 0; s->options.log && j < s->layout.width; j++) {
        if (row[j] <= 0)
            return fd_fail("column %s: %g has no logarithm; --log needs values above 0",
                           s->columns->value_names[j], row[j]);
        row[j] = log(row[j]);
    }
    for (size_t c = 0; c < s->layout.components; c++)
        if (s->splines[c] && smooth_curve(s, c, row, work))
            return -1;
    return 0;
}

static int smooth_rows(const void *context, const fd_block *block, double *out, void *work)
{
    const smoother *s = context;
    memcpy(out, block->values, block->rows * s->layout.width * sizeof *out);
    for (size_t row = 0; row < block->rows; row++)
        if (smooth_row(s, out + row * s->layout.width, work))
            return fd_locate_error(block, row);
    return 0;
}

static bool same_grid(const fd_component *a, const fd_component *b)
{
    for (size_t j = 0; a->points == b->points && j < a->points; j++)
        if (a->positions[j] != b->positions[j])
            return false;
    return a->points == b->points;
}

static int make_splines(fd_arena *arena, smoother *s)
{
    const fd_component *curves = s->layout.component;
    if (!(s->splines = fd_take(arena, s->layout.components, sizeof(const fd_spline *))))
        return -1;
    for (size_t c = 0; c < s->layout.components; c++) {
        if (!curves[c].is_curve)
            continue;
        s->splines[c] =
            c > 0 && same_grid(&curves[c - 1], &curves[c])
                ? s->splines[c - 1]
                : fd_spline_new(arena, &curves[c], s->options.derivative, s->options.lambda);
        if (!s->splines[c])
            return -1;
        s->memo_size = FD_MAX(s->memo_size, fd_spline_memo(s->splines[c]));
    }
    if (s->memo_size == 0)
        return fd_fail("there is no curve to smooth: that takes two or more columns named "
                       "[component:]position");
    return 0;
}

int fd_smooth_curves(fd_reader *reader, const fd_smooth_options *options, const fd_sink *sink)
{
    fd_arena arena = {0};
    smoother s = {.options = *options, .columns = fd_reader_columns(reader)};
    int status = -1;
    if (fd_layout_of(&arena, s.columns, &s.layout) == 0 && make_splines(&arena, &s) == 0) {
        size_t work = sizeof(workspace) + (MEMOS * s.memo_size + s.layout.width) * sizeof(double);
        fd_mapping mapping = {s.layout.width, s.columns->value_names, work, smooth_rows, &s};
        status = fd_filter(reader, NULL, &mapping, sink);
    }
    fd_arena_free(&arena);
    return status;
}
