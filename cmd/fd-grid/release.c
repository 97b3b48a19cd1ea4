#include "groups.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_GAP = 10000 }; /* absent periods; more is likelier a mistyped date than a pause */

static fd_block source_of(const fd_groups *groups, const fd_held *curve)
{
    return (fd_block){
        .file = curve->file, .counts_rows = groups->counts_rows, .first_line = curve->line};
}

int fd_groups_disorder(const fd_groups *groups, const fd_held *curve, const char *what,
                       fd_label name, const char *wrong)
{
    fd_block source = source_of(groups, curve);
    return fd_fail_at(&source, 0,
                      "%s %.*s %s: the rows are out of order; --sort takes them in any order%s",
                      what, (int)FD_MIN(name.size, 80), name.bytes, wrong,
                      groups->cutter->subject ? "" : ", and --seq tells subjects apart");
}

/* In a long table, timestamps count from the midnight before the curve's earliest. */
static void count_from_midnight(fd_samples *samples, size_t first, size_t count)
{
    double least = 0;
    for (size_t i = first; i < first + count; i++)
        least = fmin(least, fd_sample_at(samples, i)->time);
    for (size_t i = first; least < 0 && i < first + count; i++)
        fd_sample_at(samples, i)->time -= 24 * floor(least / 24);
}

static int gather(fd_groups *groups, const fd_held *curve, fd_samples *out)
{
    size_t first = out->count;
    if (fd_batch_samples(&groups->batch, curve, out))
        return -1;
    if (!groups->periodic && groups->cutter->clock.kind == FD_CLOCK_DATES)
        count_from_midnight(out, first, curve->count);
    return 0;
}

static int fit_axis(fd_cutter *cutter, const fd_samples *samples, size_t curves)
{
    if (!cutter->options->points)
        return fd_axis_learn(&cutter->arena, samples, curves, &cutter->axis);
    double from = INFINITY, to = -INFINITY;
    for (size_t i = 0; i < samples->count; i++) {
        from = FD_MIN(from, fd_sample_at(samples, i)->time);
        to = FD_MAX(to, fd_sample_at(samples, i)->time);
    }
    return fd_axis_between(&cutter->arena, from, to, cutter->options->points, &cutter->axis);
}

static int learn_axis(fd_groups *groups, size_t count)
{
    fd_cutter *cutter = groups->cutter;
    if (groups->periodic || cutter->clock.kind != FD_CLOCK_DATES)
        return fit_axis(cutter, &groups->batch.samples, count);
    for (size_t i = 0; i < count; i++)
        if (gather(groups, &groups->batch.curves[i], &cutter->curve))
            return -1;
    return fit_axis(cutter, &cutter->curve, count);
}

static int open_output(fd_groups *groups, size_t count)
{
    fd_cutter *cutter = groups->cutter;
    const char **names = fd_take(&cutter->arena, cutter->naming.count, sizeof *names);
    if (!names || (!cutter->axis.points && learn_axis(groups, count)))
        return -1;
    names[0] = "id";
    for (size_t i = 1; i < cutter->naming.count; i++)
        names[i - 1] = cutter->table.columns->label_names[cutter->naming.column[i]];
    return fd_cut_open(cutter, names, groups->periodic ? 1 : cutter->naming.count - 1);
}

