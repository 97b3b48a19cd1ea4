#include "hmm/fit/stretch.h"

#include "fd/num/kernels.h"

#include <math.h>

struct fd_workspace {
    fd_arena arena;
    const fd_job *job;
    /* The rows at hand. */
    size_t first, rows;
    fd_placed_tile *tiles;
    fd_evidence_block evidence;
    bool has_logs;
    fd_sweep sweep;
    double *posterior; /* of the states, which is the sweep's if the nodes are those */
    /* What the tiles point into. */
    double *values, *given, *derived, *notes, *work;
    uint32_t *held;
};

fd_workspace *fd_workspace_new(const fd_job *job)
{
    fd_arena arena = {0};
    const fd_data *data = job->data;
    size_t rows = job->most_rows;
    bool derives = job->sizes.derived && !data->derived.size;
    fd_workspace *w = fd_take(&arena, 1, sizeof *w);
    if (!w)
        return NULL;
    *w = (fd_workspace){.job = job,
                        .tiles = fd_take(&arena, rows / FD_TILE + 1, sizeof *w->tiles),
                        .evidence = {.model = job->model,
                                     .chain = &job->chain,
                                     .given_logs = !job->model->emission,
                                     .scaled = fd_doubles(&arena, rows * job->chain.stride),
                                     .offsets = fd_doubles(&arena, rows)},
                        .values = fd_doubles(&arena, rows * data->columns.values),
                        .given = fd_doubles(&arena, rows * fd_data_given_width(data)),
                        .derived = derives ? fd_doubles(&arena, rows * job->sizes.derived) : NULL,
                        .notes = fd_doubles(&arena, rows * job->sizes.notes),
                        .work = fd_doubles(&arena, job->sizes.work),
                        .held = job->held ? fd_take(&arena, rows, sizeof *w->held) : NULL};
    if (fd_evidence_room(&arena, rows, &w->evidence) == 0 &&
        fd_sweep_new(&arena, &w->evidence, rows, &w->sweep) == 0)
        w->posterior = job->chain.nodes_are_states
                           ? w->sweep.posterior
                           : fd_doubles(&arena, rows * fd_padded(job->model->states));
    if (!w->posterior) {
        fd_arena_free(&arena);
        return NULL;
    }
    w->arena = arena;
    return w;
}

void fd_workspace_free(fd_workspace *space)
{
    if (space)
        fd_arena_free(&space->arena);
}

/* From rows to evidence. */

static size_t tile_count(const fd_workspace *w)
{
    return (w->rows + FD_TILE - 1) / FD_TILE;
}

static const double *kept_derived(const fd_job *job, size_t row)
{
    return (const double *)(const void *)job->data->derived.bytes + row * job->sizes.derived;
}

static void take_rows(fd_workspace *w, size_t first, size_t rows)
{
    const fd_job *job = w->job;
    fd_data *data = job->data;
    size_t width = data->columns.values, given = data->derived.size ? 0 : fd_data_given_width(data);
    const uint32_t *codes = fd_codes(&data->labels, first);
    for (size_t row = 0; w->held && row < rows; row++)
        w->held[row] = job->held[codes[row]];
    const double *values = fd_data_rows(data, first, rows, NULL);
    double *spare = w->values;
    for (size_t at = 0; at < rows; at += FD_TILE) {
        size_t count = FD_MIN((size_t)FD_TILE, rows - at);
        fd_tile tile = {
            .rows = count,
            .values = values ? values + at * width : fd_data_rows(data, first + at, count, spare),
            .given = given ? fd_data_given(data, first + at, count, w->given + at * given) : NULL,
            .derived = data->derived.size ? kept_derived(job, first + at) : NULL,
            .notes = w->notes + at * job->sizes.notes,
            .work = w->work};
        spare += tile.values == spare ? count * width : 0;
        w->tiles[at / FD_TILE] =
            (fd_placed_tile){.tile = tile,
                             .at = at,
                             .derived = w->derived ? w->derived + at * job->sizes.derived : NULL,
                             .held = w->held ? w->held + at : NULL};
    }
    w->first = first;
    w->rows = w->evidence.seen.block.rows = rows;
    w->has_logs = false;
    w->evidence.seen.trans_given = fd_data_trans_given(data, first);
    fd_find_steps(&job->chain, w->evidence.seen.trans_given, 0, rows, &w->evidence.steps);
    fd_data_touched(data, rows);
}

/*
 * The next stretch most likely follows this one, and is as long. Fetching runs a little over half a
 * stretch ahead, which is just in time, and leaves more of this one in the cache for its sums.
 */
static void look_ahead(const fd_workspace *w)
{
    const fd_data *data = w->job->data;
    size_t next = w->first + w->rows * 5 / 8;
    size_t size = FD_MIN(w->rows, data->rows - next) * sizeof(double);
    if (size && data->derived.size && !w->job->sizes.reads_values)
        fd_look_ahead(kept_derived(w->job, next), size * w->job->sizes.derived);
    else if (size && fd_data_rows(data, next, 1, NULL))
        fd_look_ahead(fd_data_rows(data, next, 1, NULL), size * data->columns.values);
}

static void weigh_scaled(const fd_workspace *w)
{
    for (size_t i = 0; i < tile_count(w); i++)
        fd_weigh_scaled(&w->evidence, &w->tiles[i]);
}

static int weigh_in_logs(fd_workspace *w)
{
    for (fd_placed_tile *at = w->tiles; !w->has_logs && at < w->tiles + tile_count(w); at++)
        if (fd_weigh_in_logs(&w->evidence, at) < 0)
            return fd_data_locate_error(w->job->data, w->first + at->at + at->tile.bad_row);
    w->has_logs = true;
    return 0;
}

