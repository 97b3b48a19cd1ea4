/* Writes a batch of curves as sequences: in order of time, with a row for each absent period. */
#include "groups.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_GAP = 10000 }; /* absent periods; more is likelier a mistyped date than a pause */

static fd_block source_of(const fd_groups *groups, const fd_group *curve)
{
    return (fd_block){.file = curve->file,
                      .counts_rows = groups->counts_rows,
                      .first_line = fd_batch_line(&groups->batch, curve)};
}

int fd_groups_disorder(const fd_groups *groups, const fd_group *curve, const char *what,
                       fd_label name, const char *wrong)
{
    fd_block source = source_of(groups, curve);
    return fd_fail_at(&source, 0,
                      "%s %.*s %s: the rows are out of order; --sort takes them in any order%s",
                      what, (int)FD_MIN(name.size, 80), name.bytes, wrong,
                      groups->cutter->subject ? "" : ", and --seq tells subjects apart");
}

static int learn_axis(fd_groups *groups, size_t count, fd_time_set *set)
{
    fd_cutter *cutter = groups->cutter;
    const fd_batch *batch = &groups->batch;
    fd_series *series = &cutter->curve;
    size_t points = cutter->options->points;
    double from = INFINITY, to = -INFINITY;
    for (const fd_group *curve = batch->curves; curve < batch->curves + count; curve++) {
        set->curves++;
        set->samples += curve->count;
        if (curve > batch->curves && fd_batch_shares_times(batch, curve - 1, curve))
            continue;
        if (fd_batch_times(batch, curve, series) ||
            (!points && fd_time_set_add(set, series->times, series->count)))
            return -1;
        for (size_t i = 0; points && i < series->count; i++) {
            from = FD_MIN(from, series->times[i]);
            to = FD_MAX(to, series->times[i]);
        }
    }
    return points ? fd_axis_between(&cutter->arena, from, to, points, &cutter->axis)
                  : fd_axis_learn(&cutter->arena, set, &cutter->axis);
}

static int open_output(fd_groups *groups, size_t count)
{
    fd_cutter *cutter = groups->cutter;
    fd_time_set set = {0};
    const char **names = fd_take(&cutter->arena, cutter->naming.count, sizeof *names);
    bool failed = !names || (!cutter->axis.points && learn_axis(groups, count, &set));
    free(set.times);
    if (failed)
        return -1;
    names[0] = "id";
    for (size_t i = 1; i < cutter->naming.count; i++)
        names[i - 1] = cutter->table.columns->label_names[cutter->naming.column[i]];
    return fd_cut_open(cutter, names, groups->periodic ? 1 : cutter->naming.count - 1);
}

static int by_arrival(const void *left, const void *right)
{
    const fd_group *a = left, *b = right;
    if (a->sequence != b->sequence)
        return a->sequence < b->sequence ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static int by_rank(const void *left, const void *right)
{
    const fd_group *a = left, *b = right;
    if (a->sequence != b->sequence || a->rank == b->rank)
        return by_arrival(a, b);
    return a->rank < b->rank ? -1 : 1;
}

static int latest_first(const void *left, const void *right)
{
    const fd_group *a = left, *b = right;
    return a->sequence != b->sequence ? by_arrival(a, b) : by_arrival(b, a);
}

static void sort_curves(fd_group *curves, size_t count, int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++)
        if (compare(&curves[i - 1], &curves[i]) > 0) {
            qsort(curves, count, sizeof *curves, compare);
            return;
        }
}

/*
 * Where the times fall within each curve, and from curve to curve the days of timestamps or else
 * the ids fall too, the newest row came first. 1 if so, 0 if not, -1 on failure.
 */
static int is_backward(fd_groups *groups, size_t count)
{
    const fd_batch *batch = &groups->batch;
    fd_series *series = &groups->cutter->curve;
    size_t backward = 0, falling = 0;
    for (size_t i = 0; i < count; i++) {
        const fd_group *curve = &batch->curves[i];
        if (fd_batch_times(batch, curve, series))
            return -1;
        if (curve->count > 1 && series->times[curve->count - 1] >= series->times[0])
            return 0;
        backward += curve->count > 1;
        const fd_group *next = curve + 1; /* perhaps the one that has just begun */
        if (i + 1 == batch->count || next->sequence != curve->sequence)
            continue;
        if (curve->day != next->day ? curve->day < next->day
                                    : fd_batch_compare_ids(batch, curve, next) < 0)
            return 0;
        falling++;
    }
    return backward && falling;
}

