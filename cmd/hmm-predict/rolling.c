/*
 * Each row's forecast from the rows at least `ahead` before it. Mostly that begins afresh, `ahead`
 * steps back. But near the start of a sequence a row has the same past as the one before it, and so
 * it has under lags when the newest row of that past is empty; it then takes just one step more. A
 * task is a run of rows that begins afresh, or the first, which carries on from the last batch.
 */
#include "predict.h"

#include "fd/num/threads.h"
#include "hmm/chain/follow.h"
#include "hmm/forecast/coverage.h"

#include <stdlib.h>
#include <string.h>

/* A kept row is these, its nodes' chances given the rows before it, and its covariates. */
enum { IS_EMPTY, AFRESH, GOES_ON, STEPS_BACK, WIDENING, CHANCES };

typedef struct {
    output *out;
    const fd_widths *widths;
    size_t ahead, size;
    fd_label label;
    fd_coverage *coverage;
    /* The batch's rows follow as many earlier ones as are needed. */
    double *kept;
    size_t earlier, capacity;
    size_t position; /* of the next row in its sequence */
    bool goes_on;    /* does it carry on from the last? */
    size_t tasks, *firsts;
    fd_horizon **horizons; /* the first task's, the last task's, and one for each thread */
} rolling;

static void step(const rolling *r, fd_horizon *horizon, const double *row, bool goes_on,
                 double *out)
{
    const double *given = row + CHANCES + r->out->chain->nodes;
    fd_horizon_step(horizon, given, r->widths->trans_given ? given + r->widths->given : NULL,
                    goes_on, out);
}

static int run_task(void *context, size_t task, size_t thread)
{
    const rolling *r = context;
    fd_horizon *horizon = r->horizons[task == 0 ? 0 : task + 1 == r->tasks ? 1 : 2 + thread];
    for (size_t at = r->firsts[task]; at < r->firsts[task + 1]; at++) {
        const double *row = r->kept + (r->earlier + at) * r->size;
        if (row[AFRESH] != 0) {
            const double *first = row - (size_t)row[STEPS_BACK] * r->size;
            fd_horizon_begin(horizon, first + CHANCES, false, first[WIDENING]);
            for (; first < row; first += r->size)
                step(r, horizon, first, true, NULL);
        }
        step(r, horizon, row, row[GOES_ON] != 0, r->out->forecasts + at * r->out->size);
    }
    return 0;
}

static void keep_row(rolling *r, const fd_observations *rows, size_t at, const double *chances)
{
    size_t width = r->widths->columns.values, nodes = r->out->chain->nodes;
    double *row = r->kept + (r->earlier + at) * r->size, *given = row + CHANCES + nodes;
    bool begins = rows->block.begins[at];
    r->position = begins ? 0 : r->position;
    size_t back = FD_MIN(r->position, r->ahead - 1);
    row[IS_EMPTY] = r->out->model->design.lag_count &&
                    fd_count_missing(rows->block.values + at * width, width) == width;
    row[AFRESH] = begins || !r->goes_on;
    row[STEPS_BACK] = (double)back;
    r->goes_on = ++r->position < r->ahead || (row - back * r->size)[IS_EMPTY] != 0;
    row[GOES_ON] = r->goes_on;
    if (begins)
        fd_coverage_begin(r->coverage);
    row[WIDENING] = fd_coverage_widening(r->coverage);
    fd_observations own = fd_observations_slice(rows, r->widths, at, 1);
    fd_coverage_add(r->coverage, &own, chances + at * nodes, false);
    memcpy(row + CHANCES, chances + at * nodes, nodes * sizeof *row);
    if (r->widths->given)
        memcpy(given, rows->given + at * r->widths->given, r->widths->given * sizeof *row);
    if (r->widths->trans_given)
        memcpy(given + r->widths->given, rows->trans_given + at * r->widths->trans_given,
               r->widths->trans_given * sizeof *row);
}

static int take_batch(rolling *r, const fd_observations *rows, const double *chances)
{
    size_t count = rows->block.rows, task_rows = r->out->task_rows / r->ahead + 1;
    if (fd_reserve(&r->kept, &r->capacity, (r->earlier + count) * r->size, sizeof *r->kept) < 0)
        return -1;
    r->tasks = 1;
    for (size_t at = 0; at < count; at++) {
        keep_row(r, rows, at, chances);
        if (r->kept[(r->earlier + at) * r->size + AFRESH] != 0 &&
            at >= r->firsts[r->tasks - 1] + task_rows)
            r->firsts[r->tasks++] = at;
    }
    r->firsts[r->tasks] = count;
    if (fd_parallel(r->tasks, run_task, r) < 0)
        return -1;
    fd_horizon *first = r->horizons[0];
    r->horizons[0] = r->horizons[r->tasks > 1];
    r->horizons[r->tasks > 1] = first;
    size_t needed = FD_MIN(r->position, r->ahead - 1);
    memmove(r->kept, r->kept + (r->earlier + count - needed) * r->size,
            needed * r->size * sizeof *r->kept);
    r->earlier = needed;
    return output_rows(r->out, &rows->block, &r->label);
}

static int take_rows(void *context, const fd_observations *rows, const void *answers)
{
    rolling *r = context;
    for (size_t first = 0; first < rows->block.rows; first += r->out->batch) {
        fd_observations batch = fd_observations_slice(
            rows, r->widths, first, FD_MIN(r->out->batch, rows->block.rows - first));
        if (take_batch(r, &batch, (const double *)answers + first * r->out->chain->nodes) < 0)
            return -1;
    }
    return 0;
}

int predict_rolling(output *out, size_t ahead, bool labelled)
{
    const fd_widths *widths = fd_evidence_widths(out->evidence);
    char room[FD_COUNT_SIZE];
    rolling r = {.out = out,
                 .widths = widths,
                 .ahead = ahead,
                 .size = CHANCES + out->chain->nodes + widths->given + widths->trans_given,
                 .label = fd_label_of_count(ahead, room)};
    if (output_open(out, widths->columns.labels, (const char *[]){"ahead"}, labelled, true) < 0 ||
        !(r.firsts = fd_take(&out->report.arena, out->batch + 1, sizeof *r.firsts)) ||
        !(r.coverage = fd_coverage_new(&out->report.arena, out->chain, out->levels > 0)) ||
        !(r.horizons = output_horizons(out, 2 + fd_threads())))
        return -1;
    fd_follow_options following = {.predicts = true, .nodes = true, .keeps_values = true};
    int status = fd_follow(out->evidence, &following, take_rows, &r);
    free(r.kept);
    return status;
}
