/* Each allocation of a fit fails in turn, and each time the fit must fail and say why. */
#include <errno.h>
#include <pthread.h> /* before the macros below, since in musl it declares calloc again */
#include <stdbool.h>
#include <stdlib.h>

static size_t calls, failing_call;

static bool fails_now(void)
{
    if (++calls != failing_call)
        return false;
    errno = ENOMEM;
    return true;
}

/* This copy of the library's allocators is linked in place of its own. */
#define calloc(count, size) (fails_now() ? NULL : calloc(count, size))
#define realloc(memory, size) (fails_now() ? NULL : realloc(memory, size))
#include "fd/num/base.c" /* NOLINT(bugprone-suspicious-include) */

#include "check.h"
#include "fdhmm.h"

enum { ROWS = 48 };

static void write_rows(const char *path)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fputs("x:0\tx:1\n", file) >= 0);
    for (int row = 0; row < ROWS; row++)
        CHECK(fprintf(file, "%g\t%g\n", row / 8 % 2 + sin(row * row), cos(row * row * row)) > 0);
    CHECK(fclose(file) == 0);
}

/* NaN if the fit fails. Calls are counted from its beginning. */
static double fit(const char *path, const fd_fit_options *options, size_t failing)
{
    fd_reader *reader = fd_reader_open(&path, 1, NULL);
    fd_data *data = reader ? fd_data_load(reader, &(fd_data_options){.fit = options}) : NULL;
    CHECK(data);
    fd_set_error(false, "none");
    calls = 0;
    failing_call = failing;
    fd_model *model = fd_fit(data, options);
    failing_call = 0;
    double loglik = model ? fd_model_loglik(model) : NAN;
    CHECK(!model || isfinite(loglik));
    fd_model_free(model);
    fd_data_free(data);
    fd_reader_close(reader);
    return loglik;
}

static void check_each_failure(const char *path, const char *emission, size_t most_states)
{
    fd_fit_options options = fd_fit_defaults();
    options.emission = emission;
    options.states = 2;
    options.most_states = most_states;
    options.restarts = 4; /* the fourth is made of segments */
    options.max_iterations = 10;
    CHECK(isfinite(fit(path, &options, 0)));
    size_t count = calls;
    CHECK(count > 100);
    for (size_t call = 1; call <= count; call++)
        if (!isnan(fit(path, &options, call)) || !strstr(fd_error(), "memory")) {
            fprintf(stderr, "%s: allocation %zu of %zu: %s\n", emission, call, count, fd_error());
            exit(1);
        }
}

int main(void)
{
    const char *path = "rows.tsv";
    fd_set_threads(1);
    write_rows(path);
    check_each_failure(path, "inverse", 2);
    check_each_failure(path, "student", 3);
    return 0;
}
