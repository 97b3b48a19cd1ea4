/*
 * Looking back from a filtered row.
 *
 * Let O(t)[j][i] be the chance that row t-1 was in state i, given that row t is in j and given the
 * rows before t. Then row t's probabilities, given the rows up to r, are
 *
 *     filtered(r) O(r) O(r-1) ... O(t+1),
 *
 * and drawing from each O in turn draws a path. Every O has rows that sum to 1, so nothing that
 * matters can underflow. For a long lag the product is split at a pivot: the factors after it are
 * multiplied up as they come, and each one before it is replaced by its product up to the pivot.
 * An answer then takes two steps whatever the lag, and the pivot moves once in `lag` rows.
 * Where the moves are a list, so is each O, and it is never multiplied by another.
 */
#include "hmm/chain/follow.h"

#include "fd/num/kernels.h"
#include "hmm/chain/scores.h"

#include <string.h>

enum { ANSWERS, LOGS, CONTEXTS, ORIGINS }; /* the backlog's notes */
enum { PART_BYTES = 1 << 18 };

typedef struct {
    fd_follow_options options;
    const fd_chain *chain;
    const fd_widths *widths;
    fd_taker *take;
    void *context;
    fd_arena arena;
    fd_forward filter;
    fd_scorer scorer;
    fd_backlog backlog;
    fd_random random;
    size_t nodes, stride;
    size_t width;       /* the chances in an answer */
    bool folds;         /* is the lag long enough for a pivot to pay? */
    size_t next, pivot; /* rows of the backlog; `next` is the first that has no answer */
    double *recent;     /* the product after the pivot */
    double *belief, *shares, *matrix, *product;
} follower;

static void *note(const follower *f, size_t which, size_t row)
{
    return fd_backlog_note(&f->backlog, which, row);
}

/* out = a b, where a has `rows` rows. out may be either of them. */
static void multiply(const follower *f, size_t rows, const double *a, const double *b, double *out)
{
    fd_kernels()->multiply(&(fd_product){.rows = rows,
                                         .inner = f->nodes,
                                         .columns = f->nodes,
                                         .a = a,
                                         .a_row = f->stride,
                                         .a_inner = 1,
                                         .b = b,
                                         .b_row = f->stride,
                                         .c = f->product,
                                         .c_row = f->stride});
    memcpy(out, f->product, rows * f->stride * sizeof *out);
}

static void step_back_listed(const follower *f, const double *belief, const double *origins,
                             double *out)
{
    const fd_chain *chain = f->chain;
    memset(f->product, 0, f->stride * sizeof *out);
    for (size_t i = 0; i < chain->moves; i++)
        f->product[chain->move[i].from] += belief[chain->move[i].to] * origins[i];
    memcpy(out, f->product, f->stride * sizeof *out);
}

/* From a belief about one row to that about the row before. out may be the belief. */
static inline void step_back(const follower *f, const double *belief, const double *origins,
                             double *out)
{
    if (f->chain->moves)
        step_back_listed(f, belief, origins, out);
    else
        multiply(f, 1, belief, origins, out);
}

static void unlog(const follower *f, size_t row, double *filtered)
{
    fd_kernels()->exp(note(f, LOGS, row), filtered, f->nodes);
}

/* Row `to` of O(row). f->shares holds the filtered chances of the row before. */
static void origins_of(const follower *f, size_t row, size_t to, double *origins)
{
    const fd_chain *chain = f->chain;
    if (chain->moves) {
        const double *listed = note(f, ORIGINS, row);
        memset(origins, 0, f->nodes * sizeof *origins);
        for (size_t i = 0; i < chain->moves; i++)
            origins[chain->move[i].from] += chain->move[i].to == to ? listed[i] : 0;
        return;
    }
    const uint32_t *context = note(f, CONTEXTS, row);
    fd_chain_origins(f->chain, *context, to, f->shares, note(f, LOGS, row - 1), origins);
}

static const double *find_origins(const follower *f, size_t row, double *matrix)
{
    if (f->chain->moves)
        return note(f, ORIGINS, row); /* found while the row's transitions were at hand */
    unlog(f, row - 1, f->shares);
    const uint32_t *context = note(f, CONTEXTS, row);
    const double *logs = note(f, LOGS, row - 1);
    for (size_t to = 0; to < f->nodes; to++)
        fd_chain_origins(f->chain, *context, to, f->shares, logs, matrix + to * f->stride);
    return matrix;
}

static void put_chances(const follower *f, const double *chances, double *out)
{
    if (f->options.nodes || f->chain->nodes_are_states)
        memcpy(out, chances, f->nodes * sizeof *out);
    else
        fd_add_up(f->chain->emission_of, f->nodes, chances, f->width, out);
}

