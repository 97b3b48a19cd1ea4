/* --window and --events: curves are stretches of the recent samples, each around an origin. */
#include "events.h"
#include "kept.h"
#include "step.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    fd_cutter *cutter;
    bool timed;
    double before, after, stride;
    double step; /* the signal's, where samples go on the grid untouched */
    fd_events events;
    fd_label *labels;
    size_t met, written, empty, left_over; /* events; curves; curves; rows */

    /* The present sequence. */
    fd_buffer sequence;
    fd_block source;
    bool begins;
    size_t next, end; /* its windows or events that are still to be written */
    fd_series recent; /* its samples, */
    size_t dropped;   /* but for so many of the first */
    size_t drop_at;   /* the count at which more are dropped */
    fd_kept *kept;    /* for each column of --keep */
} signal_cutter;

static double origin_of_next(const signal_cutter *s)
{
    if (s->next == s->end)
        return INFINITY;
    return s->events.count ? s->events.event[s->next].time : (double)s->next * s->stride;
}

/* How far the next curve reaches past its origin. */
static double reach_of_next(const signal_cutter *s)
{
    if (!s->cutter->options->until || s->next == s->end)
        return s->after;
    const fd_event *event = &s->events.event[s->next];
    return (s->events.until_next ? event[1].time : event->end) - event->time;
}

/* The first sample after the time or, if `inclusive`, at it. Without a clock, times are rows. */
static size_t search(const signal_cutter *s, double time, bool inclusive)
{
    if (s->timed)
        return fd_series_search(&s->recent, time, inclusive);
    double index = (inclusive ? ceil(time) : floor(time) + 1) - (double)s->dropped;
    return index <= 0 ? 0 : (size_t)FD_MIN(index, (double)s->recent.count);
}

/* The first sample that a curve from this time needs: with a clock, one lies outside each end. */
static size_t first_needed(const signal_cutter *s, double from)
{
    size_t first = search(s, from, true);
    return first && s->timed ? search(s, s->recent.times[first - 1], true) : first;
}

static size_t end_needed(const signal_cutter *s, double to)
{
    size_t end = search(s, to, s->timed);
    return end < s->recent.count && s->timed ? search(s, s->recent.times[end], false) : end;
}

/* A difference of two times, without the digits that rounding them to binary made up. */
static double round_length(double length, double origin)
{
    double lost = log10(1 + fabs(origin) / length);
    return fd_round_to_digits(length, (int)fmax(15 - lost, 1));
}

static int open_output(signal_cutter *s)
{
    static const char *const id[] = {"id"};
    fd_cutter *cutter = s->cutter;
    size_t points = cutter->options->points;
    if (points && fd_axis_between(&cutter->arena, -s->before, s->after, points, &cutter->axis))
        return -1;
    if (!cutter->axis.points) {
        s->step = s->timed ? fd_learn_step(&s->recent) : 1;
        if (!s->step)
            return fd_fail("%s: the signal is too short to show its step", s->source.file);
        double back = floor(s->before / s->step + 0.01), on = floor(s->after / s->step + 0.01);
        if (back + on < 0)
            return fd_misuse("no sample lies between --before and --after");
        if (fd_axis_even(&cutter->arena, -back * s->step, s->step, back + on + 1, &cutter->axis))
            return -1;
    }
    return cutter->options->events
               ? fd_cut_open(cutter, s->events.names,
                             s->events.labels + (cutter->options->until != NULL))
               : fd_cut_open(cutter, id, 1);
}

static int find_labels(signal_cutter *s, double origin, double reach, char number[FD_NUMBER_SIZE])
{
    fd_label *label = s->labels;
    *label++ = (fd_label){s->sequence.bytes, s->sequence.size};
    if (s->cutter->options->events) {
        const char *at = s->events.text.bytes + s->events.event[s->next].text;
        fd_unpack_labels(at, label, s->events.labels);
        label += s->events.labels;
        if (s->cutter->options->until)
            *label++ = (fd_label){number, fd_format_number(round_length(reach, origin), 0, number)};
    } else {
        *label++ = fd_label_of_count((uint64_t)origin, number);
    }
    for (size_t k = 0; k < s->cutter->keep.count; k++) {
        size_t first = s->dropped + search(s, origin - s->before, true);
        size_t end = s->dropped + search(s, origin + reach, false);
        if (s->cutter->options->events)
            label[k] = fd_kept_earliest(&s->kept[k], first, end);
        else if (fd_kept_commonest(&s->kept[k], first, end, &label[k]))
            return -1;
    }
    return 0;
}

