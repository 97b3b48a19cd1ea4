/* The matrix product, a tile of c at a time, with the tile held in registers. */
#include "fd/num/kernel/vector.h"

/* A tile's sums take three quarters of the registers. */
enum { TILE_SUMS = LANES == 8 ? 24 : 12, TILE_ROWS = 8, TILE_VECTORS = 3, INNER_BLOCK = 256 };

typedef struct {
    const double *a, *b;
    double *c;
    size_t steps;      /* of the inner index */
    size_t last_lanes; /* that may be read of the last vector in each row of b */
    bool add;
    uintptr_t ahead;
    size_t pace;
} tile;

INLINE void multiply_tile(const fd_product *p, const tile *t, size_t rows, size_t vectors,
                          bool whole)
{
    size_t a_row = p->a_row, a_inner = p->a_inner, b_row = p->b_row, c_row = p->c_row;
    const double *a = t->a, *b = t->b;
    double *c = t->c;
    uintptr_t ahead = t->ahead;
    vector sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED (size_t i = 0; i < rows; i++)
        UNROLLED (size_t j = 0; j < vectors; j++)
            sums[i][j] = t->add ? load(c + i * c_row + j * LANES) : splat(0);
#pragma GCC unroll 2
    for (size_t left = t->steps; left; left--, a += a_inner, b += b_row, ahead += t->pace) {
        __builtin_prefetch((const void *)ahead, 0, 2); /* NOLINT(performance-no-int-to-ptr) */
        vector row[TILE_VECTORS];
        UNROLLED (size_t j = 0; j < vectors; j++)
            row[j] = whole || j + 1 < vectors ? load(b + j * LANES)
                                              : load_part(b + j * LANES, t->last_lanes);
        UNROLLED (size_t i = 0; i < rows; i++)
            UNROLLED (size_t j = 0; j < vectors; j++)
                sums[i][j] = multiply_add(splat(a[i * a_row]), row[j], sums[i][j]);
    }
    UNROLLED (size_t i = 0; i < rows; i++)
        UNROLLED (size_t j = 0; j < vectors; j++)
            store(c + i * c_row + j * LANES, sums[i][j]);
}

/* Each shape is a function of its own: inlined together, they spill one another's registers. */
#define SHAPES_OF(X, v) X(1, v) X(2, v) X(3, v) X(4, v) X(5, v) X(6, v) X(7, v) X(8, v)
#define SHAPES(X) SHAPES_OF(X, 1) SHAPES_OF(X, 2) SHAPES_OF(X, 3)
#define NAME_SHAPE(rows, vectors) tile_##rows##_by_##vectors,
#define DEFINE_SHAPE(rows, vectors)                                                                \
    static void tile_##rows##_by_##vectors(const fd_product *p, const tile *t)                     \
    {                                                                                              \
        if ((rows) * (vectors) <= TILE_SUMS && t->last_lanes >= LANES)                             \
            multiply_tile(p, t, rows, vectors, true);                                              \
        else if ((rows) * (vectors) <= TILE_SUMS)                                                  \
            multiply_tile(p, t, rows, vectors, false);                                             \
    }

SHAPES(DEFINE_SHAPE)
static void (*const shapes[])(const fd_product *, const tile *) = {SHAPES(NAME_SHAPE)};

static void multiply_panel(const fd_product *p, tile t, size_t vectors)
{
    size_t most = vectors == 1 || LANES == 8 ? TILE_ROWS
                  : vectors == 2             ? TILE_SUMS / 2
                                             : TILE_SUMS / 3;
    for (size_t left = p->rows, rows; left; left -= rows) {
        /* Two middling tiles keep the multipliers busier than a full one and a sliver. */
        rows = left >= 2 * most ? most : left > most ? (left + 1) / 2 : left;
        t.ahead = fd_ahead.next;
        t.pace = fd_ahead.next < fd_ahead.end ? fd_ahead.pace : 0;
        fd_ahead.next += t.steps * t.pace;
        fd_ahead.steps += t.steps;
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): rows and vectors are at least 1. */
        shapes[(vectors - 1) * TILE_ROWS + rows - 1](p, &t);
        t.a += rows * p->a_row;
        t.c += rows * p->c_row;
    }
}

void KERNEL(multiply)(const fd_product *p)
{
    /* A panel of b that several tiles share should stay in the first cache. */
    size_t block = p->rows > TILE_ROWS ? INNER_BLOCK : p->inner, first = 0;
    size_t readable = p->b_row == fd_padded(p->columns) ? p->b_row : p->columns;
    do {
        tile t = {.a = p->a + first * p->a_inner,
                  .steps = p->inner - first < block ? p->inner - first : block,
                  .add = p->add || first > 0};
        for (size_t column = 0, vectors; column < p->columns; column += vectors * LANES) {
            size_t left = (p->columns - column + LANES - 1) / LANES;
            vectors = left == 4 ? 2 : left < TILE_VECTORS ? left : TILE_VECTORS;
            t.b = p->b + first * p->b_row + column;
            t.c = p->c + column;
            t.last_lanes = readable - column - (vectors - 1) * LANES;
            multiply_panel(p, t, vectors);
        }
        first += t.steps;
    } while (first < p->inner);
}
