/*
 * The rows are divided into stretches that fit in cache, and the stretches into a fixed number of
 * shares whose totals are summed in order, so the result does not depend on the threads.
 *
 * A long sequence is cut. A chain forgets, so a stretch guesses the messages at its cuts from a
 * margin of rows beyond them, and all stretches run at once. Each also finds the messages that
 * its neighbours should have had. If all guesses match, then by induction from the sequence's two
 * ends all were right. If not, the margin grows, and in the end the messages are carried through
 * the sequence one stretch after another. Either way only the messages at the cuts are kept.
 */
#include "fd/num/kernels.h"
#include "fd/num/threads.h"
#include "hmm/chain/overlap.h"
#include "hmm/fit/stretch.h"

#include <stdlib.h>
#include <string.h>

enum {
    CACHE_BYTES = 1 << 19,
    FIRST_MARGIN = 40,
    MOST_SHARES = 64,
    SHARES_BYTES = 16 << 20,
    WINDOW_CELLS = 1 << 19
};

struct fd_pass {
    fd_arena arena, cuts;
    fd_job job;
    fd_stretch *stretches;
    size_t count, capacity, shortest_part;
    fd_workspace **workspaces;
    size_t threads;
    fd_totals shares[MOST_SHARES];
    size_t share_count;
    /* For the present run. */
    bool wants_totals, one_window;
    fd_stretch *window;
    double *posterior;
    size_t posterior_capacity;
};

/* Planning. */

static size_t rows_in_cache(const fd_model *model)
{
    fd_sizes sizes = fd_sizes_of(model);
    fd_chain_shape shape = model->transition->shape(model);
    size_t width = model->emission ? model->columns.values : model->states;
    size_t read = sizes.derived + (sizes.reads_values ? width : 0);
    size_t chain = 4 * fd_padded(shape.nodes) + (shape.matrices ? 0 : 2 * shape.moves);
    return CACHE_BYTES / sizeof(double) / (read + sizes.notes + chain);
}

size_t fd_longest_uncut(const fd_model *model)
{
    size_t rows = 2 * rows_in_cache(model);
    return FD_MAX(rows, 1024);
}

static int add_stretch(fd_pass *pass, fd_stretch stretch)
{
    if (fd_reserve(&pass->stretches, &pass->capacity, pass->count + 1, sizeof stretch) < 0)
        return -1;
    pass->stretches[pass->count++] = stretch;
    pass->job.most_rows = FD_MAX(pass->job.most_rows, stretch.rows);
    return 0;
}

static int cut_sequence(fd_pass *pass, size_t first, size_t rows, size_t longest)
{
    size_t parts = (rows + longest - 1) / longest, stride = pass->job.chain.stride;
    fd_cut *cuts = fd_take(&pass->cuts, parts - 1, sizeof *cuts);
    double *at = fd_doubles(&pass->cuts, (parts - 1) * 4 * stride);
    if (pass->cuts.failed)
        return -1;
    for (size_t i = 0; i + 1 < parts; i++, at += 4 * stride)
        cuts[i] = (fd_cut){at, at + stride, at + 2 * stride, at + 3 * stride};
    for (size_t i = 0; i < parts; i++) {
        fd_stretch part = {.first = first,
                           .rows = rows / parts + (i < rows % parts),
                           .before = i ? &cuts[i - 1] : NULL,
                           .after = i + 1 < parts ? &cuts[i] : NULL};
        first += part.rows;
        pass->shortest_part = FD_MIN(pass->shortest_part, part.rows);
        if (add_stretch(pass, part) < 0)
            return -1;
    }
    return 0;
}

static void free_workspaces(fd_pass *pass)
{
    for (size_t thread = 0; thread < pass->threads; thread++) {
        fd_workspace_free(pass->workspaces[thread]);
        pass->workspaces[thread] = NULL;
    }
}

int fd_pass_plan(fd_pass *pass, bool continues)
{
    size_t room = pass->job.most_rows;
    fd_arena_free(&pass->cuts);
    pass->count = 0;
    fd_data *data = pass->job.data;
    size_t longest = fd_longest_uncut(pass->job.model), usual = rows_in_cache(pass->job.model);
    usual = FD_MAX(FD_MIN(usual, data->rows / 16), (size_t)FD_TILE);
    pass->shortest_part = SIZE_MAX;
    for (size_t sequence = 0; sequence < data->sequences;) {
        size_t first = fd_data_start(data, sequence++);
        while (sequence < data->sequences && fd_data_start(data, sequence + 1) - first <= usual)
            sequence++;
        size_t rows = fd_data_start(data, sequence) - first;
        if ((rows > longest ? cut_sequence(pass, first, rows, longest)
                            : add_stretch(pass, (fd_stretch){.first = first, .rows = rows})) < 0)
            return -1;
        fd_data_touched(data, rows);
    }
    if (pass->job.most_rows > room)
        free_workspaces(pass);
    size_t margin = continues ? FD_MIN(pass->job.margin, pass->shortest_part) : FIRST_MARGIN;
    pass->job.margin = pass->shortest_part == SIZE_MAX ? 0 : margin;
    return 0;
}

