/* A model records how its rows were read, so that later commands read theirs alike. */
#include "cli/model.h"

fd_model *cli_read_model(void)
{
    if (!cli.model)
        cli_misuse("a model is needed: give -m FILE");
    fd_model *model = cli_need(fd_model_read(cli.model));
    fd_read_options record = fd_model_reading(model);
    if (!cli.reading.seq && !cli.reading.seq_length) {
        cli.reading.seq = record.seq;
        cli.reading.seq_length = record.seq_length;
        cli.reading.keep_seq = true;
    }
    if (!cli.reading.missing)
        cli.reading.missing = record.missing;
    return model;
}