static int fail_impossible(const fd_workspace *w)
{
    fd_block origin = fd_data_origin(w->job->data, w->first + w->sweep.impossible);
    return fd_fail_impossible(&origin, 0);
}

/* Messages at the cuts. */

static bool guess_from(fd_workspace *w, size_t first, bool forward, double *message)
{
    take_rows(w, first, w->job->margin);
    weigh_scaled(w);
    return fd_sweep_guess(&w->sweep, forward, message);
}

void fd_stretch_guess(fd_workspace *w, fd_stretch *stretch)
{
    if (stretch->before)
        stretch->needs_exact_cuts |=
            !guess_from(w, stretch->first - w->job->margin, true, stretch->before->forward);
    if (stretch->after)
        stretch->needs_exact_cuts |=
            !guess_from(w, stretch->first + stretch->rows, false, stretch->after->backward);
}

int fd_stretch_carry(fd_workspace *w, const fd_stretch *stretch, bool forward)
{
    fd_segment whole = {.rows = stretch->rows, .before = stretch->before, .after = stretch->after};
    take_rows(w, stretch->first, stretch->rows);
    if (weigh_in_logs(w) < 0)
        return -1;
    return fd_sweep_carry(&w->sweep, whole, forward) < 0 ? fail_impossible(w) : 0;
}

/* Posteriors and totals. */

static int run_segment(fd_workspace *w, fd_stretch *stretch, fd_segment part, fd_totals *totals)
{
    const fd_chain *chain = &w->job->chain;
    double loglik = fd_sweep_scaled(&w->sweep, part);
    if (!isfinite(loglik)) {
        stretch->needs_exact_cuts |= w->job->margin && (part.before || part.after);
        if (stretch->needs_exact_cuts)
            return 0;
        if (weigh_in_logs(w) < 0)
            return -1;
        if (fd_sweep_in_logs(&w->sweep, part, totals ? totals->moves : NULL, &loglik) < 0)
            return fail_impossible(w);
    }
    stretch->loglik += loglik;
    for (size_t k = 0; totals && !part.before && k < chain->nodes; k++)
        totals->start[k] += w->sweep.posterior[part.at * chain->stride + k];
    return 0;
}

static int run_segments(fd_workspace *w, fd_stretch *stretch, fd_totals *totals)
{
    const fd_data *data = w->job->data;
    const fd_chain *chain = &w->job->chain;
    size_t states = w->job->model->states;
    fd_segment part = {.before = stretch->before, .after = stretch->after};
    stretch->loglik = 0;
    fd_sweep_begin(&w->sweep);
    for (size_t next = fd_data_sequence_of(data, w->first) + 1; part.at < w->rows; next++) {
        part.rows = FD_MIN(fd_data_start(data, next) - w->first, w->rows) - part.at;
        if (run_segment(w, stretch, part, totals) < 0)
            return -1;
        part.at += part.rows;
    }
    for (size_t row = 0; !chain->nodes_are_states && row < w->rows; row++)
        fd_add_up(chain->emission_of, chain->nodes, w->sweep.posterior + row * chain->stride,
                  states, w->posterior + row * fd_padded(states));
    return 0;
}

static double entropy_of(const fd_workspace *w)
{
    size_t cells = w->rows * fd_padded(w->job->model->states);
    double entropy = 0, *logs = w->evidence.scaled; /* which has served */
    fd_kernels()->log(w->posterior, logs, cells);
    for (size_t i = 0; i < cells; i++)
        entropy -= w->posterior[i] > 0 ? w->posterior[i] * logs[i] : 0;
    return entropy;
}

static void skip_last_rows(const fd_workspace *w)
{
    const fd_data *data = w->job->data;
    size_t stride = fd_padded(w->job->model->states);
    for (size_t next = fd_data_sequence_of(data, w->first) + 1;
         next <= data->sequences && fd_data_start(data, next) <= w->first + w->rows; next++)
        memset(w->posterior + (fd_data_start(data, next) - 1 - w->first) * stride, 0,
               stride * sizeof(double));
}

static void add_totals(const fd_workspace *w, fd_totals *totals)
{
    const fd_model *model = w->job->model;
    size_t stride = fd_padded(model->states);
    fd_sweep_count(&w->sweep, totals->moves);
    /* For square matrices the pass adds up the moves instead, which is quicker. */
    for (size_t row = 0; w->job->chain.moves && row < w->rows; row++)
        for (size_t k = 0; k < model->states; k++)
            totals->occupancy[k] += w->posterior[row * stride + k];
    if (w->job->options.skip_last)
        skip_last_rows(w);
    for (fd_placed_tile *at = w->tiles; model->emission && at < w->tiles + tile_count(w); at++)
        model->emission->accumulate(model, &at->tile, w->posterior + at->at * stride,
                                    totals->statistics);
}

int fd_stretch_run(fd_workspace *w, fd_stretch *stretch, fd_totals *totals, double *posterior)
{
    const fd_job *job = w->job;
    take_rows(w, stretch->first, stretch->rows);
    look_ahead(w);
    weigh_scaled(w);
    if (run_segments(w, stretch, totals) < 0)
        return -1;
    if (stretch->needs_exact_cuts)
        return 0;
    stretch->entropy = job->options.wants_entropy ? entropy_of(w) : 0;
    if (posterior && job->options.by_node)
        fd_unpad(posterior, w->sweep.posterior, w->rows, job->chain.nodes);
    else if (posterior)
        fd_unpad(posterior, w->posterior, w->rows, job->model->states);
    if (totals)
        add_totals(w, totals);
    return 0;
}
