#include "events.h"

#include <math.h>
#include <stdlib.h>

/* Row names, as R and pandas write them, are no times. */
static bool may_hold_times(fd_input *table, size_t column)
{
    fd_clock clock;
    fd_moment moment;
    if (!strcmp(table->columns->label_names[column], "row") ||
        fd_clock_start(&clock, table, (fd_picks){1, &column}, NULL))
        return false;
    fd_label first = fd_cell(table, 0, column);
    return fd_clock_sees_date(&clock, 0) ||
           (first.size && (fd_is_digit(*first.bytes) || memchr(first.bytes, ':', first.size))) ||
           (!fd_label_number(table->reader, &table->block, 0, column, &moment.second) &&
            !isnan(moment.second));
}

static int find_only_time(fd_input *table, size_t subject, size_t end, size_t *time)
{
    const char *const *names = table->columns->label_names;
    *time = 0;
    for (size_t column = 1; column < table->columns->labels; column++) {
        if (column == subject || column == end || !may_hold_times(table, column))
            continue;
        if (*time)
            return fd_fail(
                "%s: the events could be in the column \"%s\" or \"%s\"; name it with --event-time",
                table->paths[0], names[*time], names[column]);
        *time = column;
    }
    return *time ? 0
                 : fd_fail("%s has no column of times; name it with --event-time", table->paths[0]);
}

/* The time is in the columns that an option names, or has a usual name, or is the only one. */
static int pick_time(fd_cutter *cutter, fd_input *table, const fd_picks *end, fd_picks *time,
                     size_t *subject)
{
    static const char *const usual[] = {"sample", "time", "onset", "t"};
    const fd_columns *in = table->columns;
    const char *named = table->options.named;
    const char *seq = cutter->table.options.seq;
    if (seq && fd_reader_find_label(table->reader, seq, subject))
        return -1;
    if (cutter->options->event_time)
        return fd_input_pick(table, &cutter->arena, named, time);
    if (named && !fd_input_pick(table, &cutter->arena, named, time))
        return 0;
    *time = (fd_picks){1, fd_take(&cutter->arena, 1, sizeof(size_t))};
    if (!time->column)
        return -1;
    for (size_t i = cutter->options->time != NULL; i < FD_COUNT(usual); i++)
        if (fd_find_name(in->label_names, in->labels, usual[i], time->column))
            return 0;
    return find_only_time(table, *subject, end->count ? end->column[0] : 0, time->column);
}

static int pick_labels(fd_cutter *cutter, const fd_input *table, const fd_picks *time,
                       fd_picks *carried, fd_events *events)
{
    const fd_columns *in = table->columns;
    *carried = (fd_picks){0, fd_take(&cutter->arena, in->labels, sizeof(size_t))};
    events->names = fd_take(&cutter->arena, in->labels + 1, sizeof *events->names);
    if (cutter->arena.failed)
        return -1;
    size_t id = time->count == 1 ? time->column[0] : 0;
    if (id)
        carried->column[carried->count++] = id;
    for (size_t column = 1; column < in->labels; column++)
        if (column != events->subject && column != id)
            carried->column[carried->count++] = column;
    for (size_t i = 0; i < carried->count; i++) {
        const char *name = in->label_names[carried->column[i]];
        events->names[i] = i || !id ? fd_copy_text(&cutter->arena, name, strlen(name)) : "id";
    }
    events->labels = carried->count;
    events->names[events->labels] = "length";
    return cutter->arena.failed ? -1 : 0;
}

static int read_time(const fd_cutter *cutter, fd_clock *clock, size_t row, double *time,
                     fd_moment *moment)
{
    const fd_block *block = &clock->table->block;
    int timed = fd_clock_read(clock, row, moment);
    if (timed <= 0)
        return timed ? -1
                     : fd_fail_at(block, row, "column %s: the event's time is missing",
                                  clock->table->columns->label_names[clock->picks.column[0]]);
    *time = fd_instant(moment);
    if (!cutter->options->time && (clock->kind != FD_CLOCK_NUMBERS || *time != floor(*time)))
        return fd_fail_at(block, row,
                          "the event is not at a row number; if it is at a time, name "
                          "the signal's clock with --time");
    return 0;
}

static int compare_events(const void *left, const void *right)
{
    const fd_event *a = left, *b = right;
    if (a->sequence != b->sequence)
        return a->sequence < b->sequence ? -1 : 1;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->text > b->text) - (a->text < b->text);
}

