#include "cut.h"

#include "fd/num/threads.h"

#include <math.h>

enum { TASK_ROWS = 2048, ROUND_ROWS = 16 * TASK_ROWS };

/* A row has a place yet to be found, or a place, or also the same curve as the row above. */
enum { UNPLACED, PLACED, FOLLOWS };

/* Rows that all threads place, before one sorts them into curves. */
typedef struct {
    const fd_cutter *cutter;
    const fd_block *block;
    size_t first, count;
    fd_place places[ROUND_ROWS];
    uint8_t states[ROUND_ROWS];
} round_of_rows;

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
    size_t labels =
        1 + count + cutter->keep.count + (cutter->options->calendar ? FD_CALENDAR_LABELS : 0);
    size_t points = cutter->axis.points;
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
    if (cutter->options->calendar)
        memcpy(out + labels - FD_CALENDAR_LABELS, fd_calendar_names, sizeof fd_calendar_names);
    for (size_t i = 0; i < in->values; i++)
        if (fd_axis_names(&cutter->arena, &cutter->axis, in->value_names[i],
                          out + labels + i * points))
            return -1;
    cutter->rows.columns = (fd_columns){labels, out, in->values * points, out + labels};
    return fd_outbox_open(&cutter->rows, &cutter->arena);
}

int fd_cut_write(fd_cutter *cutter, fd_label *labels, double day, bool begins)
{
    if (cutter->options->calendar) {
        if (isnan(day))
            return fd_fail("--calendar needs dates, in --time or in --id");
        fd_calendar_labels((int)day, labels + cutter->rows.columns.labels - FD_CALENDAR_LABELS);
    }
    double *out = fd_outbox_add(&cutter->rows, labels, begins);
    if (!out)
        return -1;
    for (size_t i = 0; i < cutter->table.columns->values; i++, out += cutter->axis.points)
        cutter->placed +=
            fd_resample(&cutter->curve, i, &cutter->axis, &cutter->bridging, &cutter->spacing, out);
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

/* 1, or 0 where the time is missing, or -1. */
static int place_row(const fd_period *period, fd_clock *clock, const fd_block *block, size_t row,
                     fd_place *place)
{
    *place = (fd_place){.moment.zone = FD_NO_ZONE};
    int timed = clock->picks.count ? fd_clock_read(clock, block, row, &place->moment) : 1;
    if (timed > 0 && period &&
        !fd_period_place(period, &place->moment, &place->period, &place->position))
        return fd_fail_at(block, row, "the time %g is too large for a period of %g",
                          place->moment.second, period->length);
    return timed;
}

static bool repeats_name(const fd_cutter *cutter, const fd_block *block, size_t row)
{
    for (size_t i = 0; i < cutter->naming.count; i++) {
        size_t column = cutter->naming.column[i];
        if (!fd_same_label(fd_cell(&cutter->table, block, row, column),
                           fd_cell(&cutter->table, block, row - 1, column)))
            return false;
    }
    return true;
}

/* A time that is missing, wrong or in doubt is left for the true clock to meet in its turn. */
static int place_rows(void *context, size_t index, size_t thread)
{
    (void)thread;
    round_of_rows *round = context;
    const fd_cutter *cutter = round->cutter;
    const fd_block *block = round->block;
    fd_clock clock = cutter->clock;
    clock.is_copy = true;
    size_t first = index * TASK_ROWS, end = FD_MIN(first + TASK_ROWS, round->count);
    bool above = false;
    for (size_t i = first, row = round->first + i; i < end; i++, row++) {
        fd_place *place = &round->places[i];
        bool placed = place_row(cutter->period, &clock, block, row, place) > 0;
        bool follows = above && !block->begins[row] && place->period == place[-1].period &&
                       repeats_name(cutter, block, row);
        round->states[i] = !placed ? UNPLACED : follows ? FOLLOWS : PLACED;
        above = placed;
    }
    return 0;
}

static int add_rows(fd_cutter *cutter, round_of_rows *round, fd_cut_adder *add, void *shape)
{
    const fd_block *block = round->block;
    for (size_t i = 0, end; i < round->count; i = end) {
        size_t row = round->first + i;
        for (end = i + 1; end < round->count && round->states[end] == FOLLOWS;)
            end++;
        int timed = round->states[i] != UNPLACED
                        ? 1
                        : place_row(cutter->period, &cutter->clock, block, row, &round->places[i]);
        if (timed < 0 || (timed ? add(shape, block, row, end - i, &round->places[i])
                                : check_timeless(cutter, block, row)))
            return -1;
        cutter->samples += timed ? end - i : 0;
    }
    return 0;
}

int fd_cut_read(fd_cutter *cutter, fd_cut_adder *add, void *shape)
{
    fd_block block;
    round_of_rows *round = fd_take(&cutter->arena, 1, sizeof *round);
    if (!round)
        return -1;
    round->cutter = cutter;
    round->block = &block;
    int status;
    while ((status = fd_read(cutter->table.reader, &block)) > 0) {
        for (round->first = 0; round->first < block.rows; round->first += round->count) {
            round->count = FD_MIN(block.rows - round->first, (size_t)ROUND_ROWS);
            fd_parallel((round->count + TASK_ROWS - 1) / TASK_ROWS, place_rows, round);
            if (add_rows(cutter, round, add, shape))
                return -1;
        }
        if (fd_outbox_flush(&cutter->rows)) /* the next read may wait */
            return -1;
    }
    return status || cutter->samples ? status : fd_fail("the input has no rows");
}
