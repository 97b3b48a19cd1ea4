/* From the Viterbi path, or the likeliest states, to rows or stays. */
#include "decode.h"

#include "fd/stream/report.h"
#include "hmm/chain/follow.h"
#include "hmm/chain/smoothing.h"
#include "hmm/chain/viterbi.h"

#include <stdlib.h>

typedef struct {
    fd_report report;
    const fd_model *model;
    const fd_reported *reported;
    double *sums; /* each reported state's chance */
    fd_taker *take;
    uint32_t *likeliest;
    size_t capacity;
    /* The present stay, in rows of its sequence. */
    uint32_t state;
    size_t before, length;
} path;

static int take_rows(void *context, const fd_observations *rows, const void *answers)
{
    path *p = context;
    return fd_report_rows(&p->report, &rows->block, answers, NULL);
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

static int take_stays(void *context, const fd_observations *rows, const void *answers)
{
    path *p = context;
    const fd_block *block = &rows->block;
    const uint32_t *states = answers, *reported = p->reported->of;
    for (size_t row = 0; row < block->rows; row++, p->length++) {
        bool begins = block->begins[row];
        if (!begins && reported[states[row]] == reported[p->state])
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

static uint32_t likeliest_state(const path *p, const double *posterior)
{
    const fd_reported *reported = p->reported;
    uint32_t best = 0, states = (uint32_t)p->model->states;
    if (reported->count < states)
        fd_add_up(reported->of, states, posterior, reported->count, p->sums);
    const double *chances = reported->count < states ? p->sums : posterior;
    for (uint32_t k = 1; k < states; k++)
        best = chances[reported->of[k]] > chances[reported->of[best]] ? k : best;
    return best;
}

static int take_posteriors(void *context, const fd_observations *rows, const void *answers)
{
    path *p = context;
    if (fd_reserve(&p->likeliest, &p->capacity, rows->block.rows, sizeof *p->likeliest) < 0)
        return -1;
    for (size_t row = 0; row < rows->block.rows; row++)
        p->likeliest[row] = likeliest_state(p, (const double *)answers + row * p->model->states);
    return p->take(p, rows, p->likeliest);
}

static int find_states(path *p, fd_evidence *evidence, const fd_decode_options *options)
{
    static const char *const names[] = {"state", "start", "end", "length"};
    const fd_columns *input = fd_evidence_columns(evidence);
    fd_columns added = {.labels = options->segments ? 4 : 1, .label_names = names};
    p->report.names = fd_state_labels(&p->report.arena, p->model);
    p->sums = fd_doubles(&p->report.arena, p->reported->count);
    if (fd_report_open(&p->report, input, input->labels, &added) < 0)
        return -1;
    if (!options->posterior)
        return fd_find_path(evidence,
                            &(fd_path_options){.lagged = options->lagged, .lag = options->lag},
                            p->take, p);
    if (options->lagged)
        return fd_follow(evidence, &(fd_follow_options){.lag = options->lag}, take_posteriors, p);
    return fd_smooth_evidence(evidence, &(fd_smoothing_options){.memory = options->memory},
                              take_posteriors, p);
}

int fd_decode(fd_evidence *evidence, const fd_decode_options *options, const fd_sink *sink)
{
    path p = {.report.sink = sink,
              .model = fd_evidence_model(evidence),
              .reported = &fd_evidence_chain(evidence)->reported,
              .take = options->segments ? take_stays : take_rows};
    int status = find_states(&p, evidence, options) < 0 ? -1 : end_stay(&p);
    fd_report_free(&p.report);
    free(p.likeliest);
    return status;
}