/* Waits for live events until the next curve is known, or the sequence is known to have no more. */
static int await_events(signal_cutter *s)
{
    fd_events *events = &s->events;
    fd_label name = {s->sequence.bytes, s->sequence.size};
    while (events->live && s->next == s->end && s->next + events->until_next >= events->count) {
        size_t first, end, known = events->count;
        if (fd_report_flush(&s->cutter->rows) || fd_events_read_more(s->cutter, events))
            return -1;
        fd_events_of(events, name, &first, &end);
        s->met += end - known;
        s->end = end - events->until_next;
    }
    return 0;
}

static int write_next(signal_cutter *s)
{
    fd_cutter *cutter = s->cutter;
    fd_series *curve = &cutter->curve;
    double origin = origin_of_next(s), reach = reach_of_next(s);
    if (cutter->options->until && reach == 0)
        return fd_fail("%s: two events have the same time, %.15g, so no curve lies between them",
                       cutter->options->events, origin);
    if (!cutter->rows.columns.labels && open_output(s))
        return -1;
    size_t first = first_needed(s, origin - s->before), end = end_needed(s, origin + reach);
    curve->count = 0;
    if (fd_series_insert(curve, 0, &s->recent, first, end - first, -origin))
        return -1;
    for (size_t i = 0; cutter->options->until && i < curve->count; i++)
        curve->times[i] /= reach;
    if (s->timed && ((!fd_times_rise(cutter) && fd_merge_repeats(cutter, &s->source)) ||
                     (s->step && fd_snap_to_steps(curve, s->step, &s->source))))
        return -1;
    char number[FD_NUMBER_SIZE];
    uint64_t placed = cutter->resampler.placed;
    if (find_labels(s, origin, reach, number) ||
        fd_cut_write(cutter, s->labels,
                     s->events.kind == FD_CLOCK_DATES ? (double)s->events.event[s->next].day : NAN,
                     s->begins))
        return -1;
    s->empty += cutter->resampler.placed == placed;
    s->begins = false;
    s->written++;
    s->next++;
    return await_events(s);
}

/* Writes the curves that are complete. A time may be repeated, so it is so when a later one comes.
 */
static int catch_up(signal_cutter *s)
{
    const fd_series *recent = &s->recent;
    size_t complete =
        s->timed ? fd_series_search(recent, recent->times[recent->count - 1], true) : recent->count;
    if (!complete)
        return 0;
    double last = recent->times[complete - 1];
    bool shows_step = !s->timed || s->cutter->options->until || s->cutter->rows.columns.labels ||
                      (complete > 1 && last - recent->times[0] >= s->before + s->after);
    while (shows_step && origin_of_next(s) + reach_of_next(s) <= last)
        if (write_next(s))
            return -1;
    return 0;
}

static int end_sequence(signal_cutter *s)
{
    if (!s->cutter->options->events) {
        double covered = s->next ? origin_of_next(s) - s->stride + s->after + 1 : 0;
        s->left_over += (size_t)fmax(
            (double)(s->dropped + s->recent.count) - fmax(covered, origin_of_next(s)), 0);
        return 0;
    }
    while (s->next < s->end)
        if (write_next(s))
            return -1;
    return 0;
}

/* A time with no zone can be compared with UTC, for then both ways of reading it agree. */
static bool zones_compare(int a, int b)
{
    int low = FD_MIN(a, b), high = FD_MAX(a, b);
    return low >= FD_NO_ZONE || high < FD_NO_ZONE || high == FD_REPEATING_ZONE ||
           (low == 0 && high == FD_NO_ZONE);
}

