#include "hmm/chain/sweep.h"

#include "hmm/chain/kernels.h"

#include <math.h>

int fd_sweep_new(fd_arena *arena, const fd_evidence_block *evidence, size_t rows, fd_sweep *sweep)
{
    const fd_chain *chain = evidence->chain;
    size_t stride = chain->stride, cells = rows * stride;
    *sweep = (fd_sweep){.chain = chain,
                        .evidence = evidence,
                        .posterior = fd_doubles(arena, cells),
                        .filtered = fd_doubles(arena, stride + cells),
                        .future = fd_doubles(arena, cells),
                        .flat = fd_doubles(arena, stride),
                        .flows = fd_doubles(arena, chain->size),
                        .entering = fd_doubles(arena, stride),
                        .leaving = fd_doubles(arena, stride),
                        .work = fd_doubles(arena, chain->work)};
    if (arena->failed)
        return -1;
    sweep->filtered += stride;
    for (size_t k = 0; k < chain->nodes; k++)
        sweep->flat[k] = 1 / (double)chain->nodes;
    return 0;
}

static double *row_of(const fd_sweep *s, double *array, size_t row)
{
    return array + row * s->chain->stride;
}

static double *filtered_before(const fd_sweep *s, size_t row)
{
    return row_of(s, s->filtered, row) - s->chain->stride;
}

static void copy_row(const fd_sweep *s, double *to, const double *from)
{
    memcpy(to, from, s->chain->stride * sizeof *to);
}

static void clear_rows(const fd_sweep *s, double *first, size_t rows)
{
    memset(first, 0, rows * s->chain->stride * sizeof *first);
}

static fd_matrices step_into(const fd_sweep *s, size_t row)
{
    return fd_step_into(s->chain, &s->evidence->steps, row);
}

static void normalise(const fd_sweep *s, double *message)
{
    clear_rows(s, s->work, 1);
    fd_chain_absorb(s->chain, message, s->work);
}

/* A row of zeros in `filtered` says that no move out of that row is left to be counted. */
void fd_sweep_begin(const fd_sweep *sweep)
{
    clear_rows(sweep, filtered_before(sweep, 0), 1);
}

/* On chances. */

static double run_trellis(const fd_sweep *s, size_t at, size_t rows, const double *entering,
                          const double *leaving)
{
    const fd_evidence_block *evidence = s->evidence;
    const fd_steps *steps = &evidence->steps;
    fd_trellis trellis = {.rows = rows,
                          .states = s->chain->nodes,
                          .forward = steps->matrices.forward,
                          .backward = steps->matrices.backward,
                          .moves = s->chain->moves,
                          .move = s->chain->move,
                          .contexts = steps->contexts ? steps->contexts + at : NULL,
                          .emissions = row_of(s, evidence->scaled, at),
                          .entering = entering,
                          .leaving = leaving,
                          .posterior = row_of(s, s->posterior, at),
                          .filtered = row_of(s, s->filtered, at),
                          .future = row_of(s, s->future, at)};
    return fd_kernels()->sum(evidence->offsets + at, 1, rows) +
           fd_chain_kernels()->trellis(&trellis);
}

static void forward_message(const fd_sweep *s, size_t rows, double *message)
{
    fd_kernels()->log(filtered_before(s, rows), message, s->chain->stride);
    normalise(s, message);
}

static void backward_message(const fd_sweep *s, double *message)
{
    fd_kernels()->log(s->future, message, s->chain->stride);
    normalise(s, message);
    fd_chain_retrace(s->chain, step_into(s, 0), message, s->work);
    normalise(s, message);
}

bool fd_sweep_guess(const fd_sweep *s, bool forward, double *message)
{
    size_t rows = s->evidence->seen.block.rows;
    bool safe = isfinite(run_trellis(s, 0, rows, s->flat, s->flat));
    if (forward)
        forward_message(s, rows, message);
    else
        backward_message(s, message);
    return safe;
}

