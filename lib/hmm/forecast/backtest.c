#include "hmm/forecast/backtest.h"

#include "fd/stream/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NONE SIZE_MAX

/* The actual rows that have the same labels are taken in order. */
typedef struct {
    size_t next, last; /* the first that no forecast has had, and the last of them */
    size_t rows, forecasts;
} namesakes;

typedef struct {
    size_t next_namesake;
    size_t earlier; /* rows before it in its sequence */
} actual_row;

struct fd_backtest {
    fd_arena arena;
    fd_reader *forecasts;
    const char *path;
    fd_columns columns; /* those that are forecast */
    fd_layout layout;
    size_t *sources; /* columns x 3: the forecast's value columns for it and its band, or NONE */
    double *positions;
    size_t ahead_label, known_label;
    /* The labels that both sides have, by their places in each. */
    size_t shared, *forecast_labels, *actual_labels;

    fd_dictionary keys;
    fd_buffer key, values;
    namesakes *groups;
    actual_row *rows;
    size_t row_count, row_capacity, group_capacity;

    fd_block block;
    size_t at, matched;
    double *out;
};

const char *fd_edge_name(fd_arena *arena, const char *name, const char *edge)
{
    size_t stem = strlen(name), size = stem + strlen(edge) + 3;
    double position;
    bool on_grid = fd_split_name(name, &stem, &position);
    if (!on_grid)
        stem = strlen(name);
    char *joined = fd_take(arena, size, 1);
    if (joined)
        snprintf(joined, size, "%.*s%s%s%s%s", (int)stem, name, stem ? "_" : "", edge,
                 on_grid && name[stem] != ':' ? ":" : "", name + stem);
    return joined;
}

static bool has_edge(fd_arena *arena, const fd_dictionary *names, const char *name,
                     const char *edge, size_t *index)
{
    const char *joined = fd_edge_name(arena, name, edge);
    return joined && fd_dictionary_find(names, fd_label_of(joined), index);
}

/* Is it a state's probability, the edge of a band or a quantile? */
static bool is_companion(const char *name)
{
    size_t size;
    double number;
    size = fd_split_name(name, &size, &number) ? size : strlen(name);
    size_t from = size;
    while (from > 0 && name[from - 1] != '_')
        from--;
    fd_label suffix = {name + from, size - from};
    return strncmp(name, "p:", 2) == 0 || fd_spells(suffix, "lower") ||
           fd_spells(suffix, "upper") ||
           (fd_starts_with(suffix, "q0.") &&
            fd_parse_number(suffix.bytes + 1, suffix.size - 1, &number));
}

static int find_columns(fd_backtest *t, fd_dictionary *index)
{
    const fd_columns *all = fd_reader_columns(t->forecasts);
    const char **names = fd_take(&t->arena, all->values, sizeof *names);
    t->sources = fd_take(&t->arena, 3 * all->values, sizeof *t->sources);
    t->positions = fd_doubles(&t->arena, all->values);
    t->out = fd_doubles(&t->arena, 4 * all->values);
    if (t->arena.failed)
        return -1;
    for (size_t j = 0; j < all->values; j++)
        if (fd_dictionary_add(index, fd_label_of(all->value_names[j]), NULL) < 0)
            return -1;
    size_t count = 0;
    for (size_t j = 0; j < all->values; j++) {
        const char *name = all->value_names[j];
        size_t *sources = t->sources + 3 * count, size;
        if (is_companion(name))
            continue;
        sources[0] = j;
        if (!has_edge(&t->arena, index, name, "lower", sources + 1) ||
            !has_edge(&t->arena, index, name, "upper", sources + 2))
            sources[1] = sources[2] = NONE;
        if (!fd_split_name(name, &size, &t->positions[count]))
            t->positions[count] = INFINITY;
        names[count++] = name;
    }
    if (count == 0)
        return fd_fail("the forecasts have state probabilities but no values to compare");
    t->columns = (fd_columns){.values = count, .value_names = names};
    return t->arena.failed ? -1 : fd_layout_of(&t->arena, &t->columns, &t->layout);
}

