#include "confusion.h"

#include "fd/stream/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CLASSES = 4096 };

/* A label column while it is read. */
typedef struct {
    const char *name;
    size_t column;
    fd_dictionary classes;
    size_t last; /* the class of the row before */
    const fd_label **sorted;
} side;

typedef struct {
    side state, truth;
    size_t rows, skipped;
    size_t room; /* counts is room x room, states by truths, in order of arrival */
    double *counts;
    fd_arena arena;
} tally;

static int classify(side *s, const fd_block *block, size_t row, fd_label label)
{
    const fd_label *last = s->classes.count ? &s->classes.labels[s->last] : NULL;
    if (last && fd_same_label(*last, label))
        return 0;
    if (fd_dictionary_add(&s->classes, label, &s->last) < 0)
        return -1;
    if (s->classes.count > MOST_CLASSES)
        return fd_fail_at(block, row,
                          "column %s has over %d different values; name one that holds "
                          "classes",
                          s->name, MOST_CLASSES);
    return 0;
}

static int make_room(tally *t)
{
    size_t room = t->room ? 2 * t->room : 8;
    double *counts = fd_doubles(&t->arena, room * room);
    if (!counts)
        return -1;
    for (size_t i = 0; i < t->room; i++)
        memcpy(counts + i * room, t->counts + i * t->room, t->room * sizeof *counts);
    t->counts = counts;
    t->room = room;
    return 0;
}

/* hmm-decode adds state_2 where the input has a state of its own, and so on. */
static const char *latest_state(const fd_columns *columns)
{
    const char *latest = "state";
    for (size_t i = 0; i < columns->labels; i++) {
        const char *name = columns->label_names[i];
        if (strncmp(name, "state_", 6) == 0 && name[6] && !name[6 + strspn(name + 6, "0123456789")])
            latest = name;
    }
    return latest;
}

static int count_rows(tally *t, fd_reader *reader)
{
    const fd_columns *columns = fd_reader_columns(reader);
    if (!t->state.name)
        t->state.name = latest_state(columns);
    if (fd_find_label(columns, t->truth.name, &t->truth.column) < 0 ||
        fd_find_label(columns, t->state.name, &t->state.column) < 0)
        return -1;
    if (t->state.column == t->truth.column)
        return fd_misuse("column %s would be compared with itself; name the decoded one with "
                         "--state",
                         t->truth.name);
    fd_block block;
    int status;
    while ((status = fd_read(reader, &block)) > 0)
        for (size_t row = 0; row < block.rows; row++) {
            const fd_label *labels = block.labels + row * columns->labels;
            if (fd_label_is_missing(reader, labels[t->truth.column]) ||
                fd_label_is_missing(reader, labels[t->state.column])) {
                t->skipped++;
                continue;
            }
            if (classify(&t->state, &block, row, labels[t->state.column]) < 0 ||
                classify(&t->truth, &block, row, labels[t->truth.column]) < 0 ||
                (FD_MAX(t->state.last, t->truth.last) >= t->room && make_room(t) < 0))
                return -1;
            t->counts[t->state.last * t->room + t->truth.last]++;
            t->rows++;
        }
    if (status == 0 && t->rows == 0)
        return fd_fail("no row has both a %s and a %s", t->state.name, t->truth.name);
    return status;
}

/* Numbers first and by value, then the rest by their bytes. */
static int compare_labels(const void *first, const void *second)
{
    const fd_label *a = *(const fd_label *const *)first, *b = *(const fd_label *const *)second;
    double x, y;
    x = fd_parse_number(a->bytes, a->size, &x) ? x : INFINITY;
    y = fd_parse_number(b->bytes, b->size, &y) ? y : INFINITY;
    return x != y ? (x > y) - (x < y) : fd_compare_labels(*a, *b);
}

static int sort_classes(fd_arena *arena, side *s)
{
    if (!(s->sorted = fd_take(arena, s->classes.count, sizeof(fd_label *))))
        return -1;
    for (size_t i = 0; i < s->classes.count; i++)
        s->sorted[i] = &s->classes.labels[i];
    qsort(s->sorted, s->classes.count, sizeof(fd_label *), compare_labels);
    return 0;
}

static int copy_classes(fd_arena *arena, const side *s, fd_labelling *to)
{
    size_t count = s->classes.count;
    *to = (fd_labelling){.count = count,
                         .names = fd_take(arena, count, sizeof *to->names),
                         .totals = fd_doubles(arena, count)};
    for (size_t i = 0; i < count && !arena->failed; i++) {
        const fd_label *name = s->sorted[i];
        to->names[i] = (fd_label){fd_copy_text(arena, name->bytes, name->size), name->size};
    }
    return arena->failed ? -1 : 0;
}

static int tabulate(fd_arena *arena, tally *t, fd_confusion *table)
{
    size_t states = t->state.classes.count, truths = t->truth.classes.count;
    *table = (fd_confusion){
        .counts = fd_doubles(arena, states * truths), .rows = t->rows, .skipped = t->skipped};
    if (sort_classes(&t->arena, &t->state) < 0 || sort_classes(&t->arena, &t->truth) < 0 ||
        copy_classes(arena, &t->state, &table->states) < 0 ||
        copy_classes(arena, &t->truth, &table->truths) < 0)
        return -1;
    for (size_t k = 0; k < states; k++) {
        const double *row =
            t->counts + (size_t)(t->state.sorted[k] - t->state.classes.labels) * t->room;
        for (size_t c = 0; c < truths; c++) {
            double count = row[t->truth.sorted[c] - t->truth.classes.labels];
            table->counts[k * truths + c] = count;
            table->states.totals[k] += count;
            table->truths.totals[c] += count;
        }
    }
    return 0;
}

int fd_count_confusion(fd_arena *arena, fd_reader *reader, const char *state, const char *truth,
                       fd_confusion *table)
{
    tally t = {.state.name = state, .truth.name = truth};
    int status = count_rows(&t, reader) < 0 ? -1 : tabulate(arena, &t, table);
    fd_dictionary_free(&t.state.classes);
    fd_dictionary_free(&t.truth.classes);
    fd_arena_free(&t.arena);
    return status;
}
