/* Plane rotations, which build eigenvectors. */
#include "fd/num/kernel/vector.h"

void KERNEL(rotate)(const fd_rotation *turns, size_t count, double *matrix, size_t stride)
{
    unsigned mode = flush_subnormals();
    while (count--) {
        vector cosine = splat(turns[count].cosine), sine = splat(turns[count].sine);
        double *upper = matrix + turns[count].row * stride, *lower = upper + stride;
        for (size_t j = 0; j < stride; j += LANES) {
            vector x = load(upper + j), y = load(lower + j);
            store(upper + j, cosine * x + sine * y);
            store(lower + j, cosine * y - sine * x);
        }
    }
    restore_subnormals(mode);
}
