/*
 * The path is drawn in order, a batch at a time. The rows of a batch are then drawn in chunks that
 * each have a random stream of their own: in parallel, unless each row depends on the last.
 */
#include "simulate.h"

#include "fd/num/threads.h"
#include "hmm/forecast/draw.h"
#include "hmm/forecast/schedule.h"
#include "hmm/forecast/sequel.h"

#include <string.h>

enum { DEFAULT_ROWS = 100, CHUNK_VALUES = 4096, BATCH_CHUNKS = 32 };

typedef struct {
    const fd_model *model;
    const simulate_options *options;
    const fd_sink *sink;
    const fd_columns *input; /* or NULL */
    fd_arena arena;
    fd_chain chain;
    fd_schedule schedule;
    fd_drawer *drawers;
    fd_label *names;
    double *chain_work;
    fd_lagged history; /* without data */
    /* A row has labels from the input, its state, its context if `scheduled`, and the model's
     * words. */
    fd_columns columns;
    size_t passed, width, chunk;
    bool scheduled;
    /* How far the drawing has got. */
    fd_sequel sequel;
    fd_random random;
    size_t node, sequences, chunks, first, rows;
    /* The present batch. */
    size_t *states;
    uint8_t *begins;
    fd_label *labels;
    char *numbers;
    double *values;
} simulation;

static const double *trans_given(const simulation *s, size_t row)
{
    return s->scheduled ? fd_schedule_given(&s->schedule, row)
                        : fd_sequel_trans_given(&s->sequel, row);
}

static void draw_path(simulation *s)
{
    const fd_sequel *sequel = &s->sequel;
    const fd_chain *chain = &s->chain;
    size_t length = s->options->seq_length ? s->options->seq_length : SIZE_MAX;
    fd_label seq = sequel->seq;
    if (s->first == 0 && sequel->chances)
        s->node = fd_random_pick(&s->random, sequel->chances, chain->nodes);
    for (size_t row = 0, at = s->first, position = at % length; row < s->rows; row++, at++) {
        bool begins = position == 0;
        position = position + 1 == length ? 0 : position + 1;
        s->begins[row] = begins;
        s->sequences += begins;
        if (!s->input && (begins || row == 0))
            seq = fd_label_of_count(s->sequences, s->numbers + row * FD_COUNT_SIZE);
        s->node =
            begins && !sequel->chances
                ? fd_random_pick(&s->random, chain->start, chain->nodes)
                : fd_chain_draw(chain, trans_given(s, at), s->node, &s->random, s->chain_work);
        s->states[row] = chain->emission_of[s->node];
        fd_label *labels = s->labels + row * s->columns.labels;
        labels[0] = seq;
        for (size_t i = 1; i < s->passed; i++)
            labels[i] = at < sequel->rows ? sequel->labels[at * s->passed + i] : FD_NA_LABEL;
        labels[s->passed] = s->names[s->states[row]];
        if (s->scheduled)
            labels[s->passed + 1] = s->schedule.values[at % s->schedule.count];
    }
}

static int draw_chunk(void *context, size_t index, size_t thread)
{
    const simulation *s = context;
    fd_lagged *history = s->sequel.history;
    fd_random random = fd_random_new(s->options->seed, 1 + s->chunks + index);
    for (size_t row = index * s->chunk; row < FD_MIN(s->rows, (index + 1) * s->chunk); row++) {
        const double *covariates = fd_sequel_given(&s->sequel, s->first + row);
        double *values = s->values + row * s->width;
        if (history->ring_rows && s->begins[row] && !s->input)
            history->position = 0;
        if (fd_draw(&s->drawers[thread],
                    history->ring_rows ? fd_lagged_given(history, covariates) : covariates,
                    s->states[row], &random, values) < 0)
            return -1;
        if (history->ring_rows)
            fd_lagged_add(history, values, covariates);
    }
    return 0;
}

static int draw_values(simulation *s)
{
    size_t chunks = (s->rows + s->chunk - 1) / s->chunk, numbers = s->columns.values;
    bool in_order = s->model->design.lag_count > 0;
    for (size_t i = 0; in_order && i < chunks; i++)
        if (draw_chunk(s, i, 0) < 0)
            return -1;
    if (!in_order && fd_parallel(chunks, draw_chunk, s) < 0)
        return -1;
    s->chunks += chunks;
    for (size_t row = 0; numbers < s->width && row < s->rows; row++) {
        fd_label *words = s->labels + (row + 1) * s->columns.labels - (s->width - numbers);
        const double *values = s->values + row * s->width;
        for (size_t j = numbers; j < s->width; j++)
            *words++ = fd_label_of(fd_model_words(s->model, j)->levels[(size_t)values[j]]);
        memmove(s->values + row * numbers, values, numbers * sizeof *values);
    }
    return 0;
}

