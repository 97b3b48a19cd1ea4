/* Decimal text to the nearest double. */
#include "fd/stream/number.h"

#include "fd/stream/number/tens.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    WORD_DIGITS = 19,     /* that always fit 64 bits */
    EXACT_DIGITS = 15,    /* that always fit a double */
    DECIDING_DIGITS = 770 /* a number halfway between two doubles has fewer */
};

static const double exact_tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/*
 * digits x 10^exponent from the leading bits of the product (Eisel and Lemire). The power is
 * rounded down, so the product is short by less than 2 in its last place; that matters only where
 * it lies at the midpoint of two doubles. False for those, and near the ends of the range.
 */
FD_INLINE bool round_product(uint64_t digits, int64_t exponent, double *value)
{
    if (!digits || exponent < FD_LEAST_TEN || exponent > FD_MOST_TEN) {
        *value = digits && exponent > 0 ? INFINITY : 0;
        return true;
    }
    fd_ten ten = fd_power_of_ten((int)exponent);
    int zeros = __builtin_clzll(digits);
    digits <<= zeros;
    fd_wide product = (fd_wide)digits * ten.high + (uint64_t)((fd_wide)digits * ten.low >> 64);
    uint64_t high = (uint64_t)(product >> 64);
    int top = (int)(high >> 63);
    int biased = fd_log2_of_ten((int)exponent) - zeros + top + 63 + 1023;
    if (biased < 1 || biased > 2046)
        return false;
    if ((uint64_t)product + 1 <= 1) {
        uint64_t half = UINT64_C(512) << top;
        if (((high + ((uint64_t)product & 1)) & (2 * half - 1)) == half)
            return false;
    }
    uint64_t bits = ((uint64_t)(biased - 1) << 52) + (((high >> (9 + top)) + 1) >> 1);
    memcpy(value, &bits, sizeof bits);
    return true;
}

/*
 * Any number of digits, with a point somewhere, that make an integer to be scaled by 10^exponent.
 * strtod settles the few hard cases; it is shown no decimal point, so the locale has no say.
 */
static double round_with_care(const char *at, const char *end, int64_t exponent)
{
    char text[DECIDING_DIGITS + 32];
    int kept = 0;
    uint64_t leading = 0;
    for (; at < end; at++) {
        if (!fd_is_digit(*at) || (!kept && *at == '0'))
            continue;
        if (kept < WORD_DIGITS)
            leading = leading * 10 + (uint64_t)(*at - '0');
        if (kept < DECIDING_DIGITS) {
            text[kept++] = *at;
            continue;
        }
        exponent++;
        if (*at != '0')
            text[kept - 1] = '1';
    }
    double below, above;
    int dropped = kept > WORD_DIGITS ? kept - WORD_DIGITS : 0;
    if (round_product(leading, exponent + dropped, &below) &&
        round_product(leading + (dropped > 0), exponent + dropped, &above) && below == above)
        return below;
    snprintf(text + kept, sizeof text - (size_t)kept, "e%lld", (long long)exponent);
    return strtod(text, NULL);
}

/* The top bit of the first byte above 9, and perhaps of later ones. */
FD_INLINE uint64_t non_digits(uint64_t word)
{
    return (word | (word + FD_EACH_BYTE(0x76))) & FD_EACH_BYTE(0x80);
}

/* The value of eight digits, one a byte, the first in the lowest. */
FD_INLINE uint64_t join_digits(uint64_t word)
{
    word = (word * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
    word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
    return (word * (UINT64_C(10000) << 32 | 1)) >> 32;
}

/* Appends a run of digits to *digits, which may wrap round. */
FD_INLINE const char *scan_digits(const char *at, const char *end, uint64_t *digits)
{
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        word ^= FD_EACH_BYTE('0');
        uint64_t others = non_digits(word);
        if (others) {
            int count = __builtin_ctzll(others) / 8;
            *digits = *digits * fd_whole_tens[count] + join_digits(word << 8 << (56 - 8 * count));
            return at + count;
        }
        *digits = *digits * 100000000 + join_digits(word);
    }
    for (; at < end && fd_is_digit(*at); at++)
        *digits = *digits * 10 + (uint64_t)(*at - '0');
    return at;
}

