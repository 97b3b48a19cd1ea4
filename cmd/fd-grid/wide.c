/* Tables that already have a curve in each row. */
#include "cut.h"
#include "fd/curve/layout.h"
#include "fd/num/robust.h"
#include "fd/num/threads.h"
#include "fd/stream/report.h"
#include "turn.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { TASK_CELLS = 1 << 13, ROUND_TASKS = 32 };

/* A point of the output in a row with no gap: these columns are its neighbours. */
typedef struct {
    size_t left, right;
    double share; /* NaN outside the curve */
} blend;

typedef struct {
    fd_cutter *cutter;
    fd_layout layout;
    fd_resampling *plans; /* for each component, or NULL where the values pass untouched */
    blend *blends;        /* for each value of the output */
    fd_columns columns;   /* of the output, but for the input's labels */
    size_t task_rows;
    fd_block round; /* rows that are resampled before any is written */
    double *values, *work;
    uint32_t *picks; /* for --calendar */
    fd_report report;
    atomic_bool placed;
} wide_table;

/* Whatever is no curve, or is only to be filled, keeps its own points. */
static int plan_component(fd_cutter *cutter, const fd_component *component, fd_resampling *plan)
{
    const fd_grid_options *options = cutter->options;
    const double *at = component->positions;
    size_t points = component->points;
    fd_axis *axis = fd_take(&cutter->arena, 1, sizeof *axis);
    double *steps = fd_doubles(&cutter->arena, points);
    if (cutter->arena.failed)
        return -1;
    *axis = component->is_curve && cutter->axis.points
                ? cutter->axis
                : (fd_axis){.points = points, .at = (double *)at};
    if (component->is_curve && options->points &&
        fd_axis_between(&cutter->arena, at[0], at[points - 1], options->points, axis))
        return -1;
    for (size_t i = 1; i < points; i++)
        steps[i - 1] = at[i] - at[i - 1];
    *plan = fd_resampling_of(options, axis, fd_robust_of(steps, points - 1).median);
    plan->lines.too_many_missing = options->max_gap == SIZE_MAX ? 0 : options->max_gap + 1;
    if (plan->bin == FD_BIN_PICK)
        return 0;
    fd_grid_cell *cells = fd_take(&cutter->arena, axis->points, sizeof *cells);
    if (!cells)
        return -1;
    fd_find_grid_cells(plan, (fd_points){points, at, NULL}, cells);
    plan->cells = cells;
    return 0;
}

/* Interpolating the points' own numbers shows between which two each new point lies. */
static void find_blends(const fd_component *component, const fd_resampling *plan, double *numbers,
                        double *found, blend *out)
{
    const double *at = component->positions;
    fd_points grid = {plan->axis->points, plan->axis->at, NULL};
    for (size_t i = 0; i < component->points; i++)
        numbers[i] = (double)i;
    fd_interpolate((fd_points){component->points, at, NULL}, numbers, grid, found, &plan->lines);
    for (size_t i = 0; i < grid.count; i++) {
        size_t left = isnan(found[i]) ? 0 : (size_t)found[i],
               right = left + (found[i] > (double)left);
        double share = isnan(found[i]) ? NAN
                       : right > left  ? (grid.at[i] - at[left]) / (at[right] - at[left])
                                       : 0;
        out[i] = (blend){component->columns[left], component->columns[right], share};
    }
}

static int plan_resampling(wide_table *self)
{
    fd_arena *arena = &self->cutter->arena;
    const fd_columns *in = self->cutter->table.columns;
    const fd_layout *layout = &self->layout;
    size_t curves = 0, width = 0;
    if (fd_layout_of(arena, in, &self->layout) ||
        !(self->plans = fd_take(arena, layout->components, sizeof *self->plans)))
        return -1;
    for (size_t c = 0; c < layout->components; c++) {
        if (plan_component(self->cutter, &layout->component[c], &self->plans[c]))
            return -1;
        width += self->plans[c].axis->points;
        curves += layout->component[c].is_curve;
        if (width > FD_MAX_POINTS)
            return fd_misuse("the curves would be past the limit of %d columns", FD_MAX_POINTS);
    }
    if (!curves)
        return fd_fail("the value columns are not points of a curve, so there is nothing to "
                       "interpolate; for a series in a column use --long, --period or --window");
    const char **names = fd_take(arena, width, sizeof *names);
    double *scratch = fd_doubles(arena, layout->width + width);
    blend *blends = self->blends = fd_take(arena, width, sizeof *blends);
    if (arena->failed)
        return -1;
    self->columns.values = width;
    self->columns.value_names = names;
    for (size_t c = 0; c < layout->components; c++) {
        const fd_component *component = &layout->component[c];
        const fd_axis *axis = self->plans[c].axis;
        for (size_t i = 0; !axis->resamples && i < component->points; i++)
            names[i] = in->value_names[component->columns[i]];
        if (axis->resamples && fd_axis_names(arena, axis, component->name, names))
            return -1;
        find_blends(component, &self->plans[c], scratch, scratch + layout->width, blends);
        names += axis->points;
        blends += axis->points;
    }
    return 0;
}

