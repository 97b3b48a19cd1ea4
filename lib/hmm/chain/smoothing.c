/* Posteriors given whole sequences: the pass that fits use, run over stored log emissions. */
#include "hmm/chain/smoothing.h"

#include "fd/num/kernels.h"
#include "hmm/chain/forward.h"
#include "hmm/chain/seam.h"
#include "hmm/fit/pass.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_CELLS = 1 << 18 };

typedef struct {
    fd_smoothing_options options;
    fd_evidence *evidence;
    const fd_columns *input;
    fd_taker *take;
    void *context;
    fd_arena arena;
    fd_model given; /* the chain, with log emissions for columns */
    size_t longest, sequence_rows;
    size_t row_size; /* of the values that are kept, in bytes */
    fd_seam seam;
    fd_forward filter; /* for the scores, which use no later rows */
    fd_random random;
    /* The batch, and how much of it has been answered. */
    fd_data *data; /* log emissions */
    fd_pass *pass;
    fd_store labels; /* each after its size */
    fd_store scores, values;
    size_t labels_read, scores_read, values_read, next_sequence;
    size_t lead_in, end; /* the rows to answer; those beyond lie in seams */
    /* Scratch for the rows on their way in and out. */
    fd_buffer packed;
    fd_label *unpacked;
    uint8_t *begins;
    double *answers;
    size_t unpacked_capacity, begins_capacity, answers_capacity;
} smoother;

static fd_sizes given_sizes(const fd_model *model)
{
    (void)model;
    return (fd_sizes){.reads_values = true};
}

static int evaluate_given(const fd_model *model, fd_tile *tile, double *logs, double *distances)
{
    size_t states = model->states;
    fd_kernels()->copy_rows(logs, fd_padded(states), tile->values, states, tile->rows, states);
    (void)distances;
    return 0;
}

static const fd_emission given_logs = {
    .allows_infinity = true, .sizes = given_sizes, .evaluate = evaluate_given};

static int store_labels(smoother *self, const fd_block *block)
{
    fd_buffer *packed = &self->packed;
    packed->size = 0;
    fd_pack_labels(packed, block->labels, block->rows * self->input->labels);
    if (packed->failed)
        return -1;
    return fd_store_append(&self->labels, &self->data->budget, packed->bytes, packed->size);
}

static int store_scores(smoother *self, const fd_evidence_block *in, size_t first, size_t end)
{
    size_t count = self->options.scores;
    for (; count && first < end; first += FD_TILE) {
        double scores[2 * FD_TILE];
        size_t rows = FD_MIN(end - first, (size_t)FD_TILE);
        size_t reached = fd_forward_tile(&self->filter, in, first, rows);
        if (reached < rows)
            return fd_fail_impossible(&in->block, first + reached);
        for (size_t i = 0; i < rows; i++)
            fd_forward_scores(&self->filter, in, first + i, i, &self->random, count,
                              scores + i * count);
        if (fd_store_append(&self->scores, &self->data->budget, scores,
                            rows * count * sizeof *scores) < 0)
            return -1;
    }
    return 0;
}

static const double *with_scores(smoother *self, size_t rows, const double *posterior)
{
    size_t states = self->given.states, count = self->options.scores, width = states + count;
    if (count == 0)
        return posterior;
    if (fd_reserve(&self->answers, &self->answers_capacity, rows * width, sizeof(double)) < 0)
        return NULL;
    const double *scores = (const void *)(self->scores.bytes + self->scores_read);
    self->scores_read += rows * count * sizeof *scores;
    for (size_t row = 0; row < rows; row++)
        for (size_t j = 0; j < width; j++)
            self->answers[row * width + j] = j < states ? *posterior++ : *scores++;
    fd_store_release(&self->scores);
    return self->answers;
}

static int write_rows(smoother *self, size_t first, size_t rows, const double *posterior)
{
    size_t count = rows * self->input->labels;
    const double *answers = with_scores(self, rows, posterior);
    if (!answers ||
        fd_reserve(&self->unpacked, &self->unpacked_capacity, count, sizeof(fd_label)) < 0 ||
        fd_reserve(&self->begins, &self->begins_capacity, rows, 1) < 0)
        return -1;
    const char *at =
        fd_unpack_labels(self->labels.bytes + self->labels_read, self->unpacked, count);
    self->labels_read = (size_t)(at - self->labels.bytes);
    memset(self->begins, 0, rows);
    while (fd_data_start(self->data, self->next_sequence) < first + rows)
        self->begins[fd_data_start(self->data, self->next_sequence++) - first] = 1;
    fd_block block = fd_data_origin(self->data, first);
    block.rows = rows;
    block.labels = self->unpacked;
    block.begins = self->begins;
    if (self->row_size)
        block.values = (const void *)(self->values.bytes + self->values_read);
    self->values_read += rows * self->row_size;
    int status = self->take(self->context, &block, answers);
    fd_store_release(&self->values);
    fd_store_release(&self->labels);
    return status;
}

static int take_posteriors(void *context, size_t first, size_t rows, const double *posterior)
{
    smoother *self = context;
    size_t from = FD_MAX(first, self->lead_in), to = FD_MIN(first + rows, self->end);
    posterior += (from - first) * self->given.states;
    return from < to ? write_rows(self, from, to - from, posterior) : 0;
}

static int drop_read(smoother *self, fd_store *store, size_t *read)
{
    fd_buffer *rest = &self->packed;
    rest->size = 0;
    if (*read < store->size)
        fd_append(rest, store->bytes + *read, store->size - *read);
    *read = 0;
    fd_store_clear(store, &self->data->budget);
    return rest->failed ? -1 : fd_store_append(store, &self->data->budget, rest->bytes, rest->size);
}