/* A label that the actual rows have too is theirs, whatever hmm-predict means by that name. */
static int find_labels(fd_backtest *t, const fd_reader *actual)
{
    const fd_columns *ours = fd_reader_columns(t->forecasts), *theirs = fd_reader_columns(actual);
    t->forecast_labels = fd_take(&t->arena, ours->labels, sizeof(size_t));
    t->actual_labels = fd_take(&t->arena, ours->labels, sizeof(size_t));
    if (t->arena.failed)
        return -1;
    t->ahead_label = t->known_label = NONE;
    for (size_t i = fd_reader_has_seq(actual) ? 0 : 1; i < ours->labels; i++) {
        const char *name = ours->label_names[i];
        if (fd_find_name(theirs->label_names, theirs->labels, name, t->actual_labels + t->shared))
            t->forecast_labels[t->shared++] = i;
        else if (strcmp(name, "ahead") == 0)
            t->ahead_label = i;
        else if (strcmp(name, "known") == 0)
            t->known_label = i;
    }
    return 0;
}

static fd_label key_of(fd_backtest *t, const fd_label *labels, const size_t *places)
{
    t->key.size = 0;
    for (size_t i = 0; i < t->shared; i++)
        fd_pack_labels(&t->key, labels + places[i], 1);
    return (fd_label){t->key.size ? t->key.bytes : "", t->key.size};
}

static int hold_row(fd_backtest *t, const fd_label *labels, bool begins)
{
    size_t row = t->row_count, index;
    fd_label key = key_of(t, labels, t->actual_labels);
    int added = t->key.failed ? -1 : fd_dictionary_add(&t->keys, key, &index);
    if (added < 0 || fd_reserve(&t->rows, &t->row_capacity, row + 1, sizeof *t->rows) < 0 ||
        fd_reserve(&t->groups, &t->group_capacity, t->keys.count, sizeof *t->groups) < 0)
        return -1;
    namesakes *group = &t->groups[index];
    if (added)
        *group = (namesakes){.next = row};
    else
        t->rows[group->last].next_namesake = row;
    group->last = row;
    group->rows++;
    t->rows[row] = (actual_row){NONE, begins || row == 0 ? 0 : t->rows[row - 1].earlier + 1};
    t->row_count++;
    return 0;
}

static int hold_rows(fd_backtest *t, fd_reader *actual)
{
    size_t labels = fd_reader_columns(actual)->labels;
    fd_block block;
    int status;
    while ((status = fd_read(actual, &block)) > 0) {
        fd_append(&t->values, block.values, block.rows * t->columns.values * sizeof(double));
        for (size_t row = 0; row < block.rows; row++)
            if (t->values.failed || hold_row(t, block.labels + row * labels, block.begins[row]) < 0)
                return -1;
    }
    return status;
}

fd_backtest *fd_backtest_open(const char *const *forecasts, size_t count, const char *actual,
                              const fd_read_options *options)
{
    fd_arena arena = {0};
    fd_backtest *t = fd_take(&arena, 1, sizeof *t);
    if (!t)
        return NULL;
    *t = (fd_backtest){.arena = arena, .path = actual};
    /* In text, only their place after the probabilities tells plain values from labels. */
    t->forecasts =
        fd_reader_open(forecasts, count,
                       &(fd_read_options){.columns = options->columns ? options->columns : "p:1-"});
    fd_dictionary names = {0};
    fd_read_options reading = *options;
    reading.columns = NULL;
    reading.wanted = &t->columns;
    reading.wanted_by = "the forecast";
    fd_reader *reader =
        !t->forecasts || find_columns(t, &names) < 0 ? NULL : fd_reader_open(&actual, 1, &reading);
    bool ready = reader && find_labels(t, reader) == 0 && hold_rows(t, reader) == 0;
    fd_reader_close(reader);
    fd_dictionary_free(&names);
    if (!ready)
        fd_backtest_close(t);
    return ready ? t : NULL;
}

