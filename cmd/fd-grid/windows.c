/* --window and --events: curves are stretches of the recent samples, each around an origin. */
#include "events.h"
#include "fd/stream/number.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_RECENT = 1024, STEP_DIGITS = 6 };

typedef struct {
    fd_cutter *cutter;
    bool timed;
    double before, after, stride;
    double step; /* the signal's, where samples go on the grid untouched */
    fd_events events;
    size_t next, end; /* the sequence's windows or events that are still to be written */
    double due;       /* none of them ends before this */
    fd_buffer sequence;
    bool begins;
    fd_block source;
    double row;        /* of the next sample in its sequence */
    fd_samples recent; /* with one more value: where the row's labels for --keep are packed */
    fd_buffer kept;
    size_t tidy_at;
    fd_label *labels;
    size_t *votes, vote_capacity;
    size_t met, written, empty, left_over;
} slider;

static double time_at(const slider *s, size_t index)
{
    return fd_sample_at(&s->recent, index)->time;
}

static double origin_of_next(const slider *s)
{
    if (s->next == s->end)
        return INFINITY;
    return s->events.count ? s->events.event[s->next].time : (double)s->next * s->stride;
}

/* How far the next curve reaches past its origin. */
static double reach_of_next(const slider *s)
{
    if (!s->cutter->options->until || s->next == s->end)
        return s->after;
    const fd_event *event = &s->events.event[s->next];
    return (s->events.until_next ? event[1].time : event->end) - event->time;
}

