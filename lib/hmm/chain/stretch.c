#include "hmm/chain/stretch.h"

#include "hmm/chain/kernels.h"

#include <math.h>
#include <string.h>

struct fd_bench {
    fd_arena arena;
    const fd_job *job;
    size_t states, stride;
    /* The rows at hand. `filtered` also has a row -1. */
    size_t first, rows;
    bool has_logs;
    double *emissions, *offsets, *logs, *posterior, *filtered, *future, *notes, *derived;
    uint32_t *contexts;
    fd_tile *tiles;
    /* Scratch. */
    double *work, *spare, *spare_given, *flows, *entering, *leaving, *chain_work;
};

/* The rows of one sequence among those at hand. */
typedef struct {
    size_t at, rows;
    fd_cut *before, *after;
} segment;

fd_bench *fd_bench_new(const fd_job *job)
{
    fd_arena arena = {0};
    size_t rows = job->most_rows, stride = job->chain.stride, cells = rows * stride;
    fd_bench *b = fd_take(&arena, 1, sizeof *b);
    if (!b)
        return NULL;
    *b = (fd_bench){
        .job = job,
        .states = job->chain.states,
        .stride = stride,
        .emissions = fd_doubles(&arena, cells),
        .offsets = fd_doubles(&arena, rows),
        .logs = fd_doubles(&arena, cells),
        .posterior = fd_doubles(&arena, cells),
        .filtered = fd_doubles(&arena, stride + cells),
        .future = fd_doubles(&arena, cells),
        .notes = fd_doubles(&arena, rows * job->sizes.notes),
        .derived = fd_doubles(&arena, job->data->derived.size ? 0 : rows * job->sizes.derived),
        .contexts = job->data->contexts.codes.size ? fd_take(&arena, rows, sizeof(uint32_t)) : NULL,
        .work = fd_doubles(&arena, job->sizes.work),
        .spare = fd_doubles(&arena, rows * job->data->columns.values),
        .spare_given = fd_doubles(&arena, rows * fd_data_given_width(job->data)),
        .tiles = fd_take(&arena, rows / FD_TILE + 1, sizeof(fd_tile)),
        .flows = fd_doubles(&arena, job->chain.states * stride),
        .entering = fd_doubles(&arena, stride),
        .leaving = fd_doubles(&arena, stride),
        .chain_work = fd_doubles(&arena, 2 * stride)};
    if (arena.failed)
        return fd_arena_free(&arena), NULL;
    b->arena = arena;
    b->filtered += stride;
    return b;
}

void fd_bench_free(fd_bench *bench)
{
    if (bench)
        fd_arena_free(&bench->arena);
}

static void copy_row(const fd_bench *b, double *to, const double *from)
{
    memcpy(to, from, b->stride * sizeof *to);
}

static size_t context_at(const fd_bench *b, size_t row)
{
    return b->contexts ? b->contexts[row] : 0;
}

/* Emissions. */

static const double *kept_derived(const fd_job *job, size_t row)
{
    return (const double *)(const void *)job->data->derived.bytes + row * job->sizes.derived;
}

static void take_rows(fd_bench *b, size_t first, size_t rows)
{
    fd_data *data = b->job->data;
    fd_sizes sizes = b->job->sizes;
    const uint32_t *codes = fd_codes(&data->contexts, first);
    for (size_t row = 0; codes && row < rows; row++)
        b->contexts[row] = b->job->matrices ? b->job->matrices[codes[row]] : codes[row];
    const double *values = fd_data_rows(data, first, rows, NULL);
    double *spare = b->spare;
    for (size_t at = 0; at < rows; at += FD_TILE) {
        fd_tile *tile = &b->tiles[at / FD_TILE];
        *tile = (fd_tile){.rows = FD_MIN((size_t)FD_TILE, rows - at),
                          .derived = data->derived.size ? kept_derived(b->job, first + at)
                                                        : b->derived + at * sizes.derived,
                          .notes = b->notes + at * sizes.notes,
                          .work = b->work};
        tile->values = values ? values + at * data->columns.values
                              : fd_data_rows(data, first + at, tile->rows, spare);
        tile->given = fd_data_given(data, first + at, tile->rows,
                                    b->spare_given + at * fd_data_given_width(data));
        spare += tile->values == spare ? tile->rows * data->columns.values : 0;
    }
    b->first = first;
    b->rows = rows;
    b->has_logs = false;
    fd_data_touched(data, rows);
}

/*
 * The next stretch most likely follows this one, and is as long. Fetching runs a little over half a
 * stretch ahead, which is just in time, and leaves more of this one in the cache for its sums.
 */
