#include "fd/num/kernel/elementary.h"
#include "hmm/emission/inverse/kernels.h"

INLINE vector floored(vector square, double floor)
{
    return choose((mask)(square <= INFINITY), larger(splat(floor), square), splat(1));
}

void KERNEL(log_inverses)(double *squares, size_t rows, size_t count, double floor)
{
    for (size_t row = 0; row < rows; row++, squares += fd_padded(count))
        for (size_t k = 0; k < count; k += LANES)
            store(squares + k, 0 - vector_log(floored(load(squares + k), floor)));
}

INLINE void scale_inverses(double *squares, size_t rows, const double *least, size_t span)
{
    for (size_t row = 0; row < rows; row++, squares += fd_padded(span)) {
        vector low = splat(least[row]);
        for (size_t k = 0; k < span; k += LANES)
            store(squares + k, low / larger(load(squares + k), low));
    }
}

void KERNEL(scale_inverses)(double *squares, size_t rows, size_t count, double floor,
                            const double *least, double *offsets)
{
    for (size_t i = 0; i < rows; i += LANES)
        store_first(offsets + i, rows - i, floored(load_first(least + i, rows - i), floor));
    FOR_SPAN(count, scale_inverses, squares, rows, offsets);
    for (size_t i = 0; i < rows; i += LANES)
        store_first(offsets + i, rows - i, 0 - vector_log(load_first(offsets + i, rows - i)));
}
