/* Fits a Student t model to a file of curves, and prints each row's state: see libfd(3). */
#include <fd.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(bool succeeded, const char *otherwise)
{
    if (succeeded)
        return;
    fprintf(stderr, "fit: %s\n", otherwise);
    exit(1);
}

static fd_model *fit(const char *path, size_t states)
{
    fd_fit_options options = fd_fit_defaults();
    options.emission = "student";
    options.states = states;
    fd_reader *reader = fd_reader_open(&path, 1, NULL);
    fd_data *data = reader ? fd_data_load(reader, NULL) : NULL;
    fd_model *model = data ? fd_fit(data, &options) : NULL;
    fd_data_free(data);
    fd_reader_close(reader);
    require(model != NULL, fd_error());
    return model;
}

static void print_path(const fd_model *model, const double *sequence, size_t rows)
{
    size_t *states = calloc(rows + 1, sizeof *states);
    require(states != NULL, "out of memory");
    require(fd_viterbi(model, sequence, rows, states) == 0, fd_error());
    for (size_t row = 0; row < rows; row++)
        printf("%zu\n", states[row] + 1);
    free(states);
}

static void decode(const fd_model *model, const char *path)
{
    fd_read_options options = fd_model_reading(model);
    fd_reader *reader = fd_reader_open(&path, 1, &options);
    require(reader != NULL, fd_error());
    size_t width = options.wanted->values, rows = 0, room = 0;
    double *sequence = NULL;
    fd_block block;
    for (int status; (status = fd_read(reader, &block)) != 0;) {
        require(status > 0, fd_error());
        for (size_t row = 0; row < block.rows; row++, rows++) {
            if (block.begins[row] && rows > 0) {
                print_path(model, sequence, rows);
                rows = 0;
            }
            if (rows == room) {
                room = 2 * room + 64;
                sequence = realloc(sequence, room * width * sizeof *sequence);
                require(sequence != NULL, "out of memory");
            }
            memcpy(sequence + rows * width, block.values + row * width, width * sizeof *sequence);
        }
    }
    print_path(model, sequence, rows);
    free(sequence);
    fd_reader_close(reader);
}

int main(int argc, char **argv)
{
    require(argc == 3, "usage: fit states file");
    fd_model *model = fit(argv[2], strtoul(argv[1], NULL, 10));
    decode(model, argv[2]);
    fd_model_free(model);
    require(fflush(stdout) == 0, "cannot write the states");
    return 0;
}
