#include "num/kernel/quantile.h"

void KERNEL(normal_quantiles)(const double *in, double *out, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        vector log_p = load_first(in + i, count - i);
        store_first(out + i, count - i, vector_quantile(vector_exp(log_p), log_p));
    }
}
