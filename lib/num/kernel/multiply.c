/* The matrix product, a tile of c at a time, with the tile held in registers. */
#include "num/kernel/vector.h"

enum { TILE_ROWS = LANES == 8 ? 8 : 4, TILE_VECTORS = 3, INNER_BLOCK = 128 };

typedef struct {
    size_t row, column, first, last; /* the tile's corner, and the range of the inner index */
} place;

INLINE void multiply_tile(const fd_product *p, place at, size_t rows, size_t vectors)
{
    size_t a_row = p->a_row, a_inner = p->a_inner, b_row = p->b_row, c_row = p->c_row;
    const double *a = p->a + at.row * a_row + at.first * a_inner;
    const double *b = p->b + at.first * b_row + at.column;
    double *c = p->c + at.row * c_row + at.column;
    bool add = p->add || at.first > 0;
    vector sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED (size_t i = 0; i < rows; i++)
        UNROLLED (size_t j = 0; j < vectors; j++)
            sums[i][j] = add ? load(c + i * c_row + j * LANES) : splat(0);
    size_t rest = p->columns - at.column - (vectors - 1) * LANES;
    for (size_t k = at.first; k < at.last; k++, a += a_inner, b += b_row) {
        vector row[TILE_VECTORS];
        UNROLLED (size_t j = 0; j < vectors; j++)
            row[j] = j + 1 < vectors ? load(b + j * LANES) : load_first(b + j * LANES, rest);
        UNROLLED (size_t i = 0; i < rows; i++)
            UNROLLED (size_t j = 0; j < vectors; j++)
                sums[i][j] += splat(a[i * a_row]) * row[j];
    }
    UNROLLED (size_t i = 0; i < rows; i++)
        UNROLLED (size_t j = 0; j < vectors; j++)
            store(c + i * c_row + j * LANES, sums[i][j]);
}

INLINE void multiply_panel(const fd_product *p, place at, size_t vectors)
{
    for (; at.row + TILE_ROWS <= p->rows; at.row += TILE_ROWS)
        multiply_tile(p, at, TILE_ROWS, vectors);
    UNROLLED (size_t rows = 1; rows < TILE_ROWS; rows++)
        if (at.row + rows == p->rows)
            multiply_tile(p, at, rows, vectors);
}

void KERNEL(multiply)(const fd_product *p)
{
    /* A panel of b that several tiles share should stay in the first cache. */
    size_t block = p->rows > TILE_ROWS ? INNER_BLOCK : p->inner;
    place at = {0};
    do {
        at.last = p->inner - at.first < block ? p->inner : at.first + block;
        for (at.column = 0; at.column < p->columns;) {
            size_t left = (p->columns - at.column + LANES - 1) / LANES;
            size_t vectors = left == 4 ? 2 : left < TILE_VECTORS ? left : TILE_VECTORS;
            UNROLLED (size_t n = 1; n <= TILE_VECTORS; n++)
                if (n == vectors)
                    multiply_panel(p, at, n);
            at.column += vectors * LANES;
        }
        at.first = at.last;
    } while (at.first < p->inner);
}
