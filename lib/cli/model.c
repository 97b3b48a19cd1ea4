/* A model records how its rows were read, so that later commands read theirs alike. */
#include "cli/model.h"

#include "hmm/model.h"

fd_model *cli_read_model(void)
{
    if (!cli.model)
        cli_misuse("a model is needed: give -m FILE");
    fd_model *model = cli_need(fd_model_read(cli.model));
    const fd_reading_record *record = &model->reading;
    if (!cli.reading.seq && !cli.reading.seq_length) {
        cli.reading.seq = record->seq;
        cli.reading.seq_length = record->seq_length;
        cli.reading.keep_seq = true;
    }
    if (!cli.reading.missing)
        cli.reading.missing = record->missing;
    return model;
}

int cli_print_model(const fd_model *model, const fd_reader *reader, fd_buffer *text)
{
    fd_model recorded = *model;
    fd_reading_record *record = &recorded.reading;
    if (reader && !cli.reading.keep_seq) {
        record->seq = cli.reading.seq;
        record->seq_length = FD_MIN(cli.reading.seq_length, SIZE_MAX / 2);
        /* By name, as the value columns are: another file may have them in another order. */
        size_t label;
        if (record->seq && fd_reader_find_label(reader, record->seq, &label) == 0)
            record->seq = fd_reader_columns(reader)->label_names[label];
    }
    if (reader)
        record->missing = cli.reading.missing;
    return fd_model_print(&recorded, text);
}
