/* Puts a curve's samples in order, and merges those that have the same time. */
#include "cut.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double time;
    size_t index; /* in the curve */
} sort_key;

static int compare_keys(const void *left, const void *right)
{
    const sort_key *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static int refuse_repeat(const fd_cutter *cutter, const fd_block *source, size_t first,
                         size_t other, size_t column)
{
    const fd_series *curve = &cutter->curve;
    fd_block place = {.file = source->file, .counts_rows = source->counts_rows};
    place.first_line = curve->origins[other].line;
    return fd_fail_at(
        &place, 0,
        "column %s: %.15g here, but %.15g for the same time on %s %llu; if they are "
        "of different subjects name that column with %s, else give --repeats mean "
        "or --repeats sum",
        cutter->table.columns->value_names[column], curve->values[other * curve->width + column],
        curve->values[first * curve->width + column], source->counts_rows ? "row" : "line",
        (unsigned long long)curve->origins[first].line,
        cutter->options->is_long ? "--seq or --id" : "--seq");
}

/* Merges one column of `count` samples that have the same time. */
static int merge(fd_cutter *cutter, const fd_block *source, const sort_key *keys, size_t count,
                 size_t column, double *merged)
{
    const fd_series *curve = &cutter->curve;
    int repeats = cutter->options->repeats;
    double one = NAN, other = NAN, sum = 0, present = 0;
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = keys[i].index;
        double x = curve->values[index * curve->width + column];
        if (isnan(x))
            continue;
        sum += x;
        if (present++ == 0) {
            one = x;
            first = index;
        }
        if (x == one || x == other)
            continue;
        int zone = curve->origins[index].zone;
        bool clocks_went_back = zone == FD_REPEATING_ZONE || zone != curve->origins[first].zone;
        if (repeats == FD_REPEATS_REFUSE && (!isnan(other) || !clocks_went_back))
            return refuse_repeat(cutter, source, first, index, column);
        other = x;
    }
    *merged = one;
    if (present > 1 && repeats == FD_REPEATS_SUM)
        *merged = sum;
    else if (!isnan(other))
        *merged = repeats == FD_REPEATS_MEAN ? sum / present : one / 2 + other / 2;
    cutter->averaged += !isnan(other) && repeats == FD_REPEATS_REFUSE;
    return isinf(*merged) ? fd_fail("%s: the repeats' sum is too large", source->file) : 0;
}

static int merge_all(fd_cutter *cutter, const fd_block *source, sort_key *keys, fd_series *out)
{
    const fd_series *curve = &cutter->curve;
    size_t count = curve->count, falls = 0;
    for (size_t i = 1; i < count; i++)
        falls += curve->times[i] < curve->times[i - 1];
    for (size_t i = 0; i < count; i++)
        keys[falls + 1 == count ? count - 1 - i : i] = (sort_key){curve->times[i], i};
    if (falls && falls + 1 < count)
        qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t first = 0, end; first < count; first = end, out->count++) {
        for (end = first + 1;
             end < count && keys[end].time <= keys[first].time + cutter->axis.tolerance;)
            end++;
        out->times[out->count] = keys[first].time;
        out->origins[out->count] = curve->origins[keys[first].index];
        for (size_t column = 0; column < out->width; column++)
            if (merge(cutter, source, keys + first, end - first, column,
                      &out->values[out->count * out->width + column]))
                return -1;
    }
    return 0;
}

bool fd_times_rise(const fd_cutter *cutter)
{
    const fd_series *curve = &cutter->curve;
    for (size_t i = 1; i < curve->count; i++)
        if (curve->times[i] - curve->times[i - 1] <= cutter->axis.tolerance)
            return false;
    return true;
}

int fd_merge_repeats(fd_cutter *cutter, const fd_block *source)
{
    fd_series merged = {.width = cutter->curve.width};
    sort_key *keys = NULL;
    bool failed = fd_reserve(&keys, &(size_t){0}, cutter->curve.count, sizeof *keys) ||
                  fd_series_reserve(&merged, cutter->curve.count) ||
                  merge_all(cutter, source, keys, &merged);
    free(keys);
    fd_series_free(&cutter->curve);
    cutter->curve = merged;
    return failed ? -1 : 0;
}