/* After --split-gap, sequence a goes on as a/2. */
static int split(fd_chain_state *chain)
{
    fd_buffer *piece = &chain->piece;
    piece->size = 0;
    fd_append(piece, chain->sequence.bytes, chain->sequence.size);
    if (++chain->pieces > 1)
        fd_appendf(piece, "/%zu", chain->pieces);
    chain->labels[0] = (fd_label){piece->bytes, piece->size};
    return piece->failed ? -1 : 1;
}

static bool is_in_sequence(const fd_groups *groups, const fd_group *curve)
{
    const fd_buffer *last = &groups->chain.sequence;
    return groups->chain.pieces && fd_same_label(groups->batch.sequences.labels[curve->sequence],
                                                 (fd_label){last->bytes, last->size});
}

/* Returns 1, or -1 on failure. */
static int begin_sequence(fd_groups *groups, const fd_group *curve)
{
    fd_chain_state *chain = &groups->chain;
    fd_label name = groups->batch.sequences.labels[curve->sequence];
    int is_new = groups->budget == SIZE_MAX ? 1 : fd_history_add(&chain->sequences, name);
    if (is_new <= 0)
        return is_new ? -1
                      : fd_groups_disorder(groups, curve, "the sequence", name,
                                           "comes back after others");
    chain->sequence.size = chain->pieces = 0;
    fd_append(&chain->sequence, name.bytes, name.size);
    return chain->sequence.failed ? -1 : split(chain);
}

/* Dated ids are periods of a day if at least half the steps between them are one. */
static void count_day_steps(fd_groups *groups, size_t count)
{
    fd_chain_state *chain = &groups->chain;
    const fd_group *curves = groups->batch.curves;
    for (size_t i = 0; i < count; i++)
        if (i ? curves[i].sequence == curves[i - 1].sequence : is_in_sequence(groups, curves)) {
            chain->steps++;
            chain->day_steps += curves[i].rank - (i ? curves[i - 1].rank : chain->rank) == 1;
        }
}

/* An absent day of a long table has the other ids of the next curve, and its date in ISO's form. */
static void name_absent(fd_groups *groups, const fd_group *next, double rank,
                        char text[FD_NUMBER_SIZE])
{
    const fd_cutter *cutter = groups->cutter;
    const fd_picks *date = &groups->id_clock.picks;
    fd_label *labels = groups->chain.labels, name = fd_period_name(&groups->period, rank, text);
    for (size_t i = 1; i < groups->batch.labels; i++)
        labels[i + groups->periodic] =
            i < cutter->naming.count ? fd_batch_label(&groups->batch, next, i) : FD_NA_LABEL;
    if (groups->periodic)
        labels[1] = name;
    const fd_label parts[] = {{text, 4}, {text + 5, 2}, {text + 8, 2}};
    for (size_t i = 1; i < cutter->naming.count; i++)
        for (size_t part = 0; part < (date->count >= 3 ? 3 : 1); part++)
            if (cutter->naming.column[i] == date->column[part])
                labels[i] = date->count >= 3 ? parts[part] : name;
}

static int write_absent(fd_groups *groups, const fd_group *next, size_t count)
{
    char text[FD_NUMBER_SIZE];
    groups->cutter->curve.count = 0;
    for (size_t i = 1; i <= count; i++) {
        double rank = floor(groups->chain.rank) + (double)i;
        name_absent(groups, next, rank, text);
        if (fd_cut_write(groups->cutter, groups->chain.labels, fd_period_day(&groups->period, rank),
                         false))
            return -1;
    }
    return 0;
}

int fd_groups_write_ahead(fd_groups *groups)
{
    return groups->chain.pieces ? write_absent(groups, NULL, groups->cutter->options->ahead) : 0;
}