static void look_ahead(const fd_bench *b)
{
    const fd_data *data = b->job->data;
    size_t next = b->first + b->rows * 5 / 8;
    size_t size = FD_MIN(b->rows, data->rows - next) * sizeof(double);
    if (size && data->derived.size && !b->job->sizes.reads_values)
        fd_look_ahead(kept_derived(b->job, next), size * b->job->sizes.derived);
    else if (size && fd_data_rows(data, next, 1, NULL))
        fd_look_ahead(fd_data_rows(data, next, 1, NULL), size * data->columns.values);
}

static int derive_tile(const fd_bench *b, size_t at, fd_tile *tile)
{
    const fd_job *job = b->job;
    if (job->sizes.derived == 0 || job->data->derived.size)
        return 0;
    return job->model->emission->derive(job->model, tile, b->derived + at * job->sizes.derived);
}

static void hold_rows(const fd_bench *b, size_t at, size_t rows, double *logs)
{
    const uint32_t *codes = fd_codes(&b->job->data->labels, b->first + at);
    for (size_t row = 0; codes && row < rows; row++)
        if (codes[row])
            fd_hold(b->job->model, logs + row * b->stride, b->job->states[codes[row]]);
}

/* Emissions over each row's largest. Trouble leaves an offset that is not finite. */
static void weigh(const fd_bench *b)
{
    const fd_model *model = b->job->model;
    for (size_t at = 0; at < b->rows; at += FD_TILE) {
        fd_tile tile = b->tiles[at / FD_TILE];
        double *emissions = b->emissions + at * b->stride;
        int status = derive_tile(b, at, &tile);
        if (status == 0 && model->emission->evaluate_scaled && !b->job->states) {
            model->emission->evaluate_scaled(model, &tile, emissions, b->offsets + at);
        } else if (status == 0 && model->emission->evaluate(model, &tile, emissions, NULL) == 0) {
            hold_rows(b, at, tile.rows, emissions);
            fd_kernels()->scale_logs(emissions, tile.rows, b->states, b->offsets + at);
        } else {
            for (size_t row = at; row < at + tile.rows; row++)
                b->offsets[row] = NAN;
        }
    }
}

static int weigh_in_logs(fd_bench *b)
{
    for (size_t at = 0; !b->has_logs && at < b->rows; at += FD_TILE) {
        fd_tile tile = b->tiles[at / FD_TILE];
        double *logs = b->logs + at * b->stride;
        if (derive_tile(b, at, &tile) < 0 || fd_evaluate_tile(b->job->model, &tile, logs, NULL) < 0)
            return fd_data_locate_error(b->job->data, b->first + at + tile.bad_row);
        hold_rows(b, at, tile.rows, logs);
    }
    b->has_logs = true;
    return 0;
}

/* The quick way, on probabilities. */

static double run_trellis(const fd_bench *b, size_t at, size_t rows, const double *entering,
                          const double *leaving)
{
    size_t cell = at * b->stride;
    return fd_kernels()->sum(b->offsets + at, 1, rows) +
           fd_chain_kernels()->trellis(
               &(fd_trellis){.rows = rows,
                             .states = b->states,
                             .forward = b->job->chain.forward,
                             .backward = b->job->chain.backward,
                             .contexts = b->contexts ? b->contexts + at : NULL,
                             .emissions = b->emissions + cell,
                             .entering = entering,
                             .leaving = leaving,
                             .posterior = b->posterior + cell,
                             .filtered = b->filtered + cell,
                             .future = b->future + cell});
}

static void normalise(const fd_bench *b, double *message)
{
    memset(b->chain_work, 0, b->stride * sizeof(double));
    fd_chain_absorb(&b->job->chain, message, b->chain_work);
}

static void forward_message(const fd_bench *b, double *message)
{
    fd_kernels()->log(b->filtered + (b->rows - 1) * b->stride, message, b->stride);
    normalise(b, message);
}

static void backward_message(const fd_bench *b, double *message)
{
    fd_kernels()->log(b->future, message, b->stride);
    normalise(b, message);
    fd_chain_retrace(&b->job->chain, context_at(b, 0), message, b->chain_work);
    normalise(b, message);
}

static bool run_margin(fd_bench *b, size_t first, size_t rows)
{
    take_rows(b, first, rows);
    weigh(b);
    return isfinite(run_trellis(b, 0, rows, b->job->flat, b->job->flat));
}

void fd_stretch_guess(fd_bench *b, fd_stretch *stretch)
{
    size_t margin = b->job->margin;
    if (stretch->before) {
        stretch->needs_exact_cuts |= !run_margin(b, stretch->first - margin, margin);
        forward_message(b, stretch->before->forward);
    }
    if (stretch->after) {
        stretch->needs_exact_cuts |= !run_margin(b, stretch->first + stretch->rows, margin);
        backward_message(b, stretch->after->backward);
    }
}

