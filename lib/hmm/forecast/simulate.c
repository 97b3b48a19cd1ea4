/*
 * The path is drawn in order, a batch at a time. The rows of a batch are then drawn in parallel, in
 * chunks that each have a random stream of their own.
 */
#include "hmm/forecast/simulate.h"

#include "fd/num/kernels.h"
#include "fd/num/threads.h"
#include "hmm/forecast/mixture.h"
#include "hmm/forecast/schedule.h"
#include "hmm/transition/transition.h"

#include <math.h>

enum { CHUNK_VALUES = 4096, BATCH_CHUNKS = 32 };

typedef struct {
    const fd_model *model;
    fd_simulate_options options;
    fd_columns columns;
    fd_schedule schedule;
    fd_random random;
    size_t state, sequences, chunk, work_size;
    /* The present batch. */
    size_t first, rows;
    size_t *states;
    uint8_t *begins;
    fd_label *labels, *names;
    char *numbers;
    double *values, *work;
} simulation;

/* A quarter of the means' standard deviation between states, so that units do not matter. */
static int choose_noise(fd_arena *arena, simulation *s)
{
    const fd_model *model = s->model;
    size_t width = model->columns.values;
    const fd_marginal *marginals = fd_state_marginals(arena, model);
    double *centre = fd_doubles(arena, width), spread = 0;
    if (!marginals || !centre)
        return -1;
    for (size_t k = 0; k < model->states; k++, marginals += width) {
        for (size_t j = 0; j < width; j++) {
            double step = marginals[j].mean - centre[j];
            centre[j] += step / (double)(k + 1);
            spread = hypot(spread, step * sqrt((double)k / (double)(k + 1)));
        }
    }
    s->options.noise = spread / sqrt((double)(model->states * width)) / 4;
    return 0;
}

static void draw_path(simulation *s)
{
    const fd_model *model = s->model;
    size_t length = s->options.seq_length ? s->options.seq_length : SIZE_MAX;
    fd_label seq = {0};
    for (size_t row = 0, position = s->first % length; row < s->rows; row++) {
        size_t context = fd_schedule_context(&s->schedule, s->first + row);
        const double *chances = fd_model_transitions(model, context) + s->state * model->states;
        bool begins = position == 0;
        position = position + 1 == length ? 0 : position + 1;
        s->begins[row] = begins;
        s->sequences += begins;
        if (begins || row == 0)
            seq = fd_label_of_count(s->sequences, s->numbers + row * FD_COUNT_SIZE);
        s->state = fd_random_pick(&s->random, begins ? model->start : chances, model->states);
        s->states[row] = s->state;
        fd_label *labels = s->labels + row * s->columns.labels;
        labels[0] = seq;
        labels[1] = s->names[s->state];
        if (s->schedule.count)
            labels[2] = s->schedule.values[(s->first + row) % s->schedule.count];
    }
}

static int draw_chunk(void *context, size_t index, size_t thread)
{
    const simulation *s = context;
    fd_random random = fd_random_new(s->options.seed, 1 + s->first / s->chunk + index);
    for (size_t row = index * s->chunk; row < FD_MIN(s->rows, (index + 1) * s->chunk); row++)
        s->model->emission->sample(s->model, s->states[row], s->options.noise, &random,
                                   s->values + row * s->columns.values,
                                   s->work + thread * s->work_size);
    return 0;
}

static int prepare(fd_arena *arena, simulation *s, size_t batch)
{
    const fd_model *model = s->model;
    bool takes_noise = model->emission && !model->emission->is_density;
    if (!takes_noise && !isnan(s->options.noise))
        return fd_misuse("--noise does not apply: %s", model->emission
                                                           ? "the model has a spread of its own"
                                                           : "the model has no emission");
    if (fd_schedule_new(arena, model, s->options.contexts, &s->schedule) < 0)
        return -1;
    s->columns.labels = s->schedule.count ? 3 : 2;
    s->work_size = model->emission ? fd_padded(model->emission->sizes(model).work) : 0;
    s->work = fd_doubles(arena, FD_MIN(fd_threads(), (size_t)BATCH_CHUNKS) * s->work_size);
    s->states = fd_take(arena, batch, sizeof *s->states);
    s->begins = fd_take(arena, batch, 1);
    s->labels = fd_take(arena, batch * s->columns.labels, sizeof *s->labels);
    s->names = fd_state_labels(arena, model);
    s->numbers = fd_take(arena, batch, FD_COUNT_SIZE);
    s->values = fd_doubles(arena, batch * s->columns.values);
    if (arena->failed)
        return -1;
    return takes_noise && isnan(s->options.noise) ? choose_noise(arena, s) : 0;
}

static int draw_batches(simulation *s, size_t batch, const fd_sink *sink)
{
    for (; s->first < s->options.rows; s->first += s->rows) {
        s->rows = FD_MIN(batch, s->options.rows - s->first);
        draw_path(s);
        if (s->model->emission)
            fd_parallel((s->rows + s->chunk - 1) / s->chunk, draw_chunk, s);
        fd_block block = {
            .rows = s->rows, .values = s->values, .labels = s->labels, .begins = s->begins};
        if (sink->write(sink->context, &block) < 0)
            return -1;
    }
    return 0;
}

int fd_simulate(const fd_model *model, const fd_simulate_options *options, const fd_sink *sink)
{
    const char *label_names[] = {"seq", "truth",
                                 fd_model_by(model) ? fd_model_by(model)->name : NULL};
    size_t width = model->emission ? model->columns.values : 0;
    simulation s = {.model = model,
                    .options = *options,
                    .columns = {0, label_names, width, model->columns.value_names},
                    .random = fd_random_new(options->seed, 0),
                    .chunk = 1 + CHUNK_VALUES / (width + 8)};
    size_t batch = FD_MIN(s.chunk * BATCH_CHUNKS, options->rows);
    fd_arena arena = {0};
    bool failed = prepare(&arena, &s, batch) < 0 || sink->open(sink->context, &s.columns) < 0 ||
                  draw_batches(&s, batch, sink) < 0;
    fd_arena_free(&arena);
    return failed ? -1 : 0;
}
