/* From the Viterbi path, or the likeliest states, to rows or stays. */
#include "hmm/chain/decode.h"

#include "hmm/chain/infer.h"
#include "hmm/chain/report.h"

#include <stdlib.h>

typedef struct {
    fd_report report;
    const fd_model *model;
    fd_taker *take;
    uint32_t *likeliest;
    size_t capacity;
    /* The present stay, in rows of its sequence. */
    uint32_t state;
    size_t before, length;
} path;

static int take_rows(void *context, const fd_block *block, const void *answers)
{
    path *p = context;
    return fd_report_rows(&p->report, block, answers, NULL);
}

static int end_stay(path *p)
{
    if (p->length == 0)
        return 0;
    char room[3][FD_COUNT_SIZE];
    fd_label added[] = {p->report.names[p->state], fd_label_of_count(p->before + 1, room[0]),
                        fd_label_of_count(p->before + p->length, room[1]),
                        fd_label_of_count(p->length, room[2])};
    return fd_report_line(&p->report, added, NULL);
}

static int take_stays(void *context, const fd_block *block, const void *answers)
{
    path *p = context;
    const uint32_t *states = answers;
    for (size_t row = 0; row < block->rows; row++, p->length++) {
        bool begins = block->begins[row];
        if (!begins && states[row] == p->state)
            continue;
        if (end_stay(p) < 0 ||
            fd_report_keep(&p->report, block->labels + row * p->report.passed, begins) < 0)
            return -1;
        p->state = states[row];
        p->before = begins ? 0 : p->before + p->length;
        p->length = 0;
    }
    return 0;
}

static int open_path(void *context, const fd_columns *input)
{
    static const char *const names[] = {"state", "start", "end", "length"};
    path *p = context;
    fd_columns added = {.labels = p->take == take_stays ? 4 : 1, .label_names = names};
    return fd_report_open(&p->report, p->model, input, input->labels, &added);
}

static int write_likeliest(void *context, const fd_block *block)
{
    path *p = context;
    if (fd_reserve(&p->likeliest, &p->capacity, block->rows, sizeof *p->likeliest) < 0)
        return -1;
    for (size_t row = 0; row < block->rows; row++) {
        const double *posterior = block->values + row * p->model->states;
        uint32_t best = 0;
        for (uint32_t k = 1; k < p->model->states; k++)
            best = posterior[k] > posterior[best] ? k : best;
        p->likeliest[row] = best;
    }
    return p->take(p, block, p->likeliest);
}

static int find_states(path *p, fd_evidence *evidence, const fd_decode_options *options)
{
    fd_infer_options inferring = {
        .lagged = options->lagged, .lag = options->lag, .memory = options->memory};
    if (options->posterior)
        return fd_infer(evidence, &inferring, &(fd_sink){open_path, write_likeliest, p});
    if (open_path(p, fd_evidence_columns(evidence)) < 0)
        return -1;
    return fd_find_path(evidence, options, p->take, p);
}

int fd_decode(fd_evidence *evidence, const fd_decode_options *options, const fd_sink *sink)
{
    path p = {.report.sink = sink,
              .model = fd_evidence_model(evidence),
              .take = options->segments ? take_stays : take_rows};
    int status = find_states(&p, evidence, options) < 0 ? -1 : end_stay(&p);
    fd_report_free(&p.report);
    free(p.likeliest);
    return status;
}
