#include "hmm/fit/misfit.h"

#include "fd/num/kernels.h"
#include "fd/num/threads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TILES_A_TASK = 64,
    USUAL_PART = 20 /* a sample does not miss what fills one part in so many of the data */
};

typedef struct {
    fd_data *data;
    const fd_model *model;
    size_t tiles;
    double *fits; /* of each tile: its rows' mean log emission, each under its best state */
} scan;

static double mean_best(const double *logs, size_t rows, size_t states)
{
    double sum = 0;
    for (size_t row = 0; row < rows; row++, logs += fd_padded(states)) {
        double best = -1e100; /* finite, where no state allows the row */
        for (size_t k = 0; k < states; k++)
            best = FD_MAX(best, logs[k]);
        sum += best;
    }
    return sum / (double)rows;
}

static int scan_tiles(void *context, size_t task, size_t thread)
{
    const scan *job = context;
    const fd_model *model = job->model;
    fd_data *data = job->data;
    fd_sizes sizes = model->emission->sizes(model);
    size_t width = data->columns.values, end = FD_MIN((task + 1) * TILES_A_TASK, job->tiles);
    fd_arena arena = {0};
    double *spare = fd_doubles(&arena, FD_TILE * (width + fd_data_given_width(data)));
    double *derived = fd_doubles(&arena, FD_TILE * sizes.derived);
    double *logs = fd_doubles(&arena, FD_TILE * fd_padded(model->states));
    fd_tile tile = {.notes = fd_doubles(&arena, FD_TILE * sizes.notes + FD_PAD),
                    .work = fd_doubles(&arena, sizes.work)};
    int status = arena.failed ? -1 : 0;
    (void)thread;
    for (size_t at = task * TILES_A_TASK; status == 0 && at < end; at++) {
        size_t first = at * FD_TILE;
        bool is_kept = data->derived.size > 0;
        tile.rows = FD_MIN((size_t)FD_TILE, data->rows - first);
        tile.values = fd_data_rows(data, first, tile.rows, spare);
        tile.given = fd_data_given(data, first, tile.rows, spare + FD_TILE * width);
        tile.derived =
            is_kept ? (const double *)(const void *)data->derived.bytes + first * sizes.derived
                    : derived;
        if ((sizes.derived && !is_kept && model->emission->derive(model, &tile, derived) < 0) ||
            fd_evaluate_tile(model, &tile, logs, NULL) < 0)
            status = fd_data_locate_error(data, first + tile.bad_row);
        else
            job->fits[at] = mean_best(logs, tile.rows, model->states);
        fd_data_touched(data, tile.rows);
    }
    fd_arena_free(&arena);
    return status;
}

/* At even steps through the summed shortfalls, so that each of several episodes gets its share. */
static void choose_tiles(const scan *job, double limit, fd_misfits *misfits)
{
    double total = 0, sum = 0;
    for (size_t at = 0; at < job->tiles; at++)
        total += log1p(fmax(limit - job->fits[at], 0));
    for (size_t at = 0, passed = 0; total > 0 && at < job->tiles; at++) {
        sum += log1p(fmax(limit - job->fits[at], 0));
        size_t steps = (size_t)(FD_MOST_MISFITS * sum / total + 0.5);
        if (steps > passed)
            misfits->first[misfits->count++] = at * FD_TILE;
        passed = steps;
    }
}

int fd_find_misfits(fd_data *data, const fd_model *model, fd_misfits *misfits)
{
    fd_arena arena = {0};
    scan job = {.data = data, .model = model, .tiles = (data->rows + FD_TILE - 1) / FD_TILE};
    job.fits = fd_doubles(&arena, job.tiles);
    double *sorted = fd_doubles(&arena, job.tiles);
    int status = arena.failed
                     ? -1
                     : fd_parallel((job.tiles + TILES_A_TASK - 1) / TILES_A_TASK, scan_tiles, &job);
    misfits->count = 0;
    if (status == 0) {
        /* The log density of one Gaussian row has a standard deviation of sqrt(columns / 2). */
        double margin =
            1 + (model->emission->is_density ? sqrt((double)data->columns.values / 2) : 0);
        qsort(memcpy(sorted, job.fits, job.tiles * sizeof *sorted), job.tiles, sizeof *sorted,
              fd_compare_doubles);
        choose_tiles(&job, sorted[job.tiles / USUAL_PART] - margin, misfits);
    }
    fd_arena_free(&arena);
    return status;
}
