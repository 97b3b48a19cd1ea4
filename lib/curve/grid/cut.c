#include "curve/grid/cut.h"
#include "stream/stream.h"

#include <math.h>
#include <stdlib.h>

static int make_room(fd_samples *samples, size_t more)
{
    size_t count = samples->count + more;
    return count <= samples->capacity
               ? 0
               : fd_reserve(&samples->bytes, &samples->capacity, count, fd_sample_size(samples));
}

fd_sample *fd_samples_add(fd_samples *samples, const fd_block *block, size_t row, size_t values)
{
    if (make_room(samples, 1))
        return NULL;
    fd_sample *sample = fd_sample_at(samples, samples->count++);
    *sample = (fd_sample){.line = block->lines ? block->lines[row] : block->first_line + row,
                          .zone = FD_NO_ZONE};
    for (size_t i = 0; i < values; i++)
        sample->values[i] = block->values[row * values + i];
    return sample;
}

int fd_samples_copy(fd_samples *to, const fd_samples *from, size_t first, size_t count)
{
    if (make_room(to, count))
        return -1;
    if (count)
        memcpy(fd_sample_at(to, to->count), fd_sample_at(from, first),
               count * fd_sample_size(from));
    to->count += count;
    return 0;
}

static int compare_samples(const void *left, const void *right)
{
    const fd_sample *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static int refuse_repeat(const fd_cutter *cutter, const fd_block *source, const fd_sample *first,
                         const fd_sample *other, size_t value)
{
    fd_block place = {.file = source->file, .counts_rows = source->counts_rows};
    place.first_line = other->line;
    return fd_fail_at(&place, 0,
                      "column %s: %.15g here, but %.15g for the same time on %s %llu; if they are "
                      "of different subjects name that column with %s, else give --repeats mean "
                      "or --repeats sum",
                      cutter->table.columns->value_names[value], other->values[value],
                      first->values[value], source->counts_rows ? "row" : "line",
                      (unsigned long long)first->line,
                      cutter->options->is_long ? "--seq or --id" : "--seq");
}

/* Merges one value of the samples from `first` to before `end`, which have the same time. */
static int merge(fd_cutter *cutter, const fd_block *source, size_t first, size_t end, size_t value)
{
    const fd_sample *one = NULL, *other = NULL;
    int repeats = cutter->options->repeats;
    double sum = 0, count = 0;
    for (size_t i = first; i < end; i++) {
        const fd_sample *sample = fd_sample_at(&cutter->curve, i);
        double x = sample->values[value];
        if (isnan(x))
            continue;
        sum += x;
        count++;
        one = one ? one : sample;
        if (x == one->values[value] || (other && x == other->values[value]))
            continue;
        bool clocks_went_back = sample->zone == FD_ZONE_CHANGING || sample->zone != one->zone;
        if (repeats == FD_REPEATS_REFUSE && (other || !clocks_went_back))
            return refuse_repeat(cutter, source, one, sample, value);
        other = sample;
    }
    double merged = one ? one->values[value] : NAN;
    if (one && repeats == FD_REPEATS_SUM)
        merged = sum;
    else if (other)
        merged = repeats == FD_REPEATS_MEAN ? sum / count : merged / 2 + other->values[value] / 2;
    cutter->averaged += other && repeats == FD_REPEATS_REFUSE;
    fd_sample_at(&cutter->curve, first)->values[value] = merged;
    return isinf(merged) ? fd_fail("%s: the repeats' sum is too large", source->file) : 0;
}

int fd_cut_settle(fd_cutter *cutter, const fd_block *source)
{
    fd_samples *curve = &cutter->curve;
    double tolerance = cutter->axis.tolerance, least_step = INFINITY;
    for (size_t i = 1; i < curve->count; i++) {
        double step = fd_sample_at(curve, i)->time - fd_sample_at(curve, i - 1)->time;
        least_step = FD_MIN(least_step, step);
    }
    if (least_step > tolerance)
        return 0;
    if (least_step < 0)
        qsort(curve->bytes, curve->count, fd_sample_size(curve), compare_samples);
    size_t kept = 0;
    for (size_t first = 0, end; first < curve->count; first = end) {
        double limit = fd_sample_at(curve, first)->time + tolerance;
        for (end = first + 1; end < curve->count && fd_sample_at(curve, end)->time <= limit;)
            end++;
        for (size_t value = 0; end - first > 1 && value < cutter->table.columns->values; value++)
            if (merge(cutter, source, first, end, value))
                return -1;
        memmove(fd_sample_at(curve, kept++), fd_sample_at(curve, first), fd_sample_size(curve));
    }
    curve->count = kept;
    return 0;
}

/* A label called 2, as in a table with no header, would be read back as a grid point. */
static const char *label_name(fd_arena *arena, const char *name)
{
    size_t size;
    double position;
    if (!fd_split_name(name, &size, &position))
        return name;
    char *other = fd_take(arena, strlen(name) + sizeof "_label", 1);
    if (other)
        stpcpy(stpcpy(other, name), "_label");
    return other;
}

int fd_cut_open(fd_cutter *cutter, const char *const *names, size_t count)
{
    const fd_columns *in = cutter->table.columns;
    size_t labels = 1 + count + cutter->keep.count, points = cutter->axis.points;
    if (in->values > FD_MAX_POINTS / points)
        return fd_misuse("%zu components of %zu points are past the limit of %d columns",
                         in->values, points, FD_MAX_POINTS);
    const char **out = fd_take(&cutter->arena, labels + in->values * points, sizeof *out);
    if (!out)
        return -1;
    out[0] = "seq";
    for (size_t i = 0; i < count; i++)
        out[1 + i] = label_name(&cutter->arena, names[i]);
    for (size_t i = 0; i < cutter->keep.count; i++)
        out[1 + count + i] = label_name(&cutter->arena, in->label_names[cutter->keep.column[i]]);
    for (size_t i = 0; i < in->values; i++)
        if (fd_axis_names(&cutter->arena, &cutter->axis, in->value_names[i],
                          out + labels + i * points))
            return -1;
    cutter->rows.columns = (fd_columns){labels, out, in->values * points, out + labels};
    return fd_outbox_open(&cutter->rows, &cutter->arena);
}

int fd_cut_write(fd_cutter *cutter, const fd_label *labels, bool begins)
{
    double *out = fd_outbox_add(&cutter->rows, labels, begins);
    if (!out)
        return -1;
    for (size_t i = 0; i < cutter->table.columns->values; i++, out += cutter->axis.points)
        cutter->placed += fd_resample(&cutter->curve, i, &cutter->axis, &cutter->bridging, out);
    return 0;
}

/* A row with neither a time nor a value says nothing; one with a value alone has no place. */
static int check_timeless(const fd_cutter *cutter, const fd_block *block, size_t row)
{
    const fd_columns *columns = cutter->table.columns;
    bool says_something = block->begins[row] && cutter->samples;
    for (size_t i = 0; i < columns->values; i++)
        says_something |= !isnan(block->values[row * columns->values + i]);
    if (!says_something)
        return 0;
    return fd_fail_at(block, row, "the time (%s) is missing; fill it in or remove the row",
                      cutter->options->time);
}

int fd_cut_read(fd_cutter *cutter, fd_cut_adder *add, void *shape)
{
    fd_block block;
    fd_moment moment = {.zone = FD_NO_ZONE};
    int status;
    while ((status = fd_read(cutter->table.reader, &block)) > 0) {
        for (size_t row = 0; row < block.rows; row++) {
            int timed =
                cutter->clock.picks.count ? fd_clock_read(&cutter->clock, &block, row, &moment) : 1;
            if (timed < 0 ||
                (timed ? add(shape, &block, row, &moment) : check_timeless(cutter, &block, row)))
                return -1;
            cutter->samples += (uint64_t)timed;
        }
        if (fd_outbox_flush(&cutter->rows)) /* the next read may wait */
            return -1;
    }
    return status || cutter->samples ? status : fd_fail("the input has no rows");
}
