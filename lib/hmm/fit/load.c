/* From a reader to data. */
#include "hmm/fit/data.h"
#include "hmm/fit/unused.h"

#include <stdlib.h>
#include <string.h>

enum { RELEASE_BYTES = 8 << 20 };

typedef struct {
    fd_coded *coded;
    size_t column;
    uint32_t *codes; /* of one block */
    size_t capacity;
} coder;

static int open_coder(fd_data *data, const char *name, coder *self)
{
    if (!name)
        return 0;
    if (fd_find_label(&data->columns, name, &self->column) < 0)
        return -1;
    self->coded->name = data->columns.label_names[self->column];
    return 0;
}

static int code_block(const fd_data *data, const fd_block *block, coder *self)
{
    if (!self->coded->name)
        return 0;
    if (fd_reserve(&self->codes, &self->capacity, block->rows, sizeof *self->codes) < 0)
        return -1;
    for (size_t row = 0, index; row < block->rows; row++) {
        fd_label label = block->labels[row * data->columns.labels + self->column];
        self->codes[row] = 0;
        if (fd_label_is_missing(data->reader, label))
            continue;
        if (label.size && memchr(label.bytes, '\0', label.size))
            return fd_fail_at(block, row, "column %s holds a NUL byte, which a model cannot keep",
                              self->coded->name);
        if (fd_dictionary_add(&self->coded->values, label, &index) < 0)
            return -1;
        if (index >= FD_MAX_STATES)
            return fd_fail_at(block, row, "column %s has more than %d values; is it the one meant?",
                              self->coded->name, FD_MAX_STATES);
        self->codes[row] = (uint32_t)index + 1;
    }
    return 0;
}

static int read_all(fd_data *data, fd_input *input, coder *labels, fd_label_kind *kinds)
{
    fd_observations rows;
    int status;
    size_t joined = 0;
    while ((status = fd_input_read(input, SIZE_MAX, &rows)) > 0) {
        fd_block block = rows.block;
        for (size_t row = 0; row < block.rows; row++)
            if (block.begins[row]) {
                fd_label name = block.labels[row * data->columns.labels];
                data->name_hash = fd_hash(data->name_hash, name.bytes, name.size);
            }
        if (block.mapped && block.rows < FD_TILE) { /* scraps are quicker to use once joined */
            rows.block.mapped = false;
            joined += block.rows * data->columns.values * sizeof(double);
        }
        if (joined > RELEASE_BYTES) {
            fd_reader_release(data->reader);
            joined = 0;
        }
        if (kinds)
            fd_judge_labels(data, &block, kinds);
        if (code_block(data, &block, labels) < 0 || fd_data_append(data, &rows, labels->codes) < 0)
            return -1;
        data->overflows |= data->values.on_disk;
        fd_data_touched(data, block.rows);
    }
    return status < 0 ? -1 : fd_data_seal(data);
}

static fd_reading_record reading_of(const fd_reader *reader)
{
    const fd_read_options *options = fd_reader_options(reader);
    fd_reading_record record = {.seq = options->seq,
                                .seq_length = FD_MIN(options->seq_length, SIZE_MAX / 2),
                                .missing = options->missing};
    /* By name, as the value columns are: another file may have them in another order. */
    size_t label;
    if (record.seq && !options->keep_seq && fd_reader_find_label(reader, record.seq, &label) == 0)
        record.seq = fd_reader_columns(reader)->label_names[label];
    return record;
}

fd_data *fd_data_load(fd_reader *reader, const fd_data_options *options)
{
    fd_data_options chosen = options ? *options : (fd_data_options){0};
    fd_input *input = fd_input_new(
        reader, &(fd_input_options){
                    .model = chosen.model, .fit = chosen.fit, .by = chosen.by, .learns = true});
    fd_data *data = input ? fd_data_new(&fd_input_widths(input)->columns, chosen.memory) : NULL;
    if (!data) {
        fd_input_free(input);
        return NULL;
    }
    data->input = input;
    data->design = *fd_input_shape(input);
    data->reader = reader;
    data->reading = reading_of(reader);
    fd_reader_set_use(reader, FD_KEPT);
    coder labels = {.coded = &data->labels};
    fd_label_kind *kinds = NULL;
    if (chosen.reports_unused)
        kinds = fd_take(&data->arena, fd_reader_columns(reader)->labels, sizeof *kinds);
    int status = data->arena.failed || open_coder(data, chosen.labels, &labels) < 0
                     ? -1
                     : read_all(data, input, &labels, kinds);
    free(labels.codes);
    if (status == 0 && data->rows == 0)
        status = fd_fail("the input has a header but no rows");
    if (status == 0 && fd_input_design(input, &data->arena, &data->design) == 0 &&
        (!kinds || fd_report_unused(data, kinds) == 0))
        return data;
    fd_data_free(data);
    return NULL;
}
