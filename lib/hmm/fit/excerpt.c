#include "hmm/fit/excerpt.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_ROWS = 8192,
    SAMPLE_VALUES = 1 << 21,
    SAMPLE_SPANS = 64,
    ROWS_A_LABEL = 32,
    SPLIT_BLOCKS = 20
};

typedef struct {
    fd_data *from, *to;
    size_t next;          /* the row that would carry on the last sequence */
    double *positions;    /* or NULL */
    const double *values; /* in place of the rows' own, or NULL */
} copying;

static int begin_copy(copying *copy, fd_data *from)
{
    *copy = (copying){.from = from, .to = fd_data_like(from)};
    return copy->to ? 0 : -1;
}

static double position_of(const fd_data *data, size_t row)
{
    size_t sequence = fd_data_sequence_of(data, row), first = fd_data_start(data, sequence);
    return ((double)(row - first) + 0.5) / (double)(fd_data_start(data, sequence + 1) - first);
}

static int copy_row(copying *copy, size_t row)
{
    fd_data *from = copy->from;
    bool begins = row != copy->next || row == fd_data_start(from, fd_data_sequence_of(from, row));
    copy->next = row + 1;
    if (copy->positions)
        copy->positions[copy->to->rows] = position_of(from, row);
    return fd_data_copy_row(copy->to, from, row, begins,
                            copy->values ? copy->values + row * from->columns.values : NULL);
}

static fd_data *end_copy(const copying *copy, int status)
{
    if (status == 0 && fd_data_seal(copy->to) == 0)
        return copy->to;
    fd_data_free(copy->to);
    return NULL;
}

fd_data *fd_data_with_values(fd_data *data, const double *values)
{
    copying copy;
    int status = begin_copy(&copy, data);
    copy.values = values;
    for (size_t row = 0; status == 0 && row < data->rows; row++)
        status = copy_row(&copy, row);
    return end_copy(&copy, status);
}

fd_data *fd_data_split(fd_data *data, bool held_out)
{
    copying copy;
    int status = begin_copy(&copy, data);
    for (size_t row = 0; status == 0 && row < data->rows; row++)
        if ((row * SPLIT_BLOCKS / data->rows % 5 == 2) == held_out)
            status = copy_row(&copy, row);
    if (status == 0 && copy.to->rows == 0)
        status = fd_fail("%zu rows are too few to hold some out; choose by bic", data->rows);
    return end_copy(&copy, status);
}

/* One span at a seeded place in each equal part of the data, and the first rows of each label. */
static int draw_sample(fd_excerpt *self, fd_data *data, size_t rows, uint64_t seed,
                       const fd_misfits *misfits)
{
    size_t labels = data->labels.values.count, span = (rows + SAMPLE_SPANS - 1) / SAMPLE_SPANS;
    size_t *seen = fd_take(&self->arena, labels + 1, sizeof *seen);
    fd_random random = fd_random_new(seed, UINT64_MAX);
    copying copy;
    int status = begin_copy(&copy, data);
    self->data = copy.to;
    self->sample.positions = copy.positions =
        fd_doubles(&self->arena,
                   span * SAMPLE_SPANS + labels * ROWS_A_LABEL + (size_t)FD_MOST_MISFITS * FD_TILE);
    if (self->arena.failed)
        return -1;
    for (size_t part = 0; status == 0 && part < SAMPLE_SPANS; part++) {
        size_t begin = part * data->rows / SAMPLE_SPANS,
               end = (part + 1) * data->rows / SAMPLE_SPANS;
        size_t first = begin + fd_random_below(&random, end - begin - span + 1);
        for (size_t row = labels ? begin : first;
             status == 0 && row < (labels ? end : first + span); row++) {
            uint32_t code = labels ? *fd_codes(&data->labels, row) : 0;
            if ((code && seen[code]++ < ROWS_A_LABEL) || (row >= first && row < first + span))
                status = copy_row(&copy, row);
        }
        fd_data_touched(data, data->rows / SAMPLE_SPANS);
    }
    for (size_t i = 0; misfits && i < misfits->count; i++) {
        size_t end = FD_MIN(misfits->first[i] + FD_TILE, data->rows);
        for (size_t row = misfits->first[i]; status == 0 && row < end; row++)
            status = copy_row(&copy, row);
    }
    return status < 0 ? -1 : fd_data_seal(self->data);
}

