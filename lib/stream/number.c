/* Decimal text to the nearest double. */
#include "stream/number.h"

#include "stream/tens.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HOT static inline __attribute__((always_inline))

enum {
    WORD_DIGITS = 19,     /* that always fit 64 bits */
    EXACT_DIGITS = 15,    /* that always fit a double */
    DECIDING_DIGITS = 770 /* a number halfway between two doubles has fewer */
};

static const double exact_tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static bool is_digit(char byte)
{
    return (unsigned char)(byte - '0') < 10;
}

/*
 * digits x 10^exponent from the leading bits of the product (Eisel and Lemire). The power is
 * rounded down, so the product is short by less than 2 in its last place; that matters only where
 * it lies at the midpoint of two doubles. False for those, and near the ends of the range.
 */
HOT bool round_product(uint64_t digits, int64_t exponent, double *value)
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
        if (!is_digit(*at) || (!kept && *at == '0'))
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

/* The value of eight digits, one a byte, the first in the lowest. */
HOT uint64_t join_digits(uint64_t word)
{
    word = (word * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
    word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
    return (word * (UINT64_C(10000) << 32 | 1)) >> 32;
}

/* Appends a run of digits to *digits, which may wrap round. */
HOT const char *scan_digits(const char *at, const char *end, uint64_t *digits)
{
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        word ^= FD_EACH_BYTE('0');
        uint64_t others = (word | (word + FD_EACH_BYTE(0x76))) & FD_EACH_BYTE(0x80);
        if (others) {
            int count = __builtin_ctzll(others) / 8;
            *digits = *digits * fd_whole_tens[count] + join_digits(word << 8 << (56 - 8 * count));
            return at + count;
        }
        *digits = *digits * 100000000 + join_digits(word);
    }
    for (; at < end && is_digit(*at); at++)
        *digits = *digits * 10 + (uint64_t)(*at - '0');
    return at;
}

/* `at` is on an e. Returns it, if no exponent follows. */
HOT const char *scan_exponent(const char *at, const char *end, int64_t *exponent)
{
    const char *next = at + 1;
    bool negative = next < end && *next == '-';
    next += next < end && (*next == '-' || *next == '+');
    if (next == end || !is_digit(*next))
        return at;
    int64_t size = 0;
    for (; next < end && is_digit(*next); next++)
        if (size < INT64_MAX / 100)
            size = size * 10 + (*next - '0');
    *exponent += negative ? -size : size;
    return next;
}

HOT double with_sign(double size, bool negative)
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
    if (at < end && *at == point) {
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

size_t fd_scan_numbers(const char **at, const char *end, char point, char separator, double *values,
                       size_t count)
{
    size_t done = 0;
    for (const char *cell = *at; done < count; cell++) {
        cell = fd_scan_number(cell, end, point, &values[done]);
        if (!cell || cell == end || isinf(values[done]) ||
            (*cell != separator && *cell != '\n' && *cell != '\r'))
            break;
        *at = cell;
        done++;
        if (*cell != separator)
            break;
    }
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
