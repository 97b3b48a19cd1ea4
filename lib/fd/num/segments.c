/*
 * A segment of n rows whose features sum to s lowers the sum of squares by |s|^2 / n, if it is
 * given its own mean. Sums add, so with the rows in blocks that gain is known for every run of
 * blocks from the cumulative sums. The split with the largest total gain, less a penalty for each
 * segment, is found exactly by dynamic programming (Jackson and others' optimal partitioning), and
 * the penalty by bisection on the number of segments. Segments that are alike are then joined
 * into groups by Ward's rule, which is the same sum of squares.
 */
#include "fd/num/segments.h"

#include "fd/num/linalg.h"

#include <math.h>

enum { BISECTIONS = 24 };

struct fd_splitter {
    size_t rows, width, blocks;
    size_t shortest, longest; /* segments, in blocks */
    double *sums;             /* (blocks + 1) x width: of the rows before each block */
    double *gains;            /* blocks x longest: of a segment, by its last block and its length */
    double *best;             /* blocks + 1: the best total for the rows before each block */
    size_t *lengths;          /* blocks + 1: of the last segment there */
    double largest_gain;
    size_t count; /* of segments in the last split */
};

typedef struct {
    size_t first, end; /* rows */
    size_t parent;     /* the segment that it has joined, or itself */
    double rows, *mean;
    size_t nearest;
    double loss; /* of joining the nearest */
    int32_t group;
} segment;

static size_t first_row(const fd_splitter *s, size_t block)
{
    return block * s->rows / s->blocks;
}

static double column_mean(const double *column, size_t rows, size_t stride)
{
    double sum = 0, count = 0;
    for (size_t row = 0; row < rows; row++)
        if (!isnan(column[row * stride])) {
            sum += column[row * stride];
            count++;
        }
    return count > 0 ? sum / count : 0;
}

static void sum_blocks(fd_splitter *s, const double *features, const double *weights,
                       double *centre)
{
    size_t width = s->width;
    for (size_t j = 0; j < width; j++)
        centre[j] = column_mean(features + j, s->rows, width);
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
}

/* Returns the largest gain. */
static double measure_gains(fd_splitter *s)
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
static size_t split(fd_splitter *s, double penalty)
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
    s->count = 0;
    for (size_t end = s->blocks; end > 0; end -= s->lengths[end])
        s->count++;
    return s->count;
}

size_t fd_split(fd_splitter *s, size_t wanted)
{
    double high = 2 * s->largest_gain, low = 0;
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

int fd_join_segments(const fd_splitter *s, size_t wanted, int32_t *groups)
{
    fd_arena arena = {0};
    size_t width = s->width, count = s->count;
    segment *segments = fd_take(&arena, count, sizeof *segments);
    double *means = fd_doubles(&arena, count * width);
    if (arena.failed) {
        fd_arena_free(&arena);
        return -1;
    }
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
    fd_arena_free(&arena);
    return 0;
}

fd_splitter *fd_splitter_new(fd_arena *arena, const fd_split_problem *problem)
{
    fd_splitter *s = fd_take(arena, 1, sizeof *s);
    double *centre = fd_doubles(arena, problem->width);
    if (!s)
        return NULL;
    size_t blocks = problem->blocks;
    *s = (fd_splitter){.rows = problem->rows,
                       .width = problem->width,
                       .blocks = blocks,
                       .shortest = problem->shortest,
                       .longest = problem->longest,
                       .sums = fd_doubles(arena, (blocks + 1) * problem->width),
                       .gains = fd_doubles(arena, blocks * problem->longest),
                       .best = fd_doubles(arena, blocks + 1),
                       .lengths = fd_take(arena, blocks + 1, sizeof *s->lengths)};
    if (arena->failed)
        return NULL;
    sum_blocks(s, problem->features, problem->weights, centre);
    s->largest_gain = measure_gains(s);
    return s;
}
