#include "agreement.h"

#include "fd/stream/number.h"
#include "matching.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One of the two labellings. */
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
    if (s->classes.count > FD_MAX_STATES)
        return fd_fail_at(block, row,
                          "column %s has over %d different values; name one that holds "
                          "classes",
                          s->name, FD_MAX_STATES);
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

/* By the classes' places in sorted order. */
static double count_of(const tally *t, size_t state, size_t truth)
{
    return t->counts[(size_t)(t->state.sorted[state] - t->state.classes.labels) * t->room +
                     (size_t)(t->truth.sorted[truth] - t->truth.classes.labels)];
}

/* Each state's truth, or SIZE_MAX where there are too few. */
static size_t *match_states(tally *t)
{
    size_t states = t->state.classes.count, truths = t->truth.classes.count;
    size_t few = FD_MIN(states, truths), many = FD_MAX(states, truths);
    double *gains = fd_doubles(&t->arena, few * many);
    size_t *partners = fd_take(&t->arena, few + states, sizeof *partners);
    if (t->arena.failed)
        return NULL;
    for (size_t i = 0; i < few; i++)
        for (size_t j = 0; j < many; j++)
            gains[i * many + j] = states == few ? count_of(t, i, j) : count_of(t, j, i);
    if (fd_best_matching(gains, few, many, partners) < 0)
        return NULL;
    if (states == few)
        return partners;
    size_t *matches = memset(partners + few, 0xff, states * sizeof *matches);
    for (size_t truth = 0; truth < few; truth++)
        matches[partners[truth]] = truth;
    return matches;
}

static double pairs(double count)
{
    return count * (count - 1) / 2;
}

/* Pairs of rows that share a class, for classes `across` apart whose counts are `along` apart. */
static double pairs_within(const tally *t, size_t across, size_t along)
{
    double total = 0;
    for (size_t i = 0; i < t->room; i++) {
        double sum = 0;
        for (size_t j = 0; j < t->room; j++)
            sum += t->counts[i * across + j * along];
        total += pairs(sum);
    }
    return total;
}

/* Hubert and Arabie's. It is 0 / 0 only where the two partitions are the same. */
static double adjusted_rand_index(const tally *t)
{
    double both = 0, states = pairs_within(t, t->room, 1), truths = pairs_within(t, 1, t->room);
    for (size_t i = 0; i < t->room * t->room; i++)
        both += pairs(t->counts[i]);
    if (both == states && both == truths)
        return 1;
    double chance = states * truths / pairs((double)t->rows);
    return (both - chance) / ((states + truths) / 2 - chance);
}

static void append_number(fd_buffer *out, const char *before, double value)
{
    char text[FD_NUMBER_SIZE];
    fd_appendf(out, "%s\t%.*s", before, (int)fd_format_number(value, 0, text), text);
}

/* Quoted as in a stream, where it would otherwise break the line apart. */
static void append_label(fd_buffer *out, const fd_label *label)
{
    bool quoted = strcspn(label->bytes, "\t\r\n\"") < label->size;
    fd_append(out, "\t\"", 1 + quoted);
    for (size_t i = 0; i < label->size; i++) {
        fd_append(out, label->bytes + i, 1);
        fd_append(out, "\"", label->bytes[i] == '"');
    }
    fd_append(out, "\"", quoted);
}

static void print_report(const tally *t, const size_t *matches, fd_buffer *out)
{
    size_t states = t->state.classes.count, truths = t->truth.classes.count, wrong = t->rows;
    for (size_t k = 0; k < states; k++)
        wrong -= matches[k] == SIZE_MAX ? 0 : (size_t)count_of(t, k, matches[k]);
    fd_appendf(out, "rows\t%zu\nskipped\t%zu\nwrong\t%zu", t->rows, t->skipped, wrong);
    append_number(out, "\nerror", (double)wrong / (double)t->rows);
    append_number(out, "\nari", adjusted_rand_index(t));
    for (size_t k = 0; k < states; k++) {
        fd_appendf(out, "\nmatch");
        append_label(out, t->state.sorted[k]);
        append_label(out,
                     matches[k] == SIZE_MAX ? &(fd_label){"NA", 2} : t->truth.sorted[matches[k]]);
    }
    fd_appendf(out, "\ntruth\tstate");
    for (size_t truth = 0; truth < truths; truth++)
        append_label(out, t->truth.sorted[truth]);
    for (size_t k = 0; k < states; k++) {
        fd_appendf(out, "\nconfusion");
        append_label(out, t->state.sorted[k]);
        for (size_t truth = 0; truth < truths; truth++)
            fd_appendf(out, "\t%zu", (size_t)count_of(t, k, truth));
    }
    fd_appendf(out, "\n");
}

int fd_report_agreement(fd_reader *reader, const char *state, const char *truth, fd_buffer *out)
{
    tally t = {.state.name = state, .truth.name = truth};
    const size_t *matches = NULL;
    if (count_rows(&t, reader) == 0 && sort_classes(&t.arena, &t.state) == 0 &&
        sort_classes(&t.arena, &t.truth) == 0 && (matches = match_states(&t)))
        print_report(&t, matches, out);
    fd_dictionary_free(&t.state.classes);
    fd_dictionary_free(&t.truth.classes);
    fd_arena_free(&t.arena);
    return matches && !out->failed ? 0 : -1;
}
