/* k-means++ and Lloyd's iterations: the groups that starting values are made from. */
#include "fd/curve/distance.h"
#include "fd/num/kernels.h"
#include "hmm/fit/segments.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ROUNDS = 20,
    SETTLED_SHARE = 200, /* k-means ends once only one row in so many moves */
    MAX_TRIMS = 4,
    OUTLIER_SHARE = 200 /* a group with one row in so many may be outliers */
};

typedef struct {
    fd_start *start;
    const double *features, *weights;
    size_t rows, width;
    int32_t *groups;
    bool *aside; /* rows that belong to no group */
    size_t *sizes;
    fd_arena arena;
    fd_targets *one, *all;
    double *centres, *sums, *counts; /* states x width */
    double *nearest;                 /* of each row */
    double *squares, *work;
} clustering;

/* Adds a row to its group's sums and counts, or with sign -1 takes it out. */
static void add_row(const double *row, size_t width, double sign, double *sums, double *counts)
{
    for (size_t j = 0; j < width; j++)
        if (!isnan(row[j])) {
            sums[j] += sign * row[j];
            counts[j] += sign;
        }
}

static void divide(const double *sums, const double *counts, size_t groups, size_t width,
                   double *means)
{
    for (size_t j = 0; j < width; j++) {
        double sum = 0, total = 0;
        for (size_t at = j; at < groups * width; at += width) {
            sum += sums[at];
            total += counts[at];
        }
        for (size_t at = j; at < groups * width; at += width)
            means[at] = counts[at] > 0 ? sums[at] / counts[at] : total > 0 ? sum / total : 0;
    }
}

int fd_group_means(const double *values, size_t rows, size_t width, const int32_t *groups,
                   size_t count, double *means)
{
    fd_arena arena = {0};
    double *counts = fd_doubles(&arena, count * width);
    if (!counts)
        return -1;
    memset(means, 0, count * width * sizeof *means);
    for (size_t row = 0; row < rows; row++)
        if (groups[row] >= 0) {
            size_t at = (size_t)groups[row] * width;
            add_row(values + row * width, width, 1, means + at, counts + at);
        }
    divide(means, counts, count, width, means);
    fd_arena_free(&arena);
    return 0;
}

/* Few rows move in a round, so the groups' sums follow them. */
static void move_row(clustering *c, size_t row, int32_t group)
{
    size_t width = c->width, from = (size_t)c->groups[row] * width, to = (size_t)group * width;
    if (c->groups[row] >= 0)
        add_row(c->features + row * width, width, -1, c->sums + from, c->counts + from);
    if (group >= 0)
        add_row(c->features + row * width, width, 1, c->sums + to, c->counts + to);
    c->groups[row] = group;
}

static int32_t held_state(const clustering *c, size_t row)
{
    return c->start->sample->held ? c->start->sample->held[row] : -1;
}

/* Lowers each row's distance to its nearest centre, given one more. */
static void approach(clustering *c, const double *centre)
{
    double least[FD_TILE];
    fd_targets_set(c->one, centre);
    for (size_t first = 0; first < c->rows; first += FD_TILE) {
        size_t rows = FD_MIN((size_t)FD_TILE, c->rows - first);
        fd_nearest(c->one, c->features + first * c->width, rows, c->squares, least, c->work);
        for (size_t row = 0; row < rows; row++)
            if (least[row] < c->nearest[first + row])
                c->nearest[first + row] = least[row];
    }
}

