#include "hmm/chain/evidence.h"

#include "fd/num/kernels.h"
#include "fd/num/threads.h"
#include "hmm/emission/emission.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TILES_A_TASK = 4, MOST_CELLS = 1 << 18 };

/* One thread's memory for a tile. */
typedef struct {
    double *derived, *notes, *work, *logs, *distances;
} tile_room;

typedef struct {
    const fd_model *model;
    fd_sizes sizes;
    tile_room *rooms;
    const fd_block *block;
    const double *given;
    double *logs, *distances;
} evaluation;

struct fd_evidence {
    fd_arena arena;
    const fd_model *model;
    fd_reader *reader;
    evaluation evaluation;          /* without a model where the input has the logs */
    size_t label_column, by_column; /* SIZE_MAX where not used */
    fd_input *input;
    size_t most_rows;
    double *logs, *distances;
    uint32_t *contexts;
};

static int prepare_evaluation(fd_arena *arena, const fd_model *model, evaluation *job)
{
    size_t cells = FD_TILE * fd_padded(model->states);
    *job = (evaluation){.model = model,
                        .sizes = model->emission->sizes(model),
                        .rooms = fd_take(arena, fd_threads(), sizeof(tile_room))};
    for (size_t thread = 0; job->rooms && thread < fd_threads(); thread++)
        job->rooms[thread] = (tile_room){fd_doubles(arena, FD_TILE * job->sizes.derived),
                                         fd_doubles(arena, FD_TILE * job->sizes.notes),
                                         fd_doubles(arena, job->sizes.work),
                                         fd_doubles(arena, cells), fd_doubles(arena, cells)};
    return arena->failed ? -1 : 0;
}

static int evaluate_tiles(void *context, size_t index, size_t thread)
{
    const evaluation *job = context;
    const fd_model *model = job->model;
    const tile_room *room = &job->rooms[thread];
    size_t states = model->states, first = index * TILES_A_TASK * FD_TILE;
    size_t end = FD_MIN(first + (size_t)TILES_A_TASK * FD_TILE, job->block->rows);
    for (; first < end; first += FD_TILE) {
        fd_tile tile = {.rows = FD_MIN((size_t)FD_TILE, end - first),
                        .values = job->block->values + first * model->columns.values,
                        .given = job->given
                                     ? job->given + first * fd_given_width(&model->design,
                                                                           model->columns.values)
                                     : NULL,
                        .derived = room->derived,
                        .notes = room->notes,
                        .work = room->work};
        size_t size = tile.rows * model->columns.values;
        fd_look_ahead(tile.values + size, size * sizeof(double));
        if ((job->sizes.derived && model->emission->derive(model, &tile, room->derived) < 0) ||
            fd_evaluate_tile(model, &tile, room->logs, job->distances ? room->distances : NULL) < 0)
            return fd_locate_error(job->block, first + tile.bad_row);
        fd_unpad(job->logs + first * states, room->logs, tile.rows, states);
        if (job->distances)
            fd_unpad(job->distances + first * states, room->distances, tile.rows, states);
    }
    return 0;
}

static int run_evaluation(evaluation *job, const fd_block *block, double *logs, double *distances)
{
    size_t task_rows = (size_t)TILES_A_TASK * FD_TILE;
    job->block = block;
    job->logs = logs;
    job->distances = distances;
    return fd_parallel((block->rows + task_rows - 1) / task_rows, evaluate_tiles, job);
}

int fd_evaluate(const fd_model *model, const fd_block *block, double *logs, double *distances)
{
    if (!model->emission)
        return fd_fail("the model has no emission, so it cannot weigh observations");
    if (fd_given_width(&model->design, 1))
        return fd_misuse("the model has covariates or lags, so its rows must come from a reader");
    fd_arena arena = {0};
    evaluation job;
    int status = prepare_evaluation(&arena, model, &job);
    if (status == 0)
        status = run_evaluation(&job, block, logs, distances);
    fd_arena_free(&arena);
    return status;
}

static int open_reader(fd_evidence *self, const char *const *paths, size_t count,
                       fd_read_options reading, bool needs_columns)
{
    const fd_model *model = self->model;
    fd_input_options options = {.model = model, .needs_columns = needs_columns};
    if (fd_plan_reading(&self->arena, &options, &reading) < 0 ||
        !(self->reader = fd_reader_open(paths, count, &reading)) ||
        !(self->input = fd_input_new(self->reader, &options)))
        return -1;
    fd_reader_set_use(self->reader, FD_UNCHECKED);
    if (!model->emission || fd_reader_used_fallback(self->reader))
        return 0;
    return prepare_evaluation(&self->arena, model, &self->evaluation);
}

