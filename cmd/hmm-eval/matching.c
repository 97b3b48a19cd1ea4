#include "matching.h"

#include <math.h>
#include <string.h>

/* The Hungarian method. Column `columns` is a spare one, where each new row begins. */
typedef struct {
    const double *gains;
    size_t columns;
    double *row_prices, *column_prices, *slack;
    size_t *owner, *previous; /* each column's row, or SIZE_MAX; the column that led to it */
    bool *reached;
} matching;

/* From the row that owns column `from`: shifts the prices until one more column is in reach. */
static size_t reach_next(matching *m, size_t from)
{
    size_t row = m->owner[from], next = 0;
    double least = INFINITY;
    m->reached[from] = true;
    for (size_t j = 0; j < m->columns; j++) {
        if (m->reached[j])
            continue;
        double slack = m->row_prices[row] + m->column_prices[j] - m->gains[row * m->columns + j];
        if (slack < m->slack[j]) {
            m->slack[j] = slack;
            m->previous[j] = from;
        }
        if (m->slack[j] < least ||
            (m->slack[j] == least && m->owner[j] == SIZE_MAX && m->owner[next] != SIZE_MAX)) {
            least = m->slack[j];
            next = j;
        }
    }
    for (size_t j = 0; j <= m->columns; j++) {
        if (m->reached[j]) {
            m->row_prices[m->owner[j]] -= least;
            m->column_prices[j] += least;
        } else {
            m->slack[j] -= least;
        }
    }
    return next;
}

static void match_row(matching *m, size_t row)
{
    size_t column = m->columns;
    for (size_t j = 0; j <= m->columns; j++) {
        m->slack[j] = INFINITY;
        m->reached[j] = false;
    }
    m->owner[column] = row;
    while (m->owner[column] != SIZE_MAX)
        column = reach_next(m, column);
    for (; column != m->columns; column = m->previous[column])
        m->owner[column] = m->owner[m->previous[column]];
}

int fd_best_matching(const double *gains, size_t rows, size_t columns, size_t *partners)
{
    fd_arena arena = {0};
    matching m = {.gains = gains,
                  .columns = columns,
                  .row_prices = fd_doubles(&arena, rows),
                  .column_prices = fd_doubles(&arena, columns + 1),
                  .slack = fd_doubles(&arena, columns + 1),
                  .owner = fd_take(&arena, columns + 1, sizeof(size_t)),
                  .previous = fd_take(&arena, columns + 1, sizeof(size_t)),
                  .reached = fd_take(&arena, columns + 1, sizeof(bool))};
    int status = arena.failed ? -1 : 0;
    if (status == 0) {
        memset(m.owner, 0xff, columns * sizeof *m.owner);
        for (size_t row = 0; row < rows; row++)
            match_row(&m, row);
        for (size_t j = 0; j < columns; j++)
            if (m.owner[j] != SIZE_MAX)
                partners[m.owner[j]] = j;
    }
    fd_arena_free(&arena);
    return status;
}
