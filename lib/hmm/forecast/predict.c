/* Each task finds weights for the states, and then describes the mixture that they make. */
#include "hmm/forecast/predict.h"

#include "fd/num/kernels.h"
#include "fd/num/threads.h"
#include "fd/stream/report.h"
#include "hmm/chain/follow.h"
#include "hmm/chain/smoothing.h"
#include "hmm/forecast/mixture.h"
#include "hmm/forecast/schedule.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { BATCH_VALUES = 1 << 17, TASK_VALUES = 1 << 10 };

typedef struct {
    fd_report report;
    fd_predict_options options;
    const fd_model *model;
    const fd_columns *input;
    size_t width, shown; /* the model's columns, and the probabilities written before them */
    fd_schedule schedule;
    fd_marginal *marginals; /* for filling, a set for each thread */
    double *work, *out;
    size_t work_size, batch, task_rows;
    /* The rows at hand. */
    fd_block block;
    const double *weights;
    /* The latest row's probabilities, once there is one. */
    double *latest;
    bool started;
} predictor;

/* The means, then the two edges of the band. Values that are `known` stay as they are. */
static void describe(const predictor *p, const fd_mixture *mixture, const double *known,
                     double *out)
{
    size_t width = p->width;
    double outside = (1 - p->options.level) / 2;
    memcpy(out, mixture->weights, p->shown * sizeof *out);
    out += p->shown;
    fd_mixture_means(mixture, out);
    for (size_t j = 0; j < width; j++) {
        bool certain = known && !isnan(known[j]);
        if (certain)
            out[j] = known[j];
        if (p->options.level == 0)
            continue;
        out[width + j] = certain ? out[j] : fd_mixture_quantile(mixture, j, out[j], outside);
        out[2 * width + j] =
            certain ? out[j] : fd_mixture_quantile(mixture, j, out[j], 1 - outside);
    }
}

static int fill_row(const predictor *p, size_t row, size_t thread, double *out)
{
    const fd_model *model = p->model;
    const double *values = p->block.values + row * p->width;
    fd_marginal *marginals = p->marginals + thread * model->states * p->width;
    fd_mixture mixture = {model, p->weights + row * model->states, marginals};
    if (fd_count_missing(values, p->width) == 0) {
        for (size_t at = 0; at < p->report.columns.values; at += p->width)
            memcpy(out + at, values, p->width * sizeof *out);
        return 0;
    }
    for (size_t k = 0; k < model->states; k++)
        if (mixture.weights[k] > FD_NEGLIGIBLE_WEIGHT &&
            model->emission->predict(model, k, values, marginals + k * p->width,
                                     p->work + thread * p->work_size) < 0)
            return fd_locate_error(&p->block, row);
    describe(p, &mixture, values, out);
    return 0;
}

static int predict_task(void *context, size_t index, size_t thread)
{
    const predictor *p = context;
    size_t end = FD_MIN(p->block.rows, (index + 1) * p->task_rows);
    for (size_t row = index * p->task_rows; row < end; row++) {
        fd_mixture mixture = {p->model, p->weights + row * p->model->states, p->marginals};
        double *out = p->out + row * p->report.columns.values;
        if (p->options.task != FD_FILL)
            describe(p, &mixture, NULL, out);
        else if (fill_row(p, row, thread, out) < 0)
            return -1;
    }
    return 0;
}

static int take_rows(void *context, const fd_observations *rows, const void *answers)
{
    const fd_block *block = &rows->block;
    predictor *p = context;
    for (size_t first = 0; first < block->rows; first += p->batch) {
        p->block = fd_block_slice(block, p->input, first, FD_MIN(p->batch, block->rows - first));
        p->weights = (const double *)answers + first * p->model->states;
        if (fd_parallel((p->block.rows - 1) / p->task_rows + 1, predict_task, p) < 0 ||
            fd_report_rows(&p->report, &p->block, NULL, p->out) < 0)
            return -1;
    }
    return 0;
}

static int look_ahead(predictor *p)
{
    size_t states = p->model->states;
    double *next = p->latest + states;
    for (size_t step = 0; p->started && step < p->options.ahead; step++) {
        const double *matrix =
            fd_model_transitions(p->model, fd_schedule_context(&p->schedule, step));
        double total = 0;
        memset(next, 0, states * sizeof *next);
        for (size_t from = 0; from < states; from++)
            for (size_t to = 0; to < states; to++)
                next[to] += p->latest[from] * matrix[from * states + to];
        for (size_t k = 0; k < states; k++)
            total += next[k];
        for (size_t k = 0; k < states; k++)
            p->latest[k] = next[k] / total;
        describe(p, &(fd_mixture){p->model, p->latest, p->marginals}, NULL, p->out);
        char room[FD_COUNT_SIZE];
        fd_label added[2] = {fd_label_of_count(step + 1, room)};
        if (p->schedule.count)
            added[1] = p->schedule.values[step % p->schedule.count];
        if (fd_report_line(&p->report, added, p->out) < 0)
            return -1;
    }
    return 0;
}

