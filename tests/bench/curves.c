/* Data to measure on: a sticky chain whose states are waves, under smooth and white noise. */
#include "cli/cli.h"
#include "fd/num/random.h"
#include "fd/stream/stream.h"

#include <math.h>
#include <stdio.h>

enum { BLOCK_ROWS = 1024, LABELS = 2, LABEL_SIZE = 24 };

static size_t rows = 1000, points = 48, states = 4, length;
static double missing;

static const cli_option options[] = {
    {.letter = 'n',
     .name = "rows",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &rows,
     .help = "rows",
     .least = 1},
    {.letter = 'p',
     .name = "points",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &points,
     .help = "points of a curve",
     .least = 1},
    {.letter = 'k',
     .name = "states",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &states,
     .help = "states",
     .least = 1},
    {.name = "seq-length",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &length,
     .help = "rows of a sequence (0: all)"},
    {.name = "missing",
     .argument = "SHARE",
     .kind = CLI_NUMBER,
     .target = &missing,
     .help = "the share of points left out",
     .most = 1},
    {0},
};

static double *make_means(fd_arena *arena)
{
    double *means = cli_need(fd_doubles(arena, states * points));
    for (size_t k = 0; k < states; k++) {
        double turns = 1 + (double)(k % 4), phase = 2.4 * (double)k;
        for (size_t j = 0; j < points; j++)
            means[k * points + j] = 10 + sin(2 * M_PI * turns * (double)j / (double)points + phase);
    }
    return means;
}

static void draw_curve(fd_random *random, const double *mean, double *curve)
{
    double level = 0.3 * fd_random_normal(random);
    double slope = 0.6 * fd_random_normal(random) / (double)points;
    for (size_t j = 0; j < points; j++) {
        curve[j] = mean[j] + level + slope * (double)j + 0.7 * fd_random_normal(random);
        if (missing > 0 && fd_random_uniform(random) < missing)
            curve[j] = NAN;
    }
}

static fd_label numeral(char out[LABEL_SIZE], size_t number)
{
    return (fd_label){out, (size_t)snprintf(out, LABEL_SIZE, "%zu", number)};
}

static void write_rows(fd_arena *arena, const fd_sink *sink)
{
    static char text[BLOCK_ROWS][LABELS][LABEL_SIZE];
    static fd_label labels[BLOCK_ROWS * LABELS];
    static uint8_t begins[BLOCK_ROWS];
    const double *means = make_means(arena);
    double *values = cli_need(fd_doubles(arena, BLOCK_ROWS * points));
    fd_random random = fd_random_new(cli.seed, 0);
    fd_block block = {.values = values, .labels = labels, .begins = begins, .file = "curves"};
    for (size_t row = 0, state = 0; row < rows; row++) {
        size_t i = block.rows++;
        begins[i] = row % length == 0;
        if (begins[i] || fd_random_uniform(&random) < 0.1)
            state = fd_random_below(&random, states);
        labels[i * LABELS] = numeral(text[i][0], row / length + 1);
        labels[i * LABELS + 1] = numeral(text[i][1], state + 1);
        draw_curve(&random, means + state * points, values + i * points);
        if (block.rows == BLOCK_ROWS || row + 1 == rows) {
            cli_check(sink->write(sink->context, &block));
            block.rows = 0;
        }
    }
}

int main(int argc, char **argv)
{
    static const cli_command command = {.name = "curves",
                                        .summary = "seeded curves for the benchmarks",
                                        .usage = "[option ...]",
                                        .shared = CLI_WRITES | CLI_SEED,
                                        .options = options};
    static const char *const label_names[LABELS] = {"seq", "truth"};
    cli_parse(&command, argc, argv);
    length = length ? length : rows;
    fd_arena arena = {0};
    fd_columns columns = {LABELS, label_names, points,
                          cli_need(fd_numbered_names(&arena, "x", points))};
    const fd_sink *sink = cli_sink();
    cli_check(sink->open(sink->context, &columns));
    write_rows(&arena, sink);
    int status = cli_finish();
    fd_arena_free(&arena);
    return status;
}
