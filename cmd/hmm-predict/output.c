#include "predict.h"

#include "fd/stream/number.h"
#include "hmm/emission/emission.h"
#include "hmm/forecast/backtest.h"

#include <string.h>

enum { BATCH_VALUES = 1 << 17, TASK_VALUES = 1 << 12 };

static void name_values(output *out, const char **names)
{
    const char *const *own = out->model->columns.value_names;
    for (size_t j = 0; j < out->numbers; j++)
        *names++ = own[j];
    for (size_t level = 0; level < out->levels; level++) {
        char quantile[FD_NUMBER_SIZE + 2] = "q";
        quantile[1 + fd_format_number(out->chances[level], 0, quantile + 1)] = '\0';
        const char *edge = !out->has_band || level > 1 ? quantile : level ? "upper" : "lower";
        for (size_t j = 0; j < out->numbers; j++)
            *names++ = fd_edge_name(&out->report.arena, own[j], edge);
    }
}

int output_open(output *out, size_t passed, const char *const *added, size_t count,
                bool shows_states)
{
    const fd_model *model = out->model;
    fd_arena *arena = &out->report.arena;
    size_t width = model->emission ? model->columns.values : 0, states = out->chain->reported.count;
    while (out->numbers < width && !fd_model_words(model, out->numbers))
        out->numbers++;
    out->words = width - out->numbers;
    out->added = count;
    out->size = fd_forecast_size(out->chain, out->levels);
    out->skipped = shows_states ? 0 : states;
    out->batch = 1 + BATCH_VALUES / (1 + out->size);
    out->task_rows = 1 + TASK_VALUES / (1 + out->size);
    size_t values = states - out->skipped + (1 + out->levels) * out->numbers,
           labels = passed + count + out->words;
    const char **value_names = fd_numbered_names(arena, "p", values);
    const char **label_names = (const char **)fd_take(arena, labels, sizeof *label_names);
    out->forecasts = fd_doubles(arena, out->batch * out->size);
    out->labels = fd_take(arena, out->batch * labels, sizeof *out->labels);
    if (arena->failed)
        return -1;
    name_values(out, value_names + states - out->skipped);
    for (size_t i = 0; i < count + out->words; i++)
        label_names[i] =
            i < count ? added[i] : model->columns.value_names[out->numbers + i - count];
    fd_columns columns = {count + out->words, label_names, values, value_names};
    return arena->failed
               ? -1
               : fd_report_open(&out->report, fd_evidence_columns(out->evidence), passed, &columns);
}

/* Moves one forecast's numbers down to `values`, and makes labels of its words. */
static void compact(const output *out, const double *forecast, double *values, fd_label *words)
{
    size_t states = out->chain->reported.count, width = out->numbers + out->words;
    for (size_t i = 0; i < out->words; i++)
        words[i] = fd_label_of(fd_model_words(out->model, out->numbers + i)
                                   ->levels[(size_t)forecast[states + out->numbers + i]]);
    if (!out->words && !out->skipped)
        return;
    memmove(values, forecast + out->skipped, (states - out->skipped) * sizeof *values);
    values += states - out->skipped;
    for (size_t level = 0; level <= out->levels; level++)
        memmove(values + level * out->numbers, forecast + states + level * width,
                out->numbers * sizeof *values);
}

int output_rows(output *out, const fd_block *block, const fd_label *added)
{
    const fd_report *report = &out->report;
    size_t passed = report->passed, count = report->columns.labels, values = report->columns.values;
    for (size_t row = 0; row < block->rows; row++) {
        fd_label *labels = out->labels + row * count;
        for (size_t i = 0; i < passed + out->added; i++)
            labels[i] = i < passed ? block->labels[row * passed + i] : added[i - passed];
        compact(out, out->forecasts + row * out->size, out->forecasts + row * values,
                labels + passed + out->added);
    }
    if (fd_check_forecast(out->model, out->forecasts, block->rows * values) < 0)
        return -1;
    fd_block rows = *block;
    rows.values = out->forecasts;
    rows.labels = out->labels;
    rows.mapped = false;
    return report->sink->write(report->sink->context, &rows);
}

fd_horizon **output_horizons(output *out, size_t count)
{
    fd_horizon **horizons = (fd_horizon **)fd_take(&out->report.arena, count, sizeof(fd_horizon *));
    for (size_t i = 0; horizons && i < count; i++)
        if (!(horizons[i] =
                  fd_horizon_new(&out->report.arena, out->chain, out->chances, out->levels)))
            return NULL;
    return horizons;
}