/* The data numbers its labels as they came; the model has numbers of its own. */
static int find_held_states(fd_pass *pass)
{
    fd_job *job = &pass->job;
    const fd_coded *labels = &job->data->labels;
    if (!labels->name)
        return 0;
    if (!(job->held = fd_take(&pass->arena, labels->values.count + 1, sizeof *job->held)))
        return -1;
    for (size_t i = 0, row = 0, state; i < labels->values.count; i++) {
        if (fd_model_find_state(job->model, labels->values.labels[i], &state) == 0) {
            job->held[i + 1] = (uint32_t)state + 1;
            continue;
        }
        while (row + 1 < job->data->rows && *fd_codes(labels, row) != i + 1)
            row++;
        return fd_data_locate_error(job->data, row);
    }
    return 0;
}

fd_pass *fd_pass_new(fd_data *data, const fd_model *model)
{
    fd_arena arena = {0};
    fd_pass *pass = fd_take(&arena, 1, sizeof *pass);
    if (!pass)
        return NULL;
    pass->job = (fd_job){.data = data, .model = model, .sizes = fd_sizes_of(model)};
    pass->workspaces = fd_take(&arena, fd_threads(), sizeof(fd_workspace *));
    pass->threads = pass->workspaces ? fd_threads() : 0;
    pass->arena = arena;
    if (fd_chain_new(&pass->arena, model, &pass->job.chain) == 0 && find_held_states(pass) == 0 &&
        fd_pass_plan(pass, false) == 0)
        return pass;
    fd_pass_free(pass);
    return NULL;
}

void fd_pass_free(fd_pass *pass)
{
    if (!pass)
        return;
    free_workspaces(pass);
    free(pass->stretches);
    free(pass->posterior);
    fd_arena_free(&pass->cuts);
    fd_arena_free(&pass->arena);
}

/* Running. */

static fd_workspace *workspace_of(fd_pass *pass, size_t thread)
{
    if (!pass->workspaces[thread])
        pass->workspaces[thread] = fd_workspace_new(&pass->job);
    return pass->workspaces[thread];
}

static size_t posterior_width(const fd_pass *pass)
{
    return pass->job.options.by_node ? pass->job.chain.nodes : pass->job.model->states;
}

/* Task 2i carries forward from stretch i if a sequence begins there; 2i + 1, back from an end. */
static int carry_messages(void *context, size_t index, size_t thread)
{
    fd_pass *pass = context;
    const fd_stretch *at = pass->stretches + index / 2;
    bool forward = index % 2 == 0;
    if (forward ? at->before || !at->after : at->after || !at->before)
        return 0;
    fd_workspace *space = workspace_of(pass, thread);
    for (; space && fd_stretch_carry(space, at, forward) == 0; at += forward ? 1 : -1)
        if (!(forward ? at->after : at->before))
            return 0;
    return -1;
}

static int run_share(void *context, size_t share, size_t thread)
{
    fd_pass *pass = context;
    fd_workspace *space = workspace_of(pass, thread);
    fd_totals *totals = pass->wants_totals ? &pass->shares[share] : NULL;
    if (!space)
        return -1;
    if (totals)
        memset(totals->sums, 0, totals->size * sizeof(double));
    size_t end = (share + 1) * pass->count / pass->share_count;
    for (size_t i = share * pass->count / pass->share_count; i < end; i++) {
        fd_stretch *stretch = &pass->stretches[i];
        size_t cell = stretch->first * posterior_width(pass);
        stretch->needs_exact_cuts = false;
        if (pass->job.margin)
            fd_stretch_guess(space, stretch);
        if (fd_stretch_run(space, stretch, totals,
                           pass->one_window ? pass->posterior + cell : NULL) < 0)
            return -1;
    }
    return 0;
}

/* The margin that the last run should have had. */
static size_t margin_needed(const fd_pass *pass)
{
    const fd_chain *chain = &pass->job.chain;
    size_t margin = pass->job.margin;
    bool matched = true;
    for (size_t i = 0; margin && i < pass->count; i++) {
        const fd_cut *cut = pass->stretches[i].after;
        if (pass->stretches[i].needs_exact_cuts)
            return 0;
        matched &= !cut || (fd_same_message(chain, cut->forward, cut->found_forward) &&
                            fd_same_message(chain, cut->backward, cut->found_backward));
    }
    return matched ? margin : 3 * margin <= pass->shortest_part ? 3 * margin : 0;
}

