#include "cli/cli.h"
#include "scores.h"

#include <stdlib.h>

static size_t count, memory = 128 << 20;
static double share = 0.95;
static int table = FD_PCA_SCORES;
static const char *save, *basis;

static const cli_option options[] = {
    {.letter = 'n',
     .name = "count",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &count,
     .help = "keep N components",
     .least = 1},
    {.name = "variance",
     .argument = "F",
     .kind = CLI_NUMBER,
     .target = &share,
     .help = "keep as few as explain this share (default 0.95)",
     .most = 1},
    {.name = "table",
     .argument = "scores|mean|components|variance",
     .kind = CLI_CHOICE,
     .target = &table,
     .help = "what to write (default scores)"},
    {.name = "save",
     .argument = "FILE",
     .kind = CLI_OUTPUT,
     .target = &save,
     .help = "also save the basis in FILE",
     .format = "fdhmm-basis"},
    {.name = "basis",
     .argument = "FILE",
     .kind = CLI_INPUT,
     .target = &basis,
     .help = "use a saved basis",
     .format = "fdhmm-basis"},
    {.name = "memory",
     .argument = "SIZE",
     .kind = CLI_BYTES,
     .target = &memory,
     .help = "keep more rows than this on disk (default 128M)"},
    {0},
};

static const cli_command command = {
    .name = "fd-pca",
    .summary = "principal components of curves",
    .usage = "[option ...] [file ...]",
    .shared = CLI_READS | CLI_COLUMNS | CLI_WRITES,
    .options = options,
};

static void save_basis(fd_pca *pca)
{
    fd_buffer text = {0};
    cli_check(fd_pca_print(pca, &text));
    cli_check(cli_replace_file(save, &text));
    free(text.bytes);
}

int main(int argc, char **argv)
{
    static fd_pca pca;
    cli_parse(&command, argc, argv);
    cli_exclusive("count variance");
    cli_exclusive("basis columns");
    if (basis) {
        cli_check(fd_pca_read(&pca, basis));
        fd_pca_keep(&pca, count, cli_given("variance") ? share : 1);
        cli.reading.wanted = &pca.columns;
        cli.reading.wanted_by = "the basis";
    }
    fd_reader *reader = !basis || table == FD_PCA_SCORES ? cli_open_reader() : NULL;
    if (!basis)
        cli_check(fd_pca_fit(&pca, reader, count, share, memory));
    if (save)
        save_basis(&pca);
    cli_check(fd_pca_write(&pca, (fd_pca_table)table, reader, cli_sink()));
    fd_reader_close(reader);
    fd_pca_free(&pca);
    return cli_finish();
}
