/* Calls the functions of the first release's libfd(3) as it declared them. Do not update it. */
#include <fd.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STATES = 3, MOST_ROWS = 200, MOST_COLUMNS = 64 };

static double values[MOST_ROWS * MOST_COLUMNS], posterior[MOST_ROWS * STATES];
static size_t path[MOST_ROWS];

static void need(bool holds)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", fd_error());
    exit(fd_error_is_misuse() ? 2 : 1);
}

static void ignore(fd_level level, const char *message)
{
    (void)level;
    (void)message;
}

static fd_model *fit(const char *file)
{
    fd_fit_options options = fd_fit_defaults();
    options.emission = "gauss";
    options.states = STATES;
    fd_reader *reader = fd_reader_open(&file, 1, NULL);
    fd_data *data = reader ? fd_data_load(reader, &(fd_data_options){.memory = 1 << 20}) : NULL;
    fd_model *start = data ? fd_init(data, &options) : NULL;
    need(start && fd_refit(start, data, &options) == 0 && fd_model_loglik(start) != 0);
    fd_model *model = fd_fit(data, &options);
    need(model && fd_model_states(model) == STATES);
    fd_model_free(start);
    fd_data_free(data);
    fd_reader_close(reader);
    return model;
}

static size_t read_values(const char *file, const fd_model *model)
{
    fd_reader *reader = fd_reader_open(
        &file, 1, &(fd_read_options){.wanted = fd_model_columns(model), .missing = "-999"});
    need(reader);
    const fd_columns *columns = fd_reader_columns(reader);
    fd_writer *writer = fd_writer_open(open("/dev/null", O_WRONLY), "nowhere", columns,
                                       &(fd_write_options){.encoding = FD_BINARY});
    need(writer && columns->values <= MOST_COLUMNS);
    size_t rows = 0;
    for (fd_block block; fd_read(reader, &block) > 0; rows += block.rows) {
        need(rows + block.rows <= MOST_ROWS && fd_write(writer, &block) == 0);
        memcpy(values + rows * columns->values, block.values,
               block.rows * columns->values * sizeof *values);
    }
    need(fd_writer_flush(writer) == 0 && fd_writer_close(writer, true) == 0);
    fd_reader_close(reader);
    return rows;
}

/* Writes a model to standard output, and its path to standard error. */
int main(int argc, char **argv)
{
    fd_set_listener(ignore);
    fd_set_threads(1);
    need(argc == 2 && !fd_model_read("no such model"));
    fd_model *model = fit(argv[1]);
    size_t rows = read_values(argv[1], model);
    double loglik;
    need(fd_viterbi(model, values, rows, path) == 0);
    need(fd_posterior(model, values, rows, posterior, &loglik) == 0);
    need(fd_model_write(model, 1, "standard output") == 0);
    for (size_t row = 0; row < rows; row++)
        fprintf(stderr, "%zu\n", path[row] + 1);
    fd_model_free(model);
    return 0;
}