const fd_columns *fd_backtest_labels(const fd_backtest *test)
{
    return fd_reader_columns(test->forecasts);
}

const fd_layout *fd_backtest_layout(const fd_backtest *test)
{
    return &test->layout;
}

/* Order pairs rows rightly only if neither side has any to spare. */
static int check_pairs(const fd_backtest *t)
{
    for (size_t i = 0; i < t->keys.count; i++) {
        const namesakes *group = &t->groups[i];
        if (group->forecasts && group->forecasts != group->rows)
            return fd_fail(
                "%s: %zu row%s and %zu forecast%s have the same labels, so they cannot "
                "be paired; give each row an id, or give just the rows that were forecast",
                t->path, group->rows, fd_plural(group->rows), group->forecasts,
                fd_plural(group->forecasts));
    }
    if (t->matched == 0)
        return fd_fail(
            "%s: no row has the labels of any forecast; give the rows that were forecast", t->path);
    return 0;
}

static size_t find_actual(fd_backtest *t, const fd_label *labels)
{
    size_t index;
    if (!fd_dictionary_find(&t->keys, key_of(t, labels, t->forecast_labels), &index))
        return NONE;
    namesakes *group = &t->groups[index];
    size_t row = group->next;
    group->forecasts++;
    if (row != NONE)
        group->next = t->rows[row].next_namesake;
    return row;
}

/* Leaves *number as it is where the forecasts have no such label. */
static int read_number(const fd_backtest *t, size_t row, size_t label, double *number)
{
    return label == NONE ? 0 : fd_label_number(t->forecasts, &t->block, row, label, number);
}

int fd_backtest_next(fd_backtest *t, fd_backtest_row *result)
{
    if (t->at == t->block.rows) {
        int status = fd_read(t->forecasts, &t->block);
        t->at = 0;
        if (status <= 0)
            return status < 0 ? -1 : check_pairs(t);
    }
    const fd_columns *all = fd_reader_columns(t->forecasts);
    size_t at = t->at++, width = t->columns.values;
    const fd_label *labels = t->block.labels + at * all->labels;
    const double *values = t->block.values + at * all->values;
    double ahead = 1, known = -INFINITY, *last = t->out + 3 * width;
    if (read_number(t, at, t->ahead_label, &ahead) < 0 ||
        read_number(t, at, t->known_label, &known) < 0)
        return -1;
    if (!(ahead >= 1 && ahead <= 1e15))
        return fd_fail_at(&t->block, at, "column ahead must count rows from 1");
    for (size_t j = 0; j < width; j++)
        for (size_t part = 0; part < 3; part++) {
            size_t source = t->positions[j] <= known ? NONE : t->sources[3 * j + part];
            t->out[part * width + j] = source == NONE ? NAN : values[source];
        }
    *result = (fd_backtest_row){
        .labels = labels, .forecast = t->out, .lower = t->out + width, .upper = t->out + 2 * width};
    size_t row = find_actual(t, labels);
    if (row == NONE)
        return t->key.failed ? -1 : 1;
    const double *actual = (const double *)(const void *)t->values.bytes + row * width;
    for (size_t j = 0; j < width; j++) {
        last[j] = NAN;
        for (size_t back = (size_t)ahead;
             !isnan(actual[j]) && isnan(last[j]) && back <= t->rows[row].earlier; back++)
            last[j] = (actual - back * width)[j];
    }
    result->actual = actual;
    result->last = last;
    t->matched++;
    return 1;
}

void fd_backtest_close(fd_backtest *test)
{
    if (!test)
        return;
    fd_reader_close(test->forecasts);
    fd_dictionary_free(&test->keys);
    free(test->key.bytes);
    free(test->values.bytes);
    free(test->groups);
    free(test->rows);
    fd_arena_free(&test->arena);
}
