#include "agreement.h"

#include "confusion.h"
#include "matching.h"
#include "report.h"

#include <math.h>
#include <string.h>

/* In place of a state's class. */
#define NO_CLASS SIZE_MAX
#define UNDECIDED (SIZE_MAX - 1)

/* As a model writes a state that has no name: 1, 2, 3 and so on. */
static bool is_state_number(fd_label name)
{
    return name.size && name.bytes[0] != '0' && strspn(name.bytes, "0123456789") == name.size;
}

static size_t find_class(const fd_labelling *classes, fd_label name)
{
    for (size_t c = 0; c < classes->count; c++)
        if (fd_same_label(classes->names[c], name))
            return c;
    return NO_CLASS;
}

/* Numbers are names too, as 3, 20 and 100 are, where each is a class and no class is 1. */
static bool states_are_named(const fd_confusion *t)
{
    bool all_are_classes = true;
    for (size_t k = 0; k < t->states.count; k++) {
        if (!is_state_number(t->states.names[k]))
            return true;
        all_are_classes &= find_class(&t->truths, t->states.names[k]) != NO_CLASS;
    }
    return all_are_classes && find_class(&t->truths, fd_label_of("1")) == NO_CLASS;
}

/* Where no state spells a class, the two columns use different words, and names decide nothing. */
static void match_names(const fd_confusion *t, size_t *matches)
{
    bool any = false;
    for (size_t k = 0; k < t->states.count; k++)
        any |= find_class(&t->truths, t->states.names[k]) != NO_CLASS;
    for (size_t k = 0; any && k < t->states.count; k++) {
        size_t class = find_class(&t->truths, t->states.names[k]);
        if (class != NO_CLASS || !is_state_number(t->states.names[k]))
            matches[k] = class;
    }
}

static void match_commonest(const fd_confusion *t, size_t *matches)
{
    for (size_t k = 0; k < t->states.count; k++) {
        const double *counts = t->counts + k * t->truths.count;
        if (matches[k] != UNDECIDED)
            continue;
        matches[k] = 0;
        for (size_t c = 1; c < t->truths.count; c++)
            matches[k] = counts[c] > counts[matches[k]] ? c : matches[k];
    }
}

/* Pairs the undecided states, one to one, with the classes that no state has yet. */
static int match_best(fd_arena *arena, const fd_confusion *t, size_t *matches)
{
    size_t *states = fd_take(arena, t->states.count, sizeof *states), state_count = 0;
    size_t *classes = fd_take(arena, t->truths.count, sizeof *classes), class_count = 0;
    size_t *partners = fd_take(arena, t->states.count, sizeof *partners);
    bool *taken = fd_take(arena, t->truths.count, sizeof *taken);
    double *gains = fd_doubles(arena, t->states.count * t->truths.count);
    if (arena->failed)
        return -1;
    for (size_t k = 0; k < t->states.count; k++)
        if (matches[k] == UNDECIDED) {
            states[state_count++] = k;
            matches[k] = NO_CLASS;
        } else if (matches[k] != NO_CLASS) {
            taken[matches[k]] = true;
        }
    for (size_t c = 0; c < t->truths.count; c++)
        if (!taken[c])
            classes[class_count++] = c;
    bool by_state = state_count <= class_count; /* the assignment's rows are the fewer side */
    for (size_t i = 0; i < state_count; i++)
        for (size_t j = 0; j < class_count; j++)
            gains[by_state ? i * class_count + j : j * state_count + i] =
                t->counts[states[i] * t->truths.count + classes[j]];
    size_t few = FD_MIN(state_count, class_count);
    if (fd_best_matching(gains, few, FD_MAX(state_count, class_count), partners) < 0)
        return -1;
    for (size_t i = 0; i < few; i++)
        matches[states[by_state ? i : partners[i]]] = classes[by_state ? partners[i] : i];
    return 0;
}

static size_t *match_states(fd_arena *arena, const fd_confusion *t,
                            const fd_agreement_options *options)
{
    size_t *matches = fd_take(arena, t->states.count, sizeof *matches);
    if (!matches)
        return NULL;
    for (size_t k = 0; k < t->states.count; k++)
        matches[k] = UNDECIDED;
    if (options->match == FD_MATCH_DEFAULT ? states_are_named(t) : options->match == FD_MATCH_NAME)
        match_names(t, matches);
    if (options->many)
        match_commonest(t, matches);
    else if (match_best(arena, t, matches) < 0)
        return NULL;
    return matches;
}

static void print_shares(const fd_confusion *t, const size_t *matches, bool precision,
                         fd_buffer *out)
{
    for (size_t c = 0; c < t->truths.count; c++) {
        double right = 0, called = 0;
        for (size_t k = 0; k < t->states.count; k++)
            if (matches[k] == c) {
                right += t->counts[k * t->truths.count + c];
                called += t->states.totals[k];
            }
        double all = precision ? called : t->truths.totals[c];
        fd_appendf(out, precision ? "\nprecision" : "\nrecall");
        fd_report_label(out, t->truths.names[c]);
        fd_report_number(out, all > 0 ? right / all : NAN);
    }
}

static void print_report(const fd_confusion *t, const size_t *matches, fd_buffer *out)
{
    size_t states = t->states.count, truths = t->truths.count, wrong = t->rows;
    for (size_t k = 0; k < states; k++)
        wrong -= matches[k] == NO_CLASS ? 0 : (size_t)t->counts[k * truths + matches[k]];
    fd_appendf(out, "rows\t%zu\nskipped\t%zu\nwrong\t%zu\nerror", t->rows, t->skipped, wrong);
    fd_report_number(out, (double)wrong / (double)t->rows);
    fd_appendf(out, "\nari");
    fd_report_number(out, fd_adjusted_rand_index(t));
    fd_appendf(out, "\nami");
    fd_report_number(out, fd_adjusted_mutual_information(t));
    for (size_t k = 0; k < states; k++) {
        fd_appendf(out, "\nmatch");
        fd_report_label(out, t->states.names[k]);
        fd_report_label(out, matches[k] == NO_CLASS ? FD_NA_LABEL : t->truths.names[matches[k]]);
    }
    print_shares(t, matches, false, out);
    print_shares(t, matches, true, out);
    fd_appendf(out, "\ntruth\tstate");
    for (size_t c = 0; c < truths; c++)
        fd_report_label(out, t->truths.names[c]);
    for (size_t k = 0; k < states; k++) {
        fd_appendf(out, "\nconfusion");
        fd_report_label(out, t->states.names[k]);
        for (size_t c = 0; c < truths; c++)
            fd_appendf(out, "\t%zu", (size_t)t->counts[k * truths + c]);
    }
    fd_appendf(out, "\n");
}

int fd_report_agreement(fd_reader *reader, const fd_agreement_options *options, fd_buffer *out)
{
    fd_arena arena = {0};
    fd_confusion table;
    const size_t *matches = NULL;
    if (fd_count_confusion(&arena, reader, options->state, options->truth, &table) == 0)
        matches = match_states(&arena, &table, options);
    if (matches)
        print_report(&table, matches, out);
    fd_arena_free(&arena);
    return matches && !out->failed ? 0 : -1;
}
