/* Row by row work on either side of the matrix product. */
#include "num/kernel/elementary.h"

static double centre_row(const fd_centring *c, const double *in, double *out)
{
    const double *centre = c->centre, *weights = c->weights;
    size_t width = c->width, j = 0;
    vector sums[2] = {0};
    for (; j + 2 * (size_t)LANES <= width;)
        UNROLLED (size_t half = 0; half < 2; half++, j += LANES) {
            vector x = load(in + j) - load(centre + j);
            store(out + j, x);
            sums[half] += x * load(weights + j) * x;
        }
    for (; j < fd_padded(width); j += LANES) {
        vector x = j < width ? load_first(in + j, width - j) - load(centre + j) : splat(0);
        store(out + j, x);
        sums[0] += x * load(weights + j) * x;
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
    c->norms[row] = across(plus, sum)[0];
    if (c->observed)
        c->observed[row] = across(plus, observed)[0];
}

bool KERNEL(centre)(const fd_centring *c)
{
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

void KERNEL(add_norms)(double *products, size_t rows, size_t count, const double *row_norms,
                       const double *column_norms, double *least)
{
    for (size_t row = 0; row < rows; row++, products += fd_padded(count)) {
        vector low = splat(INFINITY);
        for (size_t k = 0; k < count; k += LANES) {
            vector square = load(products + k) + row_norms[row] + load(column_norms + k);
            store(products + k, square);
            low = smaller(square, low);
        }
        least[row] = across(smaller, low)[0];
    }
}

void KERNEL(scale_inverses)(double *squares, size_t rows, size_t count, double floor, double *least)
{
    for (size_t row = 0; row < rows; row++, squares += fd_padded(count)) {
        vector low = splat(least[row] = least[row] < floor ? floor : least[row]);
        for (size_t k = 0; k < count; k += LANES)
            store(squares + k, low / larger(low, load(squares + k)));
    }
}

void KERNEL(scale_logs)(double *logs, size_t rows, size_t count, double *offsets)
{
    for (size_t row = 0; row < rows; row++, logs += fd_padded(count)) {
        vector high = splat(-INFINITY);
        for (size_t k = 0; k < count; k += LANES) {
            vector x = choose(first_lanes(count - k), load(logs + k), splat(-INFINITY));
            store(logs + k, x);
            high = larger(high, smaller(x, splat(INFINITY)));
        }
        high = across(larger, high);
        offsets[row] = high[0];
        for (size_t k = 0; k < count; k += LANES)
            store(logs + k, vector_exp(load(logs + k) - high));
    }
}