/* Labelled states begin at their rows' mean; the others at rows drawn far from earlier centres. */
static int seed_centres(clustering *c)
{
    size_t states = c->start->states, width = c->width, seeded = 0;
    bool *labelled = fd_take(&c->arena, states, sizeof *labelled);
    double *chances = fd_doubles(&c->arena, c->rows);
    if (c->arena.failed)
        return -1;
    memset(c->sums, 0, states * width * sizeof *c->sums);
    memset(c->counts, 0, states * width * sizeof *c->counts);
    for (size_t row = 0; row < c->rows; row++) {
        size_t j = 0;
        while (j < width && isnan(c->features[row * width + j]))
            j++;
        c->groups[row] = -1;
        move_row(c, row, j < width ? held_state(c, row) : -1);
        c->nearest[row] = j < width && !c->aside[row] ? INFINITY : 0;
        if (c->groups[row] >= 0)
            labelled[c->groups[row]] = true;
    }
    divide(c->sums, c->counts, states, width, c->centres);
    for (size_t k = 0; k < states; k++)
        if (labelled[k]) {
            approach(c, c->centres + k * width);
            seeded++;
        }
    for (size_t k = 0; k < states; k++) {
        if (labelled[k])
            continue;
        double farthest = 0;
        for (size_t row = 0; row < c->rows; row++)
            farthest = FD_MAX(farthest, c->nearest[row]);
        if (farthest == 0) {
            fd_set_error(false,
                         "%zu states need as many distinct curves, but the input has only %zu; "
                         "lower " FD_SETTING("states"),
                         states, seeded);
            return FD_TOO_FEW_ROWS;
        }
        for (size_t row = 0; row < c->rows; row++)
            chances[row] = c->nearest[row] == farthest ? 1 : c->nearest[row] / farthest;
        size_t drawn = fd_random_pick(&c->start->random, chances, c->rows);
        memcpy(c->centres + k * width, c->features + drawn * width, width * sizeof(double));
        approach(c, c->centres + k * width);
        seeded++;
    }
    return 0;
}

/* Returns how many rows changed group. */
static size_t assign(clustering *c)
{
    size_t states = c->start->states, moved = 0;
    double least[FD_TILE];
    fd_targets_set(c->all, c->centres);
    for (size_t first = 0; first < c->rows; first += FD_TILE) {
        size_t rows = FD_MIN((size_t)FD_TILE, c->rows - first);
        fd_nearest(c->all, c->features + first * c->width, rows, c->squares, least, c->work);
        for (size_t row = 0; row < rows; row++) {
            if (c->aside[first + row])
                continue;
            int32_t group = isnan(least[row]) ? -1 : held_state(c, first + row);
            for (size_t k = 0; group < 0 && k < states; k++)
                if (c->squares[row * fd_padded(states) + k] == least[row])
                    group = (int32_t)k;
            if (group != c->groups[first + row]) {
                move_row(c, first + row, group);
                moved++;
            }
        }
    }
    return moved;
}

static bool must_wait(const fd_subsample *sample, size_t group, const int32_t *ranks)
{
    for (size_t other = 0; group < sample->labels && other < sample->labels; other++)
        if (ranks[other] < 0 && sample->precedes[other * sample->labels + group])
            return true;
    return false;
}

/* Renumbers the groups by their rows' mean position, as far as the labels' own order allows. */
static int put_in_order(clustering *c)
{
    const fd_subsample *sample = c->start->sample;
    size_t states = c->start->states;
    double *means = fd_doubles(&c->arena, states);
    int32_t *ranks = fd_take(&c->arena, states, sizeof *ranks);
    if (c->arena.failed ||
        fd_group_means(sample->positions, c->rows, 1, c->groups, states, means) < 0)
        return -1;
    memset(ranks, -1, states * sizeof *ranks);
    for (size_t place = 0; place < states; place++) {
        size_t next = 0;
        double least = INFINITY;
        for (size_t k = 0; k < states; k++) {
            double turn = ranks[k] >= 0 ? INFINITY : means[k] + must_wait(sample, k, ranks);
            if (turn < least) {
                least = turn;
                next = k;
            }
        }
        ranks[next] = (int32_t)place;
        c->start->order[place] = next;
    }
    for (size_t row = 0; row < c->rows; row++)
        c->groups[row] = c->groups[row] < 0 ? -1 : ranks[c->groups[row]];
    return 0;
}

static int cluster(clustering *c)
{
    int status = seed_centres(c);
    if (status < 0)
        return status;
    for (size_t round = 0; assign(c) > c->rows / SETTLED_SHARE && round < MAX_ROUNDS; round++)
        divide(c->sums, c->counts, c->start->states, c->width, c->centres);
    return 0;
}

