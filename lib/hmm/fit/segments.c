#include "hmm/fit/segments.h"

#include "fd/num/segments.h"

enum {
    MIN_BLOCKS = 320,
    LENGTH_RATIO = 8 /* a segment may be so many times shorter or longer than the average */
};

int fd_segment_groups(const fd_start *start, const double *features, size_t width,
                      const double *weights, int32_t *groups)
{
    size_t rows = start->sample->rows, wanted = start->segments;
    size_t blocks = FD_MIN(rows, FD_MAX((size_t)MIN_BLOCKS, LENGTH_RATIO * wanted));
    fd_split_problem problem = {.rows = rows,
                                .width = width,
                                .features = features,
                                .weights = weights,
                                .blocks = blocks,
                                .shortest = FD_MAX(blocks / wanted / LENGTH_RATIO, (size_t)1),
                                .longest = FD_MIN(blocks * LENGTH_RATIO / wanted, blocks)};
    fd_arena arena = {0};
    fd_splitter *splitter = fd_splitter_new(&arena, &problem);
    int status = -1;
    if (splitter)
        status = fd_split(splitter, wanted) < start->states
                     ? FD_TOO_FEW_ROWS
                     : fd_join_segments(splitter, start->states, groups);
    for (size_t row = 0; status == 0 && row < rows; row++)
        if (fd_count_missing(features + row * width, width) == width)
            groups[row] = -1;
    fd_arena_free(&arena);
    return status;
}