/* `at` is on an e. Returns it, if no exponent follows. */
FD_INLINE const char *scan_exponent(const char *at, const char *end, int64_t *exponent)
{
    const char *next = at + 1;
    bool negative = next < end && *next == '-';
    next += next < end && (*next == '-' || *next == '+');
    if (next == end || !fd_is_digit(*next))
        return at;
    int64_t size = 0;
    for (; next < end && fd_is_digit(*next); next++)
        if (size < INT64_MAX / 100)
            size = size * 10 + (*next - '0');
    *exponent += negative ? -size : size;
    return next;
}

FD_INLINE double with_sign(double size, bool negative)
{
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits |= (uint64_t)negative << 63;
    memcpy(&size, &bits, sizeof bits);
    return size;
}

const char *fd_scan_number(const char *at, const char *end, char point, double *value)
{
    if (at == end)
        return NULL;
    bool negative = *at == '-';
    at += negative | (*at == '+');
    const char *first = at;
    uint64_t digits = 0;
    at = scan_digits(at, end, &digits);
    int64_t count = at - first, exponent = 0;
    if (at < end && *at == point && point) {
        const char *fraction = at + 1;
        at = scan_digits(fraction, end, &digits);
        exponent = fraction - at;
        count -= exponent;
    }
    if (!count)
        return NULL;
    const char *last = at;
    if (at < end && (*at | 0x20) == 'e')
        at = scan_exponent(at, end, &exponent);

    for (; count > WORD_DIGITS && (*first == '0' || *first == point); first++)
        count -= *first == '0';
    double size;
    if (count <= EXACT_DIGITS && exponent <= 0 && exponent >= -22)
        size = (double)(int64_t)digits / exact_tens[-exponent]; /* both are exact (Clinger) */
    else if (count > WORD_DIGITS || !round_product(digits, exponent, &size))
        size = round_with_care(first, last, exponent);
    *value = with_sign(size, negative);
    return at;
}

#ifdef __SSE2__

enum { LANES = 16, LOOK_AHEAD = 2 * LANES };

FD_INLINE __m128i load(const char *at)
{
    return _mm_loadu_si128((const void *)at);
}

/* All ones in the first `count` lanes, from 0 to LANES. */
FD_INLINE __m128i first_lanes(size_t count)
{
    static const uint64_t ramp[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    return load((const char *)ramp + LANES - count);
}

/* A bit for each lane that holds a separator or, perhaps, the end of a line. */
FD_INLINE unsigned find_stops(const char *at, __m128i separators)
{
    __m128i controls = _mm_cmplt_epi8(load(at), _mm_set1_epi8('\r' + 1));
    return (unsigned)_mm_movemask_epi8(controls | _mm_cmpeq_epi8(load(at), separators));
}

/* The place of the first of the lanes that holds a point, or `size`. */
FD_INLINE size_t find_point(const char *at, __m128i points, size_t size)
{
    unsigned found = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(load(at), points));
    return (unsigned)__builtin_ctz(found | 1U << size);
}

/*
 * The first `count` digits, skipping the point that follows `whole` of them, and then zeros up to
 * LANES digits. False if one is no digit.
 */
FD_INLINE bool join_lanes(const char *at, size_t whole, size_t count, uint64_t *digits)
{
    __m128i before = first_lanes(whole);
    __m128i lanes = (load(at) & before) | (load(at + 1) & ~before);
    lanes = (lanes ^ _mm_set1_epi8('0')) & first_lanes(count);
    if (_mm_movemask_epi8(_mm_adds_epu8(lanes, _mm_set1_epi8(0x76))))
        return false;
    __m128i tens = _mm_set1_epi16(10 << 8 | 1);
    __asm__("" : "+x"(tens)); /* or gcc makes four instructions of one multiplication */
    lanes = _mm_srli_epi16(_mm_mullo_epi16(lanes, tens), 8);
    lanes = _mm_madd_epi16(lanes, _mm_set1_epi32(1 << 16 | 100));
    lanes = _mm_madd_epi16(_mm_packs_epi32(lanes, lanes), _mm_set1_epi32(1 << 16 | 10000));
    uint64_t halves = (uint64_t)_mm_cvtsi128_si64(lanes);
    *digits = (halves & UINT32_MAX) * 100000000 + (halves >> 32);
    return true;
}

