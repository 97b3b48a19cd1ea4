/* k-means++ and Lloyd's iterations: the groups that starting values are made from. */
#include "curve/distance.h"
#include "hmm/emission.h"
#include "num/kernels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ROUNDS = 20 };

typedef struct {
    fd_start *start;
    const double *features, *weights;
    size_t rows, width;
    int32_t *groups;
    fd_arena arena;
    fd_targets *one, *all;
    double *centres, *nearest, *squares, *work;
} clustering;

int fd_group_means(const double *values, size_t rows, size_t width, const int32_t *groups,
                   size_t count, double *means)
{
    fd_arena arena = {0};
    double *seen = fd_doubles(&arena, count * width);
    if (!seen)
        return -1;
    memset(means, 0, count * width * sizeof *means);
    for (size_t row = 0; row < rows; row++)
        for (size_t j = 0, at = (size_t)groups[row] * width; groups[row] >= 0 && j < width; j++) {
            double value = values[row * width + j];
            means[at + j] += isnan(value) ? 0 : value;
            seen[at + j] += !isnan(value);
        }
    for (size_t j = 0; j < width; j++) {
        double sum = 0, total = 0;
        for (size_t at = j; at < count * width; at += width)
            sum += means[at], total += seen[at];
        for (size_t at = j; at < count * width; at += width)
            means[at] = seen[at] > 0 ? means[at] / seen[at] : total > 0 ? sum / total : 0;
    }
    fd_arena_free(&arena);
    return 0;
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
    for (size_t row = 0; row < c->rows; row++) {
        size_t j = 0;
        while (j < width && isnan(c->features[row * width + j]))
            j++;
        c->groups[row] = j < width ? held_state(c, row) : -1;
        c->nearest[row] = j < width ? INFINITY : 0;
        if (c->groups[row] >= 0)
            labelled[c->groups[row]] = true;
    }
    if (fd_group_means(c->features, c->rows, width, c->groups, states, c->centres) < 0)
        return -1;
    for (size_t k = 0; k < states; k++)
        if (labelled[k])
            approach(c, c->centres + k * width), seeded++;
    for (size_t k = 0; k < states; k++) {
        if (labelled[k])
            continue;
        double farthest = 0;
        for (size_t row = 0; row < c->rows; row++)
            farthest = FD_MAX(farthest, c->nearest[row]);
        if (farthest == 0)
            return fd_fail("%zu states need as many distinct curves, but the input has only %zu; "
                           "lower -k",
                           states, seeded);
        for (size_t row = 0; row < c->rows; row++)
            chances[row] = c->nearest[row] == farthest ? 1 : c->nearest[row] / farthest;
        size_t drawn = fd_random_pick(&c->start->random, chances, c->rows);
        memcpy(c->centres + k * width, c->features + drawn * width, width * sizeof(double));
        approach(c, c->centres + k * width), seeded++;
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
            int32_t group = isnan(least[row]) ? -1 : held_state(c, first + row);
            for (size_t k = 0; group < 0 && k < states; k++)
                if (c->squares[row * fd_padded(states) + k] == least[row])
                    group = (int32_t)k;
            moved += group != c->groups[first + row];
            c->groups[first + row] = group;
        }
    }
    return moved;
}

int fd_order_by_position(const fd_sample *sample, size_t count, int32_t *groups, size_t *order)
{
    fd_arena arena = {0};
    double *means = fd_doubles(&arena, count);
    int32_t *ranks = fd_take(&arena, count, sizeof *ranks);
    int status = arena.failed
                     ? -1
                     : fd_group_means(sample->positions, sample->rows, 1, groups, count, means);
    for (size_t k = 0; status == 0 && k < count; k++) {
        for (size_t other = 0; other < count; other++)
            ranks[k] += means[other] < means[k] || (means[other] == means[k] && other < k);
        if (order)
            order[ranks[k]] = k;
    }
    for (size_t row = 0; status == 0 && row < sample->rows; row++)
        groups[row] = groups[row] < 0 ? -1 : ranks[groups[row]];
    fd_arena_free(&arena);
    return status;
}

static int cluster(clustering *c)
{
    if (seed_centres(c) < 0)
        return -1;
    for (size_t round = 0; assign(c) > c->rows / 200 && round < MAX_ROUNDS; round++)
        if (fd_group_means(c->features, c->rows, c->width, c->groups, c->start->states,
                           c->centres) < 0)
            return -1;
    if (!c->start->left_right || c->start->sample->held)
        return 0;
    return fd_order_by_position(c->start->sample, c->start->states, c->groups, NULL);
}

int fd_start_groups(fd_start *start, const double *features, size_t width, const double *weights,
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
    c.nearest = fd_doubles(&c.arena, c.rows);
    c.squares = fd_doubles(&c.arena, FD_TILE * fd_padded(start->states));
    c.work = c.all ? fd_doubles(&c.arena, fd_distances_work(c.all)) : NULL;
    int status = c.arena.failed ? -1 : cluster(&c);
    fd_arena_free(&c.arena);
    return status;
}
