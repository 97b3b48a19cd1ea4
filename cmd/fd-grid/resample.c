#include "resample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In upper quartiles of the steps. One absent sample is bridged, and two make an outage. */
#define OUTAGE 2.5
/* In medians, for where over a quarter of the steps are outages. Random times reach OUTAGE first.
 */
#define FREQUENT_OUTAGE 6
/* In lower quartiles. Empty cells inside a shorter step lack no sample: they are others' rows.
 */
#define NO_SAMPLE_LACKING 1.5
/* The step of a grid that is twice as coarse as the samples, less a little for a clock's jitter. */
#define COARSE 1.95

fd_resampling fd_resampling_of(const fd_grid_options *options, const fd_axis *axis, double spacing)
{
    fd_resampling how = {.axis = axis,
                         .lines = {.tolerance = axis->tolerance,
                                   .longest_over_missing = options->fill ? INFINITY : 0},
                         .bin = options->bin,
                         .from = -INFINITY,
                         .to = INFINITY};
    if (!axis->resamples ||
        (how.bin == FD_BIN_IF_COARSE && (options->until || !(axis->step >= COARSE * spacing))))
        how.bin = FD_BIN_PICK;
    return how;
}

/* The search starts at sample `first`. */
static inline fd_grid_cell find_cell(const fd_resampling *how, fd_points points, size_t point,
                                     size_t first)
{
    const fd_axis *axis = how->axis;
    double close = axis->tolerance, back = how->leading ? 0 : axis->step / 2;
    double low = axis->at[point] - back, high = low + axis->step;
    bool is_last = point + 1 == axis->points;
    /* The last cell of a period takes its end, unless the next period begins with that. */
    double end =
        how->leading && !(is_last && high >= how->to - close) ? high - close : high + close;
    double start = FD_MAX(low, how->from) - close;
    end = FD_MIN(end, how->to + close);
    while (first < points.count && points.at[first] < start)
        first++;
    fd_grid_cell cell = {.first = first, .end = first, .own_first = first};
    while (cell.end < points.count && points.at[cell.end] <= end)
        cell.end++;
    cell.own_end = cell.end;
    if (how->leading)
        return cell;
    while (point && cell.own_first < cell.end && points.at[cell.own_first] <= low + close)
        cell.own_first++;
    while (!is_last && cell.own_end > cell.own_first && points.at[cell.own_end - 1] >= high - close)
        cell.own_end--;
    return cell;
}

void fd_find_grid_cells(const fd_resampling *how, fd_points points, fd_grid_cell *cells)
{
    for (size_t point = 0; point < how->axis->points; point++)
        cells[point] = find_cell(how, points, point, point ? cells[point - 1].first : 0);
}

/* The mean or sum of each cell. A sample on the edge of two centred cells counts half in each. */
static int bin(const fd_resampling *how, fd_points points, const double *values, double *out)
{
    const fd_axis *axis = how->axis;
    fd_grid_cell cell = {0};
    for (size_t point = 0; point < axis->points; point++) {
        cell = how->cells ? how->cells[point] : find_cell(how, points, point, cell.first);
        double level = NAN, sum = 0, weights = 0;
        for (size_t i = cell.first; i < cell.end && isnan(level); i++)
            level = values[points.columns ? points.columns[i] : i];
        if (how->bin == FD_BIN_SUM &&
            !isnan(level)) /* a level keeps a mean of equal values exact */
            level = 0;
        for (size_t i = cell.first; i < cell.end; i++) {
            double value = values[points.columns ? points.columns[i] : i];
            if (isnan(value))
                continue;
            double weight = i - cell.own_first < cell.own_end - cell.own_first ? 1 : 0.5;
            sum += weight * (value - level);
            weights += weight;
        }
        out[point] = level + (how->bin == FD_BIN_SUM ? sum : sum / weights);
        if (weights > 0 && !isfinite(out[point]))
            return fd_fail("the sum of the values at %g is too large; rescale them",
                           axis->at[point]);
    }
    return 0;
}

int fd_resample(const fd_resampling *how, fd_points points, const double *values, double *out,
                double *work, uint64_t *placed)
{
    fd_points grid = {how->axis->points, how->axis->at, NULL};
    if (how->bin == FD_BIN_PICK) {
        *placed += fd_interpolate(points, values, grid, out, &how->lines);
        return 0;
    }
    if (bin(how, points, values, out))
        return -1;
    size_t empty = fd_count_missing(out, grid.count);
    if (empty && how->lines.longest_over_missing == INFINITY) {
        fd_interpolation fill = how->lines;
        fill.too_many_points = FD_MAX(fill.too_many_points, fill.too_many_missing);
        empty = grid.count - fd_interpolate(grid, out, grid, out, &fill);
    } else if (empty && how->bin == FD_BIN_IF_COARSE) {
        fd_interpolate(points, values, grid, work, &how->lines);
        for (size_t i = 0; i < grid.count; i++)
            out[i] = isnan(out[i]) ? work[i] : out[i];
        empty = fd_count_missing(out, grid.count);
    }
    *placed += grid.count - empty;
    return 0;
}

/* The steps between a component's values. All are NaN if there is none. */
typedef struct {
    size_t count;
    double lower_quartile, median, upper_quartile, longest;
} spacing;