/* Writes the absent periods before a curve, or returns 1 for a new sequence. */
static int cross_gap(fd_groups *groups, const fd_group *curve)
{
    fd_chain_state *chain = &groups->chain;
    size_t limit = groups->cutter->options->split_gap;
    double gap = floor(curve->rank) - floor(chain->rank) - 1;
    char text[FD_NUMBER_SIZE];
    if (limit && gap >= (double)limit)
        return split(chain);
    if (gap < 1 || (!groups->periodic && 2 * chain->day_steps < chain->steps))
        return 0;
    if (!limit && (gap > LONGEST_GAP || chain->absent + gap > LONGEST_GAP + 100 * chain->present)) {
        char other[FD_NUMBER_SIZE];
        fd_label from = fd_period_name(&groups->period, floor(chain->rank), other);
        fd_label to = fd_period_name(&groups->period, floor(curve->rank), text);
        fd_block source = source_of(groups, curve);
        return fd_fail_at(&source, 0,
                          "%.0f periods are absent between %.*s and %.*s; if no time is mistyped "
                          "and the period is in their unit, "
                          "give --split-gap N to start a new sequence after N absent ones",
                          gap, (int)from.size, from.bytes, (int)to.size, to.bytes);
    }
    chain->absent += gap;
    if (gap > chain->longest_gap) {
        chain->longest_gap = gap;
        chain->gap_end = floor(curve->rank);
    }
    return write_absent(groups, curve, (size_t)gap);
}

/* Where the last samples begin that include a value of each column, if it has one. */
static size_t find_tail(const fd_series *curve)
{
    size_t tail = curve->count - 1;
    for (size_t column = 0; column < curve->width; column++)
        for (size_t i = curve->count; i--;)
            if (!isnan(curve->values[i * curve->width + column])) {
                tail = FD_MIN(tail, i);
                break;
            }
    return tail;
}

/* The series runs on through midnight, so a grid point there lies between two periods' samples. */
static int join_neighbours(fd_groups *groups, const fd_group *curve, bool follows)
{
    fd_cutter *cutter = groups->cutter;
    const fd_batch *batch = &groups->batch;
    const fd_group *next = curve + 1;
    fd_series *series = &cutter->curve, *tail = &groups->chain.tail, *head = &groups->chain.head;
    double length = groups->period.length, close = cutter->axis.tolerance;
    size_t before = tail->count, first = find_tail(series);
    /* 24:00 and the next day's 00:00 are one time, and the day's own sample stands for it. */
    size_t usable = follows ? fd_series_search(tail, series->times[0] + length - close, true) : 0;
    if (fd_series_insert(tail, before, series, first, series->count - first, 0) ||
        fd_series_insert(series, 0, tail, 0, usable, -length))
        return -1;
    fd_series_drop(tail, before);
    bool has_next = next < batch->curves + batch->count && next->sequence == curve->sequence &&
                    next->rank == curve->rank + 1;
    cutter->resampler.to = has_next ? length - 4 * close : length;
    /* With --repeats, the next period's first value is not yet known. */
    if (!has_next || cutter->options->repeats != FD_REPEATS_REFUSE ||
        series->times[series->count - 1] >= length - close)
        return 0;
    if (fd_batch_times(batch, next, head))
        return -1;
    fd_batch_values(batch, next, head->values);
    first = 0;
    for (size_t i = 1; i < head->count; i++)
        first = head->times[i] < head->times[first] ? i : first;
    return fd_series_insert(series, series->count, head, first, 1, length);
}

/* Marks the samples that have no zone, but may lie in the hour that clocks show twice. */
static void mark_repeating(const fd_groups *groups, const fd_group *curve, fd_series *series)
{
    bool timestamps = groups->cutter->clock.kind == FD_CLOCK_DATES;
    for (size_t i = 0; (timestamps || groups->dated) && i < series->count; i++) {
        double hours = groups->periodic
                           ? fd_period_hours(&groups->period, curve->rank, series->times[i])
                           : series->times[i] + 24 * (timestamps ? curve->day : floor(curve->rank));
        double day = floor(hours / 24);
        if (series->origins[i].zone >= FD_NO_ZONE && fabs(day) < 7e5 &&
            fd_hour_may_repeat((int)day, hours - 24 * day))
            series->origins[i].zone = FD_REPEATING_ZONE;
    }
}

