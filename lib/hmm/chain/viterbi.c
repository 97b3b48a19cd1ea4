/* Viterbi on a stream. Sequences of one block run in parallel; only the last stays undecided. */
#include "fd/num/threads.h"
#include "hmm/chain/chain.h"
#include "hmm/chain/decode.h"
#include "hmm/chain/kernels.h"

#include <math.h>
#include <string.h>

enum { PATH, SCORES, CONTEXTS, SURVIVORS }; /* the backlog's notes */
enum { TASK_ROWS = 256 };

typedef struct {
    fd_decode_options options;
    fd_taker *take;
    void *context;
    fd_arena arena;
    fd_chain chain;
    fd_backlog backlog;
    double *latest;  /* the last row's scores, which the backlog may no longer hold */
    uint32_t *alive; /* the states that surviving paths pass through in one row */
    bool *marked;
    /* The block at hand, and the rows that were held before it. */
    const fd_evidence_block *in;
    size_t held;
} decoder;

static fd_lattice lattice_at(const decoder *d, size_t row)
{
    return (fd_lattice){.states = d->chain.states,
                        .start = d->chain.log_start,
                        .forward = d->chain.log_forward,
                        .backward = d->chain.log_backward,
                        .contexts = fd_backlog_note(&d->backlog, CONTEXTS, row),
                        .scores = fd_backlog_note(&d->backlog, SCORES, row)};
}

static void trace(const decoder *d, size_t first, size_t last, size_t state)
{
    fd_lattice lattice = lattice_at(d, first);
    fd_chain_kernels()->trace_path(&lattice, last - first, state,
                                   fd_backlog_note(&d->backlog, PATH, first));
}

static void trace_best(const decoder *d, size_t first, size_t last)
{
    const double *scores = fd_backlog_note(&d->backlog, SCORES, last);
    trace(d, first, last, fd_chain_kernels()->best_sum(scores, scores, d->chain.states));
}

/* Rows from .. to of the block, which lie in one sequence. */
static int decode_stretch(const decoder *d, size_t from, size_t to)
{
    const fd_block *block = &d->in->block;
    size_t first = block->begins[from] ? d->held + from : 0, end = d->held + to;
    fd_lattice lattice = lattice_at(d, d->held + from);
    lattice.previous = block->begins[from] ? NULL : d->latest;
    size_t reached =
        fd_chain_kernels()->score_paths(&lattice, to - from, d->in->logs + from * d->chain.states);
    if (from + reached < to)
        return fd_fail_impossible(block, from + reached);
    if (d->options.lagged)
        for (size_t row = d->held + from; row < end; row++)
            trace_best(d, row - FD_MIN(d->options.lag, row - first), row);
    else if (to < block->rows)
        trace_best(d, first, end - 1);
    return 0;
}

/* The stretches that start among one task's rows. */
static int decode_task(void *context, size_t index, size_t thread)
{
    (void)thread;
    const decoder *d = context;
    const fd_block *block = &d->in->block;
    fd_block own = {.rows = FD_MIN(block->rows, (index + 1) * TASK_ROWS), .begins = block->begins};
    size_t from = index ? fd_next_begin(&own, index * TASK_ROWS - 1) : 0;
    for (size_t to; from < own.rows; from = to) {
        to = fd_next_begin(block, from);
        if (decode_stretch(d, from, to) < 0)
            return -1;
    }
    return 0;
}

/* Replaces the states alive in a row by their origins, and returns how many those are. */
static size_t step_back(decoder *d, size_t row, size_t count)
{
    const fd_chain *chain = &d->chain;
    fd_lattice before = lattice_at(d, row - 1);
    const double *ways = before.backward + before.contexts[1] * chain->states * chain->stride;
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        size_t origin = fd_chain_kernels()->best_sum(
            before.scores, ways + d->alive[i] * chain->stride, chain->states);
        if (!d->marked[origin])
            d->alive[left++] = (uint32_t)origin;
        d->marked[origin] = true;
    }
    for (size_t i = 0; i < left; i++)
        d->marked[d->alive[i]] = false;
    return left;
}

/*
 * Follows all surviving paths back until they meet, and returns how many rows are then decided.
 * A row's survivors only ever dwindle, so where they are as many as last time nothing earlier has
 * changed either. No row is therefore passed more often than there are states.
 */
static size_t settle(decoder *d, size_t first)
{
    uint32_t *survivors = fd_backlog_note(&d->backlog, SURVIVORS, 0);
    size_t count = 0, row = d->backlog.rows - 1;
    for (size_t k = 0; k < d->chain.states; k++)
        if (d->latest[k] > -INFINITY)
            d->alive[count++] = (uint32_t)k;
    for (; count > 1; count = step_back(d, row--, count)) {
        if (row == first || (row < d->held && survivors[row] == count))
            return first;
        survivors[row] = (uint32_t)count;
    }
    trace(d, first, row, d->alive[0]);
    return row + 1;
}

