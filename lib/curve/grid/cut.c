#include "curve/grid/cut.h"

#include "num/threads.h"

#include <math.h>

enum { TASK_ROWS = 2048, ROUND_ROWS = 16 * TASK_ROWS };

/* Rows of which all threads take notes, before one sorts them into curves. */
typedef struct {
    const fd_cutter *cutter;
    const fd_block *block;
    size_t first, count;
    fd_row_notes *notes;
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
    size_t labels = 1 + count + cutter->keep.count, points = cutter->axis.points;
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
    for (size_t i = 0; i < in->values; i++)
        if (fd_axis_names(&cutter->arena, &cutter->axis, in->value_names[i],
                          out + labels + i * points))
            return -1;
    cutter->rows.columns = (fd_columns){labels, out, in->values * points, out + labels};
    return fd_outbox_open(&cutter->rows, &cutter->arena);
}

int fd_cut_write(fd_cutter *cutter, const fd_label *labels, bool begins)
{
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
static int take_notes(void *context, size_t index, size_t thread)
{
    (void)thread;
    const round_of_rows *round = context;
    fd_clock clock = round->cutter->clock;
    clock.is_copy = true;
    size_t first = index * TASK_ROWS, end = FD_MIN(first + TASK_ROWS, round->count);
    for (size_t i = first; i < end; i++) {
        fd_row_notes *notes = &round->notes[i];
        size_t row = round->first + i;
        notes->moment = (fd_moment){.zone = FD_NO_ZONE};
        notes->timed =
            !clock.picks.count || (clock.kind != FD_CLOCK_UNKNOWN &&
                                   fd_clock_read(&clock, round->block, row, &notes->moment) > 0);
        notes->same_name =
            i > first && notes[-1].timed && repeats_name(round->cutter, round->block, row);
    }
    return 0;
}

static int add_rows(fd_cutter *cutter, const round_of_rows *round, fd_cut_adder *add, void *shape)
{
    const fd_block *block = round->block;
    for (size_t i = 0; i < round->count; i++) {
        fd_row_notes *notes = &round->notes[i];
        size_t row = round->first + i;
        int timed = notes->timed || !cutter->clock.picks.count
                        ? 1
                        : fd_clock_read(&cutter->clock, block, row, &notes->moment);
        if (timed < 0 ||
            (timed ? add(shape, block, row, notes) : check_timeless(cutter, block, row)))
            return -1;
        cutter->samples += (uint64_t)timed;
    }
    return 0;
}

int fd_cut_read(fd_cutter *cutter, fd_cut_adder *add, void *shape)
{
    fd_block block;
    round_of_rows round = {.cutter = cutter, .block = &block};
    if (!(round.notes = fd_take(&cutter->arena, ROUND_ROWS, sizeof *round.notes)))
        return -1;
    int status;
    while ((status = fd_read(cutter->table.reader, &block)) > 0) {
        for (round.first = 0; round.first < block.rows; round.first += round.count) {
            round.count = FD_MIN(block.rows - round.first, (size_t)ROUND_ROWS);
            if (cutter->clock.picks.count || cutter->naming.count)
                fd_parallel((round.count + TASK_ROWS - 1) / TASK_ROWS, take_notes, &round);
            if (add_rows(cutter, &round, add, shape))
                return -1;
        }
        if (fd_outbox_flush(&cutter->rows)) /* the next read may wait */
            return -1;
    }
    return status || cutter->samples ? status : fd_fail("the input has no rows");
}
