/*
 * States are judged by -log det(I - B), where B is the covariance between their means in whitened
 * scores: twice the log-likelihood that a block gains under Gaussians of one covariance. Rows that
 * overlap or drift make any cut gain something, by an amount that their number does not tell. So
 * the price of a state follows what surplus cuts gain in this very series, as in Birge and
 * Massart's slope heuristic.
 */
#include "states.h"

#include "blocks.h"
#include "fd/num/linalg.h"
#include "fd/num/segments.h"
#include "fd/stream/annotate.h"

#include <math.h>

/* Times the root of the slope. Chosen on half of the series that examples/signals scores. */
#define STATE_PRICE 1.85
#define RECURRENCE_PRICE 0.3
#define MIN_SLOPE 1e-8 /* so that rounding error never pays for a cut */

enum { MIN_SEGMENTS_TRIED = 16, RECURRING_TURNS = 2 };

typedef struct {
    fd_splitter *splitter;
    size_t asked; /* of fd_split */
    size_t states, segments;
    double gain;
} candidate;

typedef struct {
    fd_arena arena;
    const fd_segment_options *options;
    size_t columns;
    fd_blocks blocks;
    size_t most_segments;
    int32_t *states; /* of each block */
    double *sums, *sizes, *products;
    candidate *candidates;
    size_t count;
    double slope;
} search;

/* The determinant is taken among the states, where B has the same eigenvalues. */
static int measure(search *s, candidate *c)
{
    size_t width = s->blocks.width, k = c->states;
    if (fd_join_segments(c->splitter, k, s->states))
        return -1;
    memset(s->sums, 0, k * width * sizeof *s->sums);
    memset(s->sizes, 0, k * sizeof *s->sizes);
    c->segments = 0;
    for (size_t block = 0; block < s->blocks.count; block++) {
        size_t state = (size_t)s->states[block];
        c->segments += block == 0 || s->states[block] != s->states[block - 1];
        s->sizes[state]++;
        for (size_t j = 0; j < width; j++)
            s->sums[state * width + j] += s->blocks.scores[block * width + j];
    }
    for (size_t a = 0; a < k; a++)
        for (size_t b = 0; b < k; b++)
            s->products[a * k + b] =
                (a == b) - fd_dot(s->sums + a * width, s->sums + b * width, width) /
                               (sqrt(s->sizes[a] * s->sizes[b]) * (double)s->blocks.count);
    if (!fd_cholesky(s->products, k, k))
        return fd_fail("the states' covariance cannot be factored");
    c->gain = 0;
    for (size_t a = 0; a < k; a++)
        c->gain -= 2 * log(s->products[a * k + a]);
    return 0;
}

/* Tries each split and each way to join it that leaves `fewest_turns` segments for each state. The
 * slope comes from the later half of the splits. */
static int list_candidates(search *s, fd_splitter *splitter, size_t fewest_turns, double *slope)
{
    candidate half = {0}, whole = {0};
    for (size_t asked = 1; asked <= s->most_segments; asked = FD_MAX(asked, whole.states) + 1) {
        whole =
            (candidate){.splitter = splitter, .asked = asked, .states = fd_split(splitter, asked)};
        if (measure(s, &whole))
            return -1;
        if (asked <= s->most_segments / 2 + 1)
            half = whole;
        for (size_t k = s->options->fewest; k <= FD_MIN(s->options->most, whole.states); k++) {
            s->candidates[s->count] =
                (candidate){.splitter = splitter, .asked = asked, .states = k};
            if (measure(s, &s->candidates[s->count]))
                return -1;
            s->count += s->candidates[s->count].segments >= fewest_turns * k;
        }
    }
    *slope = MIN_SLOPE;
    if (whole.states > half.states)
        *slope = fmax((whole.gain - half.gain) / (double)(whole.states - half.states), MIN_SLOPE);
    return 0;
}

