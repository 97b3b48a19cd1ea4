/* Radix-2 transforms. The two shortest stages need no multiplication, and are done together. */
#include "../kernels.h"
#include "fd/num/kernel/vector.h"

typedef struct {
    vector real, imaginary;
} numbers;

INLINE numbers get(fd_complex from, size_t at, size_t count)
{
    return (numbers){load_first(from.real + at, count), load_first(from.imaginary + at, count)};
}

INLINE void put(fd_complex to, size_t at, size_t count, numbers z)
{
    store_first(to.real + at, count, z.real);
    store_first(to.imaginary + at, count, z.imaginary);
}

INLINE numbers sum(numbers a, numbers b)
{
    return (numbers){a.real + b.real, a.imaginary + b.imaginary};
}

INLINE numbers difference(numbers a, numbers b)
{
    return (numbers){a.real - b.real, a.imaginary - b.imaginary};
}

INLINE numbers product(numbers a, numbers b)
{
    return (numbers){a.real * b.real - a.imaginary * b.imaginary,
                     a.real * b.imaginary + a.imaginary * b.real};
}

INLINE void stage(fd_complex data, fd_complex twiddles, size_t size, size_t half, bool inverse)
{
    size_t count = LANES <= 4 ? LANES : half;
    for (size_t first = 0; first < size; first += 2 * half)
        for (size_t j = 0; j < half; j += LANES) {
            numbers a = get(data, first + j, count), b = get(data, first + half + j, count);
            numbers twiddle = get(twiddles, half + j, count);
            if (inverse)
                b = product(b, (numbers){twiddle.real, -twiddle.imaginary});
            put(data, first + j, count, sum(a, b));
            put(data, first + half + j, count,
                inverse ? difference(a, b) : product(difference(a, b), twiddle));
        }
}

/* Transforms of four points. Points 1 and 2 change places in the output, or else in the input. */
INLINE void shortest_stages(double *real, double *imaginary, size_t size, bool swapped_input)
{
    size_t one = swapped_input ? 2 : 1, two = 3 - one;
    for (double *x = real, *y = imaginary; x < real + size; x += 4, y += 4) {
        double even_x = x[0] + x[two], odd_x = x[one] + x[3];
        double even_y = y[0] + y[two], odd_y = y[one] + y[3];
        double near_x = x[0] - x[two], far_x = x[one] - x[3];
        double near_y = y[0] - y[two], far_y = y[one] - y[3];
        x[0] = even_x + odd_x;
        y[0] = even_y + odd_y;
        x[one] = even_x - odd_x;
        y[one] = even_y - odd_y;
        x[two] = near_x + far_y;
        y[two] = near_y - far_x;
        x[3] = near_x - far_y;
        y[3] = near_y + far_x;
    }
}

void KERNEL(fourier)(fd_complex data, fd_complex twiddles, size_t size)
{
    for (size_t half = size / 2; half >= 4; half /= 2)
        stage(data, twiddles, size, half, false);
    shortest_stages(data.real, data.imaginary, size, false);
}

void KERNEL(inverse_fourier)(fd_complex data, fd_complex twiddles, size_t size)
{
    /* Exchanging the real and imaginary parts inverts a transform. */
    shortest_stages(data.imaginary, data.real, size, true);
    for (size_t half = 4; half < size; half *= 2)
        stage(data, twiddles, size, half, true);
}

void KERNEL(multiply_complex)(fd_complex data, fd_complex factors, size_t size)
{
    for (size_t j = 0; j < size; j += LANES)
        put(data, j, size - j, product(get(data, j, size - j), get(factors, j, size - j)));
}

fd_difference_sums KERNEL(subtract)(const double *a, const double *b, size_t count, double zero,
                                    double *out)
{
    vector none = splat(0), signs = none, magnitudes = none, squares = none;
    for (size_t j = 0; j < count; j += LANES) {
        vector d = load_first(a + j, count - j) - load_first(b + j, count - j);
        vector sign =
            choose((mask)(d > zero), splat(1), none) - choose((mask)(d < -zero), splat(1), none);
        store_first(out + j, count - j, d);
        signs += sign;
        magnitudes += sign * d;
        squares += sign * d * sign * d;
    }
    return (fd_difference_sums){across(plus, signs)[0], across(plus, magnitudes)[0],
                                across(plus, squares)[0]};
}
