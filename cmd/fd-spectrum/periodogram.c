/*
 * A length that is no power of two uses Bluestein's identity jk = (j^2 + k^2 - (k - j)^2) / 2. With
 * the chirp c(j) = exp(-pi i j^2 / n), the transform at k is c(k) times the convolution of x c with
 * the conjugate of c, and transforms of any larger size can do that convolution. Power does not
 * depend on c(k), and only half of the frequencies are wanted, so a size of 3n/2 is enough.
 */
#include "periodogram.h"

#include "kernels.h"

#include <math.h>
#include <string.h>

struct fd_periodogram {
    size_t points, size;
    fd_complex twiddles;
    fd_complex weights; /* the taper, times any chirp */
    fd_complex filter;  /* the transform of the conjugate chirp; absent where size is points */
    uint32_t *places;   /* of each frequency in the result */
};

static fd_complex take_complex(fd_arena *arena, size_t count)
{
    return (fd_complex){fd_doubles(arena, count), fd_doubles(arena, count)};
}

static void set_polar(fd_complex array, size_t at, double radius, double angle)
{
    array.real[at] = radius * cos(angle);
    array.imaginary[at] = radius * sin(angle);
}

static double hann(size_t j, size_t points)
{
    double root = sin(M_PI * ((double)j + 0.5) / (double)points);
    return root * root;
}

static double chirp_angle(size_t j, size_t points)
{
    return -M_PI * (double)(j * j % (2 * points)) / (double)points;
}

static void make_filter(fd_periodogram *plan)
{
    size_t n = plan->points, size = plan->size;
    for (size_t j = 0; j < n; j++) {
        set_polar(plan->filter, (size - j) % size, 1 / (double)size, -chirp_angle(j, n));
        if (j <= n / 2)
            set_polar(plan->filter, j, 1 / (double)size, -chirp_angle(j, n));
    }
    fd_signal_kernels()->fourier(plan->filter, plan->twiddles, size);
}

fd_periodogram *fd_periodogram_new(fd_arena *arena, size_t points)
{
    bool direct = points >= 4 && (points & (points - 1)) == 0;
    size_t size = 4;
    while (size < (direct ? points : points + points / 2))
        size *= 2;
    fd_periodogram *plan = fd_take(arena, 1, sizeof *plan);
    if (!plan)
        return NULL;
    *plan = (fd_periodogram){.points = points,
                             .size = size,
                             .twiddles = take_complex(arena, size),
                             .weights = take_complex(arena, points),
                             .filter = direct ? (fd_complex){0} : take_complex(arena, size),
                             .places = fd_take(arena, points / 2 + 1, sizeof(uint32_t))};
    if (arena->failed)
        return NULL;
    for (size_t half = 1; half < size; half *= 2)
        for (size_t j = 0; j < half; j++)
            set_polar(plan->twiddles, half + j, 1, -M_PI * (double)j / (double)half);
    double energy = 0;
    for (size_t j = 0; j < points; j++)
        energy += hann(j, points) * hann(j, points);
    for (size_t j = 0; j < points; j++)
        set_polar(plan->weights, j, hann(j, points) * sqrt(2 / energy),
                  direct ? 0 : chirp_angle(j, points));
    for (size_t k = 1; k <= points / 2; k++)
        plan->places[k] = (uint32_t)(direct ? plan->places[k / 2] / 2 + k % 2 * (size / 2) : k);
    if (!direct)
        make_filter(plan);
    return plan;
}

size_t fd_periodogram_work(const fd_periodogram *plan)
{
    return 2 * plan->size;
}

void fd_periodogram_of(const fd_periodogram *plan, const double *values, double *power,
                       double *work)
{
    const fd_signal_kernels_set *kernels = fd_signal_kernels();
    fd_complex data = {work, work + plan->size};
    memset(work, 0, 2 * plan->size * sizeof *work);
    memcpy(data.real, values, plan->points * sizeof *values);
    kernels->multiply_complex(data, plan->weights, plan->points);
    kernels->fourier(data, plan->twiddles, plan->size);
    if (plan->filter.real) {
        kernels->multiply_complex(data, plan->filter, plan->size);
        kernels->inverse_fourier(data, plan->twiddles, plan->size);
    }
    for (size_t k = 0; k <= plan->points / 2; k++) {
        double x = data.real[plan->places[k]], y = data.imaginary[plan->places[k]];
        power[k] = x * x + y * y;
    }
}