static int begin_sequence(signal_cutter *s, const fd_span *span)
{
    size_t row = span->first;
    const fd_block *block = &s->cutter->table.block;
    fd_label name = fd_cell(&s->cutter->table, row, 0);
    if (end_sequence(s))
        return -1;
    s->recent.count = s->dropped = s->sequence.size = s->next = 0;
    s->end = SIZE_MAX;
    s->begins = true;
    s->source = (fd_block){.file = block->file, .counts_rows = block->counts_rows};
    fd_append(&s->sequence, name.bytes, name.size);
    if (!s->cutter->options->events)
        return s->sequence.failed ? -1 : 0;
    if (s->timed && s->cutter->clock.kind != s->events.kind)
        return fd_fail_at(block, row, "the signal and %s spell their times in different ways",
                          s->cutter->options->events);
    if (!zones_compare(span->zone, s->events.zone))
        return fd_fail_at(
            block, row,
            "of the signal and %s, only one has offsets from UTC; write them in both or in neither",
            s->cutter->options->events);
    fd_events_of(&s->events, name, &s->next, &s->end);
    while (s->events.live && s->next == s->end) {
        if (fd_report_flush(&s->cutter->rows) || fd_events_read_more(s->cutter, &s->events))
            return -1;
        fd_events_of(&s->events, name, &s->next, &s->end);
    }
    if (s->next == s->end)
        fd_tell(FD_NOTICE, "%s: sequence %.*s has no events", block->file,
                (int)FD_MIN(name.size, 80), name.bytes);
    s->met += s->end - s->next;
    s->end -= s->events.until_next && s->next < s->end; /* the last event only ends a curve */
    return s->sequence.failed ? -1 : await_events(s);
}

/* Forgets the samples that no curve needs any more, but for a few that show the step. */
static void drop_samples(signal_cutter *s)
{
    size_t count = first_needed(s, origin_of_next(s) - s->before);
    count = FD_MIN(count, s->recent.count - FD_STEP_SAMPLES / 2);
    fd_series_drop(&s->recent, count);
    s->dropped += count;
    s->drop_at = 2 * s->recent.count + 8 * (size_t)FD_STEP_SAMPLES;
    for (size_t k = 0; k < s->cutter->keep.count; k++)
        fd_kept_forget(&s->kept[k], s->dropped);
}

static int keep_labels(signal_cutter *s, const fd_span *span)
{
    const fd_cutter *cutter = s->cutter;
    for (size_t k = 0; k < cutter->keep.count; k++)
        for (size_t i = 0; i < span->count; i++) {
            fd_label cell = fd_cell(&cutter->table, span->first + i, cutter->keep.column[k]);
            if (i && fd_same_label(cell, fd_cell(&cutter->table, span->first + i - 1,
                                                 cutter->keep.column[k])))
                continue;
            cell.size = fd_label_is_missing(cutter->table.reader, cell) ? 0 : cell.size;
            if (fd_kept_add(&s->kept[k], s->dropped + s->recent.count + i, cell))
                return -1;
        }
    return 0;
}

static int add_samples(signal_cutter *s, const fd_span *span)
{
    const fd_block *block = &s->cutter->table.block;
    fd_series *recent = &s->recent;
    size_t at = recent->count, width = recent->width;
    if (fd_series_reserve(recent, span->count) || keep_labels(s, span))
        return -1;
    memcpy(recent->values + at * width, block->values + span->first * width,
           span->count * width * sizeof(double));
    double row = (double)(s->dropped + at);
    for (int i = 0; !s->timed && i < (int)span->count; i++)
        recent->times[at + (size_t)i] = row + i;
    for (size_t i = 0; s->timed && i < span->count; i++, at++) {
        if (at && span->times[i] < recent->times[at - 1])
            return fd_fail_at(block, span->first + i,
                              "the time goes back; sort the signal with the earliest row first, or "
                              "name the column of subjects with --seq");
        recent->times[at] = span->times[i];
        recent->origins[at] =
            (fd_origin){fd_line_of(block, span->first + i),
                        span->zone == FD_REPEATING_ZONE ? span->zone : FD_NO_ZONE};
    }
    recent->count += span->count;
    return 0;
}