static int make_room(fd_evidence *self, const fd_evidence_options *options)
{
    const fd_model *model = self->model;
    const fd_columns *columns = fd_reader_columns(self->reader);
    self->label_column = self->by_column = SIZE_MAX;
    if (options->labels && fd_find_label(columns, options->labels, &self->label_column) < 0)
        return -1;
    if (model->by && !options->ignores_contexts &&
        fd_find_label(columns, model->by, &self->by_column) < 0)
        return fd_fail("the model's transitions depend on %s: %s", model->by, fd_error());
    self->most_rows = MOST_CELLS / model->states;
    self->logs = fd_doubles(&self->arena, MOST_CELLS);
    if (options->wants_distances && self->evaluation.model && model->emission->has_distance)
        self->distances = fd_doubles(&self->arena, MOST_CELLS);
    if (self->by_column != SIZE_MAX)
        self->contexts = fd_take(&self->arena, self->most_rows, sizeof *self->contexts);
    return self->arena.failed ? -1 : 0;
}

fd_evidence *fd_evidence_open(const fd_model *model, const char *const *paths, size_t count,
                              const fd_read_options *reading, const fd_evidence_options *options)
{
    fd_arena arena = {0};
    fd_evidence *self = fd_take(&arena, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (fd_evidence){.arena = arena, .model = model};
    fd_evidence_options chosen = options ? *options : (fd_evidence_options){0};
    if (open_reader(self, paths, count, reading ? *reading : (fd_read_options){0},
                    chosen.needs_columns) == 0 &&
        make_room(self, &chosen) == 0)
        return self;
    fd_evidence_close(self);
    return NULL;
}

fd_reader *fd_evidence_reader(const fd_evidence *evidence)
{
    return evidence->reader;
}

const fd_columns *fd_evidence_columns(const fd_evidence *evidence)
{
    return &fd_input_widths(evidence->input)->columns;
}

const fd_model *fd_evidence_model(const fd_evidence *evidence)
{
    return evidence->model;
}

/* A row of NA says nothing; one that is partly NA cannot be weighed. */
static int take_given_logs(fd_evidence *self, const fd_block *block)
{
    size_t states = self->model->states;
    for (size_t row = 0; row < block->rows; row++) {
        const double *given = block->values + row * states;
        size_t missing = 0;
        for (size_t k = 0; k < states; k++) {
            if (given[k] == INFINITY)
                return fd_fail_at(block, row, "column logb:%zu: a log emission cannot be +Inf",
                                  k + 1);
            missing += isnan(given[k]) != 0;
            self->logs[row * states + k] = isnan(given[k]) ? 0 : given[k];
        }
        for (size_t k = 0; missing && missing < states; k++)
            if (isnan(given[k]))
                return fd_fail_at(block, row,
                                  "column logb:%zu is missing while others are not; write -Inf "
                                  "for an impossible state, or NA in all for a missing row",
                                  k + 1);
    }
    return 0;
}

static int apply_labels(fd_evidence *self, const fd_block *block)
{
    size_t states = self->model->states, labels = fd_reader_columns(self->reader)->labels, held;
    for (size_t row = 0; self->contexts && row < block->rows; row++)
        self->contexts[row] =
            (uint32_t)fd_model_context(self->model, block->labels[row * labels + self->by_column]);
    for (size_t row = 0; self->label_column != SIZE_MAX && row < block->rows; row++) {
        fd_label label = block->labels[row * labels + self->label_column];
        if (fd_label_is_missing(self->reader, label))
            continue;
        if (fd_model_find_state(self->model, label, &held) < 0)
            return fd_locate_error(block, row);
        fd_hold(self->model, self->logs + row * states, held);
    }
    return 0;
}

int fd_evidence_read(fd_evidence *self, fd_evidence_block *out)
{
    fd_observations rows;
    int status = fd_input_read(self->input, self->most_rows, &rows);
    if (status <= 0)
        return status;
    *out = (fd_evidence_block){.block = rows.block,
                               .logs = self->logs,
                               .distances = self->distances,
                               .contexts = self->contexts};
    self->evaluation.given = rows.given;
    status = self->evaluation.model
                 ? run_evaluation(&self->evaluation, &out->block, self->logs, self->distances)
                 : take_given_logs(self, &out->block);
    return status < 0 || apply_labels(self, &out->block) < 0 ? -1 : 1;
}

void fd_evidence_close(fd_evidence *self)
{
    if (!self)
        return;
    fd_input_free(self->input);
    if (self->reader)
        fd_reader_close(self->reader);
    fd_arena_free(&self->arena);
}
