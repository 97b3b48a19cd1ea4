/* Viterbi on a stream. Sequences of one block run in parallel; only the last stays undecided. */
#include "hmm/chain/viterbi.h"

#include "fd/num/threads.h"
#include "hmm/chain/kernels.h"

#include <math.h>
#include <string.h>

/* The backlog's notes. For a list of moves, each node's origin is kept in place of the context. */
enum { PATH, SCORES, CONTEXTS, ORIGINS = CONTEXTS, SURVIVORS };
enum { TASK_ROWS = 256 };

typedef struct {
    fd_path_options options;
    fd_taker *take;
    void *context;
    fd_arena arena;
    const fd_chain *chain;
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
    return (fd_lattice){.states = d->chain->nodes,
                        .start = d->chain->log_start,
                        .forward = d->chain->table.log_forward,
                        .backward = d->chain->table.log_backward,
                        .contexts = fd_backlog_note(&d->backlog, CONTEXTS, row),
                        .scores = fd_backlog_note(&d->backlog, SCORES, row)};
}

static size_t origin_of(const decoder *d, size_t row, size_t node)
{
    const fd_chain *chain = d->chain;
    const uint32_t *note = fd_backlog_note(&d->backlog, CONTEXTS, row);
    if (chain->moves)
        return note[node];
    const double *ways = chain->table.log_backward + *note * chain->size + node * chain->stride;
    return fd_chain_kernels()->best_sum(fd_backlog_note(&d->backlog, SCORES, row - 1), ways,
                                        chain->nodes);
}

static void trace(const decoder *d, size_t first, size_t last, size_t state)
{
    if (d->chain->moves) {
        uint32_t *path = fd_backlog_note(&d->backlog, PATH, 0);
        for (size_t row = last; path[row] != state; state = origin_of(d, row--, state)) {
            path[row] = (uint32_t)state;
            if (row == first)
                break;
        }
        return;
    }
    fd_lattice lattice = lattice_at(d, first);
    fd_chain_kernels()->trace_path(&lattice, last - first, state,
                                   fd_backlog_note(&d->backlog, PATH, first));
}

static void trace_best(const decoder *d, size_t first, size_t last)
{
    const double *scores = fd_backlog_note(&d->backlog, SCORES, last);
    trace(d, first, last, fd_chain_kernels()->best_sum(scores, scores, d->chain->nodes));
}

/* One row of the block, across a list of moves. False if no path reaches it. */
static bool score_listed(const decoder *d, size_t row, const double *previous)
{
    const fd_chain *chain = d->chain;
    const double *ways = fd_step_into(chain, &d->in->steps, row).log_forward;
    const double *logs = d->in->logs + row * chain->stride;
    double *scores = fd_backlog_note(&d->backlog, SCORES, d->held + row), top = -INFINITY;
    uint32_t *origins = fd_backlog_note(&d->backlog, ORIGINS, d->held + row);
    for (size_t k = 0; k < chain->stride; k++)
        scores[k] = previous ? -INFINITY : chain->log_start[k];
    for (size_t i = 0; previous && i < chain->moves; i++) {
        fd_move move = chain->move[i];
        if (previous[move.from] + ways[i] > scores[move.to]) {
            scores[move.to] = previous[move.from] + ways[i];
            origins[move.to] = move.from;
        }
    }
    double high = -INFINITY; /* taken out first, which keeps the digits when the logs are huge */
    for (size_t k = 0; k < chain->nodes; k++)
        high = FD_MAX(high, logs[k]);
    for (size_t k = 0; high > -INFINITY && k < chain->nodes; k++) {
        scores[k] += logs[k] - high;
        top = FD_MAX(top, scores[k]);
    }
    for (size_t k = 0; k < chain->nodes; k++)
        scores[k] -= top;
    return top > -INFINITY;
}

/* Returns how many of these rows of the block a path reaches. */
static size_t score_rows(const decoder *d, size_t from, size_t to, const double *previous)
{
    if (!d->chain->moves) {
        fd_lattice lattice = lattice_at(d, d->held + from);
        lattice.previous = previous;
        return fd_chain_kernels()->score_paths(&lattice, to - from,
                                               d->in->logs + from * d->chain->stride);
    }
    size_t row = from;
    for (; row < to && score_listed(d, row, previous); row++)
        previous = fd_backlog_note(&d->backlog, SCORES, d->held + row);
    return row - from;
}

