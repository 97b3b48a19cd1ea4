#include "fd/num/kernel/elementary.h"

void KERNEL(exp)(const double *in, double *out, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        store_first(out + i, count - i, vector_exp(load_first(in + i, count - i)));
}

void KERNEL(log)(const double *in, double *out, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        store_first(out + i, count - i, vector_log(load_first(in + i, count - i)));
}