/* A batch that ends in a seam leaves it to begin the next. */
static int finish_batch(smoother *self, bool at_seam)
{
    fd_data *data = self->data;
    if (data->rows == 0)
        return 0;
    double loglik;
    self->next_sequence = self->lead_in ? 1 : 0;
    self->end = data->rows - (at_seam ? FD_HALF_SEAM : 0);
    if (fd_data_seal(data) < 0 || fd_store_seal(&self->labels) < 0 ||
        fd_store_seal(&self->scores) < 0 || fd_store_seal(&self->values) < 0 ||
        (self->pass ? fd_pass_plan(self->pass, self->lead_in) < 0
                    : !(self->pass = fd_pass_new(data, &self->given))) ||
        fd_pass_posteriors(self->pass, take_posteriors, self, &loglik) < 0)
        return -1;
    fd_block seam = fd_data_origin(data, at_seam ? data->rows - FD_SEAM : 0);
    seam.rows = FD_SEAM;
    seam.values = self->seam.logs;
    self->lead_in = at_seam ? FD_HALF_SEAM : 0;
    fd_data_clear(data);
    if (drop_read(self, &self->labels, &self->labels_read) < 0 ||
        drop_read(self, &self->scores, &self->scores_read) < 0 ||
        drop_read(self, &self->values, &self->values_read) < 0)
        return -1;
    return at_seam
               ? fd_data_append(data, &(fd_observations){.block = seam}, NULL, self->seam.contexts)
               : 0;
}

static int keep_rows(smoother *self, const fd_evidence_block *in, size_t first, size_t rows)
{
    if (rows == 0)
        return 0;
    fd_block part = fd_block_slice(&in->block, self->input, first, rows);
    if (self->row_size &&
        fd_store_append(&self->values, &self->data->budget, part.values, rows * self->row_size) < 0)
        return -1;
    part.values = in->logs + first * self->given.states;
    part.mapped = false;
    if (fd_data_append(self->data, &(fd_observations){.block = part}, NULL,
                       in->contexts ? in->contexts + first : NULL) < 0 ||
        store_labels(self, &part) < 0)
        return -1;
    return store_scores(self, in, first, first + rows);
}

/* Keeps the block's rows from `*kept` up to `end`, and answers what is then known. */
static int finish_at(smoother *self, const fd_evidence_block *in, size_t *kept, size_t end,
                     bool at_seam)
{
    size_t first = *kept;
    *kept = end;
    return keep_rows(self, in, first, end - first) < 0 ? -1 : finish_batch(self, at_seam);
}

/*
 * A batch ends at a seam, or between sequences: when it is large; after a sequence that will be
 * cut, so that no result depends on how the input arrived; and before one in which the input could
 * pause.
 */
static int take_block(smoother *self, const fd_evidence_block *in)
{
    size_t kept = 0, rows = in->block.rows;
    size_t cells = self->given.states + self->row_size / sizeof(double);
    for (size_t row = 0, end; row < rows; row = end) {
        end = fd_next_begin(&in->block, row);
        if (in->block.begins[row]) {
            bool due = self->sequence_rows > self->longest ||
                       (self->data->rows + row - kept) * cells >= BATCH_CELLS ||
                       (end == rows && fd_reader_may_pause(fd_evidence_reader(self->evidence)));
            if (due && finish_at(self, in, &kept, row, false) < 0)
                return -1;
            self->sequence_rows = 0;
            fd_seam_begin_sequence(&self->seam);
        }
        end = FD_MIN(end, row + self->seam.left);
        self->sequence_rows += end - row;
        int parts = fd_seam_follow(&self->seam, in, row, end - row);
        if (parts < 0 || (parts && finish_at(self, in, &kept, end, true) < 0))
            return -1;
    }
    return keep_rows(self, in, kept, rows - kept);
}

static int prepare(smoother *self, const fd_model *model)
{
    self->given = *model;
    self->given.emission = &given_logs;
    self->given.columns = (fd_columns){.values = model->states};
    self->row_size = self->options.keeps_values ? self->input->values * sizeof(double) : 0;
    self->longest = fd_longest_uncut(&self->given);
    self->seam = fd_seam_new(model, self->longest);
    self->random = fd_random_new(self->options.seed, FD_INFERENCE_STREAM);
    if (!(self->data = fd_data_new(&self->given.columns, self->options.memory)))
        return -1;
    return self->options.scores ? fd_forward_new(&self->arena, model, false, &self->filter) : 0;
}

int fd_smooth_evidence(fd_evidence *evidence, const fd_smoothing_options *options, fd_taker *take,
                       void *context)
{
    smoother self = {.options = *options,
                     .evidence = evidence,
                     .input = fd_evidence_columns(evidence),
                     .take = take,
                     .context = context};
    fd_evidence_block in;
    int status = prepare(&self, fd_evidence_model(evidence));
    while (status == 0 && (status = fd_evidence_read(evidence, &in)) > 0)
        status = take_block(&self, &in);
    if (status == 0)
        status = finish_batch(&self, false);
    fd_seam_free(&self.seam);
    fd_store_free(&self.labels);
    fd_store_free(&self.scores);
    fd_store_free(&self.values);
    fd_pass_free(self.pass);
    fd_data_free(self.data);
    free(self.packed.bytes);
    free(self.unpacked);
    free(self.begins);
    free(self.answers);
    fd_arena_free(&self.arena);
    return status;
}