static int take_whole(fd_excerpt *self, fd_data *data)
{
    double *positions = fd_doubles(&self->arena, data->rows);
    self->data = data;
    self->sample.positions = positions;
    for (size_t row = 0; positions && row < data->rows; row++)
        positions[row] = position_of(data, row);
    return positions ? 0 : -1;
}

/* From all the data, since one pair of labels out of order would make it impossible. */
static int find_precedence(fd_excerpt *self, const fd_data *data)
{
    size_t count = self->sample.labels = self->name_count;
    bool *precedes = fd_take(&self->arena, count * count, sizeof *precedes);
    if (!(self->sample.precedes = precedes))
        return -1;
    for (size_t sequence = 0, row = 0; sequence < data->sequences; sequence++)
        for (size_t last = 0; row < fd_data_start(data, sequence + 1); row++) {
            size_t code = *fd_codes(&data->labels, row);
            if (code && last && code != last)
                precedes[(last - 1) * count + code - 1] = true;
            last = code ? code : last;
        }
    return 0;
}

static int hold_labels(fd_excerpt *self)
{
    const fd_coded *labels = &self->data->labels;
    int32_t *held = fd_take(&self->arena, self->data->rows, sizeof *held);
    for (size_t row = 0; held && row < self->data->rows; row++)
        held[row] = (int32_t)*fd_codes(labels, row) - 1;
    self->sample.held = held;
    self->names = labels->values.labels;
    self->name_count = labels->values.count;
    return held ? 0 : -1;
}

static int check_values(const fd_excerpt *self)
{
    const fd_data *data = self->data;
    fd_tile all = {.rows = data->rows, .values = self->sample.values};
    if (fd_refuse_infinity(&data->columns, &all) < 0)
        return fd_data_locate_error(data, all.bad_row);
    return 0;
}

int fd_excerpt_take(fd_excerpt *self, fd_data *data, const fd_fit_options *options,
                    const fd_misfits *misfits)
{
    size_t width = data->columns.values, states = FD_MAX(options->states, options->most_states);
    size_t rows = FD_MIN((size_t)SAMPLE_ROWS, SAMPLE_VALUES / FD_MAX(width, 1));
    rows = FD_MAX(rows, SAMPLE_SPANS + 16 * states);
    *self = (fd_excerpt){.is_whole = data->rows <= 2 * rows};
    if ((self->is_whole ? take_whole(self, data)
                        : draw_sample(self, data, rows, options->seed, misfits)) < 0)
        return -1;
    rows = self->sample.rows = self->data->rows;
    uint8_t *begins = fd_take(&self->arena, rows, 1);
    double *spare = fd_doubles(&self->arena, rows * (width + fd_data_given_width(data)));
    if (self->arena.failed)
        return -1;
    for (size_t sequence = 0; sequence < self->data->sequences; sequence++)
        begins[fd_data_start(self->data, sequence)] = 1;
    self->sample.begins = begins;
    self->sample.data = self->data;
    self->sample.drawn_from = self->is_whole ? NULL : data;
    self->sample.values = fd_data_rows(self->data, 0, rows, spare);
    self->sample.given = fd_data_given(self->data, 0, rows, spare + rows * width);
    if (data->labels.values.count &&
        (hold_labels(self) < 0 || (options->left_right && find_precedence(self, data) < 0)))
        return -1;
    return check_values(self);
}

int fd_excerpt_open(fd_excerpt *self, fd_data *data, const fd_fit_options *options,
                    const fd_misfits *misfits)
{
    if (fd_excerpt_take(self, data, options, misfits) < 0)
        return -1;
    for (size_t i = 0; i < self->sample.rows * data->columns.values; i++)
        if (!isnan(self->sample.values[i]))
            return 0;
    return fd_fail("every value is missing, so there is nothing to fit");
}

void fd_excerpt_close(fd_excerpt *self)
{
    if (!self->is_whole)
        fd_data_free(self->data);
    fd_arena_free(&self->arena);
}
