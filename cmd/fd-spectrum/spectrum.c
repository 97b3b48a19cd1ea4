#include "spectrum.h"

#include "fd/curve/layout.h"
#include "fd/num/linalg.h"
#include "fd/stream/filter.h"
#include "kernels.h"
#include "periodogram.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Curves are divided by their largest value. Differences below this are then rounding error. */
#define ROUNDING (64 * DBL_EPSILON)

/* The longest lag leaves half of a curve's second differences. */
enum { POINTS_PER_LAG = 4, ORDERS = 2 };

/* What depends only on a curve's length. */
typedef struct {
    const fd_periodogram *periodogram;
    size_t bands, lags;
    size_t *edges; /* the first frequency of each band, and then the end */
} curve_plan;

typedef struct {
    fd_spectrum_options options;
    fd_layout layout;
    curve_plan *plans; /* for each component */
    double *steps;     /* likewise */
    double *nothing;   /* a row of NaN */
    size_t scratch;    /* doubles that one curve needs */
} analyser;

static size_t shape_width(const curve_plan *plan)
{
    return 3 + 2 * (size_t)ORDERS * plan->lags;
}

static double *fill_missing(double *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = NAN;
    return out + count;
}

static double *put_bands(const curve_plan *plan, const double *power, double log_unit, double *out)
{
    for (size_t band = 0; band < plan->bands; band++) {
        double sum = 0;
        for (size_t k = plan->edges[band]; k < plan->edges[band + 1]; k++)
            sum += power[k];
        out[band] = sum / (double)(plan->edges[band + 1] - plan->edges[band]) + ROUNDING * ROUNDING;
    }
    fd_kernels()->log(out, out, plan->bands);
    for (size_t band = 0; band < plan->bands; band++)
        out[band] += log_unit;
    return out + plan->bands;
}

/* The mean sign and, `stride` later, Geary's ratio. */
static void put_ratios(fd_difference_sums sums, size_t count, double *out, size_t stride)
{
    out[0] = sums.signs / (double)count;
    out[stride] = sums.squares > 0 ? sums.magnitudes / sqrt(sums.squares * (double)count) : 0;
}

static double *put_shape(const curve_plan *plan, const double *values, size_t n, double *out,
                         double *work)
{
    const fd_signal_kernels_set *kernels = fd_signal_kernels();
    memset(work, 0, n * sizeof *work);
    fd_difference_sums sums = kernels->subtract(values, work, n, ROUNDING, work);
    for (size_t j = 0; j < n; j++)
        work[j] *= values[j];
    out[0] = sums.squares > 0
                 ? fd_dot(work, values, n) / sums.squares * sqrt((double)n / sums.squares)
                 : 0;
    put_ratios(sums, n, out + 1, 1);
    for (size_t i = 0, lag = 1; i < plan->lags; i++, lag *= 2)
        for (size_t order = 1; order <= ORDERS; order++) {
            const double *from = order == 1 ? values : work;
            size_t count = n - order * lag;
            put_ratios(kernels->subtract(from + lag, from, count, ROUNDING, work), count,
                       out + 3 + 2 * (order - 1) * plan->lags + i, plan->lags);
        }
    return out + shape_width(plan);
}

/* Takes a curve from the row, less its mean and divided by *unit. Returns the mean. */
static double centre_curve(const fd_component *curve, const double *row, double *values,
                           double *unit)
{
    double largest = 0, sum = 0;
    for (size_t j = 0; j < curve->points; j++) {
        values[j] = row[curve->columns[j]];
        largest = FD_MAX(largest, fabs(values[j]));
    }
    *unit = largest >= DBL_MIN ? largest : 1;
    /* Measured from the first value, a constant curve is exactly 0 however long it is. */
    double first = values[0], factor = 1 / *unit, origin = first * factor;
    for (size_t j = 0; j < curve->points; j++)
        sum += values[j] = values[j] * factor - origin;
    double mean = sum / (double)curve->points;
    for (size_t j = 0; j < curve->points; j++)
        values[j] -= mean;
    return (origin + mean) * *unit;
}

