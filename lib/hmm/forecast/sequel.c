#include "hmm/forecast/sequel.h"

#include "hmm/chain/follow.h"
#include "hmm/forecast/coverage.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const fd_widths *widths;
    const fd_chain *chain;
    size_t most;
    fd_sequel_taker *take;
    void *context;
    bool open;
    fd_sequel sequel;
    fd_lagged history;
    fd_lagged past;           /* the history as it was before the present run of empty rows */
    double *chances, *latest; /* in the last row that is not appended, and in the very last */
    fd_coverage *coverage;
    fd_buffer seq, bytes, labels, numbers; /* labels hold only their sizes until the end */
} reading;

const char *fd_needed_covariate(const fd_model *model)
{
    const fd_design *design = &model->design;
    const fd_variable *by = fd_model_by(model);
    return design->given.count          ? design->given.each[0].name
           : design->trans.count && !by ? design->trans.each[0].name
                                        : NULL;
}

int fd_check_sequel(const fd_model *model, const fd_sequel *sequel, size_t rows)
{
    const char *name = fd_needed_covariate(model);
    char shown[FD_SHOWN_SIZE];
    if (!name || rows <= sequel->rows)
        return 0;
    return fd_fail("the model needs %s in the rows ahead, and sequence %s ends with %zu such "
                   "row%s, not %zu; append rows that have the covariates, and NA for every value",
                   name, fd_shown(sequel->seq, shown), sequel->rows, fd_plural(sequel->rows), rows);
}

static int finish_sequence(reading *r)
{
    if (!r->open)
        return 0;
    fd_label *labels = (fd_label *)(void *)r->labels.bytes;
    for (size_t i = 0, at = 0; i < r->sequel.rows * r->sequel.label_count; at += labels[i++].size)
        labels[i].bytes = r->bytes.bytes + at;
    r->sequel.seq = (fd_label){r->seq.bytes, r->seq.size};
    r->sequel.widening = fd_coverage_widening(r->coverage);
    r->sequel.labels = labels;
    r->sequel.numbers = (const double *)(const void *)r->numbers.bytes;
    r->sequel.history = r->sequel.rows ? &r->past : &r->history;
    return r->take(r->context, &r->sequel);
}

static void keep_row(reading *r, const fd_observations *row)
{
    const fd_design *design = r->history.design;
    if (r->sequel.rows == 0) {
        r->bytes.size = r->labels.size = r->numbers.size = 0;
        fd_lagged_copy(&r->past, &r->history);
    }
    r->sequel.rows++;
    fd_append(&r->labels, row->block.labels, r->sequel.label_count * sizeof(fd_label));
    for (size_t i = 0; i < r->sequel.label_count; i++)
        fd_append(&r->bytes, row->block.labels[i].bytes, row->block.labels[i].size);
    if (design->given.count)
        fd_append(&r->numbers, row->given, design->given.count * sizeof(double));
    if (design->trans.count)
        fd_append(&r->numbers, row->trans_given, design->trans.count * sizeof(double));
}

static int take_rows(void *context, const fd_observations *rows, const void *answers)
{
    reading *r = context;
    size_t width = r->widths->columns.values, nodes = r->chain->nodes;
    for (size_t at = 0; at < rows->block.rows; at++) {
        fd_observations row = fd_observations_slice(rows, r->widths, at, 1);
        bool begins = row.block.begins[0];
        if (begins) {
            if (finish_sequence(r) < 0)
                return -1;
            r->open = true;
            r->seq.size = r->history.position = r->sequel.rows = 0;
            r->sequel.chances = NULL;
            fd_append(&r->seq, row.block.labels[0].bytes, row.block.labels[0].size);
            fd_coverage_begin(r->coverage);
        }
        fd_coverage_add(r->coverage, &row, begins ? r->chain->start : r->latest, !begins);
        memcpy(r->latest, (const double *)answers + at * nodes, nodes * sizeof(double));
        if (r->most == 0 || fd_count_missing(row.block.values, width) < width) {
            r->sequel.rows = 0;
            r->sequel.chances = memcpy(r->chances, r->latest, nodes * sizeof(double));
        } else if (r->sequel.rows < r->most) {
            keep_row(r, &row);
        }
        if (r->seq.failed || r->bytes.failed || r->labels.failed || r->numbers.failed)
            return -1;
        fd_lagged_add(&r->history, row.block.values, row.given);
    }
    return 0;
}

int fd_read_sequels(fd_evidence *evidence, size_t most, bool has_bands, fd_sequel_taker *take,
                    void *context)
{
    const fd_model *model = fd_evidence_model(evidence);
    fd_arena arena = {0};
    reading r = {.widths = fd_evidence_widths(evidence),
                 .chain = fd_evidence_chain(evidence),
                 .most = most,
                 .take = take,
                 .context = context,
                 .sequel = {.label_count = fd_evidence_columns(evidence)->labels,
                            .stride = model->design.given.count + model->design.trans.count}};
    fd_follow_options following = {.nodes = true, .keeps_values = true};
    r.chances = fd_doubles(&arena, r.chain->nodes);
    r.latest = fd_doubles(&arena, r.chain->nodes);
    r.coverage = fd_coverage_new(&arena, r.chain, has_bands);
    bool failed = !r.coverage ||
                  fd_lagged_new(&arena, &model->design, model->columns.values, &r.history) < 0 ||
                  fd_lagged_new(&arena, &model->design, model->columns.values, &r.past) < 0 ||
                  fd_follow(evidence, &following, take_rows, &r) < 0 || finish_sequence(&r) < 0;
    free(r.seq.bytes);
    free(r.bytes.bytes);
    free(r.labels.bytes);
    free(r.numbers.bytes);
    fd_arena_free(&arena);
    return failed ? -1 : 0;
}