/* The log chance of a segment's first state. */
static void enter(const fd_bench *b, const fd_cut *before, double *message)
{
    copy_row(b, message, before ? before->forward : b->job->chain.log_start);
    if (before)
        fd_chain_advance(&b->job->chain, context_at(b, 0), message, b->chain_work);
}

static double run_quickly(const fd_bench *b, segment part)
{
    if (part.before) {
        fd_kernels()->exp(part.before->forward, b->filtered - b->stride, b->states);
        enter(b, part.before, b->entering);
        fd_kernels()->exp(b->entering, b->entering, b->stride);
    }
    if (part.after)
        fd_kernels()->exp(part.after->backward, b->leaving, b->stride);
    double loglik = run_trellis(b, part.at, part.rows, part.before ? b->entering : b->job->start,
                                part.after ? b->leaving : b->job->flat);
    if (part.before)
        backward_message(b, part.before->found_backward);
    if (part.after)
        forward_message(b, part.after->found_forward);
    return loglik;
}

/* The sure way, in logs. */

/* Leaves each row's log prediction in `posterior` and its log filtered state in `filtered`. */
static int forward_in_logs(const fd_bench *b, segment part, double *loglik)
{
    const fd_chain *chain = &b->job->chain;
    *loglik = 0;
    for (size_t row = part.at; row < part.at + part.rows; row++) {
        double *predicted = b->posterior + row * b->stride, *now = b->filtered + row * b->stride;
        if (row == part.at) {
            enter(b, part.before, predicted);
        } else {
            copy_row(b, predicted, now - b->stride);
            fd_chain_advance(chain, context_at(b, row), predicted, b->chain_work);
        }
        copy_row(b, now, predicted);
        *loglik += fd_chain_absorb(chain, now, b->logs + row * b->stride);
        if (*loglik == -INFINITY) {
            fd_block origin = fd_data_origin(b->job->data, b->first + row);
            return fd_fail_impossible(&origin, 0);
        }
    }
    return 0;
}

/* Leaves each row's log future in `future`, and the message for the row before in `leaving`. */
static void backward_in_logs(const fd_bench *b, segment part)
{
    const fd_chain *chain = &b->job->chain;
    for (size_t k = 0; k < b->stride; k++)
        b->leaving[k] = part.after ? part.after->backward[k] : 0;
    for (size_t row = part.at + part.rows; row-- > part.at;) {
        fd_chain_absorb(chain, b->leaving, b->logs + row * b->stride);
        copy_row(b, b->future + row * b->stride, b->leaving);
        fd_chain_retrace(chain, context_at(b, row), b->leaving, b->chain_work);
    }
}

int fd_stretch_carry(fd_bench *b, const fd_stretch *stretch, bool forward)
{
    segment whole = {0, stretch->rows, stretch->before, stretch->after};
    double loglik;
    take_rows(b, stretch->first, stretch->rows);
    if (weigh_in_logs(b) < 0 || (forward && forward_in_logs(b, whole, &loglik) < 0))
        return -1;
    if (forward && stretch->after)
        copy_row(b, stretch->after->forward, b->filtered + (b->rows - 1) * b->stride);
    if (!forward && stretch->before) {
        backward_in_logs(b, whole);
        normalise(b, b->leaving);
        copy_row(b, stretch->before->backward, b->leaving);
    }
    return 0;
}

/* A move from i to j takes the share filtered(i) A(i, j) / predicted(j) of j's posterior. */
static void count_moves_into(const fd_bench *b, size_t row, const double *predicted, double *moves)
{
    size_t states = b->states, context = context_at(b, row);
    const double *before = b->filtered + row * b->stride - b->stride;
    const double *posterior = b->posterior + row * b->stride;
    for (size_t to = 0; to < states; to++) {
        if (posterior[to] == 0)
            continue;
        const double *into = b->job->chain.log_backward + (context * states + to) * b->stride;
        for (size_t from = 0; from < states; from++)
            b->chain_work[from] = before[from] + into[from] - predicted[to];
        fd_kernels()->exp(b->chain_work, b->chain_work, states);
        for (size_t from = 0; from < states; from++)
            moves[(context * states + from) * states + to] += b->chain_work[from] * posterior[to];
    }
}

