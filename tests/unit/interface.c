/* The C interface to a model's parameters and to filtering, against closed forms. */
#include "check.h"
#include "hmm/emission/emission.h"

#include <string.h>

enum { ROWS = 300, POINTS = 40, DRAWS = 20000 };

static double curves[ROWS][POINTS], temperature[ROWS];

static fd_model *parse(const char *keys)
{
    char text[1024];
    snprintf(text, sizeof text, "fdhmm-model 1\n%send\n", keys);
    fd_model *model = fd_model_parse("model", fd_label_of(text));
    CHECK(model);
    return model;
}

static void check_all_close(const double *got, const double *wanted, size_t count)
{
    for (size_t i = 0; i < count; i++)
        CHECK_CLOSE(got[i], wanted[i], 1e-12);
}

static void check_parameters(void)
{
    fd_model *model = parse("emission student\ncovariance full\ndf 6\nstates 2\ncolumns a b\n"
                            "start 0.25 0.75\ntrans 1 0.9 0.1\ntrans 2 0.2 0.8\n"
                            "mean 1 1 2\nmean 2 -3 4\ncov 1 1 0 0 1\ncov 2 4 -1 -1 2\n");
    double got[4], start[2];
    CHECK(fd_model_chain(model, start, got) == 0);
    check_all_close(start, (double[]){0.25, 0.75}, 2);
    check_all_close(got, (double[]){0.9, 0.1, 0.2, 0.8}, 4);
    CHECK(fd_model_mean(model, 1, got) == 0);
    check_all_close(got, (double[]){-3, 4}, 2);
    CHECK(fd_model_covariance(model, 1, got) == 0); /* the scale times 6 / (6 - 2) */
    check_all_close(got, (double[]){6, -1.5, -1.5, 3}, 4);
    CHECK(fd_model_mean(model, 2, got) < 0 && fd_error_is_misuse());
    fd_model_free(model);
}

/* In the long run the states have shares 1/4, 1/4 and 1/2, so A is 1/3 and 2/3 of its substates. */
static void check_substates(void)
{
    fd_model *model = parse("emission gauss\ncovariance diag\nstates 3\ncolumns x\nsubstates yes\n"
                            "names A B A\nstart 0.25 0.25 0.5\ntrans 1 0 1 0\ntrans 2 0 0 1\n"
                            "trans 3 0.5 0 0.5\nmean 1 0\nmean 2 9\nmean 3 3\n"
                            "cov 1 1\ncov 2 1\ncov 3 4\n");
    double got[4], row = 0.5, chances[2], loglik;
    size_t state;
    CHECK(fd_model_states(model) == 2 && strcmp(fd_model_state_name(model, 1), "B") == 0 &&
          !fd_model_state_name(model, 2));
    CHECK(fd_model_chain(model, NULL, got) == 0);
    check_all_close(got, (double[]){2.0 / 3, 1.0 / 3, 1, 0}, 4);
    CHECK(fd_model_mean(model, 0, got) == 0 && fd_model_covariance(model, 0, got + 1) == 0);
    check_all_close(got, (double[]){2, 3 + 2}, 2);
    double a = exp(-0.125) / 4 + exp(-6.25 / 8) / 4, b = exp(-8.5 * 8.5 / 2) / 4;
    CHECK(fd_posterior(model, &row, 1, chances, &loglik) == 0);
    CHECK_RELATIVE(chances[1], b / (a + b), 1e-10);
    CHECK_CLOSE(loglik, log((a + b) / sqrt(2 * M_PI)), 1e-12);
    row = 3.5;
    CHECK(fd_viterbi(model, &row, 1, &state) == 0 && state == 0);
    fd_model_free(model);
}

static void check_filter(void)
{
    fd_model *model = parse("states 2\nstart 0.5 0.5\ntrans 1 0.9 0.1\ntrans 2 0.2 0.8\nby day\n"
                            "by-values mon swap\nby-trans 1 1 0\nby-trans 2 0 1\n"
                            "by-trans 3 0 1\nby-trans 4 1 0\n");
    fd_state_filter *filter = fd_state_filter_new(model);
    double logs[] = {log(3), 0}, flat[] = {0, 0}, chances[2], logp;
    double swap = fd_model_level(model, 0, "swap");
    CHECK(filter && strcmp(fd_model_covariate(model, 0), "day") == 0 &&
          !fd_model_covariate(model, 1) && isnan(fd_model_level(model, 0, "sun")));
    CHECK(fd_state_filter_step(filter, logs, NULL, chances, &logp) == 0);
    check_all_close((double[]){chances[0], logp}, (double[]){0.75, log(2)}, 2);
    CHECK(fd_state_filter_step(filter, flat, &swap, chances, NULL) == 0);
    CHECK_CLOSE(chances[0], 0.25, 1e-12);
    CHECK(fd_state_filter_step(filter, logs, NULL, chances, &logp) == 0); /* predicts 0.375 */
    check_all_close((double[]){chances[0], logp}, (double[]){1.125 / 1.75, log(1.75)}, 2);
    CHECK(fd_state_filter_step(filter, (double[]){-INFINITY, -INFINITY}, NULL, NULL, NULL) < 0);
    CHECK(strstr(fd_error(), "4") && strstr(fd_error(), "impossible"));
    for (int again = 0; again < 2; again++) {
        CHECK(fd_state_filter_step(filter, logs, NULL, chances, NULL) == 0);
        CHECK_CLOSE(chances[0], 0.75, 1e-12);
        fd_state_filter_restart(filter);
    }
    fd_state_filter_free(filter);
    fd_model_free(model);
}

