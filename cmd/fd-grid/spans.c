/* Reads the times of a table's rows on all threads, and finds the spans that belong together. */
#include "cut.h"

#include "fd/num/threads.h"

#include <inttypes.h>
#include <math.h>

enum { TASK_ROWS = 1024, ROUND_TASKS = 64, ROUND_ROWS = ROUND_TASKS * TASK_ROWS };

/* A span of no rows stands for one whose time a thread left unread. */
typedef struct {
    const fd_cutter *cutter;
    size_t first, count;
    double times[ROUND_ROWS];
    fd_span spans[ROUND_TASKS][TASK_ROWS];
    size_t span_counts[ROUND_TASKS];
} round_of_rows;

typedef struct {
    fd_cutter *cutter;
    fd_span_adder *add;
    void *shape;
    bool begins;            /* at a row that was left out */
    uint64_t untimed, lost; /* rows left out; those with a value that came after a time */
    fd_saved_error first_lost;
} reading;

static inline bool same_names(const fd_label *row, size_t width, fd_picks naming)
{
    for (size_t i = 0; i < naming.count; i++) {
        fd_label cell = row[naming.column[i]], above = (row - width)[naming.column[i]];
        if (cell.size != above.size ||
            (cell.bytes != above.bytes && !fd_same_bytes(cell.bytes, above.bytes, cell.size)))
            return false;
    }
    return true;
}

/* The first row after this one that begins a sequence, has other names or skips a line, or `end`.
 */
static size_t find_break(const fd_cutter *cutter, size_t row, size_t end)
{
    const fd_block *block = &cutter->table.block;
    size_t width = cutter->table.columns->labels;
    const uint64_t *lines = block->lines;
    fd_picks naming = cutter->naming;
    while (++row < end && !block->begins[row] && (!lines || lines[row] == lines[row - 1] + 1) &&
           same_names(block->labels + row * width, width, naming))
        ;
    return row;
}

/*
 * Rows of one day and zone have their seconds in `times`. Turns these into what a span has, as far
 * as the period stays the same, and returns how many that is: 0 on failure.
 */
static size_t place_rows(const fd_cutter *cutter, fd_moment moment, size_t row, size_t count,
                         double *times, fd_span *span)
{
    const fd_block *block = &cutter->table.block;
    *span = (fd_span){.first = row,
                      .count = count,
                      .begins = block->begins[row],
                      .day = moment.day,
                      .zone = moment.is_leap_second ? FD_REPEATING_ZONE : moment.zone,
                      .times = times};
    if (cutter->period) {
        span->count = fd_period_place(cutter->period, moment.day, times, count, &span->period);
        if (!span->count)
            (void)fd_fail_at(block, row, "the time %g is too large for a period of %g", *times,
                             cutter->period->length);
    } else if (cutter->options->is_long) {
        for (size_t i = 0; cutter->clock.kind > FD_CLOCK_NUMBERS && i < count; i++)
            times[i] /= 3600;
    } else if (cutter->clock.kind > FD_CLOCK_NUMBERS) {
        moment.second = 0;
        for (size_t i = 0; i < count; i++)
            times[i] += fd_instant(&moment);
    }
    return span->count;
}

/* A time that is missing, wrong or ambiguous is left for the true clock to meet in its turn. */
static int find_spans(void *context, size_t index, size_t thread)
{
    (void)thread;
    round_of_rows *round = context;
    const fd_cutter *cutter = round->cutter;
    fd_clock clock = cutter->clock;
    clock.is_copy = true;
    fd_span *span = round->spans[index];
    fd_moment moment = {.zone = FD_NO_ZONE};
    size_t row = round->first + index * TASK_ROWS,
           end = FD_MIN(row + TASK_ROWS, round->first + round->count);
    size_t named = row, timed = clock.picks.count ? row : end; /* rows are alike up to these */
    for (; row < end; span++) {
        double *times = round->times + (row - round->first);
        if (row >= named)
            named = find_break(cutter, row, end);
        if (row >= timed && fd_clock_read(&clock, row, &moment) > 0) {
            *times = moment.second;
            timed = row + 1 + fd_clock_read_alike(&clock, row + 1, end - row - 1, times + 1);
        }
        if (row >= timed ||
            !place_rows(cutter, moment, row, FD_MIN(named, timed) - row, times, span))
            *span = (fd_span){.first = row};
        row += FD_MAX(span->count, 1);
    }
    round->span_counts[index] = (size_t)(span - round->spans[index]);
    return 0;
}

/* Exports have notes and settings among their rows. A value with a part of a time is none. */
static int leave_out(reading *self, size_t row)
{
    const fd_cutter *cutter = self->cutter;
    const fd_input *table = &cutter->table;
    size_t width = table->columns->values;
    self->begins |= table->block.begins[row];
    self->untimed++;
    if (fd_count_missing(table->block.values + row * width, width) == width)
        return 0;
    bool has_part = false;
    for (size_t i = 0; i < cutter->clock.picks.count; i++)
        has_part |=
            !fd_label_is_missing(table->reader, fd_cell(table, row, cutter->clock.picks.column[i]));
    if (!has_part && (!cutter->samples || self->lost++))
        return 0;
    (void)fd_fail_at(&table->block, row, "the time (%s) is missing; fill it in or remove the row",
                     cutter->options->time);
    fd_save_error(&self->first_lost);
    return has_part ? -1 : 0;
}

static int add_span(reading *self, fd_span *span)
{
    fd_cutter *cutter = self->cutter;
    fd_moment moment;
    fd_span late;
    if (!span->count) {
        int timed = fd_clock_read(&cutter->clock, span->first, &moment);
        if (timed <= 0)
            return timed ? -1 : leave_out(self, span->first);
        if (!place_rows(cutter, moment, span->first, 1, &moment.second, &late))
            return -1;
        span = &late;
    }
    span->begins |= self->begins;
    self->begins = false;
    cutter->samples += span->count;
    return self->add(self->shape, span);
}

static int add_block(reading *self, round_of_rows *round)
{
    fd_cutter *cutter = self->cutter;
    for (round->first = 0; round->first < cutter->table.block.rows; round->first += round->count) {
        round->count = FD_MIN(cutter->table.block.rows - round->first, (size_t)ROUND_ROWS);
        size_t tasks = (round->count + TASK_ROWS - 1) / TASK_ROWS;
        fd_parallel(tasks, find_spans, round);
        for (size_t task = 0; task < tasks; task++)
            for (size_t i = 0; i < round->span_counts[task]; i++)
                if (add_span(self, &round->spans[task][i]))
                    return -1;
    }
    return fd_report_flush(&cutter->rows); /* the next read may wait */
}

int fd_cut_read(fd_cutter *cutter, fd_span_adder *add, void *shape)
{
    reading self = {.cutter = cutter, .add = add, .shape = shape};
    round_of_rows *round = fd_take(&cutter->arena, 1, sizeof *round);
    if (!round)
        return -1;
    round->cutter = cutter;
    int status;
    while ((status = fd_input_read(&cutter->table)) > 0)
        if (add_block(&self, round))
            return -1;
    if (status)
        return -1;
    if (!cutter->samples)
        return self.untimed ? fd_fail("no row has a time in %s", cutter->options->time)
                            : fd_fail("the input has no rows");
    if (self.lost >= cutter->samples) /* these are the data, then, with their times left blank */
        return fd_restore_error(&self.first_lost);
    if (self.untimed)
        fd_tell(FD_NOTICE, "left out %" PRIu64 " row%s with no time", self.untimed,
                fd_plural(self.untimed));
    return 0;
}
