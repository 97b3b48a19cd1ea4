/*
 * Of the rows that the Viterbi path gives to a state, the most typical have the largest emission
 * there. Densities of different columns cannot be compared, so rows with fewer gaps come first.
 */
#include "examples.h"

#include "fd/num/kernels.h"
#include "fd/stream/report.h"
#include "hmm/chain/viterbi.h"

#include <stdlib.h>

typedef struct {
    size_t row, gaps;
    double log_emission;
    char *labels; /* packed */
} example;

/* Up to twice as many as are wanted. Once it has been cut back, the first half is in order. */
typedef struct {
    example *each;
    size_t count, capacity;
    bool was_cut;
} shortlist;

typedef struct {
    fd_report report;
    const fd_widths *widths;
    const fd_reported *reported;
    fd_weigher weigher;
    shortlist *lists; /* for each reported state */
    size_t wanted, rows;
} finder;

static int compare_examples(const void *left, const void *right)
{
    const example *a = left, *b = right;
    if (a->gaps != b->gaps)
        return a->gaps < b->gaps ? -1 : 1;
    if (a->log_emission != b->log_emission)
        return a->log_emission > b->log_emission ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static void cut_back(shortlist *list, size_t count)
{
    if (list->count)
        qsort(list->each, list->count, sizeof *list->each, compare_examples);
    while (list->count > count)
        free(list->each[--list->count].labels);
    list->was_cut = true;
}

static int consider(finder *self, shortlist *list, example next, const fd_label *labels)
{
    if (list->was_cut && compare_examples(&next, &list->each[self->wanted - 1]) > 0)
        return 0;
    fd_buffer packed = {0};
    fd_pack_labels(&packed, labels, self->widths->columns.labels);
    if (packed.failed ||
        fd_reserve(&list->each, &list->capacity, list->count + 1, sizeof next) < 0) {
        free(packed.bytes);
        return -1;
    }
    next.labels = packed.bytes;
    list->each[list->count++] = next;
    if (list->count == 2 * self->wanted)
        cut_back(list, self->wanted);
    return 0;
}

static int take_part(finder *self, const fd_observations *rows, const uint32_t *states)
{
    const fd_evidence_block *weighed = &self->weigher.block;
    const fd_columns *columns = &self->widths->columns;
    if (fd_weigh(&self->weigher, rows, NULL) < 0)
        return -1;
    for (size_t row = 0; row < rows->block.rows; row++) {
        const double *logs = weighed->state_logs + row * fd_padded(weighed->model->states);
        example next = {
            .row = ++self->rows,
            .gaps = fd_count_missing(rows->block.values + row * columns->values, columns->values),
            .log_emission = logs[states[row]]};
        if (next.gaps < columns->values &&
            consider(self, &self->lists[self->reported->of[states[row]]], next,
                     rows->block.labels + row * columns->labels) < 0)
            return -1;
    }
    return 0;
}

static int take_rows(void *context, const fd_observations *rows, const void *answers)
{
    finder *self = context;
    size_t most = self->weigher.most_rows, count = rows->block.rows;
    for (size_t first = 0; first < count; first += most) {
        fd_observations part =
            fd_observations_slice(rows, self->widths, first, FD_MIN(most, count - first));
        if (take_part(self, &part, (const uint32_t *)answers + first) < 0)
            return -1;
    }
    return 0;
}

static int write_examples(finder *self)
{
    size_t count = self->widths->columns.labels;
    fd_label *labels = fd_take(&self->report.arena, count, sizeof *labels), seq = {0};
    if (!labels)
        return -1;
    for (size_t state = 0; state < self->reported->count; state++) {
        shortlist *list = &self->lists[state];
        cut_back(list, self->wanted);
        for (size_t i = 0; i < list->count; i++) {
            char room[FD_COUNT_SIZE];
            fd_label added[] = {fd_label_of(self->reported->names[state]),
                                fd_label_of_count(list->each[i].row, room)};
            fd_unpack_labels(list->each[i].labels, labels, count);
            bool begins = !seq.bytes || !fd_same_label(seq, labels[0]);
            seq = labels[0];
            if (!fd_report_add(&self->report, labels, added, begins))
                return -1;
        }
    }
    return fd_report_flush(&self->report);
}

int fd_find_examples(fd_evidence *evidence, size_t count, const fd_sink *sink)
{
    static const char *const names[] = {"state", "row"};
    finder self = {.report.sink = sink,
                   .widths = fd_evidence_widths(evidence),
                   .reported = &fd_evidence_chain(evidence)->reported,
                   .weigher.block = {.model = fd_evidence_model(evidence),
                                     .given_logs = fd_evidence_is_given(evidence)},
                   .wanted = count};
    const fd_columns *input = &self.widths->columns;
    fd_columns added = {.labels = FD_COUNT(names), .label_names = names};
    self.lists = fd_take(&self.report.arena, self.reported->count, sizeof *self.lists);
    bool failed =
        !self.lists || fd_weigher_new(&self.report.arena, SIZE_MAX, false, &self.weigher) < 0 ||
        fd_report_open(&self.report, input, input->labels, &added) < 0 ||
        fd_find_path(evidence, &(fd_path_options){.keeps_values = true}, take_rows, &self) < 0 ||
        write_examples(&self) < 0;
    for (size_t state = 0; self.lists && state < self.reported->count; state++) {
        cut_back(&self.lists[state], 0);
        free(self.lists[state].each);
    }
    fd_report_free(&self.report);
    return failed ? -1 : 0;
}