static void answer(const follower *f, size_t row, const double *belief)
{
    double total = 0, *out = note(f, ANSWERS, row);
    bool as_is = f->options.nodes || f->chain->nodes_are_states;
    for (size_t k = 0; k < f->nodes; k++)
        total += belief[k];
    for (size_t k = 0; k < f->nodes; k++)
        (as_is ? out : f->shares)[k] = belief[k] / total;
    if (!as_is)
        put_chances(f, f->shares, out);
}

static void move_pivot(follower *f, size_t last)
{
    f->pivot = last;
    for (size_t row = last - 1; row > f->next; row--)
        multiply(f, f->nodes, note(f, ORIGINS, row + 1), note(f, ORIGINS, row),
                 note(f, ORIGINS, row));
    memset(f->recent, 0, f->backlog.note_sizes[ORIGINS]);
    for (size_t k = 0; k < f->nodes; k++)
        f->recent[k * f->stride + k] = 1;
}

/* Takes in a row that is not its sequence's first, and answers for the one `lag` before it. */
static void slide(follower *f, size_t last, const double *filtered)
{
    const double *origins = find_origins(f, last, note(f, ORIGINS, last));
    if (last - f->next < f->options.lag)
        return;
    if (f->folds) {
        if (f->pivot <= f->next)
            move_pivot(f, last);
        else
            multiply(f, f->nodes, origins, f->recent, f->recent);
        multiply(f, 1, filtered, f->recent, f->belief);
        multiply(f, 1, f->belief, note(f, ORIGINS, f->next + 1), f->belief);
    } else {
        for (size_t row = last; row > f->next; row--, filtered = f->belief)
            step_back(f, filtered, note(f, ORIGINS, row), f->belief);
    }
    answer(f, f->next++, f->belief);
}

static void smooth_rest(follower *f, size_t last)
{
    bool stored = f->options.lag != FD_WHOLE_SEQUENCE;
    unlog(f, last, f->belief);
    answer(f, last, f->belief);
    for (size_t row = last; row > f->next; row--) {
        /* Before the pivot each matrix leads straight from it, so the belief stays there. */
        double *out = row > f->pivot ? f->belief : f->matrix;
        step_back(f, f->belief, stored ? note(f, ORIGINS, row) : find_origins(f, row, f->matrix),
                  out);
        answer(f, row - 1, out);
    }
}

static void draw_rest(follower *f, size_t last)
{
    uint32_t *drawn = note(f, ANSWERS, last);
    unlog(f, last, f->belief);
    for (size_t i = 0; i < f->options.samples; i++)
        drawn[i] = (uint32_t)fd_random_pick(&f->random, f->belief, f->nodes);
    for (size_t row = last; row > f->next; row--) {
        const uint32_t *later = drawn;
        drawn = note(f, ANSWERS, row - 1);
        unlog(f, row - 1, f->shares);
        for (size_t i = 0; i < f->options.samples; i++) {
            if (i == 0 || later[i] != later[i - 1])
                origins_of(f, row, later[i], f->belief);
            drawn[i] = (uint32_t)fd_random_pick(&f->random, f->belief, f->nodes);
        }
    }
    size_t count = f->chain->nodes_are_states ? 0 : (last + 1 - f->next) * f->options.samples;
    for (size_t i = 0; i < count; i++)
        drawn[i] = f->chain->emission_of[drawn[i]];
}

static void end_sequence(follower *f, size_t end)
{
    if (f->next < end)
        (f->options.samples ? draw_rest : smooth_rest)(f, end - 1);
    f->next = f->pivot = end;
}

/* Row `i` of the filter's tile, which is row `row` of the block. */
static void follow_row(follower *f, const fd_evidence_block *in, size_t row, size_t i)
{
    const fd_forward *filter = &f->filter;
    const double *filtered = filter->filtered + i * f->stride;
    size_t at = f->backlog.rows - in->seen.block.rows + row, bytes = f->nodes * sizeof(double);
    double *out = note(f, ANSWERS, at);
    if (f->options.scores)
        fd_score_row(&f->scorer, filter, i, &f->random, out + f->width);
    if (f->options.lag == 0) {
        put_chances(f, f->options.predicts ? filter->predicted + i * f->stride : filtered, out);
        f->next++;
        return;
    }
    memcpy(note(f, LOGS, at), filter->log_filtered + i * f->stride, bytes);
    *(uint32_t *)note(f, CONTEXTS, at) = (uint32_t)fd_context_at(&in->steps, row);
    if (f->chain->moves && !in->seen.block.begins[row])
        fd_listed_origins(f->chain, fd_step_into(f->chain, &in->steps, row), note(f, LOGS, at - 1),
                          note(f, ORIGINS, at), filter->work);
    if (in->seen.block.begins[row])
        end_sequence(f, at);
    else if (f->options.lag != FD_WHOLE_SEQUENCE)
        slide(f, at, filtered);
}