double fd_sweep_scaled(const fd_sweep *s, fd_segment part)
{
    const fd_chain *chain = s->chain;
    size_t end = part.at + part.rows;
    if (part.before) {
        fd_kernels()->exp(part.before->forward, filtered_before(s, 0), chain->nodes);
        copy_row(s, s->entering, part.before->forward);
        fd_chain_advance(chain, step_into(s, 0), s->entering, s->work);
        fd_kernels()->exp(s->entering, s->entering, chain->stride);
    }
    if (part.after)
        fd_kernels()->exp(part.after->backward, s->leaving, chain->stride);
    double loglik = run_trellis(s, part.at, part.rows, part.before ? s->entering : chain->start,
                                part.after ? s->leaving : s->flat);
    if (part.before)
        backward_message(s, part.before->found_backward);
    if (part.after)
        forward_message(s, end, part.after->found_forward);
    clear_rows(s, filtered_before(s, end), 1);
    return loglik;
}

/* Adds s->flows, the expected moves of a list into one row. */
static void add_listed(const fd_sweep *s, size_t row, double *moves)
{
    const fd_chain *chain = s->chain;
    const fd_model *model = chain->model;
    const double *given = s->evidence->seen.trans_given;
    if (chain->matrices == 0) {
        model->transition->accumulate(model, given ? given + row * model->design.trans.count : NULL,
                                      step_into(s, row).forward, s->flows, moves);
        return;
    }
    moves += fd_context_at(&s->evidence->steps, row) * chain->moves;
    for (size_t i = 0; i < chain->moves; i++)
        moves[i] += s->flows[i];
}

static void count_listed(const fd_sweep *s, double *moves)
{
    const fd_chain *chain = s->chain;
    for (size_t row = 0; row < s->evidence->seen.block.rows; row++) {
        const double *before = filtered_before(s, row), *future = row_of(s, s->future, row);
        const double *chances = step_into(s, row).forward;
        bool any = false;
        for (size_t i = 0; i < chain->moves; i++) {
            s->flows[i] = before[chain->move[i].from] * chances[i] * future[chain->move[i].to];
            any |= s->flows[i] > 0;
        }
        if (any)
            add_listed(s, row, moves);
    }
}

/* Rows that share a matrix are summed by one product. */
static void count_square(const fd_sweep *s, double *moves)
{
    const fd_steps *steps = &s->evidence->steps;
    size_t nodes = s->chain->nodes, stride = s->chain->stride, rows = s->evidence->seen.block.rows;
    for (size_t at = 0, end; at < rows; at = end) {
        size_t context = fd_context_at(steps, at);
        for (end = steps->contexts ? at : rows; end < rows && steps->contexts[end] == context;)
            end++;
        fd_kernels()->multiply(&(fd_product){.rows = nodes,
                                             .inner = end - at,
                                             .columns = nodes,
                                             .a = filtered_before(s, at),
                                             .a_row = 1,
                                             .a_inner = stride,
                                             .b = row_of(s, s->future, at),
                                             .b_row = stride,
                                             .c = s->flows,
                                             .c_row = stride});
        const double *matrix = step_into(s, at).forward;
        for (size_t from = 0; from < nodes; from++)
            for (size_t to = 0; to < nodes; to++)
                moves[(context * nodes + from) * nodes + to] +=
                    s->flows[from * stride + to] * matrix[from * stride + to];
    }
}

void fd_sweep_count(const fd_sweep *sweep, double *moves)
{
    if (sweep->chain->moves)
        count_listed(sweep, moves);
    else
        count_square(sweep, moves);
}

/* In logs. */