/* Leaves the centred curve in `values`, or NaN in the first if too little of it is known. */
static double *put_curve(const analyser *a, size_t component, const double *row, size_t gaps,
                         double *values, double *out, double *work)
{
    const fd_component *curve = &a->layout.component[component];
    const curve_plan *plan = &a->plans[component];
    double unit;
    *out++ = centre_curve(curve, row, values, &unit);
    if (2 * gaps > curve->points) {
        values[0] = NAN;
        return fill_missing(out, plan->bands + (a->options.shape ? shape_width(plan) : 0));
    }
    double *power = work + fd_periodogram_work(plan->periodogram);
    fd_periodogram_of(plan->periodogram, values, power, work);
    out = put_bands(plan, power, 2 * log(unit) + log(a->steps[component]), out);
    return a->options.shape ? put_shape(plan, values, curve->points, out, work) : out;
}

/* Curves of one length are paired. `centred` holds every component in turn. */
static double *put_correlations(const fd_layout *layout, double *centred, double *out)
{
    const fd_component *curves = layout->component;
    double *x = centred;
    for (size_t c = 0; c < layout->components; x += curves[c++].points) {
        size_t n = curves[c].points;
        if (!curves[c].is_curve)
            continue;
        double norm = sqrt(fd_dot(x, x, n)), factor = norm <= ROUNDING ? 0 : 1 / norm;
        for (size_t j = 0; j < n; j++)
            x[j] *= factor;
        const double *y = centred;
        for (size_t other = 0; other < c; y += curves[other++].points)
            if (curves[other].points == n)
                *out++ = fd_dot(x, y, n);
    }
    return out;
}

static double *put_row(const analyser *a, const double *row, double *out, double *work)
{
    const fd_layout *layout = &a->layout;
    double *centred = work + a->scratch, *bridged = centred + layout->width, *values = centred;
    bool gappy = fd_count_missing(row, layout->width) > 0;
    if (gappy) {
        memcpy(bridged, row, layout->width * sizeof *row);
        fd_bridge_gaps(layout, a->nothing, bridged);
    }
    for (size_t c = 0; c < layout->components; values += layout->component[c++].points) {
        const fd_component *curve = &layout->component[c];
        size_t gaps = 0;
        for (size_t j = 0; gappy && j < curve->points; j++)
            gaps += isnan(row[curve->columns[j]]) != 0;
        if (curve->is_curve)
            out = put_curve(a, c, gappy ? bridged : row, gaps, values, out, work);
        else
            *out++ = row[curve->columns[0]];
    }
    return a->options.correlations ? put_correlations(layout, centred, out) : out;
}

static int put_rows(const void *context, const fd_block *block, double *out, void *work)
{
    const analyser *a = context;
    for (size_t row = 0; row < block->rows; row++)
        out = put_row(a, block->values + row * a->layout.width, out, work);
    return 0;
}

static int plan_curve(fd_arena *arena, size_t points, size_t per_octave, curve_plan *plan)
{
    size_t end = points / 2 + 1;
    plan->periodogram = fd_periodogram_new(arena, points);
    plan->edges = fd_take(arena, end, sizeof *plan->edges);
    if (arena->failed)
        return -1;
    double ratio = per_octave ? exp2(1 / (double)per_octave) : 1;
    for (size_t k = 1; k < end; k = FD_MAX(k + 1, (size_t)round((double)k * ratio)))
        plan->edges[plan->bands++] = k;
    plan->edges[plan->bands] = end;
    for (size_t lag = 1; lag * POINTS_PER_LAG <= points; lag *= 2)
        plan->lags++;
    return 0;
}

