/*
 * A segment of n rows whose features sum to s lowers the sum of squares by |s|^2 / n, if it is
 * given its own mean. Sums add, so with the rows in blocks that gain is known for every run of
 * blocks from the cumulative sums. The split with the largest total gain, less a penalty for each
 * segment, is found exactly by dynamic programming (Jackson and others' optimal partitioning), and
 * the penalty by bisection on the number of segments. States recur, so the segments are then joined
 * into groups by Ward's rule, which is the same sum of squares.
 */
#include "hmm/fit/segments.h"

#include "fd/num/linalg.h"

#include <math.h>
#include <string.h>

enum {
    MIN_BLOCKS = 320,
    LENGTH_RATIO = 8, /* a segment may be so many times shorter or longer than the average */
    BISECTIONS = 24
};

typedef struct {
    fd_arena arena;
    size_t rows, width, blocks;
    size_t shortest, longest; /* segments, in blocks */
    double *sums;             /* (blocks + 1) x width: of the rows before each block */
    double *gains;            /* blocks x longest: of a segment, by its last block and its length */
    double *best;             /* blocks + 1: the best total for the rows before each block */
    size_t *lengths;          /* blocks + 1: of the last segment there */
} splitting;

typedef struct {
    size_t first, end; /* rows */
    size_t parent;     /* the segment that it has joined, or itself */
    double rows, *mean;
    size_t nearest;
    double loss; /* of joining the nearest */
    int32_t group;
} segment;

static size_t first_row(const splitting *s, size_t block)
{
    return block * s->rows / s->blocks;
}

/* A missing value counts as its feature's mean. */
static int sum_blocks(splitting *s, const double *features, const double *weights)
{
    size_t width = s->width;
    double *centre = fd_doubles(&s->arena, width);
    int32_t *one_group = fd_take(&s->arena, s->rows, sizeof *one_group);
    if (s->arena.failed || fd_group_means(features, s->rows, width, one_group, 1, centre) < 0)
        return -1;
    for (size_t block = 0; block < s->blocks; block++) {
        double *sum = s->sums + (block + 1) * width;
        const double *before = sum - width;
        for (size_t row = first_row(s, block), end = first_row(s, block + 1); row < end; row++)
            for (size_t j = 0; j < width; j++) {
                double value = features[row * width + j];
                sum[j] += isnan(value) ? 0 : value - centre[j];
            }
        for (size_t j = 0; j < width; j++)
            sum[j] = before[j] + (weights ? sqrt(weights[j]) : 1) * sum[j];
    }
    return 0;
}

/* Returns the largest gain. */
static double measure_gains(splitting *s)
{
    size_t width = s->width;
    double *norms = s->best, largest = 0;
    for (size_t block = 0; block <= s->blocks; block++)
        norms[block] = fd_dot(s->sums + block * width, s->sums + block * width, width);
    for (size_t end = 1; end <= s->blocks; end++)
        for (size_t length = s->shortest; length <= FD_MIN(s->longest, end); length++) {
            size_t first = end - length;
            double square = norms[end] + norms[first] -
                            2 * fd_dot(s->sums + end * width, s->sums + first * width, width);
            double gain = square / (double)(first_row(s, end) - first_row(s, first));
            s->gains[(end - 1) * s->longest + length - 1] = gain;
            largest = FD_MAX(largest, gain);
        }
    return largest;
}

/* Returns the number of segments. */
static size_t split(splitting *s, double penalty)
{
    s->best[0] = 0;
    for (size_t end = 1; end <= s->blocks; end++) {
        const double *gains = s->gains + (end - 1) * s->longest;
        double best = -INFINITY;
        s->lengths[end] = end;
        for (size_t length = s->shortest; length <= FD_MIN(s->longest, end); length++)
            if (s->best[end - length] + gains[length - 1] > best) {
                best = s->best[end - length] + gains[length - 1];
                s->lengths[end] = length;
            }
        s->best[end] = best - penalty;
    }
    size_t count = 0;
    for (size_t end = s->blocks; end > 0; end -= s->lengths[end])
        count++;
    return count;
}

/* The fewest segments, not under `wanted`, that some penalty gives. Returns their number. */
static size_t split_into(splitting *s, size_t wanted)
{
    double high = 2 * measure_gains(s), low = 0;
    for (size_t i = 0; i < BISECTIONS; i++) {
        double penalty = low > 0 ? sqrt(low) * sqrt(high) : high / 4;
        size_t count = split(s, penalty);
        if (count == wanted)
            return count;
        if (count > wanted)
            low = penalty;
        else
            high = penalty;
    }
    return split(s, low);
}

