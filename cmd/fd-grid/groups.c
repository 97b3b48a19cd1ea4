#include "groups.h"

#include <math.h>
#include <stdlib.h>

enum { STORED_BUDGET = 1 << 22 };

typedef struct {
    const fd_block *block;
    size_t index;
    const fd_place *place;
} placed_row;

static fd_label naming_cell(const fd_groups *groups, const placed_row *row, size_t i)
{
    return fd_cell(&groups->cutter->table, row->block, row->index,
                   groups->cutter->naming.column[i]);
}

static bool continues(const fd_groups *groups, const placed_row *row)
{
    const fd_held *curve = groups->current;
    if (!curve || row->block->begins[row->index] ||
        (groups->periodic && curve->rank != row->place->period))
        return false;
    for (size_t i = 0; i < groups->cutter->naming.count; i++)
        if (!fd_same_label(naming_cell(groups, row, i), fd_batch_label(&groups->batch, curve, i)))
            return false;
    return true;
}

/* Ids that are dates tell the curves' order. Other ids are no fault. */
static double date_of_id(fd_groups *groups, const placed_row *row)
{
    fd_clock *clock = &groups->id_clock;
    fd_moment moment;
    groups->dated = groups->dated && fd_clock_read(clock, row->block, row->index, &moment) > 0 &&
                    clock->kind == FD_CLOCK_DATES && clock->whole;
    return groups->dated ? moment.day + moment.second / FD_DAY_SECONDS : NAN;
}

static int begin_curve(fd_groups *groups, const placed_row *row, fd_held *curve)
{
    const fd_block *block = row->block;
    curve->rank = groups->periodic ? row->place->period : date_of_id(groups, row);
    curve->day = row->place->moment.day;
    curve->file = block->file;
    curve->line = fd_line_of(block, row->index);
    groups->counts_rows = block->counts_rows;
    for (size_t i = 0; i < groups->cutter->naming.count; i++) {
        fd_label cell = naming_cell(groups, row, i);
        size_t column = groups->cutter->naming.column[i];
        if (!cell.size && column)
            return fd_fail_at(block, row->index,
                              "column %s is empty; every row must name its curve",
                              groups->cutter->table.columns->label_names[column]);
        if (fd_batch_offer(&groups->batch, curve, i, 0, cell))
            return -1;
    }
    return 0;
}

/* The key begins with the sequence's name. Sizes follow the cells, so no two keys look alike. */
static fd_held *find_curve(fd_groups *groups, const placed_row *row)
{
    fd_buffer *key = &groups->key;
    size_t name_size = key->size = 0;
    if (groups->files > 1)
        fd_appendf(key, "%zu:", groups->files);
    for (size_t i = 0; i < groups->cutter->naming.count; i++) {
        fd_label cell = naming_cell(groups, row, i);
        fd_append(key, cell.bytes, cell.size);
        name_size = i ? name_size : key->size;
        fd_append(key, &cell.size, sizeof cell.size);
    }
    if (groups->periodic)
        fd_append(key, &row->place->period, sizeof row->place->period);
    if (key->failed)
        return NULL;
    fd_held *curve = fd_batch_curve(&groups->batch, (fd_label){key->bytes, key->size},
                                    (fd_label){key->bytes, name_size});
    return curve && !curve->count && begin_curve(groups, row, curve) ? NULL : curve;
}

/* `before` rows of the curve came before this one. */
static double position_of(const fd_groups *groups, const fd_place *place, const fd_held *curve,
                          size_t before)
{
    const fd_clock *clock = &groups->cutter->clock;
    if (groups->periodic)
        return place->position;
    if (!clock->picks.count)
        return (double)before;
    if (clock->kind == FD_CLOCK_NUMBERS)
        return place->moment.second;
    return (place->moment.day - curve->day) * 24.0 + place->moment.second / 3600;
}

static int zone_of(const fd_groups *groups, const fd_moment *moment, const fd_held *curve,
                   double time)
{
    if (moment->zone != FD_NO_ZONE)
        return moment->zone;
    bool may_repeat = groups->cutter->clock.kind == FD_CLOCK_DATES
                          ? fd_hour_may_repeat(moment->day, moment->second / 3600)
                          : groups->dated && fd_hour_may_repeat((int)curve->rank, time);
    return may_repeat ? FD_ZONE_CHANGING : FD_NO_ZONE;
}

static int offer_labels(fd_groups *groups, const fd_block *block, size_t row, double time)
{
    const fd_cutter *cutter = groups->cutter;
    fd_held *curve = groups->current;
    /* Labels cannot wait for the whole curve: one long fall in the time of day is midnight. */
    if (cutter->clock.kind == FD_CLOCK_TIMES && time < curve->last) {
        curve->past_midnight = !curve->fell && curve->last - time > 12;
        curve->fell = true;
    }
    curve->last = time;
    time += curve->past_midnight ? 24 : 0;
    for (size_t i = 0; i < cutter->keep.count; i++) {
        size_t label = cutter->naming.count + i;
        fd_label cell = fd_cell(&cutter->table, block, row, cutter->keep.column[i]);
        if (fd_batch_wants(&groups->batch, curve, label, time) &&
            !fd_label_is_missing(cutter->table.reader, cell) &&
            fd_batch_offer(&groups->batch, curve, label, time, cell))
            return -1;
    }
    return 0;
}

