#include "fd/stream/annotate.h"

#include "fd/stream/number.h"

enum { DIGITS = 6, BATCH_CELLS = 1 << 16 };

typedef struct {
    fd_arena arena;
    const char *name;
    const fd_sink *sink;
    fd_columns in; /* whose last value has no name */
    size_t batch;  /* rows */
    double *values;
    fd_label *labels;
    char *text;
} annotator;

static int open_annotated(void *context, const fd_columns *columns)
{
    annotator *a = context;
    a->in = *columns;
    a->batch = BATCH_CELLS / (columns->labels + columns->values) + 1;
    a->values = fd_doubles(&a->arena, a->batch * columns->values);
    a->labels = fd_take(&a->arena, a->batch * (columns->labels + 1), sizeof *a->labels);
    a->text = fd_take(&a->arena, a->batch, FD_NUMBER_SIZE);
    const char **names = fd_take(&a->arena, columns->labels + 1, sizeof *names);
    if (a->arena.failed)
        return -1;
    for (size_t i = 0; i < columns->labels; i++)
        names[i] = columns->label_names[i];
    names[columns->labels] = a->name;
    fd_columns out = {columns->labels + 1, names, columns->values - 1, columns->value_names};
    return a->sink->open(a->sink->context, &out);
}

static int write_annotated(void *context, const fd_block *block)
{
    const annotator *a = context;
    size_t labels = a->in.labels, width = a->in.values - 1;
    for (size_t first = 0; first < block->rows; first += a->batch) {
        fd_block part = fd_block_slice(block, &a->in, first, FD_MIN(a->batch, block->rows - first));
        for (size_t row = 0; row < part.rows; row++) {
            const double *values = part.values + row * (width + 1);
            fd_label *to = a->labels + row * (labels + 1);
            char *text = a->text + row * FD_NUMBER_SIZE;
            memcpy(a->values + row * width, values, width * sizeof *values);
            memcpy(to, part.labels + row * labels, labels * sizeof *to);
            to[labels] = (fd_label){text, fd_format_number(values[width], DIGITS, text)};
        }
        part.values = a->values;
        part.labels = a->labels;
        if (a->sink->write(a->sink->context, &part))
            return -1;
    }
    return 0;
}

int fd_filter_and_annotate(fd_reader *reader, fd_replay *replay, const fd_mapping *mapping,
                           const char *name, const fd_sink *sink)
{
    annotator a = {.name = name, .sink = sink};
    fd_mapping wider = *mapping;
    wider.width++;
    int status = fd_filter(reader, replay, &wider, &(fd_sink){open_annotated, write_annotated, &a});
    fd_arena_free(&a.arena);
    return status;
}
