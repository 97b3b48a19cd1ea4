/* The rows' log emissions are stored, a batch at a time, and a pass of the bare chain runs on them.
 */
#include "hmm/chain/smoothing.h"

#include "fd/num/kernels.h"
#include "hmm/chain/overlap.h"
#include "hmm/chain/scores.h"
#include "hmm/fit/pass.h"

#include <stdlib.h>

enum { BATCH_CELLS = 1 << 18 };

typedef struct {
    fd_smoothing_options options;
    fd_evidence *evidence;
    fd_taker *take;
    void *context;
    fd_arena arena;
    fd_model bare;
    size_t width; /* of a posterior */
    size_t longest, sequence_rows;
    fd_overlap overlap;
    fd_forward filter; /* for the scores, which use no later rows */
    fd_scorer scorer;
    fd_random random;
    fd_backlog backlog;
    /* The batch. */
    fd_data *data;
    fd_pass *pass;
    size_t lead_in, end;     /* the rows to answer; those beyond lie in overlaps */
    const double *posterior; /* of the next row to answer */
    /* Scratch for the rows on their way in and out. */
    double *logs, *scores, *answers;
    size_t logs_capacity, scores_capacity, answers_capacity;
} smoother;

static int find_scores(smoother *self, const fd_evidence_block *in)
{
    size_t count = self->options.scores, end = in->seen.block.rows;
    if (fd_reserve(&self->scores, &self->scores_capacity, end * count, sizeof(double)) < 0)
        return -1;
    for (size_t first = 0; count && first < end; first += FD_TILE) {
        size_t rows = FD_MIN(end - first, (size_t)FD_TILE);
        size_t reached = fd_forward_tile(&self->filter, in, first, rows);
        if (reached < rows)
            return fd_fail_impossible(&in->seen.block, first + reached);
        for (size_t i = 0; i < rows; i++)
            fd_score_row(&self->scorer, &self->filter, i, &self->random,
                         self->scores + (first + i) * count);
    }
    return fd_finish_scores(&self->scorer, in, end, self->scores, count);
}

static int answer_rows(void *context, const fd_observations *rows, const void *no_notes)
{
    smoother *self = context;
    size_t count = rows->block.rows, width = self->width + self->options.scores;
    const double *posterior = self->posterior, *scores = self->backlog.front.scores;
    (void)no_notes;
    self->posterior += count * self->width;
    if (self->options.scores == 0)
        return self->take(self->context, rows, posterior);
    if (fd_reserve(&self->answers, &self->answers_capacity, count * width, sizeof(double)) < 0)
        return -1;
    for (size_t row = 0; row < count; row++)
        for (size_t j = 0; j < width; j++)
            self->answers[row * width + j] = j < self->width ? *posterior++ : *scores++;
    return self->take(self->context, rows, self->answers);
}

static int take_posteriors(void *context, size_t first, size_t rows, const double *posterior)
{
    smoother *self = context;
    size_t from = FD_MAX(first, self->lead_in), to = FD_MIN(first + rows, self->end);
    if (from >= to)
        return 0;
    self->posterior = posterior + (from - first) * self->width;
    return fd_backlog_release(&self->backlog, to - from, answer_rows, self);
}

/* A batch that ends in an overlap leaves it to begin the next. */
static int finish_batch(smoother *self, bool overlaps)
{
    fd_data *data = self->data;
    if (data->rows == 0)
        return 0;
    double loglik;
    self->end = data->rows - (overlaps ? FD_HALF_OVERLAP : 0);
    if (fd_data_seal(data) < 0 ||
        (self->pass ? fd_pass_plan(self->pass, self->lead_in) < 0
                    : !(self->pass = fd_pass_new(data, &self->bare))) ||
        (self->options.nodes ? fd_pass_nodes : fd_pass_posteriors)(self->pass, take_posteriors,
                                                                   self, &loglik) < 0)
        return -1;
    fd_observations again = {.block = fd_data_origin(data, overlaps ? data->rows - FD_OVERLAP : 0),
                             .trans_given = self->overlap.trans_given};
    again.block.rows = FD_OVERLAP;
    again.block.values = self->overlap.logs;
    self->lead_in = overlaps ? FD_HALF_OVERLAP : 0;
    fd_data_clear(data);
    return overlaps ? fd_data_append(data, &again, NULL) : 0;
}

