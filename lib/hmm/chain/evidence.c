#include "hmm/chain/evidence.h"

struct fd_evidence {
    fd_arena arena;
    fd_reader *reader;
    fd_input *input;
    fd_chain chain;
    fd_weigher weigher;
    size_t label_column;
    uint32_t *held; /* NULL unless there is such a column */
};

static int prepare(fd_evidence *self, const fd_model *model, const fd_evidence_options *options)
{
    fd_evidence_block *block = &self->weigher.block;
    block->model = model;
    block->chain = options->ignores_chain ? NULL : &self->chain;
    block->given_logs = !model->emission || fd_reader_used_fallback(self->reader);
    if ((block->chain && fd_chain_new(&self->arena, model, &self->chain) < 0) ||
        fd_weigher_new(&self->arena, SIZE_MAX, options->wants_distances, &self->weigher) < 0)
        return -1;
    if (!options->labels)
        return 0;
    self->held = fd_take(&self->arena, self->weigher.most_rows, sizeof *self->held);
    return self->held
               ? fd_find_label(fd_evidence_columns(self), options->labels, &self->label_column)
               : -1;
}

static int open_input(fd_evidence *self, const char *const *paths, size_t count,
                      fd_read_options reading, const fd_input_options *options)
{
    if (fd_plan_reading(&self->arena, options, &reading) < 0 ||
        !(self->reader = fd_reader_open(paths, count, &reading)))
        return -1;
    fd_reader_set_use(self->reader, FD_UNCHECKED);
    self->input = fd_input_new(self->reader, options);
    return self->input ? 0 : -1;
}

fd_evidence *fd_evidence_open(const fd_model *model, const char *const *paths, size_t count,
                              const fd_read_options *reading, const fd_evidence_options *options)
{
    fd_arena arena = {0};
    fd_evidence *self = fd_take(&arena, 1, sizeof *self);
    if (!self)
        return NULL;
    self->arena = arena;
    fd_evidence_options chosen = options ? *options : (fd_evidence_options){0};
    fd_input_options wanted = {.model = model,
                               .needs_columns = chosen.needs_columns,
                               .ignores_transitions = chosen.ignores_chain};
    if (open_input(self, paths, count, reading ? *reading : (fd_read_options){0}, &wanted) == 0 &&
        prepare(self, model, &chosen) == 0)
        return self;
    fd_evidence_close(self);
    return NULL;
}

fd_reader *fd_evidence_reader(const fd_evidence *evidence)
{
    return evidence->reader;
}

bool fd_evidence_is_given(const fd_evidence *evidence)
{
    return evidence->weigher.block.given_logs;
}

const fd_model *fd_evidence_model(const fd_evidence *evidence)
{
    return evidence->weigher.block.model;
}

const fd_chain *fd_evidence_chain(const fd_evidence *evidence)
{
    return evidence->weigher.block.chain;
}

const fd_widths *fd_evidence_widths(const fd_evidence *evidence)
{
    return fd_input_widths(evidence->input);
}

const fd_columns *fd_evidence_columns(const fd_evidence *evidence)
{
    return &fd_evidence_widths(evidence)->columns;
}

static int find_held(fd_evidence *self, const fd_block *block)
{
    size_t labels = fd_evidence_columns(self)->labels, state;
    for (size_t row = 0; self->held && row < block->rows; row++) {
        fd_label label = block->labels[row * labels + self->label_column];
        self->held[row] = 0;
        if (fd_label_is_missing(self->reader, label))
            continue;
        if (fd_model_find_state(fd_evidence_model(self), label, &state) < 0)
            return fd_locate_error(block, row);
        self->held[row] = (uint32_t)state + 1;
    }
    return 0;
}

int fd_evidence_read(fd_evidence *self, fd_evidence_block *out)
{
    fd_observations rows;
    int status = fd_input_read(self->input, self->weigher.most_rows, &rows);
    if (status <= 0)
        return status;
    if (find_held(self, &rows.block) < 0 || fd_weigh(&self->weigher, &rows, self->held) < 0)
        return -1;
    *out = self->weigher.block;
    return 1;
}

void fd_evidence_close(fd_evidence *self)
{
    if (!self)
        return;
    fd_input_free(self->input);
    fd_reader_close(self->reader);
    fd_arena_free(&self->arena);
}