static int take_last_rows(void *context, const fd_observations *rows, const void *answers)
{
    const fd_block *block = &rows->block;
    predictor *p = context;
    const double *filtered = answers;
    size_t states = p->model->states;
    for (size_t row = 0; row < block->rows;) {
        if (block->begins[row] &&
            (look_ahead(p) < 0 ||
             fd_report_keep(&p->report, block->labels + row * p->input->labels, true) < 0))
            return -1;
        row = fd_next_begin(block, row);
        memcpy(p->latest, filtered + (row - 1) * states, states * sizeof *filtered);
        p->started = true;
    }
    return 0;
}

/* load:3 becomes load_lower:3, so that each edge of the band is a curve of its own. */
static const char *edge_name(fd_arena *arena, const char *name, const char *edge)
{
    size_t stem = strlen(name), size = stem + strlen(edge) + 3;
    double position;
    bool on_grid = fd_split_name(name, &stem, &position);
    if (!on_grid)
        stem = strlen(name);
    char *joined = fd_take(arena, size, 1);
    if (joined)
        snprintf(joined, size, "%.*s%s%s%s%s", (int)stem, name, stem ? "_" : "", edge,
                 on_grid && name[stem] != ':' ? ":" : "", name + stem);
    return joined;
}

static int open_report(predictor *p)
{
    const char *labels[] = {"ahead", fd_model_by(p->model) ? fd_model_by(p->model)->name : NULL},
               *const *own = p->model->columns.value_names;
    bool ahead = p->options.task == FD_AHEAD;
    fd_arena *arena = &p->report.arena;
    size_t count = p->shown + p->width * (p->options.level > 0 ? 3 : 1);
    const char **names = fd_numbered_names(arena, "p", count);
    for (size_t j = 0; names && j < p->width; j++) {
        names[p->shown + j] = own[j];
        if (p->options.level > 0) {
            names[p->shown + p->width + j] = edge_name(arena, own[j], "lower");
            names[p->shown + 2 * p->width + j] = edge_name(arena, own[j], "upper");
        }
    }
    p->batch = ahead ? 1 : 1 + BATCH_VALUES / (1 + count);
    p->task_rows = 1 + TASK_VALUES / (1 + count);
    p->out = fd_doubles(arena, p->batch * count);
    if (!names || arena->failed)
        return -1;
    fd_columns added = {ahead ? 1U + (p->schedule.count > 0) : 0, labels, count, names};
    return fd_report_open(&p->report, p->input, ahead ? 1 : p->input->labels, &added);
}

static int prepare(predictor *p)
{
    const fd_model *model = p->model;
    fd_arena *arena = &p->report.arena;
    bool fills = p->options.task == FD_FILL;
    if (p->options.level > 0 && !(model->emission && model->emission->is_density))
        return fd_misuse("--level needs a model with a spread, such as one from -e student; this "
                         "one gives no bands");
    if (p->options.contexts && fd_schedule_new(arena, model, p->options.contexts, &p->schedule) < 0)
        return -1;
    if (p->options.task == FD_AHEAD && fd_model_by(model) && !p->options.contexts)
        fd_tell(FD_NOTICE, "the coming rows get the pooled matrix; --contexts gives their %s",
                fd_model_by(model)->name);
    p->width = model->emission ? model->columns.values : 0;
    p->shown = fills ? 0 : model->states;
    p->latest = fd_doubles(arena, 2 * model->states);
    if (fills && model->emission) {
        p->work_size = fd_padded(model->emission->sizes(model).work);
        p->work = fd_doubles(arena, fd_threads() * p->work_size);
        p->marginals = fd_take(arena, fd_threads() * model->states * p->width, sizeof(fd_marginal));
    } else if (model->emission && !(p->marginals = fd_state_marginals(arena, model))) {
        return -1;
    }
    return arena->failed ? -1 : open_report(p);
}

static int weigh_rows(predictor *p, fd_evidence *evidence)
{
    const fd_predict_options *options = &p->options;
    fd_smoothing_options smoothing = {.memory = options->memory, .keeps_values = true};
    if (options->task == FD_FILL && options->lag == FD_WHOLE_SEQUENCE)
        return fd_smooth_evidence(evidence, &smoothing, take_rows, p);
    fd_follow_options following = {.lag = options->task == FD_FILL ? options->lag : 0,
                                   .predicts = options->task == FD_ROLLING,
                                   .keeps_values = options->task != FD_AHEAD};
    return fd_follow(evidence, &following, options->task == FD_AHEAD ? take_last_rows : take_rows,
                     p);
}

int fd_predict(fd_evidence *evidence, const fd_predict_options *options, const fd_sink *sink)
{
    predictor p = {.report.sink = sink,
                   .options = *options,
                   .model = fd_evidence_model(evidence),
                   .input = fd_evidence_columns(evidence)};
    bool failed = prepare(&p) < 0 || weigh_rows(&p, evidence) < 0 || look_ahead(&p) < 0;
    fd_report_free(&p.report);
    return failed ? -1 : 0;
}