/* Leaves each row's log prediction in `posterior` and its log filtered state in `filtered`. */
static int forward_in_logs(fd_sweep *s, fd_segment part, double *loglik)
{
    const double *before = part.before ? part.before->forward : NULL;
    *loglik = 0;
    for (size_t row = part.at; row < part.at + part.rows; row++) {
        double *filtered = row_of(s, s->filtered, row);
        *loglik +=
            fd_chain_filter(s->chain, step_into(s, row), before, row_of(s, s->evidence->logs, row),
                            row_of(s, s->posterior, row), filtered, s->work);
        before = filtered;
        s->impossible = row;
        if (*loglik == -INFINITY)
            return -1;
    }
    return 0;
}

/* Leaves each row's log future in `future`, and the message for the row before in `leaving`. */
static void backward_in_logs(const fd_sweep *s, fd_segment part)
{
    for (size_t k = 0; k < s->chain->stride; k++)
        s->leaving[k] = part.after ? part.after->backward[k] : 0;
    for (size_t row = part.at + part.rows; row-- > part.at;) {
        fd_chain_absorb(s->chain, s->leaving, row_of(s, s->evidence->logs, row));
        copy_row(s, row_of(s, s->future, row), s->leaving);
        fd_chain_retrace(s->chain, step_into(s, row), s->leaving, s->work);
    }
}

int fd_sweep_carry(fd_sweep *s, fd_segment part, bool forward)
{
    double loglik;
    if (forward && forward_in_logs(s, part, &loglik) < 0)
        return -1;
    if (forward && part.after)
        copy_row(s, part.after->forward, filtered_before(s, part.at + part.rows));
    if (!forward && part.before) {
        backward_in_logs(s, part);
        normalise(s, s->leaving);
        copy_row(s, part.before->backward, s->leaving);
    }
    return 0;
}

/* A move from i to j takes the share filtered(i) A(i, j) / predicted(j) of j's posterior. */
static void count_moves_into(const fd_sweep *s, size_t row, const double *predicted, double *moves)
{
    const fd_chain *chain = s->chain;
    const double *before = filtered_before(s, row), *posterior = row_of(s, s->posterior, row);
    fd_matrices step = step_into(s, row);
    size_t nodes = chain->nodes;
    if (chain->moves) {
        fd_listed_origins(chain, step, before, s->flows, s->work);
        for (size_t i = 0; i < chain->moves; i++)
            s->flows[i] *= posterior[chain->move[i].to];
        add_listed(s, row, moves);
        return;
    }
    moves += fd_context_at(&s->evidence->steps, row) * nodes * nodes;
    for (size_t to = 0; to < nodes; to++) {
        if (posterior[to] == 0)
            continue;
        const double *into = step.log_backward + to * chain->stride;
        for (size_t from = 0; from < nodes; from++)
            s->work[from] = before[from] + into[from] - predicted[to];
        fd_kernels()->exp(s->work, s->work, nodes);
        for (size_t from = 0; from < nodes; from++)
            moves[from * nodes + to] += s->work[from] * posterior[to];
    }
}

int fd_sweep_in_logs(fd_sweep *s, fd_segment part, double *moves, double *loglik)
{
    const fd_chain *chain = s->chain;
    if (forward_in_logs(s, part, loglik) < 0)
        return -1;
    backward_in_logs(s, part);
    if (part.before)
        copy_row(s, filtered_before(s, 0), part.before->forward);
    for (size_t row = part.at; row < part.at + part.rows; row++) {
        double *posterior = row_of(s, s->posterior, row);
        copy_row(s, s->entering, posterior);
        fd_chain_absorb(chain, posterior, row_of(s, s->future, row));
        fd_kernels()->exp(posterior, posterior, chain->nodes);
        memset(posterior + chain->nodes, 0, (chain->stride - chain->nodes) * sizeof *posterior);
        if (moves && (row > part.at || part.before))
            count_moves_into(s, row, s->entering, moves);
    }
    clear_rows(s, filtered_before(s, part.at), part.rows + 1);
    clear_rows(s, row_of(s, s->future, part.at), part.rows);
    return 0;
}
