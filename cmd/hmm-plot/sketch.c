#include "sketch.h"

#include "hmm/chain/viterbi.h"
#include "hmm/forecast/mixture.h"
#include "hmm/overview.h"

#include <math.h>
#include <stdlib.h>

/* Points in one curve, and in all the mean curves together. */
enum { CURVE_POINTS = 400, ALL_POINTS = 7000 };
/* Values that may wait for the decoder to make up its mind. */
enum { WAITING_VALUES = 1 << 22 };

#define TAIL 0.1

static void add_strand(fd_sketch *s, fd_strand *strand, const fd_component *curve, size_t most)
{
    *strand = (fd_strand){curve->name, s->width, FD_MIN(curve->points, most)};
    for (size_t i = 0; i < strand->count; i++, s->width++) {
        size_t point = i ? i * (curve->points - 1) / (strand->count - 1) : 0;
        s->columns[s->width] = curve->columns[point];
        s->positions[s->width] = curve->positions[point];
    }
}

static int choose_columns(fd_sketch *s)
{
    const fd_layout *layout = &s->model->layout;
    size_t room = FD_SKETCH_CURVES * CURVE_POINTS + FD_SKETCH_PLAIN, curves = 0;
    s->columns = fd_take(&s->arena, room, sizeof *s->columns);
    s->positions = fd_doubles(&s->arena, room);
    if (s->arena.failed)
        return -1;
    for (size_t c = 0; c < layout->components; c++)
        s->curves += layout->component[c].is_curve && s->curves < FD_SKETCH_CURVES;
    size_t most = FD_MIN(ALL_POINTS / FD_MAX(s->curves * s->states, 1), (size_t)CURVE_POINTS);
    for (size_t c = 0; c < layout->components; c++) {
        const fd_component *component = &layout->component[c];
        if (component->is_curve && curves < s->curves)
            add_strand(s, &s->strands[curves++], component, most);
        else if (!component->is_curve && s->plain < FD_SKETCH_PLAIN)
            add_strand(s, &s->strands[s->curves + s->plain++], component, 1);
    }
    return 0;
}

/* When the bins are full, neighbours merge. */
static void count_row(fd_sketch *s, size_t state, const fd_label *labels, bool begins)
{
    if (s->rows == s->bin_rows * FD_SKETCH_BINS) {
        for (size_t bin = 0; bin < FD_SKETCH_BINS; bin++)
            for (size_t k = 0; k < s->states; k++)
                s->bins[bin][k] =
                    2 * bin < FD_SKETCH_BINS ? s->bins[2 * bin][k] + s->bins[2 * bin + 1][k] : 0;
        for (size_t bin = 0; 2 * bin < FD_SKETCH_BINS; bin++)
            s->ids[bin] = s->ids[2 * bin];
        s->bin_rows *= 2;
    }
    fd_see_ids(&s->finder, labels, s->labels, begins,
               s->rows % s->bin_rows ? NULL : &s->ids[s->rows / s->bin_rows]);
    if (state < s->states)
        s->bins[s->rows / s->bin_rows][state]++;
    s->rows++;
}

/* A reservoir that is shuffled as it fills, so that any first part of it is a fair sample too. */
static void sample_row(fd_sketch *s, size_t state, const double *values)
{
    size_t place = fd_random_below(&s->random, (size_t)s->state_rows[state]);
    if (place >= FD_SKETCH_SAMPLE)
        return;
    double *row = fd_sketch_row(s, state, place);
    if (s->sampled[state] < FD_SKETCH_SAMPLE)
        memmove(fd_sketch_row(s, state, s->sampled[state]++), row, (s->width + 1) * sizeof *row);
    for (size_t j = 0; j < s->width; j++)
        row[j] = values[s->columns[j]];
    row[s->width] = (double)s->rows;
}