/* Up to 15 bytes. */
FD_INLINE bool read_short(const char *first, size_t size, __m128i points, double *value)
{
    size_t whole = find_point(first, points, size), count = size - (whole < size);
    uint64_t digits;
    if (!count || !join_lanes(first, whole, count, &digits))
        return false;
    /* digits is even and below 2^54, so a double holds it exactly. */
    *value = (double)(int64_t)digits / exact_tens[LANES - whole];
    return true;
}

/* From 15 to 23 bytes. */
FD_INLINE bool read_long(const char *first, size_t size, __m128i points, double *value)
{
    size_t whole = find_point(first, points, LANES), count = size - (whole < LANES);
    size_t more = count > LANES ? count - LANES : 0;
    uint64_t digits, word;
    memcpy(&word, first + size - 8, 8);
    word = (word ^ FD_EACH_BYTE('0')) & ~(UINT64_MAX >> 8 * more);
    return join_lanes(first, whole, count - more, &digits) && !non_digits(word) &&
           digits < fd_whole_tens[WORD_DIGITS - more] &&
           round_product(digits * fd_whole_tens[more] + join_digits(word),
                         (int64_t)((whole < LANES ? whole : count) - LANES - more), value);
}

/*
 * A cell such as -12.345, with no branch that depends on its digits; NULL for any other kind. Its
 * end is found first, so that the processor can start on the next cell meanwhile.
 */
FD_INLINE const char *scan_plain_cell(const char *cell, __m128i points, __m128i separators,
                                      double *value)
{
    size_t negative = *cell == '-', size;
    unsigned stops = find_stops(cell, separators);
    double magnitude;
    if (stops) {
        size = (unsigned)__builtin_ctz(stops);
        if (!read_short(cell + negative, size - negative, points, &magnitude))
            return NULL;
    } else {
        size = LANES + (unsigned)__builtin_ctz(find_stops(cell + LANES, separators) | 1 << 7);
        if (!read_long(cell + negative, size - negative, points, &magnitude))
            return NULL;
    }
    *value = with_sign(magnitude, negative);
    return cell + size;
}

#endif

size_t fd_scan_numbers(const char **at, const char *end, char point, char separator, double *values,
                       size_t count)
{
#ifdef __SSE2__
    __m128i points = _mm_set1_epi8(point), separators = _mm_set1_epi8(separator);
#endif
    const char *cell = *at;
    size_t done = 0;
    while (done < count) {
        const char *last = NULL;
#ifdef __SSE2__
        if (__builtin_expect(end - cell >= LOOK_AHEAD, 1))
            last = scan_plain_cell(cell, points, separators, &values[done]);
#endif
        if (__builtin_expect(!last || *last != separator, 0)) {
            if (!last || (*last != '\n' && *last != '\r')) {
                last = fd_scan_number(cell, end, point, &values[done]);
                if (!last || last == end || isinf(values[done]))
                    break;
            }
            if (*last == '\n' || *last == '\r')
                count = done + 1;
            else if (*last != separator)
                break;
        }
        cell = last + 1;
        done++;
    }
    *at = cell - (done > 0);
    return done;
}

bool fd_parse_number(const char *bytes, size_t size, double *value)
{
    if (!size)
        return false;
    const char *end = bytes + size;
    if (fd_scan_number(bytes, end, '.', value) == end)
        return true;
    const char *word = bytes + (*bytes == '-' || *bytes == '+');
    if (end - word != 3 && end - word != 8)
        return false;
    for (const char *letter = "infinity"; word < end; word++, letter++)
        if ((*word | 0x20) != *letter)
            return false;
    *value = with_sign(INFINITY, *bytes == '-');
    return true;
}