/* Smooth curves that follow the row before and a covariate, in two regimes. */
static void write_curves(const char *path)
{
    fd_random random = fd_random_new(1, 0);
    FILE *file = fopen(path, "w");
    CHECK(file);
    fputs("temperature", file);
    for (size_t j = 0; j < POINTS; j++)
        fprintf(file, "\tx:%zu", j);
    for (size_t row = 0; row < ROWS; row++) {
        double walk = 0;
        temperature[row] = fd_random_normal(&random);
        fprintf(file, "\n%.17g", temperature[row]);
        for (size_t j = 0; j < POINTS; j++) {
            walk = 0.8 * walk + fd_random_normal(&random);
            curves[row][j] = walk + temperature[row] + (row / 50 % 2 ? 9 : 0) +
                             (row ? curves[row - 1][j] / 2 : 0);
            fprintf(file, "\t%.17g", curves[row][j]);
        }
    }
    CHECK(fputc('\n', file) != EOF && fclose(file) == 0);
}

static fd_model *fit(const char *path, const char *const *settings)
{
    fd_fit_options options = fd_fit_defaults();
    options.emission = "gauss";
    options.states = 2;
    options.restarts = 2;
    options.settings = settings;
    fd_reader *reader = fd_reader_open(&path, 1, NULL);
    fd_data *data = reader ? fd_data_load(reader, &(fd_data_options){.fit = &options}) : NULL;
    fd_model *model = data ? fd_fit(data, &options) : NULL;
    CHECK(model);
    fd_data_free(data);
    fd_reader_close(reader);
    return model;
}

static void check_filter_with_lags(const char *path)
{
    fd_model *model = fit(path, (const char *const[]){"lags=1,3", "given=temperature", NULL});
    fd_state_filter *filter = fd_state_filter_new(model);
    double sum = 0, logp;
    CHECK(filter && strcmp(fd_model_covariate(model, 0), "temperature") == 0);
    for (size_t row = 0; row < ROWS; row++) {
        CHECK(fd_state_filter_step(filter, curves[row], &temperature[row], NULL, &logp) == 0);
        sum += logp;
    }
    CHECK_CLOSE(sum, fd_model_loglik(model), 1e-9);
    fd_state_filter_free(filter);
    fd_model_free(model);
}

/* Wide curves have no covariance matrix in their model, so it is checked against their draws. */
static void check_wide_covariance(const char *path)
{
    static double covariance[POINTS][POINTS], drawn[POINTS][POINTS];
    fd_model *model = fit(path, NULL);
    fd_random random = fd_random_new(2, 0);
    double mean[POINTS], row[POINTS], *work = fd_doubles(&model->arena, fd_sizes_of(model).work);
    CHECK(work && fd_model_mean(model, 0, mean) == 0 &&
          fd_model_covariance(model, 0, (double *)covariance) == 0);
    for (size_t draw = 0; draw < DRAWS; draw++) {
        model->emission->sample(model, 0, 0, &random, row, work);
        for (size_t i = 0; i < POINTS; i++)
            for (size_t j = 0; j < POINTS; j++)
                drawn[i][j] += (row[i] - mean[i]) * (row[j] - mean[j]) / DRAWS;
    }
    for (size_t i = 0; i < POINTS; i++)
        for (size_t j = 0; j < POINTS; j++) /* within five standard errors */
            CHECK(fabs(drawn[i][j] - covariance[i][j]) <
                  5 * sqrt(2 * covariance[i][i] * covariance[j][j] / DRAWS));
    fd_model_free(model);
}

static void check_recorded_reading(const char *path)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fputs("unit,y\na,1\na,gone\nb,2\nb,4\n", file) >= 0 && fclose(file) == 0);
    fd_fit_options options = fd_fit_defaults();
    options.states = 1;
    fd_read_options reading = {.columns = "y", .seq = "1", .missing = "gone"};
    fd_reader *reader = fd_reader_open(&path, 1, &reading);
    fd_data *data = reader ? fd_data_load(reader, NULL) : NULL;
    fd_model *model = data ? fd_fit(data, &options) : NULL;
    CHECK(model);
    fd_data_free(data);
    fd_reader_close(reader);
    reading = fd_model_reading(model);
    CHECK(reading.seq && strcmp(reading.seq, "unit") == 0);
    fd_block block;
    reader = fd_reader_open(&path, 1, &reading);
    CHECK(reader && fd_read(reader, &block) == 1 && block.rows == 4);
    CHECK(isnan(block.values[1]) && !block.begins[1] && block.begins[2]);
    fd_reader_close(reader);
    fd_model_free(model);
}

int main(void)
{
    check_parameters();
    check_substates();
    check_filter();
    check_recorded_reading("units.csv");
    write_curves("curves.tsv");
    check_filter_with_lags("curves.tsv");
    check_wide_covariance("curves.tsv");
    return 0;
}
