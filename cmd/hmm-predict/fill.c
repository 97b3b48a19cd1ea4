/* A row's missing points given its others: its own gaps, or all that lies past a position. */
#include "predict.h"

#include "fd/num/kernels.h"
#include "fd/num/threads.h"
#include "hmm/chain/follow.h"
#include "hmm/chain/smoothing.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    output *out;
    const fd_widths *widths;
    fd_horizon **horizons;
    fd_observations rows;
    const double *chances; /* of the model's states in those rows */
    /* For the rest of each curve. */
    const bool *known; /* for each column */
    fd_label position;
    fd_weigher weigher;
    double *values, *updated;
} filling;

static int fill_task(void *context, size_t task, size_t thread)
{
    const filling *f = context;
    const output *out = f->out;
    size_t end = FD_MIN(f->rows.block.rows, (task + 1) * out->task_rows);
    for (size_t at = task * out->task_rows; at < end; at++) {
        fd_observations row = fd_observations_slice(&f->rows, f->widths, at, 1);
        if (fd_horizon_fill(f->horizons[thread], f->chances + at * out->model->states, row.given,
                            row.block.values, out->forecasts + at * out->size) < 0)
            return fd_locate_error(&f->rows.block, at);
    }
    return 0;
}

/* Hides all but the known points, and weighs the predicted chances by those. */
static int keep_known(filling *f)
{
    size_t width = f->widths->columns.values, states = f->out->model->states;
    for (size_t row = 0, at = 0; row < f->rows.block.rows; row++)
        for (size_t j = 0; j < width; j++, at++)
            f->values[at] = f->known[j] ? f->rows.block.values[at] : NAN;
    f->rows.block.values = f->values;
    if (fd_weigh(&f->weigher, &f->rows, NULL) < 0)
        return -1;
    for (size_t row = 0; row < f->rows.block.rows; row++) {
        const double *logs = f->weigher.block.state_logs + row * fd_padded(states);
        double *updated = f->updated + row * states, top = -INFINITY, total = 0;
        for (size_t k = 0; k < states; k++) {
            updated[k] = log(f->chances[row * states + k]) + logs[k];
            top = fmax(top, updated[k]);
        }
        if (top == -INFINITY)
            return fd_fail_impossible(&f->rows.block, row);
        for (size_t k = 0; k < states; k++)
            total += updated[k] = exp(updated[k] - top);
        for (size_t k = 0; k < states; k++)
            updated[k] /= total;
    }
    f->chances = f->updated;
    return 0;
}

static int take_rows(void *context, const fd_observations *rows, const void *answers)
{
    filling *f = context;
    output *out = f->out;
    size_t batch = f->known ? FD_MIN(out->batch, f->weigher.most_rows) : out->batch;
    for (size_t first = 0; first < rows->block.rows; first += batch) {
        f->rows =
            fd_observations_slice(rows, f->widths, first, FD_MIN(batch, rows->block.rows - first));
        f->chances = (const double *)answers + first * out->model->states;
        if ((f->known && keep_known(f) < 0) ||
            fd_parallel((f->rows.block.rows - 1) / out->task_rows + 1, fill_task, f) < 0 ||
            output_rows(out, &f->rows.block, &f->position) < 0)
            return -1;
    }
    return 0;
}

int predict_missing(output *out, size_t lag, size_t memory)
{
    filling f = {.out = out, .widths = fd_evidence_widths(out->evidence)};
    if (output_open(out, f.widths->columns.labels, NULL, 0, false) < 0 ||
        !(f.horizons = output_horizons(out, fd_threads())))
        return -1;
    if (lag != FD_WHOLE_SEQUENCE)
        return fd_follow(out->evidence, &(fd_follow_options){.lag = lag, .keeps_values = true},
                         take_rows, &f);
    return fd_smooth_evidence(out->evidence,
                              &(fd_smoothing_options){.memory = memory, .keeps_values = true},
                              take_rows, &f);
}

static const bool *find_known(output *out, const char *text)
{
    const fd_layout *layout = &out->model->layout;
    char *end;
    double position = strtod(text, &end);
    bool *known = fd_take(&out->report.arena, layout->width, sizeof *known);
    size_t count = 0, points = 0;
    for (size_t c = 0; known && c < layout->components; c++) {
        const fd_component *component = &layout->component[c];
        for (size_t i = 0; component->is_curve && i < component->points; i++, points++)
            count += known[component->columns[i]] = component->positions[i] <= position;
    }
    if (!known || (end > text && !*end && count > 0 && count < layout->width))
        return known;
    if (points == 0)
        fd_set_error(true, "--known needs a model of curves, and this one has plain columns");
    else
        fd_set_error(true, "--known must be a position from the curves' first to before their "
                           "last, as the columns' names give them");
    return NULL;
}

int predict_rest(output *out, const char *position)
{
    fd_arena *arena = &out->report.arena;
    filling f = {.out = out,
                 .widths = fd_evidence_widths(out->evidence),
                 .known = find_known(out, position),
                 .position = fd_label_of(position),
                 .weigher.block.model = out->model};
    if (!f.known ||
        output_open(out, f.widths->columns.labels, (const char *[]){"known"}, 1, true) < 0 ||
        !(f.horizons = output_horizons(out, fd_threads())) ||
        fd_weigher_new(arena, out->batch, false, &f.weigher) < 0)
        return -1;
    f.values = fd_doubles(arena, out->batch * f.widths->columns.values);
    f.updated = fd_doubles(arena, out->batch * out->model->states);
    fd_follow_options following = {.predicts = true, .keeps_values = true};
    return arena->failed ? -1 : fd_follow(out->evidence, &following, take_rows, &f);
}