/* The input's labels are passed on if the first sequence has rows appended to carry them. */
static int open_sink(simulation *s, bool appended)
{
    const fd_model *model = s->model;
    size_t batch = s->chunk * BATCH_CHUNKS, numbers = 0;
    while (numbers < s->width && !fd_model_words(model, numbers))
        numbers++;
    s->passed = appended ? s->input->labels : 1;
    s->scheduled = s->schedule.count && (s->options->contexts || !s->input);
    const char **names = (const char **)fd_take(&s->arena, s->passed + 2 + s->width, sizeof *names);
    if (!names)
        return -1;
    size_t count = 0;
    for (; count < s->passed; count++)
        names[count] = appended ? s->input->label_names[count] : "seq";
    names[count++] = "truth";
    if (s->scheduled)
        names[count++] = fd_model_by(model)->name;
    for (size_t j = numbers; j < s->width; j++)
        names[count++] = model->columns.value_names[j];
    s->columns = (fd_columns){count, names, numbers, model->columns.value_names};
    s->states = fd_take(&s->arena, batch, sizeof *s->states);
    s->begins = fd_take(&s->arena, batch, 1);
    s->labels = fd_take(&s->arena, batch * count, sizeof *s->labels);
    s->numbers = fd_take(&s->arena, batch, FD_COUNT_SIZE);
    s->values = fd_doubles(&s->arena, batch * s->width);
    return s->arena.failed ? -1 : s->sink->open(s->sink->context, &s->columns);
}

static int draw_sequel(void *context, const fd_sequel *sequel)
{
    simulation *s = context;
    size_t rows = s->options->rows ? s->options->rows : sequel->rows ? sequel->rows : DEFAULT_ROWS;
    if (fd_check_sequel(s->model, sequel, rows) < 0 ||
        (!s->passed && open_sink(s, sequel->rows > 0) < 0))
        return -1;
    s->sequel = *sequel;
    for (s->first = 0; s->first < rows; s->first += s->rows) {
        s->rows = FD_MIN(s->chunk * BATCH_CHUNKS, rows - s->first);
        draw_path(s);
        fd_block block = {
            .rows = s->rows, .values = s->values, .labels = s->labels, .begins = s->begins};
        if ((s->width && draw_values(s) < 0) || s->sink->write(s->sink->context, &block) < 0)
            return -1;
    }
    return 0;
}

static int run(simulation *s, fd_evidence *data)
{
    const fd_model *model = s->model;
    size_t threads = FD_MIN(fd_threads(), (size_t)BATCH_CHUNKS), rows = s->options->rows;
    if (fd_chain_new(&s->arena, model, &s->chain) < 0 ||
        fd_schedule_new(&s->arena, model, s->options->contexts, &s->schedule) < 0)
        return -1;
    fd_chain_set(&s->chain);
    s->chain_work = fd_doubles(&s->arena, s->chain.work);
    s->names = fd_state_labels(&s->arena, model);
    s->drawers = fd_take(&s->arena, threads, sizeof *s->drawers);
    for (size_t i = 0; i < threads; i++)
        if (s->arena.failed ||
            fd_drawer_new(&s->arena, model, s->options->noise, &s->drawers[i]) < 0)
            return -1;
    if (data && fd_read_sequels(data, rows ? rows : SIZE_MAX, false, draw_sequel, s) < 0)
        return -1;
    if (data)
        return s->passed ? 0 : open_sink(s, false);
    if (fd_needed_covariate(model))
        return fd_misuse("the model needs %s in each row; give a file, or - for standard input, "
                         "whose last rows have the covariates, and NA for every value",
                         fd_needed_covariate(model));
    return fd_lagged_new(&s->arena, &model->design, model->columns.values, &s->history) < 0
               ? -1
               : draw_sequel(s, &(fd_sequel){.history = &s->history});
}

int simulate(const fd_model *model, fd_evidence *data, const simulate_options *options,
             const fd_sink *sink)
{
    size_t width = model->emission ? model->columns.values : 0;
    simulation s = {.model = model,
                    .options = options,
                    .sink = sink,
                    .input = data ? fd_evidence_columns(data) : NULL,
                    .width = width,
                    .chunk = 1 + CHUNK_VALUES / (width + 8),
                    .random = fd_random_new(options->seed, 0)};
    int status = run(&s, data);
    fd_arena_free(&s.arena);
    return status;
}