static int run_in_logs(fd_bench *b, segment part, fd_totals *totals, double *loglik)
{
    if (weigh_in_logs(b) < 0 || forward_in_logs(b, part, loglik) < 0)
        return -1;
    backward_in_logs(b, part);
    if (part.before)
        copy_row(b, b->filtered - b->stride, part.before->forward);
    for (size_t row = part.at; row < part.at + part.rows; row++) {
        double *posterior = b->posterior + row * b->stride;
        copy_row(b, b->entering, posterior);
        fd_chain_absorb(&b->job->chain, posterior, b->future + row * b->stride);
        fd_kernels()->exp(posterior, posterior, b->states);
        memset(posterior + b->states, 0, (b->stride - b->states) * sizeof(double));
        if (totals && (row > part.at || part.before))
            count_moves_into(b, row, b->entering, totals->moves);
    }
    /* These moves are counted, so count_moves must find none. */
    size_t cell = part.at * b->stride, size = part.rows * b->stride * sizeof(double);
    memset(b->filtered + cell - b->stride, 0, size);
    memset(b->future + cell, 0, size);
    return 0;
}

/* Totals. */

static void count_moves(const fd_bench *b, double *moves)
{
    size_t states = b->states, stride = b->stride;
    for (size_t at = 0, end; at < b->rows; at = end) {
        size_t context = context_at(b, at);
        for (end = b->contexts ? at : b->rows; end < b->rows && b->contexts[end] == context;)
            end++;
        fd_kernels()->multiply(&(fd_product){.rows = states,
                                             .inner = end - at,
                                             .columns = states,
                                             .a = b->filtered + at * stride - stride,
                                             .a_row = 1,
                                             .a_inner = stride,
                                             .b = b->future + at * stride,
                                             .b_row = stride,
                                             .c = b->flows,
                                             .c_row = stride});
        const double *matrix = b->job->chain.forward + context * states * stride;
        for (size_t from = 0; from < states; from++)
            for (size_t to = 0; to < states; to++)
                moves[(context * states + from) * states + to] +=
                    b->flows[from * stride + to] * matrix[from * stride + to];
    }
}

static double entropy_of(const fd_bench *b, segment part)
{
    double entropy = 0, *logs = b->emissions + part.at * b->stride;
    const double *posterior = b->posterior + part.at * b->stride;
    fd_kernels()->log(posterior, logs, part.rows * b->stride);
    for (size_t i = 0; i < part.rows * b->stride; i++)
        entropy -= posterior[i] > 0 ? posterior[i] * logs[i] : 0;
    return entropy;
}

static int run_segment(fd_bench *b, fd_stretch *stretch, segment part, fd_totals *totals)
{
    size_t last = (part.at + part.rows - 1) * b->stride;
    double loglik = run_quickly(b, part);
    if (!isfinite(loglik)) {
        stretch->needs_exact_cuts |= b->job->margin && (part.before || part.after);
        if (stretch->needs_exact_cuts)
            return 0;
        if (run_in_logs(b, part, totals, &loglik) < 0)
            return -1;
    }
    stretch->loglik += loglik;
    stretch->entropy += b->job->options.wants_entropy ? entropy_of(b, part) : 0;
    for (size_t k = 0; totals && !part.before && k < b->states; k++)
        totals->start[k] += b->posterior[part.at * b->stride + k];
    memset(b->filtered + last, 0, b->stride * sizeof(double)); /* nothing moves on from here */
    if (b->job->options.skip_last && !part.after)
        memset(b->posterior + last, 0, b->stride * sizeof(double));
    return 0;
}

int fd_stretch_run(fd_bench *b, fd_stretch *stretch, fd_totals *totals, double *posterior)
{
    const fd_data *data = b->job->data;
    take_rows(b, stretch->first, stretch->rows);
    look_ahead(b);
    weigh(b);
    stretch->loglik = stretch->entropy = 0;
    memset(b->filtered - b->stride, 0, b->stride * sizeof(double));
    segment part = {.before = stretch->before, .after = stretch->after};
    for (size_t next = fd_data_sequence_of(data, b->first) + 1; part.at < b->rows; next++) {
        part.rows = FD_MIN(fd_data_start(data, next) - b->first, b->rows) - part.at;
        if (run_segment(b, stretch, part, totals) < 0)
            return -1;
        part.at += part.rows;
    }
    if (posterior)
        fd_unpad(posterior, b->posterior, b->rows, b->states);
    if (!totals || stretch->needs_exact_cuts)
        return 0;
    count_moves(b, totals->moves);
    for (size_t at = 0; at < b->rows; at += FD_TILE) {
        fd_tile tile = b->tiles[at / FD_TILE];
        b->job->model->emission->accumulate(b->job->model, &tile, b->posterior + at * b->stride,
                                            totals->statistics);
    }
    return 0;
}