/* The first sample after the time or, if `inclusive`, at it. */
static size_t search(const slider *s, double time, bool inclusive)
{
    size_t low = 0, high = s->recent.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (inclusive ? time_at(s, middle) < time : time_at(s, middle) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The first sample that a curve from this time needs: with a clock, one lies outside each end. */
static size_t first_needed(const slider *s, double from)
{
    size_t first = search(s, from, true);
    return first && s->timed ? search(s, time_at(s, first - 1), true) : first;
}

static size_t end_needed(const slider *s, double to)
{
    size_t end = search(s, to, s->timed);
    return end < s->recent.count && s->timed ? search(s, time_at(s, end), false) : end;
}

static double to_digits(double value, int digits)
{
    char text[FD_NUMBER_SIZE];
    fd_parse_number(text, fd_format_number(value, digits, text), &value);
    return value;
}

/* A difference of two times, without the digits that rounding them to binary made up. */
static double tidy_length(double length, double origin)
{
    double lost = log10(1 + fabs(origin) / length);
    return to_digits(length, (int)fmax(15 - lost, 1));
}

/* Rounded times blur the step, so the roundest rate or step within the blur is taken for it. */
static double roundest_step(double mean, double blur)
{
    for (int digits = 1; digits < STEP_DIGITS; digits++) {
        double rate = rint(to_digits(1 / mean, digits + 1)), step = to_digits(mean, digits);
        if (rate > 1 && fabs(1 / rate - mean) <= blur)
            return 1 / rate;
        if (fabs(step - mean) <= blur)
            return step;
    }
    return mean;
}

/* From the steps near the median. */
static int learn_step(slider *s)
{
    double steps[LEAST_RECENT], sum = 0, usual = 0, least = INFINITY, most = 0;
    size_t count = 0;
    for (size_t i = 1; i < s->recent.count && count < LEAST_RECENT; i++) {
        steps[count] = time_at(s, i) - time_at(s, i - 1);
        count += steps[count] > 0;
    }
    if (!count)
        return fd_fail("%s: the signal is too short to show its step", s->source.file);
    qsort(steps, count, sizeof *steps, fd_compare_doubles);
    for (size_t i = 0; i < count; i++)
        if (fabs(steps[i] / steps[(count - 1) / 2] - 1) < 0.6) {
            sum += steps[i];
            usual++;
            least = fmin(least, steps[i]);
            most = steps[i];
        }
    double blur = fmin(most - least, sum / 100) / usual;
    s->step = to_digits(roundest_step(sum / usual, blur), STEP_DIGITS);
    return 0;
}

static int open_output(slider *s)
{
    static const char *const id[] = {"id"};
    fd_cutter *cutter = s->cutter;
    size_t points = cutter->options->points;
    if (points && fd_axis_between(&cutter->arena, -s->before, s->after, points, &cutter->axis))
        return -1;
    if (!cutter->axis.points) {
        s->step = 1;
        if (s->timed && learn_step(s))
            return -1;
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

/* Moves the samples, which count from the event, to whole steps from the one nearest to it. */
static int snap(slider *s)
{
    const fd_samples *curve = &s->cutter->curve;
    double nearest = INFINITY, last = -INFINITY;
    for (size_t i = 0; i < curve->count; i++)
        if (fabs(fd_sample_at(curve, i)->time) < fabs(nearest) - s->step * 1e-3)
            nearest = fd_sample_at(curve, i)->time;
    double phase = fabs(nearest) < s->step * 0.51 ? nearest : remainder(nearest, s->step);
    for (size_t i = 0; i < curve->count; i++) {
        fd_sample *sample = fd_sample_at(curve, i);
        double steps = (sample->time - phase) / s->step, slot = rint(steps);
        s->source.first_line = sample->line;
        if (slot == last || (fabs(steps - slot) > 0.45 && i && i + 1 < curve->count))
            return fd_fail_at(&s->source, 0,
                              "the times are not %g apart, as they were at first; resample with "
                              "-n N or --grid FROM:STEP:TO",
                              s->step);
        sample->time = slot * s->step;
        last = slot;
    }
    return 0;
}

static fd_label kept_label(const slider *s, size_t sample, size_t k)
{
    double offset = fd_sample_at(&s->recent, sample)->values[s->recent.width - 1];
    const char *at = s->kept.bytes + (size_t)offset;
    fd_label label;
    for (size_t i = 0; i <= k; i++)
        at = fd_unpack_labels(at, &label, 1);
    return label;
}

/* The label that most of these samples have; of equals, the one that appears first. */
static int find_commonest(slider *s, size_t first, size_t end, size_t k, fd_label *commonest)
{
    size_t most = 0, winner = 0;
    fd_dictionary seen = {0};
    int status = 0;
    for (size_t i = first, run, index; i < end; i += run) {
        fd_label label = kept_label(s, i, k);
        for (run = 1; i + run < end && fd_same_label(label, kept_label(s, i + run, k));)
            run++;
        int is_new = 1;
        index = 0;
        if ((run < end - first && (is_new = fd_dictionary_add(&seen, label, &index)) < 0) ||
            fd_reserve(&s->votes, &s->vote_capacity, index + 1, sizeof *s->votes)) {
            status = -1;
            break;
        }
        s->votes[index] = run + (is_new ? 0 : s->votes[index]);
        if (s->votes[index] > most || (s->votes[index] == most && index < winner)) {
            most = s->votes[index];
            winner = index;
            *commonest = label.size ? label : FD_NA_LABEL;
        }
    }
    fd_dictionary_free(&seen);
    return status;
}

static fd_label find_earliest(const slider *s, size_t first, size_t end, size_t k)
{
    for (size_t i = first; i < end; i++)
        if (kept_label(s, i, k).size)
            return kept_label(s, i, k);
    return FD_NA_LABEL;
}

static int find_labels(slider *s, double origin, double reach, char number[FD_NUMBER_SIZE])
{
    fd_label *label = s->labels;
    *label++ = (fd_label){s->sequence.bytes, s->sequence.size};
    if (s->cutter->options->events) {
        const char *at = s->events.text.bytes + s->events.event[s->next].text;
        fd_unpack_labels(at, label, s->events.labels);
        label += s->events.labels;
        if (s->cutter->options->until)
            *label++ = (fd_label){number, fd_format_number(tidy_length(reach, origin), 0, number)};
    } else {
        *label++ = (fd_label){number, fd_format_number(origin, 15, number)};
    }
    for (size_t k = 0; k < s->cutter->keep.count; k++) {
        size_t first = search(s, origin - s->before, true), end = search(s, origin + reach, false);
        if (s->cutter->options->events)
            label[k] = find_earliest(s, first, end, k);
        else if (find_commonest(s, first, end, k, &label[k]))
            return -1;
    }
    return 0;
}

static int write_next(slider *s)
{
    fd_cutter *cutter = s->cutter;
    fd_samples *curve = &cutter->curve;
    double origin = origin_of_next(s), reach = reach_of_next(s);
    if (cutter->options->until && reach == 0)
        return fd_fail("%s: two events have the same time, %.15g, so no curve lies between them",
                       cutter->options->events, origin);
    if (!cutter->rows.capacity && open_output(s))
        return -1;
    size_t first = first_needed(s, origin - s->before), end = end_needed(s, origin + reach);
    curve->count = 0;
    if (fd_samples_copy(curve, &s->recent, first, end - first))
        return -1;
    for (size_t i = 0; i < curve->count; i++)
        fd_sample_at(curve, i)->time -= origin;
    for (size_t i = 0; cutter->options->until && i < curve->count; i++)
        fd_sample_at(curve, i)->time /= reach;
    if (s->timed && (fd_cut_settle(cutter, &s->source) || (s->step && snap(s))))
        return -1;
    char number[FD_NUMBER_SIZE];
    uint64_t placed = cutter->placed;
    if (find_labels(s, origin, reach, number) ||
        fd_cut_write(cutter, s->labels,
                     s->events.kind == FD_CLOCK_DATES ? s->events.event[s->next].day : NAN,
                     s->begins))
        return -1;
    s->empty += cutter->placed == placed;
    s->begins = false;
    s->written++;
    s->next++;
    return 0;
}

/* Writes the curves that end at the last sample or before. */
static int catch_up(slider *s, double last)
{
    bool shows_step = !s->timed || s->cutter->options->until || s->cutter->rows.capacity ||
                      (s->recent.count > 1 && last - time_at(s, 0) >= s->before + s->after);
    while (shows_step && (s->due = origin_of_next(s) + reach_of_next(s)) <= last)
        if (write_next(s))
            return -1;
    return 0;
}

static int end_sequence(slider *s)
{
    if (!s->cutter->options->events) {
        double covered = s->next ? origin_of_next(s) - s->stride + s->after + 1 : 0;
        s->left_over += (size_t)fmax(s->row - fmax(covered, origin_of_next(s)), 0);
        return 0;
    }
    while (s->next < s->end)
        if (write_next(s))
            return -1;
    return 0;
}

static int begin_sequence(slider *s, const fd_block *block, size_t row)
{
    fd_label name = fd_cell(&s->cutter->table, block, row, 0);
    if (end_sequence(s))
        return -1;
    s->recent.count = s->kept.size = s->sequence.size = s->next = 0;
    s->row = 0;
    s->due = -INFINITY;
    s->end = SIZE_MAX;
    s->begins = true;
    s->source = (fd_block){.file = block->file, .counts_rows = block->counts_rows};
    fd_append(&s->sequence, name.bytes, name.size);
    if (!s->cutter->options->events)
        return s->sequence.failed ? -1 : 0;
    if (s->timed && s->cutter->clock.kind != s->events.kind)
        return fd_fail_at(block, row, "the signal and %s spell their times in different ways",
                          s->cutter->options->events);
    fd_events_of(&s->events, name, &s->next, &s->end);
    if (s->next == s->end)
        fd_tell(FD_NOTICE, "%s: sequence %.*s has no events", block->file,
                (int)FD_MIN(name.size, 80), name.bytes);
    s->met += s->end - s->next;
    s->end -= s->events.until_next && s->next < s->end; /* the last event only ends a curve */
    return s->sequence.failed ? -1 : 0;
}

/* Forgets the samples that no curve needs any more, but for a few that show the step. */
static void tidy(slider *s)
{
    fd_samples *recent = &s->recent;
    size_t first = first_needed(s, origin_of_next(s) - s->before);
    first = FD_MIN(first, recent->count - LEAST_RECENT / 2);
    recent->count -= first;
    memmove(recent->bytes, fd_sample_at(recent, first), recent->count * fd_sample_size(recent));
    s->tidy_at = 2 * recent->count;
    if (!s->cutter->keep.count)
        return;
    double dropped = fd_sample_at(recent, 0)->values[recent->width - 1];
    s->kept.size -= (size_t)dropped;
    memmove(s->kept.bytes, s->kept.bytes + (size_t)dropped, s->kept.size);
    for (size_t i = 0; i < recent->count; i++)
        fd_sample_at(recent, i)->values[recent->width - 1] -= dropped;
}

static int remember(slider *s, const fd_block *block, size_t row, double time)
{
    const fd_cutter *cutter = s->cutter;
    size_t values = cutter->table.columns->values;
    if (s->recent.count >= s->tidy_at)
        tidy(s);
    fd_sample *sample = fd_samples_add(&s->recent, block, row, values, time, FD_NO_ZONE);
    if (!sample)
        return -1;
    if (cutter->keep.count)
        sample->values[values] = (double)s->kept.size;
    for (size_t i = 0; i < cutter->keep.count; i++) {
        fd_label cell = fd_cell(&cutter->table, block, row, cutter->keep.column[i]);
        cell.size = fd_label_is_missing(cutter->table.reader, cell) ? 0 : cell.size;
        fd_pack_labels(&s->kept, &cell, 1);
    }
    return s->kept.failed ? -1 : 0;
}

static int add_row(slider *s, const fd_block *block, size_t row, const fd_moment *moment)
{
    double time = s->timed ? fd_instant(moment) : s->row++;
    /* A time may be repeated, so it is complete only when a later one comes. */
    double last = s->timed && s->recent.count ? time_at(s, s->recent.count - 1) : time;
    if (time < last)
        return fd_fail_at(block, row,
                          "the time goes back; sort the signal with the earliest row first, or "
                          "name the column of subjects with --seq");
    if ((time > last && last >= s->due && catch_up(s, last)) || remember(s, block, row, time))
        return -1;
    return !s->timed && time >= s->due ? catch_up(s, time) : 0;
}

static int add_rows(void *shape, const fd_block *block, size_t first, size_t count,
                    const fd_place *places)
{
    slider *s = shape;
    if ((block->begins[first] || !s->source.file) && begin_sequence(s, block, first))
        return -1;
    for (size_t i = 0; i < count; i++)
        if (add_row(s, block, first + i, &places[i].moment))
            return -1;
    return 0;
}

static int report(const slider *s)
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

static int start(slider *s)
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
    cutter->curve.width = s->recent.width = cutter->curve.width + (cutter->keep.count > 0);
    if (options->events && fd_events_read(cutter, &s->events))
        return -1;
    s->labels =
        fd_take(&cutter->arena, 3 + FD_CALENDAR_LABELS + s->events.labels + cutter->keep.count,
                sizeof(fd_label));
    return s->labels ? 0 : -1;
}

int fd_cut_windows(fd_cutter *cutter)
{
    slider s = {.cutter = cutter, .timed = cutter->clock.picks.count > 0, .tidy_at = LEAST_RECENT};
    bool failed = start(&s) || fd_cut_read(cutter, add_rows, &s) || end_sequence(&s) || report(&s);
    fd_events_free(&s.events);
    free(s.sequence.bytes);
    free(s.recent.bytes);
    free(s.kept.bytes);
    free(s.votes);
    return failed ? -1 : 0;
}
