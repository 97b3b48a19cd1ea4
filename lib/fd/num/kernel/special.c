#include "fd/num/kernel/gamma.h"
#include "fd/num/kernel/quantile.h"

double KERNEL(gamma_ratio)(double shape, double x)
{
    return gamma_tail(shape, splat(x), (mask)(splat(x) >= shape + 1)).value[0];
}

void KERNEL(normal_quantiles)(const double *in, double *out, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        store_first(out + i, count - i, vector_quantile(load_first(in + i, count - i)));
}
