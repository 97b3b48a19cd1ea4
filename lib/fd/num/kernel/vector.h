/* The vector type of the instruction set that this file is being compiled for. */
#ifndef FD_NUM_KERNEL_VECTOR_H
#define FD_NUM_KERNEL_VECTOR_H

#include "fd/num/kernels.h"

#include <math.h>
#include <stdint.h>

#if defined(__SSE2__)
#include <immintrin.h>
#endif

#define KERNEL_OF(isa, name) FD_KERNEL_NAME(isa, name)
#define KERNEL(name) KERNEL_OF(FD_ISA, name)

/* For helpers whose loop bounds are constants once they are inlined. */
#define INLINE static inline __attribute__((always_inline))
/* Asked, clang would unroll before inlining too; unasked, it does so only after. */
#if defined(__clang__)
#define UNROLLED for
#else
#define UNROLLED _Pragma("GCC unroll 8") for
#endif

#if defined(__AVX512F__)
#define LANES 8
#define EACH_LANE(f, x) f(0, x), f(1, x), f(2, x), f(3, x), f(4, x), f(5, x), f(6, x), f(7, x)
#elif defined(__AVX2__)
#define LANES 4
#define EACH_LANE(f, x) f(0, x), f(1, x), f(2, x), f(3, x)
#else
#define LANES 2
#define EACH_LANE(f, x) f(0, x), f(1, x)
#endif

typedef double vector __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t mask __attribute__((vector_size(sizeof(vector))));
typedef uint64_t bits __attribute__((vector_size(sizeof(vector))));
typedef double loose_vector __attribute__((vector_size(sizeof(vector)), aligned(sizeof(double))));

/* Rows of one or two vectors are the common case, and are worth loops of a constant length. */
#define FOR_SPAN(count, function, ...)                                                             \
    ((count) <= LANES               ? function(__VA_ARGS__, LANES)                                 \
     : (count) <= 2 * (size_t)LANES ? function(__VA_ARGS__, 2 * (size_t)LANES)                     \
                                    : function(__VA_ARGS__, count))

#define SAME(lane, x) (x)
#define PARTNER(lane, distance) ((lane) ^ ((distance) % LANES))
#if defined(__clang__)
#define SWAPPED(v, distance) __builtin_shufflevector(v, v, EACH_LANE(PARTNER, distance))
#else
#define SWAPPED(v, distance) __builtin_shuffle(v, (mask){EACH_LANE(PARTNER, distance)})
#endif

INLINE vector splat(double x)
{
    return (vector){EACH_LANE(SAME, x)};
}

INLINE vector load(const double *from)
{
    return *(const loose_vector *)from;
}

INLINE void store(double *to, vector v)
{
    *(loose_vector *)to = v;
}

INLINE vector choose(mask where, vector yes, vector no)
{
#if defined(__SSE2__) && LANES == 2 /* gcc 12 crashes on the general form here */
    return _mm_or_pd(_mm_and_pd((vector)where, yes), _mm_andnot_pd((vector)where, no));
#else
    return (vector)((where & (mask)yes) | (~where & (mask)no));
#endif
}

INLINE mask first_lanes(size_t count)
{
    return (mask)((vector){EACH_LANE(PARTNER, 0)} < splat((double)(int64_t)count));
}

/* The first `count` doubles, at least one and fewer than a vector; the other lanes are 0. */
INLINE vector load_part(const double *from, size_t count)
{
#if LANES == 8
    return _mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), from);
#elif LANES == 4
    return _mm256_maskload_pd(from, (__m256i)first_lanes(count));
#else
    return (void)count, (vector){from[0], 0};
#endif
}

INLINE vector load_first(const double *from, size_t count)
{
    return count >= LANES ? load(from) : load_part(from, count);
}

INLINE void store_first(double *to, size_t count, vector v)
{
    if (count >= LANES)
        store(to, v);
    else
        for (size_t lane = 0; lane < count; lane++)
            to[lane] = v[lane];
}

/* Each gives b where either is NaN. x86 has that in one instruction, which compilers do not find.
 */
#if LANES == 8
#define EXTREME(name, compare, a, b) _mm512_##name##_pd(a, b)
#elif LANES == 4
#define EXTREME(name, compare, a, b) _mm256_##name##_pd(a, b)
#elif defined(__SSE2__)
#define EXTREME(name, compare, a, b) _mm_##name##_pd(a, b)
#else
#define EXTREME(name, compare, a, b) choose((mask)((a)compare(b)), a, b)
#endif

INLINE vector smaller(vector a, vector b)
{
    return EXTREME(min, <, a, b);
}

INLINE vector larger(vector a, vector b)
{
    return EXTREME(max, >, a, b);
}

/* a b + c, for results that must agree to the bit: a compiler may fuse one copy and not another. */
INLINE vector multiply_add(vector a, vector b, vector c)
{
#if LANES == 8
    return _mm512_fmadd_pd(a, b, c);
#elif LANES == 4 && defined(__FMA__)
    return _mm256_fmadd_pd(a, b, c);
#else
    return a * b + c;
#endif
}

INLINE vector plus(vector a, vector b)
{
    return a + b;
}

/* Combines all lanes, and gives the result in each. */
INLINE vector across(vector (*combine)(vector, vector), vector v)
{
    if (LANES > 4)
        v = combine(v, SWAPPED(v, 4));
    if (LANES > 2)
        v = combine(v, SWAPPED(v, 2));
    return combine(v, SWAPPED(v, 1));
}

/* Subnormal operands cost some x86 processors a hundred cycles each. Returns the earlier mode. */
INLINE unsigned flush_subnormals(void)
{
#if defined(__SSE2__)
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8040);
    return mode;
#else
    return 0;
#endif
}

INLINE void restore_subnormals(unsigned mode)
{
#if defined(__SSE2__)
    _mm_setcsr(mode);
#else
    (void)mode;
#endif
}

INLINE bool any_lane(mask where)
{
#if LANES == 8
    return _mm512_test_epi64_mask((__m512i)where, (__m512i)where);
#elif LANES == 4
    return _mm256_movemask_pd((__m256d)where);
#else
    return where[0] | where[1];
#endif
}

#endif
