#include "cli/fitting.h"

#include "hmm/fit/fit.h"
#include "hmm/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cli_fitting cli_fitting;
static fd_reader *reader;
static fd_data *data;

static unsigned read_fixed_parts(const char *list)
{
    static const char *const parts[] = {"start", "trans", "mean", "cov"};
    unsigned fixed = 0;
    for (const char *at = list;; at++) {
        size_t size = strcspn(at, ","), i = 0;
        while (i < FD_COUNT(parts) && (strncmp(parts[i], at, size) != 0 || parts[i][size]))
            i++;
        if (i == FD_COUNT(parts))
            cli_misuse("--fix %s: the parts are start, trans, mean and cov", list);
        fixed |= 1U << i;
        if (!*(at += size))
            return fixed;
    }
}

static const char *const *collect_settings(const cli_option *options)
{
    static fd_arena arena;
    size_t count = 0;
    while (options[count].name)
        count++;
    const char **settings = cli_need(fd_take(&arena, count + 1, sizeof *settings));
    count = 0;
    for (const cli_option *option = options; option->name; option++) {
        if (option->kind != CLI_NAMED || !cli_given(option->name))
            continue;
        const char *value = *(const char **)option->target;
        size_t size = strlen(option->name) + strlen(value) + 2;
        char *setting = cli_need(fd_take(&arena, size, 1));
        snprintf(setting, size, "%s=%s", option->name, value);
        settings[count++] = setting;
    }
    return settings;
}

/*
 * The states of a switching regression overlap, so its last gains shrink slowly, and sum to ten
 * times the latest. That matters where the maximum itself is wanted.
 */
static void settle_tolerance(bool regresses)
{
    fd_fit_options *fit = &cli_fitting.fit;
    if (regresses && fit->no_prior && !cli_given("tol"))
        fit->tolerance = 2e-4;
}

fd_model *cli_parse_fitting(const cli_command *command, int argc, char **argv)
{
    fd_fit_options *fit = &cli_fitting.fit;
    *fit = fd_fit_defaults();
    cli_parse(command, argc, argv);
    fit->seed = cli.seed;
    fit->settings = collect_settings(command->options);
    if (cli_fitting.states)
        cli_state_range(cli_fitting.states, FD_MAX_STATES, &fit->states, &fit->most_states);
    if (cli_fitting.fix)
        fit->fixed = read_fixed_parts(cli_fitting.fix);
    if (cli.model || !(command->shared & CLI_SEED)) {
        fd_model *model = cli_read_model();
        cli_check(fd_check_refit(model, fit));
        settle_tolerance(fd_given_width(&model->design, 1) > 0);
        return model;
    }
    settle_tolerance(fd_setting(fit, "lags") || fd_setting(fit, "given") ||
                     fd_setting(fit, "given-smooth"));
    if (fit->fixed)
        cli_misuse("--fix holds parts of a given model; give one with -m");
    if (!fit->states && !cli_fitting.data.labels)
        cli_misuse("give the number of states with -k");
    cli_check(fd_chosen_emission(fit) ? 0 : -1);
    return NULL;
}

fd_data *cli_load_data(const fd_model *model)
{
    fd_arena arena = {0};
    fd_input_options wanted = {
        .model = model, .fit = &cli_fitting.fit, .needs_columns = model && model->emission};
    cli_check(fd_plan_reading(&arena, &wanted, &cli.reading));
    cli_fitting.data.model = model;
    cli_fitting.data.fit = &cli_fitting.fit;
    reader = cli_open_reader();
    fd_arena_free(&arena);
    cli_fitting.data.reports_unused = !model && !cli.reading.columns;
    return data = cli_need(fd_data_load(reader, &cli_fitting.data));
}

int cli_save_model(const char *path, const fd_model *model)
{
    fd_buffer text = {0};
    int status = fd_model_print(model, &text) < 0 ? -1 : cli_replace_file(path, &text);
    free(text.bytes);
    return status;
}

int cli_finish_fitting(fd_model *model, fd_buffer *text)
{
    fd_buffer printed = {0};
    if (!text)
        cli_check(fd_model_print(model, text = &printed));
    cli_write(text);
    free(text->bytes);
    fd_model_free(model);
    fd_data_free(data);
    fd_reader_close(reader);
    return cli_finish();
}
