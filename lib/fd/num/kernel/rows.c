/* Row by row work on either side of the matrix product. */
#include "fd/num/kernel/elementary.h"

INLINE double centre_row(const fd_centring *c, const double *in, double *out)
{
    const double *centre = c->centre, *weights = c->weights;
    size_t width = c->width, j = 0;
    vector sums[2] = {0};
    for (; j + 2 * (size_t)LANES <= width;)
        UNROLLED (size_t half = 0; half < 2; half++, j += LANES) {
            vector x = load(in + j) - load(centre + j);
            if (out)
                store(out + j, x);
            sums[half] = multiply_add(x * load(weights + j), x, sums[half]);
        }
    for (; j < fd_padded(width); j += LANES) {
        vector x = j < width ? load_first(in + j, width - j) - load(centre + j) : splat(0);
        if (out)
            store(out + j, x);
        sums[0] = multiply_add(x * load(weights + j), x, sums[0]);
    }
    return across(plus, sums[0] + sums[1])[0];
}

static void clear_gaps(const fd_centring *c, size_t row)
{
    size_t stride = fd_padded(c->width);
    double *out = c->out + row * stride;
    vector sum = splat(0), observed = splat(0);
    for (size_t j = 0; j < stride; j += LANES) {
        vector x = load(out + j), weight = load(c->weights + j);
        mask present = (mask)(x <= INFINITY);
        x = choose(present, x, splat(0));
        store(out + j, x);
        sum += x * weight * x;
        observed += choose(present, weight, splat(0));
        if (c->present)
            store(c->present + row * stride + j, choose(present, splat(1), splat(0)));
    }
    if (c->gappy[row]) /* else this order of sums would make a row depend on its neighbours */
        c->norms[row] = across(plus, sum)[0];
    if (c->observed)
        c->observed[row] = across(plus, observed)[0];
}

bool KERNEL(centre)(const fd_centring *c)
{
    for (size_t row = 0; !c->out && row < c->rows; row++)
        c->norms[row] = centre_row(c, c->in + row * c->width, NULL);
    if (!c->out)
        return false;
    bool any = false;
    for (size_t row = 0; row < c->rows; row++) {
        c->norms[row] = centre_row(c, c->in + row * c->width, c->out + row * fd_padded(c->width));
        any |= c->gappy[row] = isnan(c->norms[row]);
    }
    for (size_t row = 0; any && row < c->rows; row++)
        if (c->gappy[row] || c->present)
            clear_gaps(c, row);
    return any;
}

void KERNEL(copy_rows)(double *to, size_t to_row, const double *from, size_t from_row, size_t rows,
                       size_t count)
{
    /* Whole vectors spill into the next row, which is then written over; the last rows may not. */
    size_t row = 0;
    for (; row + LANES < rows; row++, to += to_row, from += from_row)
        for (size_t k = 0; k < count; k += LANES)
            store(to + k, load(from + k));
    for (; row < rows; row++, to += to_row, from += from_row)
        for (size_t k = 0; k < count; k += LANES)
            store_first(to + k, count - k, load_first(from + k, count - k));
}

INLINE void add_norms(double *products, size_t rows, const double *row_norms,
                      const double *column_norms, double *least, size_t span)
{
    for (size_t row = 0; row < rows; row++, products += fd_padded(span)) {
        vector low = splat(INFINITY), norm = splat(row_norms[row]);
        for (size_t k = 0; k < span; k += LANES) {
            vector square = load(products + k) + norm + load(column_norms + k);
            store(products + k, square);
            low = smaller(square, low);
        }
        least[row] = across(smaller, low)[0];
    }
}

void KERNEL(add_norms)(double *products, size_t rows, size_t count, const double *row_norms,
                       const double *column_norms, double *least)
{
    FOR_SPAN(count, add_norms, products, rows, row_norms, column_norms, least);
}

double KERNEL(sum)(const double *values, size_t rows, size_t count)
{
    vector total = splat(0);
    for (size_t row = 0; row < rows; row++, values += fd_padded(count)) {
        vector own = splat(0);
        for (size_t k = 0; k < count; k += LANES)
            own += load_first(values + k, count - k);
        total += own;
    }
    return across(plus, total)[0];
}

INLINE void scale_logs(double *logs, size_t rows, size_t count, double *offsets, size_t span)
{
    /* Two loops, so that each row's exponentials need not wait for its largest. */
    for (size_t row = 0; row < rows; row++) {
        double *own = logs + row * fd_padded(span);
        vector high = splat(-INFINITY);
        for (size_t k = 0; k < span; k += LANES) {
            vector x = choose(first_lanes(count - k), load(own + k), splat(-INFINITY));
            store(own + k, x);
            high = larger(high, smaller(x, splat(INFINITY)));
        }
        offsets[row] = across(larger, high)[0];
    }
    for (size_t row = 0; row < rows; row++, logs += fd_padded(span))
        for (size_t k = 0; k < span; k += LANES)
            store(logs + k, vector_exp(load(logs + k) - offsets[row]));
}

void KERNEL(scale_logs)(double *logs, size_t rows, size_t count, double *offsets)
{
    FOR_SPAN(count, scale_logs, logs, rows, count, offsets);
}
