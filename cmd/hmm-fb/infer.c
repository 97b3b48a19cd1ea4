#include "infer.h"

#include "chances.h"
#include "fd/stream/report.h"
#include "hmm/chain/follow.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    fd_report report;
    fd_evidence *evidence;
    const fd_model *model;
    const fd_columns *input;
    fd_infer_options options;
    bool summing;
    double sum, lost; /* a compensated sum of the present sequence's logp */
} inference;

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
    if (!options->loglik && !options->samples)
        return fd_write_chances(evidence, options, sink);
    inference n = {.report.sink = sink,
                   .evidence = evidence,
                   .model = fd_evidence_model(evidence),
                   .input = fd_evidence_columns(evidence),
                   .options = *options};
    int status = options->loglik ? write_logliks(&n) : write_samples(&n);
    fd_report_free(&n.report);
    return status;
}