static int by_arrival(const void *left, const void *right)
{
    const fd_held *a = left, *b = right;
    if (a->sequence != b->sequence)
        return a->sequence < b->sequence ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Shorter ids come first, so that run9 precedes run10. */
static int compare_ids(const fd_groups *groups, const fd_held *a, const fd_held *b)
{
    for (size_t i = 1; i < groups->cutter->naming.count; i++) {
        fd_label x = fd_batch_label(&groups->batch, a, i), y = fd_batch_label(&groups->batch, b, i);
        if (!fd_same_label(x, y))
            return x.size != y.size ? (x.size > y.size) - (x.size < y.size)
                                    : fd_compare_labels(x, y);
    }
    return 0;
}

/* Where the times fall within each curve and the ids fall too, the newest row came first. */
static bool is_backward(const fd_groups *groups, size_t count)
{
    const fd_batch *batch = &groups->batch;
    size_t backward = 0, rising = 0, falling = 0;
    for (size_t i = 0; i < count; i++) {
        const fd_held *curve = &batch->curves[i];
        if (curve->count > 1 && !fd_batch_ran_backward(batch, curve))
            return false;
        backward += curve->count > 1;
        const fd_held *next = curve + 1; /* perhaps the one that has just begun */
        if (i + 1 < batch->keys.count && next->sequence == curve->sequence)
            ++*(compare_ids(groups, curve, next) > 0 ? &falling : &rising);
    }
    if (backward && falling && rising)
        fd_tell(FD_NOTICE, "the times fall within each curve, but the curves are left in the "
                           "input's order; if that is newest first, reverse its rows");
    return backward && falling && !rising;
}

static int by_rank(const void *left, const void *right)
{
    const fd_held *a = left, *b = right;
    if (a->sequence != b->sequence || a->rank == b->rank)
        return by_arrival(a, b);
    return a->rank < b->rank ? -1 : 1;
}

/* After --split-gap, sequence a goes on as a/2. */
static int split(fd_groups *groups)
{
    fd_buffer *piece = &groups->piece;
    piece->size = 0;
    fd_append(piece, groups->sequence.bytes, groups->sequence.size);
    if (++groups->pieces > 1)
        fd_appendf(piece, "/%zu", groups->pieces);
    groups->labels[0] = (fd_label){piece->bytes, piece->size};
    return piece->failed ? -1 : 1;
}

/* 1 if the curve begins a sequence, else 0. */
static int enter_sequence(fd_groups *groups, const fd_held *curve)
{
    fd_label name = groups->batch.sequences.labels[curve->sequence];
    fd_buffer *last = &groups->sequence;
    if (groups->pieces && fd_same_label(name, (fd_label){last->bytes, last->size}))
        return 0;
    int is_new = groups->budget == SIZE_MAX ? 1 : fd_history_add(&groups->sequences, name);
    if (is_new <= 0)
        return is_new ? -1
                      : fd_groups_disorder(groups, curve, "the sequence", name,
                                           "comes back after others");
    last->size = groups->pieces = 0;
    fd_append(last, name.bytes, name.size);
    return last->failed ? -1 : split(groups);
}

/* Writes the absent periods before a curve, or returns 1 for a new sequence. */
static int cross_gap(fd_groups *groups, const fd_held *curve)
{
    fd_cutter *cutter = groups->cutter;
    size_t limit = cutter->options->split_gap;
    double gap = curve->rank - groups->rank - 1;
    char text[FD_NUMBER_SIZE];
    if (limit && gap >= (double)limit)
        return split(groups);
    if (!limit &&
        (gap > LONGEST_GAP || groups->absent + gap > LONGEST_GAP + 100 * groups->present)) {
        char other[FD_NUMBER_SIZE];
        fd_label from = fd_period_name(&groups->period, groups->rank, other);
        fd_label to = fd_period_name(&groups->period, curve->rank, text);
        fd_block source = source_of(groups, curve);
        return fd_fail_at(&source, 0,
                          "%.0f periods are absent between %.*s and %.*s; if no time is mistyped "
                          "and the period is in their unit, "
                          "give --split-gap N to start a new sequence after N absent ones",
                          gap, (int)from.size, from.bytes, (int)to.size, to.bytes);
    }
    groups->absent += gap;
    if (gap > groups->longest_gap) {
        groups->longest_gap = gap;
        groups->gap_end = curve->rank;
    }
    cutter->curve.count = 0;
    for (size_t i = 0; i < cutter->keep.count; i++)
        groups->labels[2 + i] = FD_NA_LABEL;
    for (size_t i = 1; i <= (size_t)gap; i++) {
        groups->labels[1] = fd_period_name(&groups->period, groups->rank + (double)i, text);
        if (fd_cut_write(cutter, groups->labels,
                         fd_period_day(&groups->period, groups->rank + (double)i), false))
            return -1;
    }
    return 0;
}

/* Adds a sample of the period before (side -1) or after (1), if no pause lies in between. */
static int borrow(fd_groups *groups, const fd_sample *sample, int side)
{
    fd_samples *curve = &groups->cutter->curve;
    size_t count = curve->count, size = fd_sample_size(curve);
    double first = fd_sample_at(curve, 0)->time, last = fd_sample_at(curve, count - 1)->time;
    double time = sample->time + side * groups->period.length;
    if (count < 2 ||
        (side < 0 ? first - time : time - last) > 1.5 * (last - first) / (double)(count - 1))
        return 0;
    if (fd_samples_copy(curve, &(fd_samples){.width = curve->width, .bytes = (char *)sample}, 0, 1))
        return -1;
    if (side < 0) {
        memmove(fd_sample_at(curve, 1), curve->bytes, count * size);
        memcpy(curve->bytes, sample, size);
    }
    fd_sample_at(curve, side < 0 ? 0 : count)->time = time;
    return 0;
}

/* The series runs on through midnight, so a grid point there lies between two periods' samples. */
static int join_neighbours(fd_groups *groups, const fd_held *curve, bool follows)
{
    const fd_cutter *cutter = groups->cutter;
    const fd_batch *batch = &groups->batch;
    const fd_held *next = curve + 1;
    fd_samples *edge = &groups->edge;
    if (fd_samples_copy(edge, &cutter->curve, cutter->curve.count - 1, 1) ||
        (follows && borrow(groups, fd_sample_at(edge, 0), -1)))
        return -1;
    memmove(edge->bytes, fd_sample_at(edge, edge->count - 1), fd_sample_size(edge));
    edge->count = 1;
    /* With --repeats, the next period's first value is not yet known. */
    if (next == batch->curves + batch->keys.count || next->sequence != curve->sequence ||
        next->rank != curve->rank + 1 || cutter->options->repeats != FD_REPEATS_REFUSE)
        return 0;
    return borrow(groups, fd_batch_earliest(batch, next), 1);
}

/* A spreadsheet's last row may have a sum where the time belongs. */
static bool is_total(const fd_groups *groups, const fd_held *curve, fd_label id)
{
    return curve->count == 1 && groups->cutter->samples > 2 && fd_spells(id, "total");
}

static int write_curve(fd_groups *groups, const fd_held *curve, bool ranked)
{
    fd_cutter *cutter = groups->cutter;
    char text[FD_NUMBER_SIZE];
    fd_label id = groups->periodic ? fd_period_name(&groups->period, curve->rank, text)
                                   : fd_batch_label(&groups->batch, curve, 1);
    int begins = enter_sequence(groups, curve);
    if (!begins && ranked && curve->rank < groups->rank + groups->periodic)
        return fd_groups_disorder(groups, curve, "the curve", id, "comes after a later one");
    if (!begins && groups->periodic)
        begins = cross_gap(groups, curve);
    fd_block source = source_of(groups, curve);
    if (is_total(groups, curve, id))
        return fd_fail_at(&source, 0, "this looks like a row of totals, not a curve; remove it");
    cutter->curve.count = 0;
    if (begins < 0 || gather(groups, curve, &cutter->curve) || fd_cut_settle(cutter, &source))
        return -1;
    if (groups->periodic && cutter->axis.resamples &&
        join_neighbours(groups, curve, !begins && curve->rank == groups->rank + 1))
        return -1;
    groups->rank = curve->rank;
    groups->present++;
    groups->labels[1] = id;
    for (size_t i = 1; i < groups->batch.labels; i++)
        groups->labels[i + groups->periodic] = fd_batch_label(&groups->batch, curve, i);
    double day = groups->periodic ? fd_period_day(&groups->period, curve->rank)
                 : cutter->clock.kind == FD_CLOCK_DATES ? curve->day
                                                        : floor(curve->rank);
    return fd_cut_write(cutter, groups->labels, day, begins);
}

int fd_groups_release(fd_groups *groups, size_t count)
{
    fd_held *curves = groups->batch.curves;
    bool is_first = !groups->cutter->rows.capacity, ranked = groups->periodic || groups->dated;
    if (groups->cutter->clock.kind == FD_CLOCK_TIMES && fd_groups_pass_midnight(groups, count))
        return -1;
    if (is_first && open_output(groups, count))
        return -1;
    qsort(curves, count, sizeof *curves, ranked ? by_rank : by_arrival);
    if (is_first && !ranked && is_backward(groups, count)) {
        if (count < groups->batch.keys.count)
            return fd_groups_disorder(groups, &curves[count], "the curve",
                                      fd_batch_label(&groups->batch, &curves[count], 1),
                                      "comes after a later one");
        for (size_t i = 0; i < count; i++)
            curves[i].rank = -(double)i;
        qsort(curves, count, sizeof *curves, by_rank);
    }
    for (size_t i = 0; i < count; i++)
        if (write_curve(groups, &curves[i], ranked))
            return -1;
    return 0;
}
