/* Puts a curve's samples in order, and merges those that have the same time. */
#include "cut.h"

#include <math.h>
#include <stdlib.h>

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
