/* The rows after each sequence. */
#include "predict.h"

#include "hmm/forecast/schedule.h"
#include "hmm/forecast/sequel.h"

typedef struct {
    output *out;
    size_t rows;
    fd_schedule schedule;
    fd_horizon *horizon;
    fd_label *labels; /* of a row that was not appended */
    bool open, told;
} looking;

/* The input's labels are passed on if the first sequence has rows appended to carry them. */
static int open_output(looking *l, bool appended)
{
    output *out = l->out;
    const fd_variable *by = fd_model_by(out->model);
    const char *added[] = {"ahead", by ? by->name : NULL};
    size_t passed = appended ? fd_evidence_columns(out->evidence)->labels : 1;
    l->open = true;
    if (!(l->labels = fd_take(&out->report.arena, passed, sizeof *l->labels)))
        return -1;
    for (size_t i = 1; i < passed; i++)
        l->labels[i] = FD_NA_LABEL;
    return output_open(out, passed, added, l->schedule.count ? 2 : 1, true);
}

static int look_ahead(void *context, const fd_sequel *sequel)
{
    looking *l = context;
    output *out = l->out;
    const fd_variable *by = fd_model_by(out->model);
    size_t rows = l->rows ? l->rows : FD_MAX(sequel->rows, 1);
    if (fd_check_sequel(out->model, sequel, rows) < 0 ||
        (!l->open && open_output(l, sequel->rows > 0) < 0))
        return -1;
    if (by && !l->schedule.count && rows > sequel->rows && !l->told) {
        fd_tell(
            FD_NOTICE,
            "the coming rows get the pooled matrix; append them with their %s, or give --contexts",
            by->name);
        l->told = true;
    }
    l->labels[0] = sequel->seq;
    fd_horizon_begin(l->horizon, sequel->chances ? sequel->chances : out->chain->start,
                     sequel->chances != NULL, sequel->widening);
    for (size_t row = 0; row < rows; row++) {
        char room[FD_COUNT_SIZE];
        fd_label added[2] = {fd_label_of_count(row + 1, room)};
        const double *covariates = fd_sequel_given(sequel, row),
                     *moving = fd_sequel_trans_given(sequel, row);
        if (l->schedule.count) {
            added[1] = l->schedule.values[row % l->schedule.count];
            moving = fd_schedule_given(&l->schedule, row);
        }
        fd_horizon_step(l->horizon, fd_lagged_given(sequel->history, covariates), moving,
                        row + 1 < rows, out->forecasts);
        fd_lagged_add(sequel->history, NULL, covariates);
        fd_block block = {.rows = 1,
                          .labels = row < sequel->rows ? sequel->labels + row * sequel->label_count
                                                       : l->labels,
                          .begins = &(uint8_t){row == 0}};
        if (output_rows(out, &block, added) < 0)
            return -1;
    }
    return 0;
}

int predict_ahead(output *out, size_t rows, const char *contexts)
{
    const fd_design *design = &out->model->design;
    looking l = {.out = out, .rows = rows};
    bool appends = design->given.count || (!contexts && (design->lag_count || design->trans.count));
    if ((contexts && fd_schedule_new(&out->report.arena, out->model, contexts, &l.schedule) < 0) ||
        !(l.horizon = fd_horizon_new(&out->report.arena, out->chain, out->chances, out->levels)) ||
        fd_read_sequels(out->evidence,
                        !appends ? 0
                        : rows   ? rows
                                 : SIZE_MAX,
                        out->levels > 0, look_ahead, &l) < 0)
        return -1;
    return l.open ? 0 : open_output(&l, false);
}
