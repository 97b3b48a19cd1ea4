#include "groups.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { STORED_BUDGET = 1 << 22 };

static fd_label naming_cell(const fd_groups *groups, size_t row, size_t i)
{
    return fd_cell(&groups->cutter->table, row, groups->cutter->naming.column[i]);
}

static bool continues(const fd_groups *groups, const fd_span *span)
{
    const fd_group *curve = groups->current;
    if (!curve || span->begins || (groups->periodic && curve->rank != span->period))
        return false;
    for (size_t i = groups->cutter->naming.count; i--;)
        if (!fd_same_label(naming_cell(groups, span->first, i),
                           fd_batch_label(&groups->batch, curve, i)))
            return false;
    return true;
}

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names && strcasecmp(name, *names) != 0)
        names++;
    return *names;
}

/*
 * Finds the date among several ids: year, month and day; or one column, with the next if that is
 * called hour or time. What the other ids mean is for the user to say, with --seq or --seq-length.
 */
static bool find_id_date(fd_groups *groups, size_t row)
{
    static const char *const hours[] = {"hour", "hr", "h", "hh", "time", NULL};
    static const char *const years[] = {"year", "yr", "y", "yy", "yyyy", NULL};
    const fd_cutter *cutter = groups->cutter;
    const char *const *names = cutter->table.columns->label_names;
    fd_picks ids = groups->id_clock.picks, *date = &groups->id_clock.picks;
    for (size_t i = 0; i < ids.count; i++) {
        *date = (fd_picks){i + 3 <= ids.count && is_one_of(names[ids.column[i]], years) ? 3 : 1,
                           ids.column + i};
        if (!fd_clock_sees_date(&groups->id_clock, row))
            continue;
        if (i + date->count < ids.count && is_one_of(names[ids.column[i + date->count]], hours))
            date->count++;
        size_t others = ids.count - date->count;
        for (size_t j = 0; j < ids.count; j++)
            others -= ids.column[j] == cutter->naming.column[0];
        groups->id_clock.kind = FD_CLOCK_DATES;
        return !others || !groups->has_sequences;
    }
    return false;
}

/* Ids that are dates tell the curves' order. Other ids are no fault, unless dates were asked for.
 */
static int read_id_date(fd_groups *groups, size_t row, fd_group *curve)
{
    const fd_cutter *cutter = groups->cutter;
    fd_clock *clock = &groups->id_clock;
    fd_moment moment;
    if (clock->kind == FD_CLOCK_UNKNOWN && groups->dated)
        groups->dated = find_id_date(groups, row);
    bool needed = cutter->clock.kind != FD_CLOCK_DATES &&
                  (cutter->options->calendar || clock->pattern.has_date);
    if (clock->kind != FD_CLOCK_DATES)
        return needed && clock->pattern.has_date
                   ? fd_fail_at(&cutter->table.block, row,
                                "neither the id nor the time has a date that fits --date-format")
                   : 0;
    int timed = groups->dated || needed ? fd_clock_read(clock, row, &moment) : 0;
    groups->dated = groups->dated && timed > 0 && clock->whole;
    if (timed > 0)
        curve->rank = moment.day + moment.second / FD_DAY_SECONDS;
    return timed < 0 && needed ? -1 : 0;
}

/* With ids such as subject,trial, subjects that take turns would make a chain that means nothing.
 */
static int check_first_id(fd_groups *groups, size_t row)
{
    const fd_cutter *cutter = groups->cutter;
    fd_buffer *latest = &groups->first_id;
    fd_label id = naming_cell(groups, row, 1);
    if (fd_same_label(id, (fd_label){latest->bytes, latest->size}))
        return 0;
    latest->size = 0;
    fd_append(latest, id.bytes, id.size);
    int is_new = latest->failed ? -1 : fd_history_add(&groups->first_ids, id);
    if (is_new)
        return is_new < 0 ? -1 : 0;
    return fd_fail_at(&cutter->table.block, row,
                      "column %s: %s comes back after others; " FD_SUBJECTS_REMEDY,
                      cutter->table.columns->label_names[cutter->naming.column[1]],
                      fd_shown(id, (char[FD_SHOWN_SIZE]){0}));
}