/* A state's gain is bounded however often it recurs, so the price of recurring must level off. */
static double score(const search *s, const candidate *c)
{
    double states = (double)c->states;
    double price = states * (STATE_PRICE + RECURRENCE_PRICE * log((double)c->segments / states));
    return c->gain - s->options->penalty * sqrt(s->slope) * price;
}

static int too_few_rows(size_t states)
{
    return fd_fail("too few rows differ to make %zu states; ask for fewer", states);
}

static int choose_states(search *s)
{
    size_t blocks = s->blocks.count, width = s->blocks.width, most = s->options->most;
    if (!(s->states = fd_take(&s->arena, blocks, sizeof *s->states)))
        return -1;
    if (width == 0)
        return s->options->fewest > 1 ? too_few_rows(s->options->fewest) : 0;
    s->most_segments = FD_MIN(FD_MAX(2 * most, (size_t)MIN_SEGMENTS_TRIED), blocks);
    fd_split_problem problem = {.rows = blocks,
                                .width = width,
                                .features = s->blocks.scores,
                                .blocks = blocks,
                                .shortest = (blocks / s->most_segments + 1) / 2,
                                .longest = blocks};
    size_t limit = blocks / problem.shortest;
    fd_splitter *whitened = fd_splitter_new(&s->arena, &problem);
    /* Whitening buries brief turns of the leading components in the noise of all the others. */
    problem.weights = s->blocks.variances;
    fd_splitter *plain = fd_splitter_new(&s->arena, &problem);
    double plain_slope;
    s->sums = fd_doubles(&s->arena, limit * width);
    s->sizes = fd_doubles(&s->arena, limit);
    s->products = fd_doubles(&s->arena, limit * limit);
    s->candidates = fd_take(&s->arena, 2 * s->most_segments * most, sizeof *s->candidates);
    if (s->arena.failed || list_candidates(s, whitened, 1, &s->slope) ||
        list_candidates(s, plain, RECURRING_TURNS, &plain_slope))
        return -1;
    if (s->count == 0)
        return too_few_rows(s->options->fewest);
    const candidate *best = s->candidates;
    for (size_t i = 1; i < s->count; i++)
        if (score(s, &s->candidates[i]) > score(s, best))
            best = &s->candidates[i];
    fd_tell(FD_DETAIL, "%zu state%s in %zu segment%s; gain %.3g, slope %.3g", best->states,
            fd_plural(best->states), best->segments, fd_plural(best->segments), best->gain,
            s->slope);
    fd_split(best->splitter, best->asked);
    return fd_join_segments(best->splitter, best->states, s->states);
}

static int add_states(const void *context, const fd_block *rows, double *out, void *work)
{
    (void)work;
    const search *s = context;
    size_t block = 0, width = s->columns;
    for (size_t row = 0; row < rows->rows; row++, out += width + 1) {
        /* A replay's lines are its rows, from 1. */
        while (block + 1 < s->blocks.count && s->blocks.firsts[block + 1] < fd_line_of(rows, row))
            block++;
        memcpy(out, rows->values + row * width, width * sizeof *out);
        out[width] = s->states[block] + 1;
    }
    return 0;
}

int fd_segment(fd_reader *reader, const fd_segment_options *options, const fd_sink *sink)
{
    const fd_columns *columns = fd_reader_columns(reader);
    search s = {.options = options, .columns = columns->values};
    fd_replay *rows = fd_replay_load(reader, options->memory);
    int status = -1;
    if (rows && fd_blocks_of(&s.arena, rows, columns, &s.blocks) == 0 && choose_states(&s) == 0) {
        fd_mapping mapping = {.width = columns->values,
                              .names = columns->value_names,
                              .map = add_states,
                              .context = &s};
        status = fd_filter_and_annotate(reader, rows, &mapping, "state", sink);
    }
    fd_replay_free(rows);
    fd_arena_free(&s.arena);
    return status;
}
