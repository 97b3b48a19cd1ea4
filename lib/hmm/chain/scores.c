/*
 * The tail of a row's distance in its true state is uniform. So is the tail in a state drawn from
 * the filtered chances, since that state and the row have the same joint law; their mean is not.
 * The residuals are taken in the same state.
 */
#include "hmm/chain/scores.h"

#include "fd/num/kernels.h"
#include "fd/num/threads.h"

#include <math.h>

enum { TASK_ROWS = 128 };

int fd_scorer_new(fd_arena *arena, const fd_model *model, size_t count, fd_scorer *scorer)
{
    size_t size = fd_padded(model->columns.values) + fd_padded(fd_sizes_of(model).work);
    *scorer = (fd_scorer){.count = count, .work_size = count > FD_WORST ? size : 0};
    scorer->work = fd_doubles(arena, fd_threads() * scorer->work_size);
    return scorer->work ? 0 : -1;
}

/* The state that is drawn waits in the tail's place. */
void fd_score_row(const fd_scorer *scorer, const fd_forward *filter, size_t i, fd_random *random,
                  double *scores)
{
    const fd_chain *chain = filter->chain;
    const double *filtered = filter->filtered + i * chain->stride;
    if (scorer->count > FD_LOGP)
        scores[FD_LOGP] = filter->logp[i];
    if (scorer->count > FD_TAIL)
        scores[FD_TAIL] = chain->emission_of[fd_random_pick(random, filtered, chain->nodes)];
}

typedef struct {
    const fd_scorer *scorer;
    const fd_evidence_block *in;
    size_t rows, stride;
    double *scores;
} scoring;

static double worst_column(const double *residuals, size_t width)
{
    double worst = NAN, largest = -1;
    for (size_t j = 0; j < width; j++)
        if (fabs(residuals[j]) > largest) {
            largest = fabs(residuals[j]);
            worst = (double)j;
        }
    return worst;
}

static int finish_row(const scoring *job, size_t row, double *work)
{
    const fd_model *model = job->in->model;
    const fd_observations *seen = &job->in->seen;
    size_t width = model->columns.values, count = job->scorer->count;
    const double *values = seen->block.values + row * width;
    double *scores = job->scores + row * job->stride;
    size_t state = (size_t)scores[FD_TAIL], observed = width - fd_count_missing(values, width);
    double distance = job->in->distances[row * fd_padded(model->states) + state];
    scores[FD_TAIL] = observed ? model->emission->tail(model, state, distance, values) : NAN;
    if (count <= FD_WORST)
        return 0;
    double *residuals = count > FD_RESIDUALS ? scores + FD_RESIDUALS : work;
    const double *given =
        seen->given ? seen->given + row * fd_given_width(&model->design, width) : NULL;
    if (model->emission->residuals(model, state, values, given, residuals,
                                   work + fd_padded(width)) < 0)
        return fd_locate_error(&seen->block, row);
    scores[FD_RMS] =
        model->emission->rms && observed
            ? model->emission->rms(model, state, values, given, work + fd_padded(width))
            : NAN;
    scores[FD_WORST] = worst_column(residuals, width);
    return 0;
}

static int finish_task(void *context, size_t index, size_t thread)
{
    const scoring *job = context;
    size_t end = FD_MIN((index + 1) * TASK_ROWS, job->rows);
    for (size_t row = index * TASK_ROWS; row < end; row++)
        if (finish_row(job, row, job->scorer->work + thread * job->scorer->work_size) < 0)
            return -1;
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): finish_row writes through it. */
int fd_finish_scores(const fd_scorer *scorer, const fd_evidence_block *in, size_t rows,
                     double *scores, size_t stride)
{
    scoring job = {.scorer = scorer, .in = in, .rows = rows, .stride = stride, .scores = scores};
    return scorer->count > FD_TAIL
               ? fd_parallel((rows + TASK_ROWS - 1) / TASK_ROWS, finish_task, &job)
               : 0;
}