static int begin_curve(fd_groups *groups, size_t row, fd_group *curve)
{
    const fd_cutter *cutter = groups->cutter;
    const fd_block *block = &cutter->table.block;
    curve->file = block->file;
    groups->counts_rows = block->counts_rows;
    for (size_t i = 0; i < cutter->naming.count; i++)
        if (!naming_cell(groups, row, i).size && cutter->naming.column[i])
            return fd_fail_at(block, row, "column %s is empty; every row must name its curve",
                              cutter->table.columns->label_names[cutter->naming.column[i]]);
    if (!groups->periodic && read_id_date(groups, row, curve))
        return -1;
    bool may_mix = cutter->naming.count > 2 && !groups->dated && !groups->has_sequences &&
                   cutter->table.count < 2;
    return may_mix ? check_first_id(groups, row) : 0;
}

static fd_group *find_curve(fd_groups *groups, const fd_span *span)
{
    for (size_t i = 0; i < groups->batch.names; i++)
        groups->names[i] = naming_cell(groups, span->first, i);
    fd_label sequence = groups->names[0];
    if (groups->files > 1) {
        fd_buffer *text = &groups->text;
        text->size = 0;
        fd_appendf(text, "%zu:", groups->files);
        fd_append(text, sequence.bytes, sequence.size);
        if (text->failed)
            return NULL;
        sequence = (fd_label){text->bytes, text->size};
    }
    fd_group *curve = fd_batch_find(&groups->batch, sequence, groups->periodic ? span->period : NAN,
                                    groups->names);
    return curve && !curve->count && begin_curve(groups, span->first, curve) ? NULL : curve;
}

/* 1 if no earlier batch had the present curve's names, 0 if one did, -1 on failure. */
static int is_new_id(fd_groups *groups)
{
    fd_buffer *key = &groups->text;
    key->size = 0;
    fd_append(key, &groups->files, sizeof groups->files);
    for (size_t i = 0; i < groups->batch.names; i++)
        fd_pack_labels(key, (fd_label[]){fd_batch_label(&groups->batch, groups->current, i)}, 1);
    return key->failed ? -1 : fd_history_add(&groups->ids, (fd_label){key->bytes, key->size});
}

static int offer_labels(fd_groups *groups, size_t row, double time)
{
    const fd_cutter *cutter = groups->cutter;
    fd_group *curve = groups->current;
    /* Labels cannot wait for the whole curve: one long fall in the time of day is midnight. */
    if (cutter->clock.kind == FD_CLOCK_TIMES && time < curve->last_time) {
        curve->past_midnight = !curve->fell && curve->last_time - time > 12;
        curve->fell = true;
    }
    curve->last_time = time;
    time += curve->past_midnight ? 24 : 0;
    for (size_t i = 0; i < cutter->keep.count; i++) {
        size_t label = cutter->naming.count + i;
        fd_label cell = fd_cell(&cutter->table, row, cutter->keep.column[i]);
        if (fd_batch_wants(&groups->batch, curve, label, time) &&
            !fd_label_is_missing(cutter->table.reader, cell) &&
            fd_batch_offer(&groups->batch, curve, label, time, cell))
            return -1;
    }
    return 0;
}

static int add_to_current(fd_groups *groups, fd_span span)
{
    const fd_cutter *cutter = groups->cutter;
    size_t before = groups->current->count;
    groups->batch.spans_days = !groups->periodic && cutter->clock.kind == FD_CLOCK_DATES;
    if (!cutter->clock.picks.count)
        span.times = NULL;
    for (size_t i = 0; cutter->keep.count && i < span.count; i++) {
        double time = span.times ? span.times[i] : (double)(before + i);
        if (offer_labels(groups, span.first + i,
                         time + (groups->batch.spans_days ? 24.0 * span.day : 0)))
            return -1;
    }
    return fd_batch_add(&groups->batch, groups->current, &cutter->table.block, &span);
}

/* The span has begun a curve, so those before it are complete, unless the input is out of order. */
static int pass_boundary(fd_groups *groups, const fd_span *span)
{
    int is_new = groups->periodic ? 1 : is_new_id(groups);
    if (is_new < 0)
        return -1;
    if (!is_new)
        return fd_groups_disorder(
            groups, groups->current, "the curve",
            naming_cell(groups, span->first, groups->cutter->naming.count - 1),
            "comes back after others");
    size_t complete = groups->batch.count - 1;
    if (!complete || fd_batch_bytes(&groups->batch) < groups->budget)
        return 0;
    if (fd_groups_write(groups, complete))
        return -1;
    fd_batch_clear(&groups->batch);
    groups->current = find_curve(groups, span);
    return groups->current ? add_to_current(groups, *span) : -1;
}

