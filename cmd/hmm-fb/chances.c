#include "chances.h"

#include "fd/stream/report.h"
#include "hmm/chain/follow.h"
#include "hmm/chain/scores.h"
#include "hmm/chain/smoothing.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    fd_report report;
    const fd_model *model;
    const fd_reported *reported;
    size_t scores; /* in an answer */
    /* What a row of output has, in this order. */
    bool worst;
    size_t chances, numbers, residuals;
    double *values;
    uint32_t *columns; /* each row's worst, or one past the last for none */
    size_t value_capacity, column_capacity;
} table;

/* Which score stands i-th among the numbers. The tail is last, where scripts look for it. */
static size_t score_at(const table *self, size_t i)
{
    return i == 0 ? FD_LOGP : i + 1 == self->numbers ? FD_TAIL : FD_RMS;
}

static void fill_row(const table *self, const double *answer, size_t row)
{
    const double *scores = answer + self->model->states;
    double *out = self->values + row * self->report.columns.values;
    if (self->chances)
        fd_add_up(self->reported->of, self->model->states, answer, self->chances, out);
    for (size_t i = 0; i < self->numbers; i++)
        out[self->chances + i] = scores[score_at(self, i)];
    for (size_t j = 0; j < self->residuals; j++)
        out[self->chances + self->numbers + j] = scores[FD_RESIDUALS + j];
    if (self->worst)
        self->columns[row] = isnan(scores[FD_WORST]) ? (uint32_t)self->model->columns.values
                                                     : (uint32_t)scores[FD_WORST];
}

static int take_rows(void *context, const fd_observations *rows, const void *answers)
{
    table *self = context;
    size_t count = rows->block.rows, width = self->model->states + self->scores;
    if (self->report.columns.values == width) /* nothing is left out or added up */
        return fd_report_rows(&self->report, &rows->block, NULL, answers);
    if (fd_reserve(&self->values, &self->value_capacity, count * self->report.columns.values,
                   sizeof *self->values) < 0 ||
        fd_reserve(&self->columns, &self->column_capacity, count, sizeof *self->columns) < 0)
        return -1;
    for (size_t row = 0; row < count; row++)
        fill_row(self, (const double *)answers + row * width, row);
    return fd_report_rows(&self->report, &rows->block, self->columns, self->values);
}

static int choose_columns(table *self, const fd_infer_options *options, bool is_given)
{
    const fd_emission *emission = is_given ? NULL : self->model->emission;
    bool has_tail = emission && emission->tail, has_residuals = has_tail && emission->residuals;
    if (options->residuals && !has_residuals)
        return fd_misuse("--residuals needs a gauss or student model");
    self->worst = options->score && has_residuals;
    self->chances = options->score || !options->residuals ? self->reported->count : 0;
    self->numbers = options->score ? 1U + has_tail + (has_residuals && emission->rms) : 0;
    self->residuals = options->residuals ? self->model->columns.values : 0;
    self->scores = self->worst || self->residuals ? FD_RESIDUALS + self->residuals : self->numbers;
    return 0;
}

static int open_table(table *self, const fd_columns *input)
{
    static const char *const worst[] = {"worst"};
    static const char *const numbers[] = {[FD_LOGP] = "logp", [FD_TAIL] = "tail", [FD_RMS] = "rms"};
    const fd_columns *own = &self->model->columns;
    size_t count = self->chances + self->numbers + self->residuals;
    const char **names = fd_numbered_names(&self->report.arena, "p", count);
    fd_label *columns = fd_take(&self->report.arena, own->values + 1, sizeof *columns);
    if (!names || !columns)
        return -1;
    for (size_t i = 0; i < self->numbers; i++)
        names[self->chances + i] = numbers[score_at(self, i)];
    for (size_t j = 0; j < self->residuals; j++)
        names[self->chances + self->numbers + j] = own->value_names[j];
    for (size_t j = 0; j <= own->values; j++)
        columns[j] = j < own->values ? fd_label_of(own->value_names[j]) : FD_NA_LABEL;
    self->report.names = columns;
    fd_columns added = {
        .labels = self->worst, .label_names = worst, .values = count, .value_names = names};
    return fd_report_open(&self->report, input, input->labels, &added);
}

static int find_chances(table *self, fd_evidence *evidence, const fd_infer_options *options)
{
    if (choose_columns(self, options, fd_evidence_is_given(evidence)) < 0 ||
        open_table(self, fd_evidence_columns(evidence)) < 0)
        return -1;
    fd_smoothing_options smoothing = {
        .memory = options->memory, .scores = self->scores, .seed = options->seed};
    if (self->chances && !options->lagged)
        return fd_smooth_evidence(evidence, &smoothing, take_rows, self);
    fd_follow_options following = {
        .lag = options->lag, .scores = self->scores, .seed = options->seed};
    return fd_follow(evidence, &following, take_rows, self);
}

int fd_write_chances(fd_evidence *evidence, const fd_infer_options *options, const fd_sink *sink)
{
    table self = {.report.sink = sink,
                  .model = fd_evidence_model(evidence),
                  .reported = &fd_evidence_chain(evidence)->reported};
    int status = find_chances(&self, evidence, options);
    fd_report_free(&self.report);
    free(self.values);
    free(self.columns);
    return status;
}
