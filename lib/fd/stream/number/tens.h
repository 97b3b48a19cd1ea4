/* Powers of ten, for reading and printing numbers. */
#ifndef FD_STREAM_NUMBER_TENS_H
#define FD_STREAM_NUMBER_TENS_H

#include <stdatomic.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || !defined(__SIZEOF_INT128__)
#error "libfd needs a little-endian 64-bit machine"
#endif

__extension__ typedef unsigned __int128 fd_wide;

#define FD_INLINE static inline __attribute__((always_inline))
#define FD_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

enum { FD_LEAST_TEN = -343, FD_MOST_TEN = 324 };

/* The leading 128 bits of a power of ten, rounded down. */
typedef struct {
    uint64_t high, low;
} fd_ten;

/* An entry is worked out when it is first needed; until then its high word is 0. */
extern _Atomic uint64_t fd_known_tens[FD_MOST_TEN - FD_LEAST_TEN + 1][2];
fd_ten fd_work_out_ten(int exponent);

extern const uint64_t fd_whole_tens[20];

static inline fd_ten fd_power_of_ten(int exponent)
{
    _Atomic uint64_t *known = fd_known_tens[exponent - FD_LEAST_TEN];
    uint64_t high = atomic_load_explicit(&known[0], memory_order_acquire);
    if (__builtin_expect(!high, 0))
        return fd_work_out_ten(exponent);
    return (fd_ten){high, atomic_load_explicit(&known[1], memory_order_relaxed)};
}

/* floor(log2(10^exponent)) */
static inline int fd_log2_of_ten(int exponent)
{
    return (exponent * 1741647) >> 19;
}

#endif