static int add_span(void *shape, const fd_span *span)
{
    signal_cutter *s = shape;
    if ((span->begins || !s->source.file) && begin_sequence(s, span))
        return -1;
    /* Until the step is learnt, go a row at a time, since the length of a span is chance. */
    for (fd_span part = *span; part.first < span->first + span->count; part.first += part.count) {
        part.times = span->times + (part.first - span->first);
        part.count = s->timed && !s->cutter->rows.columns.labels
                         ? 1
                         : span->first + span->count - part.first;
        if (s->recent.count >= s->drop_at)
            drop_samples(s);
        if (add_samples(s, &part) || catch_up(s))
            return -1;
    }
    return 0;
}

static int report(const signal_cutter *s)
{
    const fd_grid_options *options = s->cutter->options;
    const char *unit = s->timed ? "in the unit of --time" : "row numbers, without --time";
    if (!options->events && !s->written)
        return fd_fail("no sequence has the %zu rows of one window", options->window);
    if (s->left_over)
        fd_tell(FD_NOTICE, "left out %zu last rows, which do not fill a window", s->left_over);
    if (!options->events)
        return 0;
    if (s->met < s->events.count)
        return fd_fail("%s: %zu events belong to sequences that the signal lacks", options->events,
                       s->events.count - s->met);
    if (!s->written)
        return fd_fail("%s: --until next needs two events in a sequence", options->events);
    if (s->empty == s->written)
        return fd_fail("%s: the signal has no value at any event; times must be %s",
                       options->events, unit);
    if (s->empty)
        fd_tell(FD_NOTICE, "%s: the signal has no value at %zu of the %zu events", options->events,
                s->empty, s->written);
    return 0;
}

static int start(signal_cutter *s)
{
    fd_cutter *cutter = s->cutter;
    const fd_grid_options *options = cutter->options;
    s->stride = (double)(options->step ? options->step : options->window);
    s->before = options->before;
    s->after = options->until ? 1 : options->events ? options->after : (double)options->window - 1;
    if (s->before + s->after < 0)
        return fd_misuse("--before and --after leave no room for a curve");
    const fd_axis *axis = &cutter->axis;
    if (axis->points && (axis->at[0] < -s->before - axis->tolerance ||
                         axis->at[axis->points - 1] > s->after + axis->tolerance))
        return fd_misuse("--grid reaches outside the curves, which run from %g to %g",
                         0 - s->before, s->after);
    if (!s->timed && s->before + s->after >= 16.0 * FD_MAX_POINTS)
        return fd_misuse("a curve may span at most %d rows", 16 * FD_MAX_POINTS);
    s->recent.width = cutter->curve.width;
    cutter->resampler.from = -s->before;
    cutter->resampler.to = s->after;
    if (options->events && fd_events_read(cutter, &s->events))
        return -1;
    s->labels =
        fd_take(&cutter->arena, 3 + FD_CALENDAR_LABELS + s->events.labels + cutter->keep.count,
                sizeof(fd_label));
    s->kept = fd_take(&cutter->arena, cutter->keep.count + 1, sizeof *s->kept);
    return cutter->arena.failed ? -1 : 0;
}

/* Events that are left over belong to no sequence of the signal, which is an error. */
static int end_events(signal_cutter *s)
{
    while (s->events.live)
        if (fd_events_read_more(s->cutter, &s->events))
            return -1;
    return 0;
}

int fd_cut_windows(fd_cutter *cutter)
{
    signal_cutter s = {
        .cutter = cutter, .timed = cutter->clock.picks.count > 0, .drop_at = FD_STEP_SAMPLES};
    bool failed = start(&s) || fd_cut_read(cutter, add_span, &s) || end_sequence(&s) ||
                  end_events(&s) || report(&s);
    fd_events_free(&s.events);
    free(s.sequence.bytes);
    fd_series_free(&s.recent);
    for (size_t k = 0; s.kept && k < cutter->keep.count; k++)
        fd_kept_free(&s.kept[k]);
    return failed ? -1 : 0;
}