/* The fast way to pick. Returns how many points got a value. */
static size_t mix(const blend *blends, size_t points, const double *values, double *out)
{
    size_t placed = 0;
    for (size_t i = 0; i < points; i++) {
        double left = values[blends[i].left];
        out[i] = blends[i].share == 0 ? left
                                      : fd_between(left, values[blends[i].right], blends[i].share);
        placed += !isnan(out[i]);
    }
    return placed;
}

static int resample_row(const wide_table *self, const double *values, double *out, double *work,
                        uint64_t *placed)
{
    const blend *blends = self->blends;
    for (size_t c = 0; c < self->layout.components; c++) {
        const fd_component *curve = &self->layout.component[c];
        const fd_resampling *plan = &self->plans[c];
        size_t points = plan->axis->points;
        bool picks = plan->bin == FD_BIN_PICK;
        uint64_t count = picks ? mix(blends, points, values, out) : 0;
        if ((!picks || (count < points && self->cutter->options->fill)) &&
            fd_resample(plan, (fd_points){curve->points, curve->positions, curve->columns}, values,
                        out, work, &count))
            return -1;
        *placed += curve->is_curve ? count : 0;
        out += points;
        blends += points;
    }
    return 0;
}

static int resample_rows(void *context, size_t index, size_t thread)
{
    wide_table *self = context;
    size_t width = self->columns.values, first = index * self->task_rows;
    uint64_t placed = 0;
    for (size_t row = first; row < FD_MIN(first + self->task_rows, self->round.rows); row++)
        if (resample_row(self, self->round.values + row * self->layout.width,
                         self->values + row * width, self->work + thread * width, &placed))
            return fd_locate_error(&self->round, row);
    if (placed)
        self->placed = true;
    return 0;
}

static int pick_calendar(wide_table *self, size_t first, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t *picks = self->picks + i * FD_CALENDAR_LABELS;
        fd_moment moment;
        int timed = fd_clock_read(&self->cutter->clock, first + i, &moment);
        if (timed < 0)
            return -1;
        picks[0] = picks[1] = FD_NO_DATE_WORD;
        if (timed)
            fd_calendar_picks(moment.day, picks);
    }
    return 0;
}

static int write_block(wide_table *self)
{
    const fd_input *table = &self->cutter->table;
    const fd_sink *sink = self->report.sink;
    if (!self->plans && !self->picks)
        return sink->write(sink->context, &table->block);
    for (size_t first = 0, count; first < table->block.rows; first += count) {
        count = FD_MIN(self->task_rows * ROUND_TASKS, table->block.rows - first);
        if (self->picks && pick_calendar(self, first, count))
            return -1;
        self->round = fd_block_slice(&table->block, table->columns, first, count);
        size_t tasks = (count + self->task_rows - 1) / self->task_rows;
        if ((self->plans && fd_parallel(tasks, resample_rows, self)) ||
            fd_report_rows(&self->report, &self->round, self->picks,
                           self->plans ? self->values : self->round.values))
            return -1;
    }
    return 0;
}

static int start(wide_table *self)
{
    fd_cutter *cutter = self->cutter;
    const fd_grid_options *options = cutter->options;
    const fd_columns *in = cutter->table.columns;
    self->columns = (fd_columns){options->calendar ? FD_CALENDAR_LABELS : 0, fd_calendar_names,
                                 in->values, in->value_names};
    if ((options->grid || options->points || options->fill) && plan_resampling(self))
        return -1;
    size_t width = self->columns.values;
    self->task_rows = TASK_CELLS / (width + in->labels) + 1;
    size_t rows = self->task_rows * ROUND_TASKS;
    if (self->plans) {
        self->values = fd_doubles(&cutter->arena, rows * width);
        self->work = fd_doubles(&cutter->arena, fd_threads() * width);
    }
    if (options->calendar)
        self->picks = fd_take(&cutter->arena, rows * FD_CALENDAR_LABELS, sizeof *self->picks);
    return cutter->arena.failed ? -1
                                : fd_report_open(&self->report, in, in->labels, &self->columns);
}

static int convert(wide_table *self)
{
    fd_cutter *cutter = self->cutter;
    fd_input *table = &cutter->table;
    int status = start(self) ? -1 : fd_input_read(table);
    if (status <= 0)
        return status;
    size_t column = fd_find_dates(&cutter->clock);
    if (!column && cutter->options->calendar)
        return fd_fail("%s: --calendar needs a label that holds dates, and none does; "
                       "--date-format takes a pattern such as %%d/%%m/%%Y",
                       table->block.file);
    cutter->clock.picks.count = 1;
    cutter->clock.picks.column[0] = column;
    cutter->clock.kind = FD_CLOCK_DATES;
    if (fd_turn_around(&cutter->clock))
        return -1;
    for (; status > 0; status = fd_input_read(table))
        if (write_block(self))
            return -1;
    cutter->samples = 1;
    cutter->resampler.placed = self->placed;
    return status;
}

int fd_cut_wide(fd_cutter *cutter)
{
    wide_table self = {.cutter = cutter,
                       .report = {.sink = cutter->rows.sink, .names = fd_calendar_words}};
    int status = convert(&self);
    fd_report_free(&self.report);
    return status;
}