static int keep_rows(smoother *self, const fd_evidence_block *in, size_t first, size_t end)
{
    size_t states = self->bare.states, rows = end - first;
    if (rows == 0)
        return 0;
    if (fd_reserve(&self->logs, &self->logs_capacity, rows * states, sizeof(double)) < 0)
        return -1;
    fd_unpad(self->logs, in->state_logs + first * fd_padded(states), rows, states);
    fd_observations part =
        fd_observations_slice(&in->seen, fd_evidence_widths(self->evidence), first, rows);
    part.block.values = self->logs;
    part.block.mapped = false;
    return fd_data_append(self->data, &part, NULL);
}

/* Keeps the block's rows from `*kept` up to `end`, and answers what is then known. */
static int finish_at(smoother *self, const fd_evidence_block *in, size_t *kept, size_t end,
                     bool overlaps)
{
    size_t first = *kept;
    *kept = end;
    return keep_rows(self, in, first, end) < 0 ? -1 : finish_batch(self, overlaps);
}

/*
 * A batch ends in an overlap, or between sequences: when it is large; after a sequence that will be
 * cut, so that no result depends on how the input arrived; and before one in which the input could
 * pause.
 */
static int take_block(smoother *self, const fd_evidence_block *in)
{
    const fd_block *block = &in->seen.block;
    const fd_widths *widths = &self->backlog.widths;
    size_t kept = 0, cells = self->bare.states + widths->columns.values + widths->given +
                             self->options.scores;
    if (find_scores(self, in) < 0 || fd_backlog_add(&self->backlog, &in->seen, self->scores) < 0)
        return -1;
    for (size_t row = 0, end; row < block->rows; row = end) {
        end = fd_next_begin(block, row);
        if (block->begins[row]) {
            bool due =
                self->sequence_rows > self->longest ||
                (self->data->rows + row - kept) * cells >= BATCH_CELLS ||
                (end == block->rows && fd_reader_may_pause(fd_evidence_reader(self->evidence)));
            if (due && finish_at(self, in, &kept, row, false) < 0)
                return -1;
            self->sequence_rows = 0;
            fd_overlap_begin_sequence(&self->overlap);
        }
        end = FD_MIN(end, row + self->overlap.left);
        self->sequence_rows += end - row;
        int parts = fd_overlap_follow(&self->overlap, in, row, end - row);
        if (parts < 0 || (parts && finish_at(self, in, &kept, end, true) < 0))
            return -1;
    }
    if (keep_rows(self, in, kept, block->rows) < 0)
        return -1;
    return fd_backlog_release(&self->backlog, 0, answer_rows, self);
}

static int prepare(smoother *self, const fd_chain *chain)
{
    const fd_model *model = chain->model;
    self->bare = *model;
    self->bare.emission = NULL;
    self->bare.columns = (fd_columns){.values = model->states};
    self->bare.design = (fd_design){.trans = model->design.trans};
    self->width = self->options.nodes ? chain->nodes : model->states;
    self->longest = fd_longest_uncut(&self->bare);
    self->overlap = fd_overlap_new(chain, self->longest);
    self->random = fd_random_new(self->options.seed, FD_INFERENCE_STREAM);
    if (!(self->data = fd_data_new(&self->bare.columns, self->options.memory)))
        return -1;
    self->data->design = self->bare.design;
    self->backlog = fd_backlog_new(fd_evidence_widths(self->evidence), self->options.keeps_values);
    self->backlog.scores = self->options.scores;
    self->backlog.budget = &self->data->budget;
    if (fd_scorer_new(&self->arena, model, self->options.scores, &self->scorer) < 0)
        return -1;
    return self->options.scores ? fd_forward_new(&self->arena, chain, false, &self->filter) : 0;
}

int fd_smooth_evidence(fd_evidence *evidence, const fd_smoothing_options *options, fd_taker *take,
                       void *context)
{
    smoother self = {.options = *options, .evidence = evidence, .take = take, .context = context};
    fd_evidence_block in;
    int status = prepare(&self, fd_evidence_chain(evidence));
    while (status == 0 && (status = fd_evidence_read(evidence, &in)) > 0)
        status = take_block(&self, &in);
    if (status == 0)
        status = finish_batch(&self, false);
    fd_overlap_free(&self.overlap);
    fd_backlog_free(&self.backlog);
    fd_pass_free(self.pass);
    fd_data_free(self.data);
    free(self.logs);
    free(self.scores);
    free(self.answers);
    fd_arena_free(&self.arena);
    return status;
}