/* Rows from .. to of the block, which lie in one sequence. */
static int decode_stretch(const decoder *d, size_t from, size_t to)
{
    const fd_block *block = &d->in->seen.block;
    size_t first = block->begins[from] ? d->held + from : 0, end = d->held + to;
    size_t reached = score_rows(d, from, to, block->begins[from] ? NULL : d->latest);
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
    const fd_block *block = &d->in->seen.block;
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
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        size_t origin = origin_of(d, row, d->alive[i]);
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
    for (size_t k = 0; k < d->chain->nodes; k++)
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

static int release(decoder *d, size_t rows)
{
    for (size_t row = 0; !d->chain->nodes_are_states && row < rows; row++) {
        uint32_t *node = fd_backlog_note(&d->backlog, PATH, row);
        *node = d->chain->emission_of[*node];
    }
    return fd_backlog_release(&d->backlog, rows, d->take, d->context);
}

static int end_sequence(decoder *d)
{
    if (d->backlog.rows)
        trace_best(d, 0, d->backlog.rows - 1);
    return release(d, d->backlog.rows);
}

static int decode_block(decoder *d, const fd_evidence_block *in)
{
    const fd_block *block = &in->seen.block;
    fd_backlog *backlog = &d->backlog;
    if ((block->begins[0] && end_sequence(d) < 0) || fd_backlog_add(backlog, &in->seen, NULL) < 0)
        return -1;
    d->in = in;
    d->held = backlog->rows - block->rows;
    size_t bytes = block->rows * sizeof(uint32_t), last = backlog->rows - 1;
    memset(fd_backlog_note(backlog, PATH, d->held), 0xff, bytes); /* no state yet */
    if (in->steps.contexts && !d->chain->moves)
        memcpy(fd_backlog_note(backlog, CONTEXTS, d->held), in->steps.contexts, bytes);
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
    return release(d, decided);
}

static int decoder_open(decoder *d, const fd_chain *chain, const fd_widths *widths)
{
    d->chain = chain;
    d->backlog = fd_backlog_new(widths, d->options.keeps_values);
    size_t *sizes = d->backlog.note_sizes;
    sizes[PATH] = sizes[SURVIVORS] = sizeof(uint32_t);
    sizes[SCORES] = chain->stride * sizeof(double);
    sizes[CONTEXTS] = (chain->moves ? chain->nodes : 1) * sizeof(uint32_t);
    d->latest = fd_doubles(&d->arena, chain->stride);
    d->alive = fd_take(&d->arena, chain->nodes, sizeof *d->alive);
    d->marked = fd_take(&d->arena, chain->nodes, sizeof *d->marked);
    return d->arena.failed ? -1 : 0;
}

static int decoder_close(decoder *d, int status)
{
    if (status == 0)
        status = end_sequence(d);
    fd_backlog_free(&d->backlog);
    fd_arena_free(&d->arena);
    return status;
}

int fd_find_path(fd_evidence *evidence, const fd_path_options *options, fd_taker *take,
                 void *context)
{
    decoder d = {.options = *options, .take = take, .context = context};
    fd_evidence_block in;
    int status = decoder_open(&d, fd_evidence_chain(evidence), fd_evidence_widths(evidence));
    while (status == 0 && (status = fd_evidence_read(evidence, &in)) > 0)
        status = decode_block(&d, &in);
    return decoder_close(&d, status);
}

/* Rows that the caller holds in memory. */

typedef struct {
    size_t *next;
    const uint32_t *reported;
} destination;

static int store_states(void *context, const fd_observations *rows, const void *answers)
{
    destination *to = context;
    const uint32_t *states = answers;
    for (size_t row = 0; row < rows->block.rows; row++)
        *to->next++ = to->reported[states[row]];
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): store_states writes through it. */
int fd_viterbi(const fd_model *model, const double *values, size_t rows, size_t *states)
{
    enum { BLOCK_ROWS = 4096 };
    uint8_t begins[BLOCK_ROWS] = {1};
    fd_chain chain;
    fd_weigher weigher = {.block = {.model = model, .chain = &chain}};
    destination to = {.next = states};
    decoder d = {.take = store_states, .context = &to};
    if (fd_check_plain_rows(model) < 0 || fd_chain_new(&d.arena, model, &chain) < 0 ||
        fd_weigher_new(&d.arena, FD_MIN(rows, (size_t)BLOCK_ROWS), false, &weigher) < 0)
        return decoder_close(&d, -1);
    to.reported = chain.reported.of;
    int status = decoder_open(&d, &chain, &(fd_widths){0});
    for (size_t first = 0; status == 0 && first < rows; first += weigher.most_rows) {
        fd_observations part = {.block = {.rows = FD_MIN(rows - first, weigher.most_rows),
                                          .values = values + first * model->columns.values,
                                          .begins = begins,
                                          .file = "values",
                                          .counts_rows = true,
                                          .first_line = first + 1}};
        begins[0] = first == 0;
        status = fd_weigh(&weigher, &part, NULL) < 0 ? -1 : decode_block(&d, &weigher.block);
    }
    return decoder_close(&d, status);
}