static double loss_of_joining(const segment *a, const segment *b, size_t width)
{
    double square = 0;
    for (size_t j = 0; j < width; j++)
        square += (a->mean[j] - b->mean[j]) * (a->mean[j] - b->mean[j]);
    return square * a->rows * b->rows / (a->rows + b->rows);
}

static void consider(segment *segments, size_t at, size_t other, size_t width)
{
    double loss = loss_of_joining(segments + at, segments + other, width);
    if (loss < segments[at].loss) {
        segments[at].loss = loss;
        segments[at].nearest = other;
    }
}

/* Among the earlier segments that still stand for a group, as the first always does. */
static void find_nearest(segment *segments, size_t at, size_t width)
{
    segments[at].loss = INFINITY;
    segments[at].nearest = 0;
    for (size_t other = 0; other < at; other++)
        if (segments[other].parent == other)
            consider(segments, at, other, width);
}

static void join_segments(segment *segments, size_t count, size_t wanted, size_t width)
{
    for (size_t at = 0; at < count; at++)
        find_nearest(segments, at, width);
    for (size_t left = count; left > wanted; left--) {
        size_t gone = 0;
        for (size_t at = 1; at < count; at++)
            if (segments[at].parent == at && (!gone || segments[at].loss < segments[gone].loss))
                gone = at;
        size_t kept = segments[gone].parent = segments[gone].nearest;
        segment *to = segments + kept, *from = segments + gone;
        to->rows += from->rows;
        for (size_t j = 0; j < width; j++)
            to->mean[j] += from->rows / to->rows * (from->mean[j] - to->mean[j]);
        for (size_t at = kept; at < count; at++) {
            if (segments[at].parent != at)
                continue;
            if (at == kept || segments[at].nearest == kept || segments[at].nearest == gone)
                find_nearest(segments, at, width);
            else
                consider(segments, at, kept, width);
        }
    }
}

static int group_segments(splitting *s, size_t count, size_t wanted, int32_t *groups)
{
    size_t width = s->width;
    segment *segments = fd_take(&s->arena, count, sizeof *segments);
    double *means = fd_doubles(&s->arena, count * width);
    if (s->arena.failed)
        return -1;
    for (size_t at = count, end = s->blocks; at-- > 0; end -= s->lengths[end]) {
        size_t first = end - s->lengths[end];
        segment *part = segments + at;
        *part = (segment){.first = first_row(s, first),
                          .end = first_row(s, end),
                          .parent = at,
                          .mean = means + at * width};
        part->rows = (double)(part->end - part->first);
        for (size_t j = 0; j < width; j++)
            part->mean[j] = (s->sums[end * width + j] - s->sums[first * width + j]) / part->rows;
    }
    join_segments(segments, count, wanted, width);
    int32_t next = 0;
    for (size_t at = 0; at < count; at++) {
        segment *part = segments + at;
        part->group = part->parent == at ? next++ : segments[part->parent].group;
        for (size_t row = part->first; row < part->end; row++)
            groups[row] = part->group;
    }
    return 0;
}

int fd_segment_groups(const fd_start *start, const double *features, size_t width,
                      const double *weights, int32_t *groups)
{
    size_t rows = start->sample->rows, wanted = start->segments;
    splitting s = {.rows = rows,
                   .width = width,
                   .blocks = FD_MIN(rows, FD_MAX((size_t)MIN_BLOCKS, LENGTH_RATIO * wanted))};
    s.shortest = FD_MAX(s.blocks / wanted / LENGTH_RATIO, (size_t)1);
    s.longest = FD_MIN(s.blocks * LENGTH_RATIO / wanted, s.blocks);
    s.sums = fd_doubles(&s.arena, (s.blocks + 1) * width);
    s.gains = fd_doubles(&s.arena, s.blocks * s.longest);
    s.best = fd_doubles(&s.arena, s.blocks + 1);
    s.lengths = fd_take(&s.arena, s.blocks + 1, sizeof *s.lengths);
    int status = s.arena.failed ? -1 : sum_blocks(&s, features, weights);
    if (status == 0) {
        size_t count = split_into(&s, wanted);
        status = count < start->states ? FD_TOO_FEW_ROWS
                                       : group_segments(&s, count, start->states, groups);
    }
    for (size_t row = 0; status == 0 && row < rows; row++)
        if (fd_count_missing(features + row * width, width) == width)
            groups[row] = -1;
    fd_arena_free(&s.arena);
    return status;
}
