#include "infer.h"

#include "fd/stream/report.h"
#include "hmm/chain/follow.h"
#include "hmm/chain/smoothing.h"
#include "hmm/emission/emission.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    fd_report report;
    fd_evidence *evidence;
    const fd_model *model;
    const fd_columns *input;
    fd_infer_options options;
    double *sums; /* of the chances of each reported state's substates */
    size_t capacity;
    bool summing;
    double sum, lost; /* a compensated sum of the present sequence's logp */
} inference;

static int take_probabilities(void *context, const fd_observations *rows, const void *answers)
{
    inference *n = context;
    const fd_reported *reported = &fd_evidence_chain(n->evidence)->reported;
    size_t states = n->model->states, width = n->report.columns.values;
    if (reported->count == states)
        return fd_report_rows(&n->report, &rows->block, NULL, answers);
    if (fd_reserve(&n->sums, &n->capacity, rows->block.rows * width, sizeof *n->sums) < 0)
        return -1;
    size_t scores = width - reported->count;
    for (size_t row = 0; row < rows->block.rows; row++) {
        const double *answer = (const double *)answers + row * (states + scores);
        double *out = n->sums + row * width;
        fd_add_up(reported->of, states, answer, reported->count, out);
        memcpy(out + reported->count, answer + states, scores * sizeof *out);
    }
    return fd_report_rows(&n->report, &rows->block, NULL, n->sums);
}

static int write_probabilities(inference *n)
{
    const fd_model *model = n->model;
    bool has_tail = model->emission && model->emission->tail &&
                    !fd_reader_used_fallback(fd_evidence_reader(n->evidence));
    size_t scores = n->options.score ? 1U + has_tail : 0;
    size_t states = fd_evidence_chain(n->evidence)->reported.count;
    const char **names = fd_numbered_names(&n->report.arena, "p", states + 2);
    if (!names)
        return -1;
    names[states] = "logp";
    names[states + 1] = "tail";
    fd_columns added = {.values = states + scores, .value_names = names};
    if (fd_report_open(&n->report, n->input, n->input->labels, &added) < 0)
        return -1;
    fd_smoothing_options smoothing = {
        .memory = n->options.memory, .scores = scores, .seed = n->options.seed};
    if (!n->options.lagged)
        return fd_smooth_evidence(n->evidence, &smoothing, take_probabilities, n);
    fd_follow_options following = {
        .lag = n->options.lag, .scores = scores, .seed = n->options.seed};
    return fd_follow(n->evidence, &following, take_probabilities, n);
}

static int take_samples(void *context, const fd_observations *rows, const void *answers)
{
    return fd_report_rows(context, &rows->block, answers, NULL);
}

static int write_samples(inference *n)
{
    enum { NAME_SIZE = 32 };
    size_t count = n->options.samples;
    const char **names = (const char **)fd_take(&n->report.arena, count, sizeof *names);
    char *text = fd_take(&n->report.arena, count, NAME_SIZE);
    n->report.names = fd_state_labels(&n->report.arena, n->model);
    if (n->report.arena.failed)
        return -1;
    for (size_t i = 0; i < count; i++, text += NAME_SIZE) {
        snprintf(text, NAME_SIZE, "sample_%zu", i + 1);
        names[i] = text;
    }
    fd_columns added = {.labels = count, .label_names = names};
    if (fd_report_open(&n->report, n->input, n->input->labels, &added) < 0)
        return -1;
    fd_follow_options drawing = {
        .lag = FD_WHOLE_SEQUENCE, .samples = count, .seed = n->options.seed};
    return fd_follow(n->evidence, &drawing, take_samples, &n->report);
}

static int end_sum(inference *n)
{
    double sum = n->sum;
    n->sum = n->lost = 0;
    return n->summing ? fd_report_line(&n->report, NULL, &sum) : 0;
}

static int take_scores(void *context, const fd_observations *rows, const void *answers)
{
    inference *n = context;
    const fd_block *block = &rows->block;
    const double *logp = (const double *)answers + n->model->states;
    for (size_t row = 0; row < block->rows; row++) {
        if (block->begins[row] &&
            (end_sum(n) < 0 ||
             fd_report_keep(&n->report, block->labels + row * n->input->labels, true) < 0))
            return -1;
        double term = logp[row * (n->model->states + 1)] + n->lost, sum = n->sum + term;
        n->lost = isfinite(sum) ? term - (sum - n->sum) : 0;
        n->sum = sum;
        n->summing = true;
    }
    return 0;
}

static int write_logliks(inference *n)
{
    static const char *const name[] = {"loglik"};
    fd_columns added = {.values = 1, .value_names = name};
    if (fd_report_open(&n->report, n->input, 1, &added) < 0 ||
        fd_follow(n->evidence, &(fd_follow_options){.scores = 1}, take_scores, n) < 0)
        return -1;
    return end_sum(n);
}

int fd_infer(fd_evidence *evidence, const fd_infer_options *options, const fd_sink *sink)
{
    inference n = {.report.sink = sink,
                   .evidence = evidence,
                   .model = fd_evidence_model(evidence),
                   .input = fd_evidence_columns(evidence),
                   .options = *options};
    int status;
    if (options->loglik)
        status = write_logliks(&n);
    else if (options->samples)
        status = write_samples(&n);
    else
        status = write_probabilities(&n);
    fd_report_free(&n.report);
    free(n.sums);
    return status;
}