static int run_until_settled(fd_pass *pass)
{
    for (;;) {
        if (pass->job.margin == 0 && pass->shortest_part != SIZE_MAX &&
            fd_parallel(2 * pass->count, carry_messages, pass) < 0)
            return -1;
        if (pass->job.margin == 0 && !pass->wants_totals)
            return 0;
        if (fd_parallel(pass->share_count, run_share, pass) < 0)
            return -1;
        size_t margin = margin_needed(pass);
        if (margin == pass->job.margin)
            return 0;
        pass->job.margin = margin;
    }
}

/* Each row is either the first of its sequence or the end of a move. */
static void occupy_by_moves(const fd_chain *chain, const fd_totals *totals)
{
    for (size_t row = 0; row <= chain->matrices * chain->nodes; row++) {
        const double *counts = row ? totals->moves + (row - 1) * chain->nodes : totals->start;
        for (size_t k = 0; k < chain->nodes; k++)
            totals->occupancy[chain->emission_of[k]] += counts[k];
    }
}

int fd_pass_totals(fd_pass *pass, fd_pass_options options, fd_totals *totals)
{
    size_t affordable = FD_MAX(SHARES_BYTES / sizeof(double) / totals->size, 2);
    pass->share_count = FD_MIN(FD_MIN(pass->count, (size_t)MOST_SHARES), affordable);
    for (size_t i = 0; i < pass->share_count; i++)
        if (!pass->shares[i].sums &&
            fd_totals_new(&pass->arena, pass->job.model, &pass->shares[i]) < 0)
            return -1;
    pass->wants_totals = true;
    pass->one_window = false;
    pass->job.options = options;
    fd_chain_set(&pass->job.chain);
    if (run_until_settled(pass) < 0)
        return -1;
    memset(totals->sums, 0, totals->size * sizeof(double));
    for (size_t i = 0; i < pass->share_count; i++)
        fd_totals_add(totals, &pass->shares[i]);
    if (!pass->job.chain.moves)
        occupy_by_moves(&pass->job.chain, totals);
    totals->rows = pass->job.data->rows;
    totals->sequences = pass->job.data->sequences;
    totals->loglik = totals->entropy = 0;
    for (size_t i = 0; i < pass->count; i++) {
        totals->loglik += pass->stretches[i].loglik;
        totals->entropy += pass->stretches[i].entropy;
    }
    return 0;
}

static int run_window(void *context, size_t index, size_t thread)
{
    fd_pass *pass = context;
    fd_stretch *stretch = pass->window + index;
    fd_workspace *space = workspace_of(pass, thread);
    size_t cell = (stretch->first - pass->window->first) * posterior_width(pass);
    stretch->needs_exact_cuts = false;
    return space ? fd_stretch_run(space, stretch, NULL, pass->posterior + cell) : -1;
}

static int give_posteriors(fd_pass *pass, fd_posterior_taker *take, void *context, double *loglik)
{
    size_t states = posterior_width(pass);
    size_t room = FD_MAX(WINDOW_CELLS / states, 2 * pass->threads * pass->job.most_rows);
    size_t cells = FD_MIN(room, pass->job.data->rows) * states;
    pass->share_count = pass->count;
    pass->wants_totals = false;
    pass->one_window = pass->job.data->rows <= room;
    fd_chain_set(&pass->job.chain);
    if (fd_reserve(&pass->posterior, &pass->posterior_capacity, cells, sizeof(double)) < 0 ||
        run_until_settled(pass) < 0)
        return -1;
    bool filled = pass->one_window && pass->job.margin; /* by the run that settled the cuts */
    *loglik = 0;
    for (size_t next = 0, count, rows; next < pass->count; next += count) {
        pass->window = pass->stretches + next;
        for (count = rows = 0;
             next + count < pass->count && rows + pass->window[count].rows <= room;)
            rows += pass->window[count++].rows;
        if ((!filled && fd_parallel(count, run_window, pass) < 0) ||
            take(context, pass->window->first, rows, pass->posterior) < 0)
            return -1;
        for (size_t i = 0; i < count; i++)
            *loglik += pass->window[i].loglik;
    }
    return 0;
}

int fd_pass_posteriors(fd_pass *pass, fd_posterior_taker *take, void *context, double *loglik)
{
    pass->job.options = (fd_pass_options){0};
    return give_posteriors(pass, take, context, loglik);
}

int fd_pass_nodes(fd_pass *pass, fd_posterior_taker *take, void *context, double *loglik)
{
    pass->job.options = (fd_pass_options){.by_node = true};
    return give_posteriors(pass, take, context, loglik);
}