/* Free rows that have a group almost to themselves. Returns how many there are. */
static size_t set_outliers_aside(clustering *c)
{
    size_t count = 0;
    memset(c->sizes, 0, c->start->states * sizeof *c->sizes);
    for (size_t row = 0; row < c->rows; row++)
        if (c->groups[row] >= 0)
            c->sizes[c->groups[row]] += held_state(c, row) < 0 ? 1 : c->rows;
    for (size_t row = 0; row < c->rows; row++)
        if (c->groups[row] >= 0 && c->sizes[c->groups[row]] <= 1 + c->rows / OUTLIER_SHARE) {
            c->aside[row] = true;
            count++;
        }
    return count;
}

/* Seeding seeks out far rows, which is right for a rare class and wrong for a glitch. */
static int find_groups(clustering *c)
{
    int status = c->start->segments
                     ? fd_segment_groups(c->start, c->features, c->width, c->weights, c->groups)
                     : FD_TOO_FEW_ROWS;
    if (status != FD_TOO_FEW_ROWS)
        return status;
    status = cluster(c);
    if (status < 0 || c->start->index % 2 == 0 || c->rows < 10 * c->start->states)
        return status;
    for (size_t round = 0; status == 0 && round < MAX_TRIMS && set_outliers_aside(c); round++)
        status = cluster(c);
    if (status != FD_TOO_FEW_ROWS)
        return status;
    memset(c->aside, 0, c->rows * sizeof *c->aside);
    return cluster(c);
}

static int make_groups(fd_start *start, const double *features, size_t width, const double *weights,
                       int32_t *groups)
{
    clustering c = {.start = start,
                    .features = features,
                    .weights = weights,
                    .rows = start->sample->rows,
                    .width = width,
                    .groups = groups};
    c.one = fd_targets_new(&c.arena, 1, width, weights);
    c.all = fd_targets_new(&c.arena, start->states, width, weights);
    c.centres = fd_doubles(&c.arena, start->states * width);
    c.sums = fd_doubles(&c.arena, start->states * width);
    c.counts = fd_doubles(&c.arena, start->states * width);
    c.nearest = fd_doubles(&c.arena, c.rows);
    c.squares = fd_doubles(&c.arena, FD_TILE * fd_padded(start->states));
    c.work = c.all ? fd_doubles(&c.arena, fd_distances_work(c.all)) : NULL;
    c.aside = fd_take(&c.arena, c.rows, sizeof *c.aside);
    c.sizes = fd_take(&c.arena, start->states, sizeof *c.sizes);
    int status = c.arena.failed ? -1 : find_groups(&c);
    if (status == 0 && start->order)
        status = put_in_order(&c);
    fd_arena_free(&c.arena);
    return status;
}

/* Two groups from the rows of one, as if they were the whole sample. */
static int split_group(const fd_start *start, const double *features, size_t width,
                       const double *weights, int32_t *groups)
{
    size_t rows = start->sample->rows;
    int32_t split = (int32_t)start->index;
    fd_arena arena = {0};
    double *own = fd_doubles(&arena, rows * width);
    int32_t *halves = fd_take(&arena, rows, sizeof *halves);
    fd_subsample part = {0};
    for (size_t row = 0; own && row < rows; row++)
        if (start->parent[row] == split)
            memcpy(own + part.rows++ * width, features + row * width, width * sizeof *own);
    fd_start two = {.random = start->random, .sample = &part, .states = 2};
    int status = arena.failed ? -1 : make_groups(&two, own, width, weights, halves);
    for (size_t row = 0; status == 0 && row < rows; row++) {
        groups[row] = start->parent[row] == split && *halves++ == 1 ? (int32_t)start->states - 1
                                                                    : start->parent[row];
        if (fd_count_missing(features + row * width, width) == width)
            groups[row] = -1;
    }
    fd_arena_free(&arena);
    return status;
}

int fd_start_groups(fd_start *start, const double *features, size_t width, const double *weights,
                    int32_t *groups)
{
    int status =
        start->parent ? split_group(start, features, width, weights, groups) : FD_TOO_FEW_ROWS;
    return status == FD_TOO_FEW_ROWS ? make_groups(start, features, width, weights, groups)
                                     : status;
}