static int add_event(const fd_cutter *cutter, size_t row, fd_events *events)
{
    fd_clock *clock = &events->clock, *ends = &events->ends;
    const fd_picks *carried = &events->carried;
    const fd_block *block = &clock->table->block;
    fd_event event = {.text = events->text.size};
    fd_moment start, end;
    if (read_time(cutter, clock, row, &event.time, &start) ||
        (ends->picks.count && read_time(cutter, ends, row, &event.end, &end)))
        return -1;
    event.day = start.day;
    events->zone = events->count ? events->zone : start.zone;
    if (ends->picks.count && (ends->kind != clock->kind || event.end <= event.time))
        return fd_fail_at(block, row,
                          "column %s: the event does not end after it begins; --until takes "
                          "a time on the same clock, not a duration",
                          cutter->options->until);
    for (size_t i = 0; i < carried->count; i++) {
        fd_label cell = fd_cell(clock->table, row, carried->column[i]);
        fd_pack_labels(&events->text, &cell, 1);
    }
    fd_label sequence = fd_cell(clock->table, row, events->subject);
    if (events->text.failed ||
        fd_dictionary_add(&events->sequences, sequence, &event.sequence) < 0 ||
        fd_reserve(&events->event, &events->capacity, events->count + 1, sizeof event))
        return -1;
    if (events->live && events->count &&
        compare_events(&event, &events->event[events->count - 1]) < 0)
        return fd_fail_at(block, row,
                          "the events are out of order; where they and the signal both come "
                          "through pipes, give --sort");
    events->event[events->count++] = event;
    return 0;
}

static int add_block(const fd_cutter *cutter, fd_events *events)
{
    for (size_t row = 0; row < events->table.block.rows; row++)
        if (add_event(cutter, row, events))
            return -1;
    events->kind = events->clock.kind;
    return 0;
}

int fd_events_read_more(const fd_cutter *cutter, fd_events *events)
{
    int status = fd_input_read(&events->table);
    events->live = status > 0;
    return status > 0 ? add_block(cutter, events) : status;
}

static int read_rows(fd_cutter *cutter, fd_input *table, fd_events *events)
{
    const char *until = cutter->options->until;
    fd_picks time, end;
    int status = fd_input_read(table);
    if (status <= 0)
        return status ? -1 : fd_fail("%s has no events", table->paths[0]);
    events->until_next = until && !strcmp(until, "next");
    if (fd_input_pick(table, &cutter->arena, events->until_next ? NULL : until, &end) ||
        fd_clock_start(&events->ends, table, end, cutter->options->date_format) ||
        pick_time(cutter, table, &end, &time, &events->subject) ||
        pick_labels(cutter, table, &time, &events->carried, events) ||
        fd_clock_start(&events->clock, table, time, cutter->options->date_format))
        return -1;
    if (events->live)
        return add_block(cutter, events);
    for (; status > 0; status = fd_input_read(table))
        if (add_block(cutter, events))
            return -1;
    qsort(events->event, events->count, sizeof *events->event, compare_events);
    return status;
}

int fd_events_read(fd_cutter *cutter, fd_events *events)
{
    const fd_read_options *signal = &cutter->table.options;
    fd_input *table = &events->table;
    *table = (fd_input){.paths = &cutter->options->events,
                        .count = 1,
                        .options = {.table = true,
                                    .any_order = true,
                                    .idle = signal->idle,
                                    .missing = signal->missing,
                                    .decimal = signal->decimal}};
    const char *time = cutter->options->time;
    /* A column's number in --time is that in the signal, and means nothing here. */
    table->options.named = cutter->options->event_time                 ? cutter->options->event_time
                           : time && time[strspn(time, "0123456789,")] ? time
                                                                       : NULL;
    if (fd_input_open(table))
        return -1;
    events->live =
        !cutter->options->sort && !fd_input_is_stored(table) && !fd_input_is_stored(&cutter->table);
    return read_rows(cutter, table, events);
}

static size_t first_from(const fd_events *events, size_t sequence)
{
    size_t low = 0, high = events->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (events->event[middle].sequence < sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void fd_events_of(const fd_events *events, fd_label sequence, size_t *first, size_t *end)
{
    size_t index = events->sequences.count;
    fd_dictionary_find(&events->sequences, sequence, &index);
    *first = first_from(events, index);
    *end = first_from(events, index + 1);
}

void fd_events_free(fd_events *events)
{
    fd_input_close(&events->table);
    free(events->event);
    free(events->text.bytes);
    fd_dictionary_free(&events->sequences);
}
