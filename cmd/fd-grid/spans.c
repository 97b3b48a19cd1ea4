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

/* Makes a row a span: 1, or 0 where its time is missing, or -1. */
static inline int place_row(const fd_cutter *cutter, fd_clock *clock, size_t row, fd_span *span,
                            double *time)
{
    fd_moment moment = {.zone = FD_NO_ZONE};
    int timed = clock->picks.count ? fd_clock_read(clock, row, &moment) : 1;
    if (timed <= 0)
        return timed;
    const fd_block *block = &cutter->table.block;
    *span = (fd_span){.first = row,
                      .count = 1,
                      .begins = block->begins[row],
                      .day = moment.day,
                      .zone = moment.zone,
                      .times = time};
    if (moment.is_leap_second)
        span->zone = FD_ZONE_REPEATING;
    if (!cutter->period)
        *time = cutter->options->is_long && clock->kind != FD_CLOCK_NUMBERS ? moment.second / 3600
                                                                            : fd_instant(&moment);
    else if (!fd_period_place(cutter->period, &moment, &span->period, time))
        return fd_fail_at(block, row, "the time %g is too large for a period of %g", moment.second,
                          cutter->period->length);
    return 1;
}

static inline bool continues(const fd_cutter *cutter, const fd_span *span, const fd_span *next)
{
    const fd_input *table = &cutter->table;
    size_t row = next->first;
    if (!span->count || next->begins || next->period != span->period || next->day != span->day ||
        next->zone != span->zone ||
        fd_line_of(&table->block, row) != fd_line_of(&table->block, row - 1) + 1)
        return false;
    for (size_t i = 0; i < cutter->naming.count; i++) {
        fd_label cell = fd_cell(table, row, cutter->naming.column[i]);
        fd_label above = fd_cell(table, row - 1, cutter->naming.column[i]);
        if (cell.size != above.size || !fd_same_bytes(cell.bytes, above.bytes, cell.size))
            return false;
    }
    return true;
}

/* A time that is missing, wrong or ambiguous is left for the true clock to meet in its turn. */
static int find_spans(void *context, size_t index, size_t thread)
{
    (void)thread;
    round_of_rows *round = context;
    const fd_cutter *cutter = round->cutter;
    fd_clock clock = cutter->clock;
    clock.is_copy = true;
    fd_span *spans = round->spans[index], next;
    size_t count = 0, end = FD_MIN((index + 1) * TASK_ROWS, round->count);
    for (size_t i = index * TASK_ROWS; i < end; i++)
        if (place_row(cutter, &clock, round->first + i, &next, &round->times[i]) <= 0)
            spans[count++] = (fd_span){.first = round->first + i};
        else if (count && continues(cutter, &spans[count - 1], &next))
            spans[count - 1].count++;
        else
            spans[count++] = next;
    round->span_counts[index] = count;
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
    double time;
    fd_span late;
    if (!span->count) {
        int timed = place_row(cutter, &cutter->clock, span->first, &late, &time);
        if (timed <= 0)
            return timed ? -1 : leave_out(self, span->first);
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
    return fd_grid_output_flush(&cutter->rows); /* the next read may wait */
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
