/* The inputs that the shared options name. */
#include "cli/cli.h"

fd_reader *cli_open_reader(void)
{
    return cli_need(fd_reader_open(cli.files, cli.file_count, &cli.reading));
}

fd_model *cli_read_model(void)
{
    if (!cli.model)
        cli_misuse("a model is needed: give -m FILE");
    return cli_need(fd_model_read(cli.model));
}