static int plan_curves(fd_arena *arena, analyser *a)
{
    const fd_component *curves = a->layout.component;
    a->plans = fd_take(arena, a->layout.components, sizeof *a->plans);
    a->steps = fd_doubles(arena, a->layout.components);
    a->nothing = fd_doubles(arena, a->layout.width);
    if (arena->failed)
        return -1;
    fill_missing(a->nothing, a->layout.width);
    for (size_t c = 0; c < a->layout.components; c++) {
        if (!curves[c].is_curve)
            continue;
        if (fd_even_step(&curves[c], &a->steps[c]))
            return -1;
        if (c > 0 && curves[c - 1].points == curves[c].points)
            a->plans[c] = a->plans[c - 1];
        else if (plan_curve(arena, curves[c].points, a->options.bands, &a->plans[c]))
            return -1;
        size_t scratch = fd_periodogram_work(a->plans[c].periodogram) + curves[c].points;
        a->scratch = FD_MAX(a->scratch, scratch);
    }
    if (a->scratch == 0)
        return fd_fail("there is no curve to analyse; cut a signal into curves with fd-grid");
    return 0;
}

/* Names, each followed by a NUL. All have a position, so that readers take them for values. */
typedef struct {
    fd_buffer text;
    size_t count;
} name_list;

static void add_name(name_list *names, const char *curve, const char *feature, double position)
{
    fd_appendf(&names->text, "%s%s%s:%.10g%c", curve, *curve && *feature ? "." : "", feature,
               position, '\0');
    names->count++;
}

static void name_curve(const analyser *a, size_t component, name_list *names)
{
    static const char *const of_curve[] = {"skew", "sign", "geary"};
    static const char *const of_differences[] = {"sign1", "geary1", "sign2", "geary2"};
    const fd_component *curve = &a->layout.component[component];
    const curve_plan *plan = &a->plans[component];
    double span = (double)curve->points * a->steps[component];
    add_name(names, curve->name, "mean", 0);
    for (size_t band = 0; band < plan->bands; band++)
        add_name(names, curve->name, *curve->name ? "" : "power",
                 (double)(plan->edges[band] + plan->edges[band + 1] - 1) / 2 / span);
    for (size_t i = 0; a->options.shape && i < FD_COUNT(of_curve); i++)
        add_name(names, curve->name, of_curve[i], 0);
    for (size_t i = 0; a->options.shape && i < FD_COUNT(of_differences); i++)
        for (size_t k = 0; k < plan->lags; k++)
            add_name(names, curve->name, of_differences[i], exp2((double)k));
}

static int name_columns(const analyser *a, name_list *names)
{
    const fd_component *curves = a->layout.component;
    for (size_t c = 0; c < a->layout.components; c++)
        if (curves[c].is_curve) {
            name_curve(a, c, names);
        } else {
            fd_append(&names->text, curves[c].name, strlen(curves[c].name) + 1);
            names->count++;
        }
    for (size_t c = 0; a->options.correlations && c < a->layout.components; c++) {
        for (size_t other = 0; curves[c].is_curve && other < c; other++)
            if (curves[other].points == curves[c].points) {
                fd_appendf(&names->text, "%s.", curves[other].name);
                add_name(names, curves[c].name, "cor", 0);
            }
        if (names->text.size > FD_MAX_LINE)
            return fd_fail("the correlations of %zu curves do not fit in a row; choose fewer",
                           a->layout.components);
    }
    return names->text.failed ? -1 : 0;
}

int fd_spectra(fd_reader *reader, const fd_spectrum_options *options, const fd_sink *sink)
{
    fd_arena arena = {0};
    analyser a = {.options = *options};
    name_list list = {0};
    const char **names;
    int status = -1;
    if (fd_layout_of(&arena, fd_reader_columns(reader), &a.layout) == 0 &&
        plan_curves(&arena, &a) == 0 && name_columns(&a, &list) == 0 &&
        (names = fd_take(&arena, list.count, sizeof *names))) {
        for (size_t j = 0; j < list.count; j++)
            names[j] = j ? strchr(names[j - 1], '\0') + 1 : list.text.bytes;
        size_t work = (a.scratch + 2 * a.layout.width) * sizeof(double);
        status =
            fd_filter(reader, NULL, &(fd_mapping){list.count, names, work, put_rows, &a}, sink);
    }
    free(list.text.bytes);
    fd_arena_free(&arena);
    return status;
}
