#include "measure.h"

#include "fd/num/kernels.h"
#include "hmm/chain/evidence.h"
#include "hmm/emission/emission.h"

#include <stdlib.h>

static int open_sink(fd_arena *arena, fd_columns columns, size_t states, size_t distances,
                     const fd_sink *sink)
{
    const char **names = fd_take(arena, distances + states, sizeof *names);
    const char **dist = fd_numbered_names(arena, "dist", states);
    const char **logb = fd_numbered_names(arena, "logb", states);
    if (arena->failed)
        return -1;
    for (size_t j = 0; j < distances + states; j++)
        names[j] = j < distances ? dist[j] : logb[j - distances];
    columns.values = distances + states;
    columns.value_names = names;
    return sink->open(sink->context, &columns);
}

static int write_rows(fd_evidence *evidence, size_t states, size_t distances, const fd_sink *sink)
{
    double *values = NULL;
    size_t capacity = 0, width = distances + states;
    fd_evidence_block in;
    int status = 0;
    while (status == 0 && (status = fd_evidence_read(evidence, &in)) > 0 &&
           (status = fd_reserve(&values, &capacity, in.seen.block.rows * width, sizeof *values)) ==
               0) {
        for (size_t row = 0; row < in.seen.block.rows; row++) {
            for (size_t k = 0; k < distances; k++)
                values[row * width + k] = in.distances[row * fd_padded(states) + k];
            for (size_t k = 0; k < states; k++)
                values[row * width + distances + k] = in.logs[row * fd_padded(states) + k];
        }
        in.seen.block.values = values;
        in.seen.block.mapped = false;
        status = sink->write(sink->context, &in.seen.block);
    }
    free(values);
    return status;
}

int fd_measure_states(const fd_model *model, const char *const *paths, size_t count,
                      const fd_read_options *reading, const fd_sink *sink)
{
    if (!model->emission)
        return fd_fail("the model is a bare chain: it has no emission to measure rows with");
    fd_evidence_options options = {
        .needs_columns = true, .wants_distances = true, .ignores_chain = true};
    fd_evidence *evidence = fd_evidence_open(model, paths, count, reading, &options);
    if (!evidence)
        return -1;
    fd_arena arena = {0};
    size_t states = model->states, distances = model->emission->has_distance ? states : 0;
    const fd_columns *columns = fd_evidence_columns(evidence);
    bool failed = open_sink(&arena, *columns, states, distances, sink) ||
                  write_rows(evidence, states, distances, sink);
    fd_arena_free(&arena);
    fd_evidence_close(evidence);
    return failed ? -1 : 0;
}