/* Adds this row and the `count` - 1 below it to the current curve. */
static int hold(fd_groups *groups, const placed_row *row, size_t count)
{
    fd_held *curve = groups->current;
    fd_samples *samples = &groups->batch.samples;
    size_t before = curve->count;
    if (fd_batch_assign(&groups->batch, curve, count))
        return -1;
    for (size_t i = 0; i < count; i++) {
        double time = position_of(groups, &row->place[i], curve, before + i);
        int zone = zone_of(groups, &row->place[i].moment, curve, time);
        if (!fd_samples_add(samples, row->block, row->index + i, samples->width, time, zone) ||
            (groups->cutter->keep.count && offer_labels(groups, row->block, row->index + i, time)))
            return -1;
    }
    return 0;
}

/* The row has begun a curve, so those before it are complete, unless the input is out of order. */
static int pass_boundary(fd_groups *groups, const placed_row *row)
{
    fd_label key = {groups->key.bytes, groups->key.size};
    int is_new = groups->periodic ? 1 : fd_history_add(&groups->ids, key);
    if (is_new < 0)
        return -1;
    if (!is_new)
        return fd_groups_disorder(groups, groups->current, "the curve",
                                  naming_cell(groups, row, groups->cutter->naming.count - 1),
                                  "comes back after others");
    size_t complete = groups->batch.keys.count - 1;
    if (!complete || fd_batch_bytes(&groups->batch) < groups->budget)
        return 0;
    if (fd_groups_release(groups, complete))
        return -1;
    fd_batch_clear(&groups->batch);
    groups->current = find_curve(groups, row);
    return groups->current ? hold(groups, row, 1) : -1;
}

static int add_rows(void *shape, const fd_block *block, size_t first, size_t count,
                    const fd_place *places)
{
    fd_groups *groups = shape;
    placed_row row = {block, first, places};
    if (continues(groups, &row))
        return hold(groups, &row, count);
    groups->files += groups->cutter->subject && block->begins[first];
    groups->current = find_curve(groups, &row);
    if (!groups->current || hold(groups, &row, 1))
        return -1;
    bool is_first = groups->current->count == 1;
    if (is_first && groups->budget != SIZE_MAX && pass_boundary(groups, &row))
        return -1;
    return hold(groups, &(placed_row){block, first + 1, places + 1}, count - 1);
}

static int start_periods(fd_groups *groups)
{
    fd_cutter *cutter = groups->cutter;
    double points = (double)cutter->options->points;
    if (fd_period_parse(cutter->options->period, &groups->period))
        return -1;
    cutter->period = &groups->period;
    bool is_numeric = groups->period.kind == FD_NUMERIC;
    if (is_numeric && (cutter->clock.picks.count > 1 || cutter->options->date_format))
        return fd_misuse("a number for --period goes with one --time column of numbers; for "
                         "dates give hour, day, week or year");
    if (cutter->options->split_gap && !cutter->rows.seq_length && !cutter->subject &&
        !fd_reader_has_seq(cutter->table.reader))
        cutter->rows.seq_length = SIZE_MAX; /* sequences with no names are just numbered */
    cutter->clock.kind = is_numeric ? FD_CLOCK_NUMBERS : FD_CLOCK_DATES;
    if (points &&
        fd_axis_even(&cutter->arena, 0, groups->period.length / points, points, &cutter->axis))
        return -1;
    cutter->axis.resamples = cutter->axis.points > 0;
    return 0;
}

static int start(fd_groups *groups)
{
    fd_cutter *cutter = groups->cutter;
    const fd_grid_options *options = cutter->options;
    fd_picks ids;
    if (fd_input_pick(&cutter->table, &cutter->arena, options->id, &ids) ||
        (groups->periodic && start_periods(groups)))
        return -1;
    size_t *naming = fd_take(&cutter->arena, ids.count + 1, sizeof *naming);
    groups->labels = fd_take(
        &cutter->arena, ids.count + 2 + FD_CALENDAR_LABELS + cutter->keep.count, sizeof(fd_label));
    if (cutter->arena.failed ||
        (cutter->subject && fd_reader_find_label(cutter->table.reader, cutter->subject, naming)))
        return -1;
    memcpy(naming + 1, ids.column, ids.count * sizeof *naming);
    groups->dated = ids.count == 1;
    cutter->naming = (fd_picks){ids.count + 1, naming};
    groups->batch.labels = cutter->naming.count + cutter->keep.count;
    groups->batch.samples.width = groups->edge.width = cutter->curve.width;
    groups->budget = !cutter->axis.points || options->sort ? SIZE_MAX
                     : fd_input_is_stored(&cutter->table)  ? STORED_BUDGET
                                                           : 0;
    return fd_clock_start(&groups->id_clock, &cutter->table, ids, options->date_format);
}

int fd_cut_groups(fd_cutter *cutter)
{
    fd_groups groups = {.cutter = cutter, .periodic = cutter->options->period != NULL};
    bool failed = start(&groups) || fd_cut_read(cutter, add_rows, &groups) ||
                  fd_groups_release(&groups, groups.batch.keys.count);
    char name[FD_NUMBER_SIZE];
    if (!failed && groups.absent) {
        fd_label end = fd_period_name(&groups.period, groups.gap_end, name);
        fd_tell(FD_NOTICE,
                "wrote rows of NA for absent periods: %.0f in all, %.0f of them just before %.*s; "
                "--split-gap would start a new sequence instead",
                groups.absent, groups.longest_gap, (int)end.size, end.bytes);
    }
    fd_batch_free(&groups.batch);
    fd_history_free(&groups.ids);
    fd_history_free(&groups.sequences);
    free(groups.key.bytes);
    free(groups.sequence.bytes);
    free(groups.piece.bytes);
    free(groups.edge.bytes);
    return failed ? -1 : 0;
}
