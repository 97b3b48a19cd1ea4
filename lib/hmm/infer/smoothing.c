/* Posteriors given whole sequences: the pass that fits use, run over stored log emissions. */
#include "hmm/infer/evidence.h"
#include "hmm/pass.h"
#include "num/kernels.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_CELLS = 1 << 17 };

typedef struct {
    fd_arena arena;
    fd_evidence *evidence;
    const fd_sink *sink;
    fd_model given;     /* the chain, with log emissions for columns */
    fd_columns columns; /* of the output */
    size_t longest;
    fd_data *data;   /* the batch's log emissions */
    fd_store labels; /* the batch's, each after its size */
    size_t sequence_rows;
    /* Scratch for the labels on their way in and out. */
    fd_buffer packed;
    fd_label *unpacked;
    uint8_t *begins;
    size_t unpacked_capacity, begins_capacity, labels_read, next_sequence;
} smoother;

static fd_sizes given_sizes(const fd_model *model)
{
    (void)model;
    return (fd_sizes){.reads_values = true};
}

static int evaluate_given(const fd_model *model, fd_tile *tile, double *logs, double *distances)
{
    size_t states = model->states;
    for (size_t row = 0; row < tile->rows; row++)
        for (size_t k = 0; k < states; k++)
            logs[row * fd_padded(states) + k] = tile->values[row * states + k];
    (void)distances;
    return 0;
}

static const fd_emission given_logs = {
    .allows_infinity = true, .sizes = given_sizes, .evaluate = evaluate_given};

static int store_labels(smoother *self, const fd_block *block)
{
    fd_buffer *packed = &self->packed;
    packed->size = 0;
    fd_pack_labels(packed, block->labels, block->rows * self->columns.labels);
    if (packed->failed)
        return -1;
    return fd_store_append(&self->labels, &self->data->budget, packed->bytes, packed->size);
}

static int write_rows(void *context, size_t first, size_t rows, const double *posterior)
{
    smoother *self = context;
    size_t count = rows * self->columns.labels;
    if (fd_reserve(&self->unpacked, &self->unpacked_capacity, count, sizeof(fd_label)) < 0 ||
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
    block.values = posterior;
    block.labels = self->unpacked;
    block.begins = self->begins;
    int status = self->sink->write(self->sink->context, &block);
    fd_store_release(&self->labels);
    return status;
}

static int finish_batch(smoother *self)
{
    if (self->data->rows == 0)
        return 0;
    if (fd_data_seal(self->data) < 0 || fd_store_seal(&self->labels) < 0)
        return -1;
    double loglik;
    self->labels_read = self->next_sequence = 0;
    fd_pass *pass = fd_pass_new(self->data, &self->given);
    int status = pass ? fd_pass_posteriors(pass, write_rows, self, &loglik) : -1;
    fd_pass_free(pass);
    fd_store_clear(&self->labels, &self->data->budget);
    fd_data_clear(self->data);
    return status;
}

static int keep_rows(smoother *self, const fd_evidence_block *in, size_t first, size_t rows)
{
    fd_block part = fd_block_slice(
        &in->block, fd_reader_columns(fd_evidence_reader(self->evidence)), first, rows);
    part.values = in->logs + first * self->given.states;
    part.mapped = false;
    if (rows == 0)
        return 0;
    return fd_data_append(self->data, &part, NULL, in->contexts ? in->contexts + first : NULL) < 0
               ? -1
               : store_labels(self, &part);
}

/*
 * A batch ends between sequences: when it is large, when the input pauses, and after a sequence
 * that will be cut, so that no result depends on how the input arrived.
 */
static int take_block(smoother *self, const fd_evidence_block *in)
{
    size_t kept = 0, rows = in->block.rows;
    for (size_t row = 0, end; row < rows; row = end) {
        end = fd_next_begin(&in->block, row);
        if (in->block.begins[row]) {
            bool due = self->sequence_rows > self->longest ||
                       (self->data->rows + row - kept) * self->given.states >= BATCH_CELLS ||
                       (end == rows && !fd_evidence_ready(self->evidence));
            if (due && (keep_rows(self, in, kept, row - kept) < 0 || finish_batch(self) < 0))
                return -1;
            kept = due ? row : kept;
            self->sequence_rows = 0;
        }
        self->sequence_rows += end - row;
    }
    return keep_rows(self, in, kept, rows - kept);
}

static int smooth_all(smoother *self)
{
    if (self->sink->open(self->sink->context, &self->columns) < 0)
        return -1;
    fd_evidence_block block;
    int status;
    while ((status = fd_evidence_read(self->evidence, &block)) > 0)
        if (take_block(self, &block) < 0)
            return -1;
    return status < 0 ? -1 : finish_batch(self);
}

int fd_smooth_evidence(fd_evidence *evidence, size_t memory, const fd_sink *sink)
{
    smoother self = {.evidence = evidence,
                     .sink = sink,
                     .given = *fd_evidence_model(evidence),
                     .columns = *fd_reader_columns(fd_evidence_reader(evidence))};
    self.columns.values = self.given.states;
    self.columns.value_names = fd_numbered_names(&self.arena, "p", self.given.states);
    self.given.emission = &given_logs;
    self.given.columns = self.columns;
    self.longest = fd_longest_uncut(&self.given);
    self.data = fd_data_new(&self.columns, memory);
    int status = self.data && self.columns.value_names ? smooth_all(&self) : -1;
    fd_store_free(&self.labels);
    fd_data_free(self.data);
    free(self.packed.bytes);
    free(self.unpacked);
    free(self.begins);
    fd_arena_free(&self.arena);
    return status;
}

typedef struct {
    double *posterior;
    size_t states;
} destination;

static int copy_rows(void *context, size_t first, size_t rows, const double *posterior)
{
    const destination *to = context;
    if (to->posterior)
        memcpy(to->posterior + first * to->states, posterior, rows * to->states * sizeof(double));
    return 0;
}

int fd_posterior(const fd_model *model, const double *values, size_t rows, double *posterior,
                 double *loglik)
{
    if (!model->emission)
        return fd_fail("the model has no emission, so it cannot weigh observations");
    fd_block block = {.rows = rows,
                      .values = values,
                      .file = "values",
                      .counts_rows = true,
                      .first_line = 1,
                      .mapped = true};
    fd_data *data = fd_data_new(&model->columns, 0);
    fd_pass *pass = NULL;
    if (data && (rows == 0 || fd_data_append(data, &block, NULL, NULL) == 0) &&
        fd_data_seal(data) == 0)
        pass = fd_pass_new(data, model);
    int status = pass
                     ? fd_pass_posteriors(pass, copy_rows, &(destination){posterior, model->states},
                                          loglik ? loglik : &(double){0})
                     : -1;
    fd_pass_free(pass);
    fd_data_free(data);
    return status;
}