static int take_rows(void *context, const fd_observations *rows, const void *answers)
{
    const fd_block *block = &rows->block;
    fd_sketch *s = context;
    const uint32_t *states = answers;
    for (size_t row = 0; row < block->rows; row++) {
        if (block->begins[row] && s->sequences++ < FD_SKETCH_BREAKS)
            s->breaks[s->sequences - 1] = s->rows;
        count_row(s, states[row], block->labels + row * s->labels, block->begins[row]);
        if (states[row] >= s->states)
            continue;
        s->state_rows[states[row]]++;
        if (s->has_values)
            sample_row(s, states[row], block->values + row * s->model->columns.values);
    }
    return 0;
}

static int read_rows(fd_sketch *s, fd_evidence *evidence)
{
    const fd_model *model = s->model;
    s->has_values = model->emission && !fd_reader_used_fallback(fd_evidence_reader(evidence));
    s->bin_rows = 1;
    s->bins = fd_take(&s->arena, FD_SKETCH_BINS, sizeof *s->bins);
    s->ids = fd_take(&s->arena, FD_SKETCH_BINS, sizeof *s->ids);
    s->labels = fd_reader_columns(fd_evidence_reader(evidence))->labels;
    s->sample = fd_doubles(&s->arena, s->states * FD_SKETCH_SAMPLE * (s->width + 1));
    fd_path_options options = {.lagged = true,
                               .lag = 16 +
                                      WAITING_VALUES / (model->columns.values + model->states + 16),
                               .keeps_values = s->has_values};
    if (s->arena.failed || fd_find_path(evidence, &options, take_rows, s))
        return -1;
    for (size_t k = 0; s->rows && k < s->states; k++)
        s->shares[k] = (double)s->state_rows[k] / (double)s->rows;
    return 0;
}

static void band_from_sample(fd_sketch *s, size_t state, size_t j)
{
    double values[FD_SKETCH_SAMPLE];
    size_t count = 0;
    for (size_t i = 0; i < s->sampled[state]; i++)
        count += !isnan(values[count] = fd_sketch_row(s, state, i)[j]);
    qsort(values, count, sizeof *values, fd_compare_doubles);
    size_t outside = (size_t)(TAIL * (double)count);
    s->lows[state * s->width + j] = count ? values[outside] : NAN;
    s->highs[state * s->width + j] = count ? values[count - 1 - outside] : NAN;
}

/* Bands are the model's own where it has a density, and else the sample's. */
static int find_bands(fd_sketch *s)
{
    const fd_model *model = s->model;
    static const double chances[] = {TAIL, 1 - TAIL};
    size_t width = model->columns.values, levels = model->emission->is_density ? 2 : 0;
    double *weights = fd_doubles(&s->arena, model->states),
           *rows = fd_doubles(&s->arena, 3 * width);
    const fd_marginal *marginals = fd_state_marginals(&s->arena, model);
    fd_mixture *alone = fd_mixture_new(&s->arena, model, model->states, chances, levels);
    s->means = fd_doubles(&s->arena, s->states * s->width);
    s->lows = fd_doubles(&s->arena, s->states * s->width);
    s->highs = fd_doubles(&s->arena, s->states * s->width);
    if (s->arena.failed || !marginals)
        return -1;
    for (size_t k = 0, at = 0; k < s->states; weights[k++] = 0) {
        weights[k] = 1;
        fd_mixture_set(alone, k, marginals + k * width);
        fd_mixture_describe(alone, weights, rows);
        for (size_t j = 0; j < s->width; j++, at++) {
            size_t column = s->columns[j];
            s->means[at] = rows[column];
            s->lows[at] = rows[width + column];
            s->highs[at] = rows[2 * width + column];
            if (!levels)
                band_from_sample(s, k, j);
        }
    }
    return 0;
}

int fd_sketch_make(fd_sketch *s, const fd_model *model, fd_evidence *evidence, uint64_t seed)
{
    *s = (fd_sketch){.model = model,
                     .states = FD_MIN(model->states, (size_t)FD_SKETCH_STATES),
                     .random = fd_random_new(seed, 0)};
    if (!(s->shares = fd_long_run_shares(&s->arena, model)) || choose_columns(s) ||
        (evidence && read_rows(s, evidence)))
        return -1;
    return model->emission ? find_bands(s) : 0;
}