/* Moves the value of this rank to its place in the order, and the smaller ones before it. */
static double select_rank(double *values, size_t count, size_t rank)
{
    for (size_t low = 0, high = count - 1; low < high;) {
        double pivot = values[low + (high - low) / 2];
        size_t left = low, right = high;
        for (;; left++, right--) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left >= right)
                break;
            double swapped = values[left];
            values[left] = values[right];
            values[right] = swapped;
        }
        if (rank <= right)
            high = right;
        else
            low = right + 1;
    }
    return values[rank];
}

/* `steps` has room for FD_RECENT_STEPS more than the points. */
static spacing find_spacing(fd_points points, const double *values, fd_recent_steps *recent,
                            double *steps)
{
    size_t count = recent->count;
    double last = NAN, least = INFINITY, longest = 0;
    memcpy(steps, recent->steps, count * sizeof *steps);
    for (size_t i = 0; i < points.count; i++)
        if (!isnan(values[i])) {
            steps[count] = points.at[i] - last;
            count += !isnan(last);
            last = points.at[i];
        }
    size_t own = count - recent->count;
    recent->count = FD_MIN(count, (size_t)FD_RECENT_STEPS);
    memcpy(recent->steps, steps + count - recent->count, recent->count * sizeof *steps);
    steps += count - FD_MAX(own, recent->count);
    count = FD_MAX(own, recent->count);
    for (size_t i = 0; i < count; i++) {
        least = FD_MIN(least, steps[i]);
        longest = FD_MAX(longest, steps[i]);
    }
    if (!count)
        return (spacing){0, NAN, NAN, NAN, NAN};
    if (longest - least <= longest * 1e-6)
        return (spacing){count, least, least, least, longest};
    spacing found = {.count = count, .longest = longest};
    found.median = select_rank(steps, count, (count - 1) / 2);
    found.lower_quartile = select_rank(steps, (count + 1) / 2, (count - 1) / 4);
    found.upper_quartile = select_rank(steps, count, 3 * (count - 1) / 4);
    return found;
}

/* Even with --fill, no line crosses an outage from one period into another. */
static fd_points trim_neighbours(const fd_resampler *self, fd_points points, const double **values,
                                 double outage)
{
    size_t first = 0, end = points.count;
    for (size_t i = 0, left = SIZE_MAX; i < points.count; i++) {
        if (isnan((*values)[i]))
            continue;
        if (left != SIZE_MAX && points.at[i] - points.at[left] >= outage) {
            first = points.at[left] < 0 ? i : first;
            end = i + 1 == points.count &&
                          points.at[i] >= self->axis->at[self->axis->points - 1] + self->axis->step
                      ? i
                      : end;
        }
        left = i;
    }
    *values += first;
    return (fd_points){end > first ? end - first : 0, points.at + first, NULL};
}

static int resample_component(fd_resampler *self, fd_points points, const double *values,
                              fd_recent_steps *recent, double *out, double *work)
{
    const fd_grid_options *options = self->options;
    const fd_axis *axis = self->axis;
    spacing usual = axis->resamples ? find_spacing(points, values, recent, work) : (spacing){0};
    fd_resampling how = fd_resampling_of(options, axis, usual.median);
    how.leading = self->periodic;
    how.from = self->from;
    how.to = self->to;
    how.lines.too_many_points = options->max_gap == SIZE_MAX ? 0 : options->max_gap + 1;
    if (!axis->resamples && !options->fill)
        how.lines.too_many_points = 1;
    if (!options->fill && usual.count >= 3) /* fewer steps show no usual one */
        how.lines.longest_over_missing = NO_SAMPLE_LACKING * usual.lower_quartile;
    double outage = fmax(fmin(OUTAGE * usual.upper_quartile, FREQUENT_OUTAGE * usual.median),
                         axis->step + axis->tolerance);
    bool has_outage = usual.count && usual.longest >= outage;
    if (has_outage && !options->fill && options->max_gap == SIZE_MAX)
        how.lines.too_long = outage;
    else if (has_outage && self->periodic)
        points = trim_neighbours(self, points, &values, outage);
    uint64_t before = self->placed;
    if (fd_resample(&how, points, values, out, work, &self->placed))
        return -1;
    self->outages += how.lines.too_long && self->placed - before < axis->points;
    return 0;
}

int fd_resample_series(fd_resampler *self, const fd_series *curve, bool begins, double *out)
{
    const fd_axis *axis = self->axis;
    size_t width = curve->width, count = curve->count;
    if (!self->recent && !(self->recent = calloc(width, sizeof *self->recent)))
        return fd_fail("out of memory");
    if (fd_reserve(&self->work, &self->work_capacity,
                   count + FD_MAX(count + FD_RECENT_STEPS, axis->points), sizeof(double)))
        return -1;
    bool on_grid = !axis->resamples && !self->options->fill && count == axis->points &&
                   !memcmp(curve->times, axis->at, count * sizeof(double));
    for (size_t c = 0; c < width; c++, out += axis->points) {
        double *values = on_grid ? out : self->work;
        if (width == 1 && count)
            memcpy(values, curve->values, count * sizeof *values);
        for (size_t i = 0; width > 1 && i < count; i++)
            values[i] = curve->values[i * width + c];
        if (begins)
            self->recent[c].count = 0;
        if (on_grid)
            self->placed += self->options->events ? count - fd_count_missing(out, count) : count;
        else if (resample_component(self, (fd_points){count, curve->times, NULL}, values,
                                    &self->recent[c], out, self->work + count))
            return -1;
    }
    return 0;
}

void fd_resampler_free(fd_resampler *self)
{
    free(self->recent);
    free(self->work);
}