static int release(follower *f)
{
    size_t answered = f->next;
    f->pivot -= FD_MIN(f->pivot, answered);
    f->next = 0;
    return fd_backlog_release(&f->backlog, answered, f->take, f->context);
}

static int follow_block(follower *f, const fd_evidence_block *in)
{
    if (fd_backlog_add(&f->backlog, &in->seen, NULL) < 0)
        return -1;
    size_t row = 0;
    for (bool possible = true; possible && row < in->seen.block.rows;) {
        size_t rows = FD_MIN(in->seen.block.rows - row, (size_t)FD_TILE);
        size_t reached = fd_forward_tile(&f->filter, in, row, rows);
        for (size_t i = 0; i < reached; i++)
            follow_row(f, in, row++, i);
        possible = reached == rows;
    }
    void *answers = note(f, ANSWERS, f->backlog.rows - in->seen.block.rows);
    if ((f->options.scores && fd_finish_scores(&f->scorer, in, row, (double *)answers + f->width,
                                               f->width + f->options.scores) < 0) ||
        release(f) < 0)
        return -1;
    return row < in->seen.block.rows ? fd_fail_impossible(&in->seen.block, row) : 0;
}

/* Notes can be large, so a block is taken in parts whose notes stay in the cache. */
static int follow_parts(follower *f, const fd_evidence_block *in)
{
    const size_t *sizes = f->backlog.note_sizes;
    size_t most = 1 + PART_BYTES / (sizes[ANSWERS] + sizes[LOGS] + sizes[ORIGINS]);
    for (size_t first = 0, rows = in->seen.block.rows; first < rows; first += most) {
        fd_evidence_block part =
            fd_evidence_slice(in, f->widths, first, FD_MIN(most, rows - first));
        if (follow_block(f, &part) < 0)
            return -1;
    }
    return 0;
}

static int prepare(follower *f)
{
    const fd_follow_options *options = &f->options;
    const fd_chain *chain = f->chain;
    size_t nodes = f->nodes = chain->nodes, stride = f->stride = chain->stride;
    bool slides = options->lag != 0 && options->lag != FD_WHOLE_SEQUENCE;
    size_t matrix = options->lag != 0 && !options->samples && !chain->moves ? chain->size : stride;
    f->width = options->nodes ? nodes : chain->model->states;
    f->backlog = fd_backlog_new(f->widths, options->keeps_values);
    size_t *sizes = f->backlog.note_sizes;
    sizes[ANSWERS] = options->samples ? options->samples * sizeof(uint32_t)
                                      : (f->width + options->scores) * sizeof(double);
    sizes[LOGS] = options->lag ? nodes * sizeof(double) : 0;
    sizes[CONTEXTS] = options->lag ? sizeof(uint32_t) : 0;
    sizes[ORIGINS] = slides || (options->lag && chain->moves) ? chain->size * sizeof(double) : 0;
    f->folds = !chain->moves && options->lag > 3 + nodes;
    f->random = fd_random_new(options->seed, FD_INFERENCE_STREAM);
    f->belief = fd_doubles(&f->arena, stride);
    f->shares = fd_doubles(&f->arena, stride);
    f->recent = fd_doubles(&f->arena, matrix);
    f->matrix = fd_doubles(&f->arena, matrix);
    f->product = fd_doubles(&f->arena, matrix);
    if (fd_scorer_new(&f->arena, chain->model, options->scores, &f->scorer) < 0)
        return -1;
    return fd_forward_new(&f->arena, chain, options->lag != 0, &f->filter);
}

int fd_follow(fd_evidence *evidence, const fd_follow_options *options, fd_taker *take,
              void *context)
{
    follower f = {.options = *options,
                  .chain = fd_evidence_chain(evidence),
                  .widths = fd_evidence_widths(evidence),
                  .take = take,
                  .context = context};
    fd_evidence_block in;
    int status = prepare(&f);
    while (status == 0 && (status = fd_evidence_read(evidence, &in)) > 0)
        status = follow_parts(&f, &in);
    if (status == 0) {
        end_sequence(&f, f.backlog.rows);
        status = release(&f);
    }
    fd_backlog_free(&f.backlog);
    fd_arena_free(&f.arena);
    return status;
}