static int load_curve(fd_groups *groups, const fd_group *curve)
{
    fd_cutter *cutter = groups->cutter;
    if (fd_batch_times(&groups->batch, curve, &cutter->curve))
        return -1;
    fd_batch_values(&groups->batch, curve, cutter->curve.values);
    if (fd_times_rise(cutter))
        return 0;
    fd_block source = source_of(groups, curve);
    fd_batch_origins(&groups->batch, curve, &cutter->curve);
    mark_repeating(groups, curve, &cutter->curve);
    return fd_merge_repeats(cutter, &source);
}

static int check_order(const fd_groups *groups, const fd_group *curve, fd_label id)
{
    fd_block source = source_of(groups, curve);
    if (curve->rank < groups->chain.rank + groups->periodic)
        return fd_groups_disorder(groups, curve, "the curve", id, "comes after a later one");
    if (curve->rank == groups->chain.rank &&
        groups->cutter->naming.count > groups->id_clock.picks.count + 1)
        return fd_fail_at(&source, 0, "another curve has the same date; " FD_SUBJECTS_REMEDY);
    return 0;
}

static int write_curve(fd_groups *groups, const fd_group *curve)
{
    fd_cutter *cutter = groups->cutter;
    fd_chain_state *chain = &groups->chain;
    char text[FD_NUMBER_SIZE];
    fd_label id = groups->periodic ? fd_period_name(&groups->period, curve->rank, text)
                                   : fd_batch_label(&groups->batch, curve, 1);
    int begins = 0;
    if (!is_in_sequence(groups, curve))
        begins = fd_groups_write_ahead(groups) ? -1 : begin_sequence(groups, curve);
    else if (groups->periodic || groups->dated)
        begins = check_order(groups, curve, id) ? -1 : cross_gap(groups, curve);
    /* Most curves have a value at each point and no other, and need only be copied. */
    bool is_row = groups->batch.width == 1 && !cutter->axis.resamples && !cutter->options->fill &&
                  fd_batch_has_times(&groups->batch, curve, cutter->axis.at, cutter->axis.points);
    if (begins < 0 || (!is_row && load_curve(groups, curve)))
        return -1;
    if (groups->periodic && cutter->axis.resamples &&
        join_neighbours(groups, curve, !begins && curve->rank == chain->rank + 1))
        return -1;
    chain->rank = curve->rank;
    chain->present++;
    chain->labels[1] = id;
    for (size_t i = 1; i < groups->batch.labels; i++)
        chain->labels[i + groups->periodic] = fd_batch_label(&groups->batch, curve, i);
    double day = groups->periodic ? fd_period_day(&groups->period, curve->rank)
                 : isnan(curve->rank) && groups->batch.spans_days ? curve->day
                                                                  : floor(curve->rank);
    if (!is_row)
        return fd_cut_write(cutter, chain->labels, day, begins);
    double *row = fd_cut_add_row(cutter, chain->labels, day, begins);
    if (row)
        fd_batch_values(&groups->batch, curve, row);
    return row ? 0 : -1;
}

int fd_groups_write(fd_groups *groups, size_t count)
{
    fd_group *curves = groups->batch.curves;
    bool is_first = !groups->cutter->rows.columns.labels,
         ranked = groups->periodic || groups->dated;
    if (groups->cutter->clock.kind == FD_CLOCK_TIMES && fd_groups_pass_midnight(groups, count))
        return -1;
    if (is_first && open_output(groups, count))
        return -1;
    sort_curves(curves, count, ranked ? by_rank : by_arrival);
    int backward = is_first && !ranked ? is_backward(groups, count) : 0;
    if (backward < 0)
        return -1;
    if (backward && count < groups->batch.count)
        return fd_groups_disorder(groups, &curves[count], "the curve",
                                  fd_batch_label(&groups->batch, &curves[count], 1),
                                  "comes after a later one");
    if (backward)
        sort_curves(curves, count, latest_first);
    if (groups->dated)
        count_day_steps(groups, count);
    for (size_t i = 0; i < count; i++)
        if (write_curve(groups, &curves[i]))
            return -1;
    return 0;
}
