#include "fd/stream/number/tens.h"

/* 2^ONE_BIT stands for 1. That leaves 128 bits of the least power, and room for the greatest. */
enum { ONE_BIT = 1280, LIMBS = 76 };

_Atomic uint64_t fd_known_tens[FD_MOST_TEN - FD_LEAST_TEN + 1][2];

#define FIVE_FROM(ten) (ten), (ten)*10, (ten)*100, (ten)*1000, (ten)*10000
const uint64_t fd_whole_tens[20] = {FIVE_FROM((uint64_t)1e0), FIVE_FROM((uint64_t)1e5),
                                    FIVE_FROM((uint64_t)1e10), FIVE_FROM((uint64_t)1e15)};

static void multiply(uint32_t *limbs, uint64_t factor)
{
    uint64_t carry = 0;
    for (int i = 0; i < LIMBS; i++, carry >>= 32) {
        carry += limbs[i] * factor;
        limbs[i] = (uint32_t)carry;
    }
}

static void divide(uint32_t *limbs, uint64_t divisor)
{
    uint64_t rest = 0;
    for (int i = ONE_BIT / 32; i >= 0; i--, rest %= divisor) {
        rest = rest << 32 | limbs[i];
        limbs[i] = (uint32_t)(rest / divisor);
    }
}

/* Threads that race here store the same words. */
fd_ten fd_work_out_ten(int exponent)
{
    uint32_t limbs[LIMBS] = {[ONE_BIT / 32] = 1};
    for (int left = exponent; left > 0; left -= 9)
        multiply(limbs, fd_whole_tens[left < 9 ? left : 9]);
    for (int left = -exponent; left > 0; left -= 9)
        divide(limbs, fd_whole_tens[left < 9 ? left : 9]);

    int top = ONE_BIT + fd_log2_of_ten(exponent);
    fd_wide bits = 0;
    for (int bit = top; bit > top - 128; bit--)
        bits = bits << 1 | (limbs[bit / 32] >> bit % 32 & 1);

    fd_ten ten = {(uint64_t)(bits >> 64), (uint64_t)bits};
    _Atomic uint64_t *known = fd_known_tens[exponent - FD_LEAST_TEN];
    atomic_store_explicit(&known[1], ten.low, memory_order_relaxed);
    atomic_store_explicit(&known[0], ten.high, memory_order_release);
    return ten;
}