static int add_span(void *shape, const fd_span *span)
{
    fd_groups *groups = shape;
    if (continues(groups, span))
        return add_to_current(groups, *span);
    groups->files += groups->cutter->subject && span->begins;
    if (!(groups->current = find_curve(groups, span)))
        return -1;
    if (groups->current->count || groups->budget == SIZE_MAX)
        return add_to_current(groups, *span);
    /* The first row alone ends the curves before it, since the length of a span is chance. */
    fd_span first = *span, rest = *span;
    first.count = 1;
    rest.first++;
    rest.times++;
    rest.count--;
    if (add_to_current(groups, first) || pass_boundary(groups, &first))
        return -1;
    return rest.count ? add_to_current(groups, rest) : 0;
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
    cutter->clock.kind = is_numeric ? FD_CLOCK_NUMBERS : FD_CLOCK_DATES;
    if (points &&
        fd_axis_even(&cutter->arena, 0, groups->period.length / points, points, &cutter->axis))
        return -1;
    cutter->axis.resamples = cutter->axis.points > 0;
    cutter->resampler.periodic = true;
    cutter->resampler.from = 0;
    return 0;
}

static int start(fd_groups *groups)
{
    fd_cutter *cutter = groups->cutter;
    const fd_grid_options *options = cutter->options;
    fd_picks ids;
    if (fd_input_pick(&cutter->table, &cutter->arena, options->id, &ids) ||
        (groups->periodic ? start_periods(groups) : fd_period_parse("day", &groups->period)))
        return -1;
    size_t *naming = fd_take(&cutter->arena, ids.count + 1, sizeof *naming);
    groups->names = fd_take(&cutter->arena, ids.count + 1, sizeof(fd_label));
    groups->chain.labels = fd_take(
        &cutter->arena, ids.count + 2 + cutter->keep.count + FD_CALENDAR_LABELS, sizeof(fd_label));
    if (cutter->arena.failed ||
        (cutter->subject && fd_reader_find_label(cutter->table.reader, cutter->subject, naming)))
        return -1;
    memcpy(naming + 1, ids.column, ids.count * sizeof *naming);
    groups->dated = ids.count > 0;
    groups->has_sequences =
        cutter->subject || cutter->seq_length || fd_reader_has_seq(cutter->table.reader);
    cutter->naming = (fd_picks){ids.count + 1, naming};
    groups->batch.names = cutter->naming.count;
    groups->batch.labels = cutter->naming.count + cutter->keep.count;
    groups->batch.width = groups->chain.tail.width = groups->chain.head.width = cutter->curve.width;
    groups->budget = !cutter->axis.points || options->sort ? SIZE_MAX
                     : fd_input_is_stored(&cutter->table)  ? STORED_BUDGET
                                                           : 0;
    if (options->split_gap && !groups->has_sequences)
        cutter->seq_length = SIZE_MAX; /* sequences with no names are just numbered */
    return fd_clock_start(&groups->id_clock, &cutter->table, ids, options->date_format);
}

int fd_cut_groups(fd_cutter *cutter)
{
    fd_groups groups = {.cutter = cutter, .periodic = cutter->options->period != NULL};
    fd_chain_state *chain = &groups.chain;
    bool failed = start(&groups) || fd_cut_read(cutter, add_span, &groups) ||
                  fd_groups_write(&groups, groups.batch.count) || fd_groups_write_ahead(&groups);
    char name[FD_NUMBER_SIZE];
    if (!failed && chain->absent) {
        fd_label end = fd_period_name(&groups.period, chain->gap_end, name);
        fd_tell(FD_NOTICE,
                "wrote rows of NA for absent periods: %.0f in all, %.0f of them just before %.*s; "
                "--split-gap would start a new sequence instead",
                chain->absent, chain->longest_gap, (int)end.size, end.bytes);
    }
    fd_batch_free(&groups.batch);
    fd_history_free(&groups.ids);
    fd_history_free(&groups.first_ids);
    free(groups.first_id.bytes);
    fd_history_free(&chain->sequences);
    free(groups.text.bytes);
    free(chain->sequence.bytes);
    free(chain->piece.bytes);
    fd_series_free(&chain->tail);
    fd_series_free(&chain->head);
    return failed ? -1 : 0;
}