static int end_sequence(decoder *d)
{
    if (d->backlog.rows)
        trace_best(d, 0, d->backlog.rows - 1);
    return fd_backlog_release(&d->backlog, d->backlog.rows, d->take, d->context);
}

static int decode_block(decoder *d, const fd_evidence_block *in)
{
    const fd_block *block = &in->block;
    fd_backlog *backlog = &d->backlog;
    if ((block->begins[0] && end_sequence(d) < 0) || fd_backlog_add(backlog, block) < 0)
        return -1;
    d->in = in;
    d->held = backlog->rows - block->rows;
    size_t bytes = block->rows * sizeof(uint32_t), last = backlog->rows - 1;
    memset(fd_backlog_note(backlog, PATH, d->held), 0xff, bytes); /* no state yet */
    if (in->contexts)
        memcpy(fd_backlog_note(backlog, CONTEXTS, d->held), in->contexts, bytes);
    else
        memset(fd_backlog_note(backlog, CONTEXTS, d->held), 0, bytes);
    const uint8_t *begin = fd_last_byte(block->begins, 1, block->rows);
    size_t open = begin ? d->held + (size_t)(begin - block->begins) : 0;
    if (fd_parallel(begin ? (open - d->held) / TASK_ROWS + 1 : 1, decode_task, d) < 0)
        return -1;
    memcpy(d->latest, fd_backlog_note(backlog, SCORES, last), backlog->note_sizes[SCORES]);
    size_t decided = d->options.lagged
                         ? backlog->rows - FD_MIN(d->options.lag, backlog->rows - open)
                         : settle(d, open);
    return fd_backlog_release(backlog, decided, d->take, d->context);
}

static int decoder_open(decoder *d, const fd_model *model, const fd_columns *columns)
{
    size_t stride = fd_padded(model->states);
    d->backlog = (fd_backlog){.columns = *columns,
                              .note_sizes = {[PATH] = sizeof(uint32_t),
                                             [SCORES] = stride * sizeof(double),
                                             [CONTEXTS] = sizeof(uint32_t),
                                             [SURVIVORS] = sizeof(uint32_t)}};
    if (!d->options.keeps_values)
        d->backlog.columns.values = 0;
    d->latest = fd_doubles(&d->arena, stride);
    d->alive = fd_take(&d->arena, model->states, sizeof *d->alive);
    d->marked = fd_take(&d->arena, model->states, sizeof *d->marked);
    return fd_chain_new(&d->arena, model, &d->chain);
}

static int decoder_close(decoder *d, int status)
{
    if (status == 0)
        status = end_sequence(d);
    fd_backlog_free(&d->backlog);
    fd_arena_free(&d->arena);
    return status;
}

int fd_find_path(fd_evidence *evidence, const fd_decode_options *options, fd_taker *take,
                 void *context)
{
    decoder d = {.options = *options, .take = take, .context = context};
    fd_evidence_block in;
    int status = decoder_open(&d, fd_evidence_model(evidence), fd_evidence_columns(evidence));
    while (status == 0 && (status = fd_evidence_read(evidence, &in)) > 0)
        status = decode_block(&d, &in);
    return decoder_close(&d, status);
}

static int store_states(void *context, const fd_block *block, const void *answers)
{
    size_t **next = context;
    const uint32_t *states = answers;
    for (size_t row = 0; row < block->rows; row++)
        *(*next)++ = states[row];
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): store_states writes through it. */
int fd_viterbi(const fd_model *model, const double *values, size_t rows, size_t *states)
{
    enum { BLOCK_ROWS = 4096 };
    uint8_t begins[BLOCK_ROWS] = {1};
    static const fd_label no_labels[1];
    decoder d = {.take = store_states, .context = (void *)&states};
    double *logs = fd_doubles(&d.arena, FD_MIN(rows, (size_t)BLOCK_ROWS) * model->states);
    int status = decoder_open(&d, model, &(fd_columns){0});
    for (size_t first = 0; status == 0 && first < rows; first += BLOCK_ROWS, begins[0] = 0) {
        fd_evidence_block in = {.block = {.rows = FD_MIN(rows - first, (size_t)BLOCK_ROWS),
                                          .values = values + first * model->columns.values,
                                          .labels = no_labels,
                                          .begins = begins,
                                          .file = "values",
                                          .counts_rows = true,
                                          .first_line = first + 1},
                                .logs = logs};
        status = fd_evaluate(model, &in.block, logs, NULL) < 0 ? -1 : decode_block(&d, &in);
    }
    return decoder_close(&d, status);
}
